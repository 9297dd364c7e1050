"""JSON text to values and back to one canonical text, including what strict JSON has no room for."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec
import orjson

from graph_store.errors import BadInput, LimitExceeded

SURROGATE = re.compile("[\ud800-\udfff]")
ANY_DEPTH = 254  # the most that orjson writes
_decode = msgspec.json.Decoder().decode
_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


def too_deep(limit: int) -> LimitExceeded:
    return LimitExceeded(f"The JSON nests deeper than {limit} levels (GATEWAY_MAX_JSON_DEPTH).")


def load(text: bytes | msgspec.Raw, max_depth: int) -> Any:
    try:
        try:
            return _decode(text)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # Python's and Java's clients can write NaN and lone surrogates, which only `json` reads.
            return json.loads(bytes(text), parse_constant=str, parse_float=_float, parse_int=_integer)
    except RecursionError:
        raise too_deep(max_depth) from None
    except ValueError as error:
        raise BadInput(f"The body is not valid JSON: {error}.") from None


def load_array(text: bytes, max_depth: int) -> Sequence[Any]:
    """The items of an array, as `msgspec.Raw` where they can be left unparsed until they are needed."""
    try:
        return _split(text)
    except (msgspec.DecodeError, RecursionError):
        items = load(text, max_depth)
    if not isinstance(items, list):
        raise BadInput("A batch must be a JSON array of events.")
    return items


def _float(text: str) -> object:
    return orjson.Fragment(text) if abs(number := float(text)) == float("inf") else number


def _integer(text: str) -> object:
    return orjson.Fragment(text) if len(text) > 100 else int(text)


def canonical(value: Any, max_depth: int = ANY_DEPTH) -> bytes:
    """Key-sorted JSON. Raises TypeError for a value that is too deep or that needs `writable` first."""
    # orjson counts levels as it writes, so padding the value to its own limit checks ours for free.
    padding = ANY_DEPTH - max_depth
    for _ in range(padding):
        value = [value]
    text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    return text[padding:-padding] if padding else text


def writable(value: Any, max_depth: int, depth: int = 1) -> Any:
    """The value with huge integers kept as their digits, and lone surrogates as U+FFFD."""
    if isinstance(value, str):
        return SURROGATE.sub("\ufffd", value)
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return orjson.Fragment(str(value))
    if isinstance(value, list | dict) and depth > max_depth:
        raise too_deep(max_depth)
    if isinstance(value, list):
        return [writable(item, max_depth, depth + 1) for item in value]
    if isinstance(value, dict):
        return {writable(key, max_depth): writable(item, max_depth, depth + 1) for key, item in value.items()}
    return value
