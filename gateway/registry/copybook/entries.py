"""The grammar of a copybook's data description entries: a level, a name, clauses and a period."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gateway.registry.copybook.pictures import USAGES, Usage
from gateway.registry.copybook.words import END, LITERAL, PERIOD, Words
from gateway.registry.faults import MAX_FIELDS, Fault, quote

FILLER = "FILLER"

_LEVEL = re.compile(r"[0-9][0-9]?")
_COUNT = re.compile(r"[0-9]{1,10}")
_NAME = re.compile(r"(?=.*[^\W\d_])[\w:#@$][\w:#@$-]*")
_CONSTANT = re.compile(
    rf"{LITERAL}|[+-]?[.,]?[0-9][0-9.,]*(E[+-]?[0-9]+)?|ZERO(E?S)?|(SPACE|QUOTE|NULL|(HIGH|LOW)-VALUE)S?"
)
_ADDRESS_USAGES = ("INDEX", "POINTER", "PROCEDURE-POINTER", "FUNCTION-POINTER")
_PROGRAM_WORDS = ("IDENTIFICATION", "ID", "DATA", "WORKING-STORAGE", "LINKAGE", "FILE", "FD", "PROCEDURE")
_KEY_PHRASES = ("ASCENDING", "DESCENDING", "INDEXED")


@dataclass(frozen=True, slots=True)
class Occurs:
    least: int
    most: int | None
    counter: str | None


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    level: int
    name: str
    picture: str | None = None
    usage: Usage | None = None
    occurs: Occurs | None = None
    redefines: str | None = None


def entries_of(words: Words) -> list[Entry]:
    """The entries that describe data; conditions and constants are checked and left out."""
    entries: list[Entry] = []
    words.take()
    while words.next != END:
        if words.skip(PERIOD):
            continue
        level = _level(words)
        if level in (78, 88):
            _condition(words)
            continue
        entries.append(_entry(words, level))
        if len(entries) > MAX_FIELDS:
            raise Fault(words.line, f"the copybook has more than {MAX_FIELDS:,} entries")
    if not entries:
        raise Fault(words.line, "the copybook describes no data")
    return entries


def _level(words: Words) -> int:
    word = words.take()
    if word == "COPY":
        raise Fault(words.line, "COPY needs another file; put that file's text in its place")
    if word in _PROGRAM_WORDS:
        raise Fault(words.line, f"{word} belongs to a program; upload only the record's description")
    if not _LEVEL.fullmatch(word):
        raise Fault(words.line, f"expected a COBOL level number such as 01, found {quote(word)}")
    level = int(word)
    if level == 66:
        raise Fault(words.line, "level 66 (RENAMES) has no Spark type; remove it or use REDEFINES")
    if not 1 <= level <= 49 and level not in (77, 78, 88):
        raise Fault(words.line, f"{word} is not a level number (01 to 49, 77, 78 or 88)")
    return level


def _entry(words: Words, level: int) -> Entry:
    line = words.line
    name, keyword = _name_and_keyword(words)
    clauses: dict[str, Any] = {}
    value: object
    while keyword != PERIOD:
        if keyword in USAGES:
            clause, value = "usage", USAGES[keyword]
        elif keyword in _CLAUSES:
            clause, read = _CLAUSES[keyword]
            value = read(words)
        elif keyword in _ADDRESS_USAGES:
            raise _address(words, keyword)
        else:
            raise _unended(words, keyword, name, line)
        if clause in clauses:
            raise Fault(words.line, f"{name} has more than one {clause.upper()} clause")
        if clause:
            clauses[clause] = value
        keyword = words.take()
    return Entry(line, level, name, **clauses)


def _name_and_keyword(words: Words) -> tuple[str, str]:
    """An entry's name, which may be left out or be a reserved word, and the word that follows it."""
    word = words.take()
    if word in USAGES and word not in ("DISPLAY", "NATIONAL"):
        raise Fault(words.line, f"{word} is a usage; put a name or FILLER before it")
    takes_operand = word in ("PIC", "PICTURE", "REDEFINES", "OCCURS", "USAGE", "VALUE", "VALUES")
    if word == PERIOD or (takes_operand and words.next not in (PERIOD, *_CLAUSES)):
        return FILLER, word
    if not _NAME.fullmatch(word):
        raise _expected(words, "a name", word)
    return word, words.take()


def _unended(words: Words, word: str, name: str, line: int) -> Fault:
    if word == END or _LEVEL.fullmatch(word):
        return Fault(line, f"the entry for {name} does not end with a period")
    return Fault(words.line, f"{quote(word)} is not a clause that {name} can have")


def _expected(words: Words, what: str, word: str) -> Fault:
    return Fault(words.line, f"expected {what}, found {quote(word) if word else 'the end of the file'}")


def _address(words: Words, usage: str) -> Fault:
    return Fault(words.line, f"USAGE {usage} is an address in memory and has no Spark type")


def _matching(words: Words, pattern: re.Pattern[str], what: str) -> str:
    word = words.take()
    if not pattern.fullmatch(word):
        raise _expected(words, what, word)
    return word


def _one_of(words: Words, *choices: str) -> None:
    if not words.skip(*choices):
        raise _expected(words, choices[0], words.take())


def _reference(words: Words) -> str:
    name = _matching(words, _NAME, "a field's name")
    while words.skip("OF", "IN"):
        _matching(words, _NAME, "a group's name")
    return name


def _picture(words: Words) -> str:
    words.skip("IS")
    word = words.take()
    if word in (PERIOD, END):
        raise _expected(words, "a picture such as X(10)", word)
    return word


def _usage(words: Words) -> Usage:
    words.skip("IS")
    word = words.take()
    if word not in USAGES:
        raise _address(words, word) if word in _ADDRESS_USAGES else _expected(words, "a usage", word)
    return USAGES[word]


def _occurs(words: Words) -> Occurs:
    def bound() -> int | None:
        return None if words.skip("UNBOUNDED") else int(_matching(words, _COUNT, "a number of occurrences"))

    least, most = 0, bound()
    if most is not None and words.skip("TO"):
        least, most = most, bound()
    if most is not None and most < max(least, 1):
        raise Fault(words.line, f"OCCURS cannot have a maximum of {most} and a minimum of {max(least, 1)}")
    words.skip("TIMES")
    counter = None
    while words.next in ("DEPENDING", *_KEY_PHRASES):
        if words.take() == "DEPENDING":
            words.skip("ON")
            counter = _reference(words)
            continue
        words.skip("KEY", "BY")
        words.skip("IS")
        _reference(words)
        while _NAME.fullmatch(words.next) and words.next not in _KEYWORDS:
            _reference(words)
    return Occurs(least, most, counter)


def _constant(words: Words) -> None:
    words.skip("ALL")
    _matching(words, _CONSTANT, "a value")


def _value(words: Words) -> None:
    words.skip("IS", "ARE")
    _constant(words)


def _condition(words: Words) -> None:
    line = words.line
    name = _matching(words, _NAME, "a name")
    _one_of(words, "VALUE", "VALUES")
    _value(words)
    while words.skip("THRU", "THROUGH") or words.next == "ALL" or _CONSTANT.fullmatch(words.next):
        _constant(words)
    for optional_word in ("WHEN", "SET", "TO"):
        words.skip(optional_word)
    if words.skip("FALSE"):
        _value(words)
    if words.take() != PERIOD:
        raise Fault(line, f"the values of {name} do not end with a period")


def _sign(words: Words) -> None:
    words.skip("IS")
    _one_of(words, "LEADING", "TRAILING")
    _separate(words)


def _separate(words: Words) -> None:
    if words.skip("SEPARATE"):
        words.skip("CHARACTER")


def _blank(words: Words) -> None:
    words.skip("WHEN")
    _one_of(words, "ZERO", "ZEROS", "ZEROES")


# For each keyword: the attribute of Entry that its clause gives, if it bears on the type, and its reader.
_CLAUSES: dict[str, tuple[str, Callable[[Words], object]]] = {
    **dict.fromkeys(("PIC", "PICTURE"), ("picture", _picture)),
    **dict.fromkeys(("USAGE", "GROUP-USAGE"), ("usage", _usage)),
    "OCCURS": ("occurs", _occurs),
    "REDEFINES": ("redefines", _reference),
    **dict.fromkeys(("VALUE", "VALUES"), ("", _value)),
    "SIGN": ("", _sign),
    **dict.fromkeys(("LEADING", "TRAILING"), ("", _separate)),
    "BLANK": ("", _blank),
    **dict.fromkeys(
        ("JUST", "JUSTIFIED", "SYNC", "SYNCHRONIZED", "SYNCHRONISED"),
        ("", lambda words: words.skip("LEFT", "RIGHT")),
    ),
    "IS": ("", lambda words: _one_of(words, "EXTERNAL", "GLOBAL")),
    **dict.fromkeys(("EXTERNAL", "GLOBAL", "VOLATILE"), ("", lambda words: None)),
}
_KEYWORDS = {*_CLAUSES, *USAGES, *_KEY_PHRASES, "DEPENDING"}
