"""Reads a type as any engine spells it, and says what it can mean in Spark's terms."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from gateway.registry.faults import MAX_DEPTH
from gateway.registry.structure import ELEMENT, KEY, VALUE

# A spelling that engines use differently is listed under each thing that it can mean.
_SPELLINGS = {
    "boolean": "boolean, bool, logical, bit",
    "byte": "byte, tinyint, int1, number",
    "short": "short, smallint, int2, int16, smallserial, utinyint, number",
    "integer": "integer, int, int4, int32, mediumint, serial, signed, usmallint, number",
    "long": "long, bigint, int8, int64, bigserial, uinteger, number",
    "float": "float, float4, float32, real, binary_float",
    "double": "double, double precision, float8, float64, binary_double",
    "decimal": "decimal, dec, numeric, number, bignumeric, bigdecimal, decimal128, hugeint, ubigint",
    "string": """string, str, text, varchar, varchar2, nvarchar, nvarchar2, char, nchar, bpchar, character,
        character varying, char varying, citext, clob, ntext, tinytext, mediumtext, longtext, utf8,
        large_string, enum, uuid, json, jsonb""",
    "binary": "binary, varbinary, binary varying, bytes, bytea, blob, longblob, fixed, raw, large_binary",
    "date": "date, date32",
    "time": "time, time without time zone, time with time zone, timetz",
    "timestamp": """timestamp, timestamptz, timestamp_tz, timestamp_ltz, timestampltz, timestamptz_ns,
        timestamp with time zone, timestamp with local time zone, datetimeoffset,
        timestamp-millis, timestamp-micros, timestamp-nanos""",
    "timestamp_ntz": """timestamp, timestamp_ntz, timestampntz, timestamp without time zone, datetime,
        datetime2, timestamp_s, timestamp_ms, timestamp_ns,
        local-timestamp-millis, local-timestamp-micros, local-timestamp-nanos""",
    "variant": "variant, json, jsonb, super",
    "void": "void, null",
    "struct": "struct, record, row, tuple, object",
    "array": "array, list",
    "map": "map, object",
}
_MEANINGS: dict[str, frozenset[str]] = {}
for _kind, _names in _SPELLINGS.items():
    for _name in re.split(r",\s+", _names):
        _MEANINGS[_name] = _MEANINGS.get(_name, frozenset()) | {_kind}

NESTED = frozenset({"struct", "array", "map"})
_SAYS_NOTHING = ("", "unknown", "user-defined", "union", "uniontype")
_WRAPPERS = ("nullable", "lowcardinality")

_QUOTED_NAME = r'`[^`]*`|"[^"]*"'
_REMARKS = re.compile(
    rf"({_QUOTED_NAME})|(?: comment ?| collate )?'[^']*'| not null\b| collate (?:\"[^\"]*\"|[\w.]+)"
    r"|(?<=:) (?:optional|required)(?= )",
    re.IGNORECASE,
)
_PUNCTUATION = re.compile(rf"{_QUOTED_NAME}|[<>(),]")
_HEAD = re.compile(r"(\w+) ?[<(]")
_ARRAY_SUFFIX = re.compile(r"(?<!^fixed)\[[0-9]*\]$| array$", re.IGNORECASE)
_PARAMETERS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_PRECISION = re.compile(r"\( ?([0-9]{1,9}) ?(?:, ?(-?[0-9]{1,9}) ?)?\)")
# `a:int`, `a INT64`, `"a b" integer`, or Iceberg's `1: a: int`.
_NAMED_PART = re.compile(rf"(?:[0-9]+: (?=[^:<(]+:))?({_QUOTED_NAME}|[^:<(]+?(?= ?:)|[^ :]+)(?: ?: ?| )(.+)")


@dataclass(slots=True)
class Shape:
    """A type as spelt, what it can mean (nothing, if it does not say), and the fields known inside it."""

    spelling: str | None = None
    kinds: frozenset[str] = frozenset()
    digits: tuple[int, int] | None = None
    """A decimal's precision and scale, where they are given."""
    parts: dict[str, Shape] = field(default_factory=dict)
    sealed: bool = False
    """The spelling has said all that can be compared of what is inside."""


def read_type(spelling: str | None) -> Shape:
    plain = _REMARKS.sub(lambda found: found[1] or "", " ".join((spelling or "").split()))
    shape = _read(plain.strip(), 0)
    shape.spelling = spelling
    return shape


def _read(text: str, depth: int) -> Shape:
    if depth > MAX_DEPTH:
        return Shape(text)
    if suffix := _ARRAY_SUFFIX.search(text):
        return _nested(text, "array", {ELEMENT: text[: suffix.start()]}, depth)
    if text.startswith("_"):  # Postgres's catalog calls an array of int4 `_int4`.
        return _nested(text, "array", {ELEMENT: text[1:]}, depth)
    head = _HEAD.match(text)
    word = head[1].lower() if head else ""
    kinds = _MEANINGS.get(word, frozenset())
    if not head or not (kinds & NESTED or word in _WRAPPERS or word in _SAYS_NOTHING):
        return _scalar(text)
    arguments = _arguments(text, head.end())
    match arguments:
        case [inner] if word in _WRAPPERS:
            return _read(inner, depth + 1)
        case [element] if "array" in kinds:
            return _nested(text, "array", {ELEMENT: re.sub(r"^(item|element): ", "", element)}, depth)
        case [key, value] if word == "map":
            return _nested(text, "map", {KEY: key, VALUE: value}, depth)
    named = [part for argument in arguments if (part := _NAMED_PART.fullmatch(argument))]
    # Spark shortens a wide struct with "... 3 more fields".
    if "struct" in kinds and len(named) == len(arguments) and "..." not in (part[1] for part in named):
        return _nested(text, "struct", {part[1].strip('`"'): part[2] for part in named}, depth)
    return Shape(text, kinds)


def _nested(text: str, kind: str, parts: dict[str, str], depth: int) -> Shape:
    shapes = {name: _read(part.strip(), depth + 1) for name, part in parts.items()}
    return Shape(text, frozenset({kind}), parts=shapes, sealed=bool(shapes))


def _arguments(text: str, start: int) -> list[str]:
    """What commas separate in the bracket that opens before `start`; nothing if it never closes."""
    arguments, depth = [], 1
    for mark in _PUNCTUATION.finditer(text, start):
        depth += (mark[0] in ("<", "(")) - (mark[0] in (">", ")"))
        if depth == 0 or (depth == 1 and mark[0] == ","):
            arguments.append(text[start : mark.start()].strip())
            start = mark.end()
        if depth == 0:
            return arguments
    return []


def _scalar(text: str) -> Shape:
    name = " ".join(_PARAMETERS.sub(" ", text).lower().split())
    if name in _SAYS_NOTHING:
        return Shape(text, sealed=name == "union")
    kinds = _MEANINGS.get(name) or frozenset({"interval" if name.startswith("interval") else name})
    sized = _PRECISION.search(text)
    if sized and name == "float":
        return Shape(text, frozenset({"float" if int(sized[1]) <= 24 else "double"}))
    if sized and "decimal" in kinds:
        digits = int(sized[1]), int(sized[2] or 0)
        return Shape(text, frozenset({"decimal"}) if digits[1] else kinds, digits)
    return Shape(text, kinds)
