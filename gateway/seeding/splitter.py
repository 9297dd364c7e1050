"""Cuts a stream of JSON into events, each exactly as it was written, and steps over what is broken.

JSON Lines, arrays and indented events all take one road, so a file may mix them. A streaming parser
would stop at the first fault, and would rewrite NaN, lone surrogates and long numbers.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

import msgspec

MAX_EVENT_SIZE = 64 * 2**20
_TOO_LARGE = f"The event is larger than {MAX_EVENT_SIZE >> 20} MB."
_CHUNK = 2**18
_LOOKAHEAD = 2**12

# Files joined with `cat` have byte-order marks in the middle.
_GAP = re.compile(r"[\s,\ufeff]*")
# Not every bracket: a log line such as "[INFO] started" opens nothing.
_ARRAY_OPENING = re.compile(r'\[\s*(?:[{\]"]|(?:null|true|false|-?[\d.]+)\s*[,\]]|\Z)')
_INDENTED_OPENING = re.compile(r"\{[ \t]*\n")
_INDENT = re.compile(r"[ \t]*")
_AFTER_ELEMENT = re.compile(r"\s*(?:,\s*\{|\]\s*(?:\n|\Z))")
_STRUCTURE = re.compile(r'\\[^\n]?|["{}\n]')

_check_line = msgspec.json.Decoder(msgspec.Raw).decode
_parse_prefix = json.JSONDecoder(parse_int=len).raw_decode


class Place(NamedTuple):
    file: str
    line: int | None = None
    array_index: int | None = None

    def __str__(self) -> str:
        line = "" if self.line is None else f":{self.line}"
        return self.file + line + ("" if self.array_index is None else f" (index {self.array_index})")


class Event(NamedTuple):
    place: Place
    json: bytes


class Fault(NamedTuple):
    place: Place
    reason: str


class Splitter:
    """Iterates over the events of a stream that was opened with `errors="surrogateescape"`."""

    def __init__(self, name: str, stream: TextIO) -> None:
        self._name = name
        self._stream = stream
        self._text = ""
        self._at = 0
        self._line = 1
        self._indent = 0

    def __iter__(self) -> Iterator[Event | Fault]:
        index: int | None = None
        while self._reach_next():
            if index is None and _ARRAY_OPENING.match(self._text, self._at):
                index = 0
                self._at += 1
            elif index is not None and self._text[self._at] == "]":
                index = None
                self._at += 1
            else:
                yield self._take(Place(self._name, self._line, index))
                index = None if index is None else index + 1
        if index is not None:
            yield Fault(Place(self._name, self._line), "The array is never closed: is the file cut short?")

    def _read_more(self) -> bool:
        rest = self._text[self._at :]
        # Doubling keeps the time for a long event linear, though each attempt starts from its beginning.
        more = self._stream.read(max(_CHUNK, min(len(rest), MAX_EVENT_SIZE - len(rest))))
        self._text, self._at = rest + more, 0
        return bool(more)

    def _match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self._at)
        return found[0] if found else ""

    def _reach_next(self) -> bool:
        """Moves past blanks and commas; false at the end of the stream."""
        while True:
            gap = self._match(_GAP)
            self._at += len(gap)
            if "\n" in gap:
                self._line += gap.count("\n")
                self._indent = len(gap) - gap.rindex("\n") - 1
            if len(self._text) - self._at >= _LOOKAHEAD or not self._read_more():
                return self._at < len(self._text)

    def _take(self, place: Place) -> Event | Fault:
        try:
            return Event(place, self._take_line() or self._take_value())
        except json.JSONDecodeError as error:
            line = self._line + self._text.count("\n", self._at, error.pos)
            where = f" on line {line}" if self._match(_INDENTED_OPENING) else ""
            reason = f"Not valid JSON{where}: {error.msg.removesuffix(' at')}."
        except RecursionError:
            reason = "The event is nested too deeply."
        except OverflowError:
            reason = _TOO_LARGE
        except UnicodeEncodeError:
            return Fault(place, "The event is not UTF-8 text. Save the file as UTF-8.")
        if not self._skip(in_array=place.array_index is not None):
            reason += " The rest of its line is skipped."
        return Fault(place, reason)

    def _take_line(self) -> bytes | None:
        """The usual event, alone on its line, is checked without being built: ten times cheaper."""
        end = self._text.find("\n", self._at, self._at + _CHUNK)
        if end < 0:
            return None
        try:
            line = self._text[self._at : end].removesuffix(",").encode()
            _check_line(line)
        except (ValueError, msgspec.DecodeError):
            return None
        self._at = end
        return line

    def _take_value(self) -> bytes:
        while True:
            try:
                _, end = _parse_prefix(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                if not self._may_go_on(error):
                    raise
                if len(self._text) - self._at > MAX_EVENT_SIZE:
                    raise OverflowError from None
                offset = error.pos - self._at
                if not self._read_more():
                    raise json.JSONDecodeError(error.msg, self._text, offset) from None
        if self._text[self._at] != "{" and self._text[end : end + 1] not in ",]\n":
            # Such as a log line that begins with a date, which would otherwise be several faults.
            raise json.JSONDecodeError("Expecting an object", self._text, self._at)
        value = self._text[self._at : end]
        self._at = end
        self._line += value.count("\n")
        return value.encode()

    def _may_go_on(self, error: json.JSONDecodeError) -> bool:
        """Whether the fault may be no more than the end of what has been read so far."""
        return error.msg.startswith("Unterminated string") or len(self._text) - error.pos < _LOOKAHEAD

    def _skip(self, *, in_array: bool) -> bool:
        """Moves past a broken or oversized event, holding none of it.

        An indented event ends where the indentation does. Any other ends with its line or, in an
        array, at the brace that closes it: false means that there was no such brace.
        """
        indented = bool(self._match(_INDENTED_OPENING))
        braced = self._text[self._at] == "{"
        depth, quoted = 0, False
        while True:
            token = _STRUCTURE.search(self._text, self._at)
            self._at = token.start() if token else len(self._text)
            if len(self._text) - self._at < _LOOKAHEAD and self._read_more():
                continue
            mark = self._match(_STRUCTURE)
            if not mark or (mark == "\n" and not indented):
                return not in_array or depth == 0
            if mark == "{" and in_array and not braced and not quoted:
                return True
            self._at += len(mark)
            if mark == "\n":
                self._line += 1
                if self._leaves_indentation():
                    return True
            elif mark == '"':
                quoted = not quoted
            elif mark in "{}" and in_array and not indented and not quoted:
                depth += 1 if mark == "{" else -1
                if depth == 0 and self._match(_AFTER_ELEMENT):
                    return True

    def _leaves_indentation(self) -> bool:
        """At the start of a line: whether the indented event is over. If so, moves past its last brace."""
        indent = len(self._match(_INDENT))
        first = self._text[self._at + indent : self._at + indent + 1]
        if indent > self._indent or first not in ("{", "}"):
            return False
        self._at += indent + (first == "}")
        return True
