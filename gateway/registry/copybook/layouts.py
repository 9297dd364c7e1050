"""Finds which columns of a copybook hold its code.

Nothing in a file says so. A wrong guess turns a sequence number into a word or cuts off a period, and
either breaks the grammar, so the layout is the one under which the file reads.
"""

import re
from collections.abc import Iterator

from gateway.registry.copybook.entries import Entry, entries_of
from gateway.registry.copybook.words import Line, Words
from gateway.registry.faults import Fault

_SEQUENCE_AREA = 6
_RIGHT_MARGIN = 72
_CARD_WIDTH = 80
_ENTRY_IN_SEQUENCE_AREA = re.compile(r" {0,4}[0-9][0-9]? +[^\W\d]")
_MARKED_MARGIN = re.compile(r" {0,5}\S| {6}[Dd] ")
_STAR_IN_SEQUENCE_AREA = re.compile(r" {0,5}[*/](?!>)")
_INDICATED_COMMENT = re.compile(r"[*/]|[Dd]( |$)")
_NO_CODE = re.compile(r"$|[*/]|(EJECT|SKIP[123])\.?$|>> ?SOURCE\b|\$ ?SET\b", re.IGNORECASE)


def read_entries(text: str) -> list[Entry]:
    # Files that passed through DOS end in Ctrl-Z.
    lines = [line.expandtabs().rstrip() for line in text.rstrip().removesuffix("\x1a").split("\n")]
    failures: list[tuple[int, Fault]] = []

    def attempt(start: int, end: int | None) -> list[Entry] | None:
        words = Words(_code(lines, start, end))
        try:
            return entries_of(words)
        except Fault as fault:
            failures.append((words.line, fault))
            return None

    free = attempt(0, None)
    # A line that starts with a star is a comment in the free layout, but may be code in the fixed one.
    if free and not any(_STAR_IN_SEQUENCE_AREA.match(line) for line in lines):
        return free
    fixed = None
    if not any(_ENTRY_IN_SEQUENCE_AREA.match(line) for line in lines):
        if any(_MARKED_MARGIN.match(line) for line in lines):
            fixed = attempt(_SEQUENCE_AREA, None)
        if not free and not fixed and _may_have_identification_area(lines):
            fixed = attempt(_SEQUENCE_AREA, _RIGHT_MARGIN)
    if free and fixed and free != fixed:
        raise Fault(
            min(entry.line for entry in set(free) ^ set(fixed)),
            "columns 1 to 6 could be a sequence area or part of the code, and the fields differ. "
            "Clear those columns, and mark a comment with * in column 7 or with *>",
        )
    if entries := free or fixed:
        return entries
    # The reading that got furthest is the likeliest to have met the real mistake.
    raise max(reversed(failures), key=lambda failure: failure[0])[1]


def _may_have_identification_area(lines: list[str]) -> bool:
    """Not if an entry is indented past the margin: cutting it off whole would break nothing."""
    long_lines = [line for line in lines if len(line) > _RIGHT_MARGIN]
    return bool(long_lines) and all(
        len(line) <= _CARD_WIDTH or line[_SEQUENCE_AREA:_RIGHT_MARGIN].strip() for line in long_lines
    )


def _code(lines: list[str], start: int, end: int | None) -> Iterator[Line]:
    for number, line in enumerate(lines, 1):
        area = line[start:end]
        if start and (_INDICATED_COMMENT.match(area) or line.lstrip().startswith("*>")):
            continue
        code = area.strip()
        if _NO_CODE.match(code):
            continue
        # Tabs move the indicator, so a hyphen that can be nothing else counts in any column.
        continues = code.startswith(("- ", "-'", '-"')) or (
            code[0] == "-" and line[_SEQUENCE_AREA:].startswith(code)
        )
        yield Line(number, code[1:].lstrip() if continues else code, continues)
