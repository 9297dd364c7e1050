"""Splits a copybook's lines of code into words, joining what was continued from one line to the next."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gateway.registry.faults import Fault, quote

PERIOD = "."
END = ""
LITERAL = "'…'"
"""Stands for every quoted literal: none bears on a type."""

_MAX_WORD_LENGTH = 255
_PIECE = re.compile(r"""\*>.*|(?=\S)(?:[^\s'"*]++|\*(?!>)|'[^']*+'|"[^"]*+")*+(?P<open>['"].*)?""")
_QUOTED = re.compile(r"""(?:NX|[BGHNUXZ])?['"]""", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    code: str
    continues: bool


class _Piece(NamedTuple):
    """What lies between spaces, unless it is a literal that its line leaves open."""

    line: int
    text: str
    open_quote: str


class Words:
    """A cursor over upper-cased words; `next` is the one that `take` will give."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._words = self._split(lines)
        self.next = END
        self.next_line = 1
        self.line = 1
        """The line of the last word taken."""

    def take(self) -> str:
        word, self.line = self.next, self.next_line
        self.next_line, self.next = next(self._words, (self.line, END))
        return word

    def skip(self, *choices: str) -> bool:
        """Takes the next word if it is one of `choices`."""
        found = self.next in choices
        if found:
            self.take()
        return found

    def _split(self, lines: Iterable[Line]) -> Iterator[tuple[int, str]]:
        for line, text, open_quote in _pieces(lines):
            if open_quote:
                self.line = line
                raise Fault(line, "a literal is neither closed nor continued on the next line")
            ends_entry = text.endswith(PERIOD)
            word = text[:-1] if ends_entry else text.rstrip(",;")
            if word:
                yield line, LITERAL if _QUOTED.match(word) else word.upper()
            if ends_entry:
                yield line, PERIOD


def _pieces(lines: Iterable[Line]) -> Iterator[_Piece]:
    held: _Piece | None = None  # The last piece waits, as the next line may continue it.
    for number, code, continues in lines:
        first_line = number
        if continues:
            if held is None:
                raise Fault(number, "there is nothing for this line to continue")
            first_line, code, held = held.line, _rejoin(held, code, number), None
        for found in _PIECE.finditer(code):
            if found[0].startswith("*>"):
                break
            if held:
                yield held
            held = _Piece(first_line, found[0], (found["open"] or "")[:1])
            if len(held.text) > _MAX_WORD_LENGTH and not _QUOTED.match(held.text):
                raise Fault(number, f"{quote(held.text)} is over {_MAX_WORD_LENGTH} characters long")
            first_line = number
    if held:
        yield held


def _rejoin(held: _Piece, code: str, number: int) -> str:
    """A continuation line with the start of its first word put back. A literal's start is not needed."""
    if held.open_quote:
        if not code.startswith(held.open_quote):
            raise Fault(number, f"a continued literal must start again with {held.open_quote}")
        return code
    if not _QUOTED.match(held.text):
        return held.text + code
    # The line break may have fallen between the two halves of a doubled quote.
    return code[1:] if code.startswith(held.text[-1] * 2) else LITERAL + code
