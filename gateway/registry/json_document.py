"""Loads the JSON of a Spark or Avro schema, and takes values from it with their paths at hand."""

import json
import math
import re
from typing import Any, TypeVar

from gateway.registry.faults import MAX_JSON_DEPTH, Fault, quote, shorten
from graph_store.errors import BadInput

T = TypeVar("T")

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS = {str: "a string", bool: "true or false", list: "an array", dict: "an object"}
_TOO_DEEP = f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep."
_REPEATED = object()


def load(text: str) -> Any:
    """The document, if it means one thing and can be stored. Avro's own parser allows comments, so we do."""
    if "//" in text or "/*" in text:
        text = _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r".", " ", found[0]), text)
    try:
        document = json.loads(text, object_pairs_hook=_mark_repeats, parse_int=_integer)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        rest = text[error.pos : error.pos + 20]
        found = quote(rest) if rest else "the end of the file"
        raise Fault(error.lineno, f"not valid JSON at column {error.colno}, at {found} ({cause})") from None
    except RecursionError:
        raise BadInput(_TOO_DEEP) from None
    _check(document, [])
    return document


def expect(value: Any, kind: type[T], path: str) -> T:
    if not isinstance(value, kind):
        raise Fault(path, f"expected {_KINDS[kind]}, found {shorten(json.dumps(value, ensure_ascii=False))}")
    return value


def required(node: dict[str, Any], key: str, path: str) -> Any:
    if key not in node:
        raise Fault(path, f"{key!r} is missing")
    return node[key]


def optional(node: dict[str, Any], key: str, default: T, path: str) -> T:
    """The value under `key`, which must be of the default's kind unless it is null or absent."""
    value = node.get(key)
    return default if value is None else expect(value, type(default), f"{path}.{key}")


def name_of(node: dict[str, Any], path: str) -> str:
    name = expect(required(node, "name", path), str, f"{path}.name")
    if not name.strip():
        raise Fault(f"{path}.name", "the name is empty")
    return name


def _integer(digits: str) -> int | float:
    number = int(digits[:21])
    return number if -(2**63) <= number < 2**63 else math.inf


def _mark_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    node: dict[str, Any] = {}
    for key, value in pairs:
        node[key] = _REPEATED if key in node else value
    return node


def _check(value: Any, steps: list[str | int]) -> None:
    if isinstance(value, dict | list):
        if len(steps) == MAX_JSON_DEPTH:
            raise BadInput(_TOO_DEEP)
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            _check(step, steps)
            steps.append(step)
            _check(child, steps)
            steps.pop()
    elif isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise Fault(_path(steps), f"{quote(value)} holds half of a surrogate pair")
    elif value is _REPEATED:
        raise Fault(_path(steps), "this key is given twice")
    elif isinstance(value, float) and not math.isfinite(value):
        raise Fault(_path(steps), "the number is not finite or does not fit in 64 bits")


def _path(steps: list[str | int]) -> str:
    return "$" + "".join(f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in steps)
