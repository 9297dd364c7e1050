"""The Spark type of an elementary item, from its PICTURE and USAGE, as Cobrix maps them."""

import re
from enum import Enum, auto

from gateway.registry.faults import MAX_PRECISION, Fault, quote
from gateway.registry.structure import DataType, decimal_of


class Usage(Enum):
    DISPLAY = auto()
    BINARY = auto()
    PACKED = auto()
    FLOAT = auto()
    DOUBLE = auto()


_COMPUTATIONAL = {
    **dict.fromkeys(("", "-0", "-4", "-5", "-9", "-X"), Usage.BINARY),
    **dict.fromkeys(("-3", "-3U", "-6"), Usage.PACKED),
    "-1": Usage.FLOAT,
    "-2": Usage.DOUBLE,
}
USAGES = {
    **{
        stem + suffix: usage for stem in ("COMP", "COMPUTATIONAL") for suffix, usage in _COMPUTATIONAL.items()
    },
    **dict.fromkeys(("DISPLAY", "DISPLAY-1", "NATIONAL"), Usage.DISPLAY),
    "BINARY": Usage.BINARY,
    "PACKED-DECIMAL": Usage.PACKED,
    "FLOAT-SHORT": Usage.FLOAT,
    "FLOAT-LONG": Usage.DOUBLE,
}

_RUN = re.compile(r"(CR|DB|[ABEGNPSVXZ09/,.+*$-])(?:\(0*([1-9][0-9]{0,8})\))?")
_RUNS = re.compile(f"(?:{_RUN.pattern})++")
_WIDTHS = {"N": 2, "G": 2, "CR": 2, "DB": 2, "S": 0, "V": 0, "P": 0}
_TEXT = set("XANG")
_SIGNS = ("S", "+", "-", "CR", "DB")
_FLOATING_POINT = re.compile(r"[+-]?9*[.V]?9*E[+-]9+")
_FLOATING_INSERTION = re.compile(r"([$+-])(?:[,.V]?\1)+")
_DECORATED = re.compile(r"B*(?:S|[+-]?\$?|\$[+-])B*(?P<number>[9Z*PV,.B0/]+?)B*(?:[+-]|CR|DB|\$)?B*")
_SCALED = re.compile(r"V?(?P<fraction>P+9+)|9+P+V?")
_GROUPED = re.compile(r"9*|9+(,9{2,3})*,999|9+(\.999)+")


def elementary_type(picture: str | None, usage: Usage | None, line: int) -> tuple[DataType, int | None]:
    """The item's type and, if it is text, its length in bytes."""
    if picture is not None and not _RUNS.fullmatch(picture):
        raise _invalid(picture, line)
    if usage in (Usage.FLOAT, Usage.DOUBLE):
        return DataType("float" if usage is Usage.FLOAT else "double"), None
    if picture is None:
        raise Fault(line, "an item with nothing under it needs a PIC clause")
    runs = [(symbol, int(count or 1)) for symbol, count in _RUN.findall(picture)]
    symbols = {symbol for symbol, _ in runs}
    if not symbols & _TEXT:
        if number := _number(picture, runs, usage, line):
            return number, None
    elif not symbols <= _TEXT | set("9B0/"):
        raise _invalid(picture, line)
    length = sum(_WIDTHS.get(symbol, 1) * count for symbol, count in runs)
    if usage is Usage.BINARY and symbols == {"X"}:
        return DataType("binary"), length
    if usage in (Usage.BINARY, Usage.PACKED):
        raise Fault(line, f"a {usage.name.lower()} item needs a numeric picture, not {quote(picture)}")
    return DataType("string"), length


def _number(picture: str, runs: list[tuple[str, int]], usage: Usage | None, line: int) -> DataType | None:
    """None for digits that are laid out as text, such as the date `99/99/9999`."""
    if sum(count for _, count in runs) > 2 * MAX_PRECISION:
        raise Fault(line, f"{quote(picture)} has more than the {MAX_PRECISION} digits of a Spark decimal")
    written = "".join(symbol * count for symbol, count in runs)
    if _FLOATING_POINT.fullmatch(written):
        return DataType("double")
    # In `$$$9` or `---9` the first symbol is the sign, and each of the others holds a digit.
    unfloated = _FLOATING_INSERTION.sub(lambda run: run[1] + run[0][1:].replace(run[1], "9"), written)
    decorated = _DECORATED.fullmatch(unfloated)
    number = re.sub(r"[Z*]", "9", decorated["number"]) if decorated else ""
    if "9" not in number or number.count("V") > 1:
        raise _invalid(picture, line)
    if "P" in number:
        scaled = _SCALED.fullmatch(number)
        if not scaled:
            raise _invalid(picture, line)
        digits = len(number.replace("V", ""))
        return decimal_of(digits, digits if scaled["fraction"] else 0, line)
    whole, fraction = _split_at_point(number.lstrip(",") if unfloated != written else number)
    if not _GROUPED.fullmatch(whole) or fraction.strip("9"):
        return None
    digits = number.count("9")
    if fraction:
        return decimal_of(digits, len(fraction), line)
    signed = any(symbol in _SIGNS for symbol, _ in runs)
    return _whole_number(digits, usage is Usage.BINARY and not signed, line)


def _split_at_point(number: str) -> tuple[str, str]:
    """The point is V, else the last separator, unless that one only marks thousands.

    A copybook does not say whether its program has DECIMAL-POINT IS COMMA, so `ZZ9,99` and `Z.ZZ9,99`
    are known by their shape.
    """
    point = number.find("V")
    if point < 0:
        point = max(number.rfind("."), number.rfind(","))
        is_grouping = _GROUPED.fullmatch(number) and number.count(".") != 1
        if point < 0 or is_grouping:
            return number, ""
    return number[:point], number[point + 1 :]


def _whole_number(digits: int, unsigned_binary: bool, line: int) -> DataType:
    # An unsigned word uses its top bit, so the largest picture of each size needs the next type.
    if unsigned_binary and digits in (9, 18):
        return DataType("long") if digits == 9 else decimal_of(20, 0, line)
    if digits <= 18:
        return DataType("integer" if digits <= 9 else "long")
    return decimal_of(digits, 0, line)


def _invalid(picture: str, line: int) -> Fault:
    return Fault(line, f"{quote(picture)} is not a valid PIC")
