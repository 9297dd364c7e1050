"""Serialises a column of scalars or enum members in one go, where their Python types make that safe."""

from collections.abc import Callable
from enum import Enum
from types import NoneType
from typing import Any

import orjson
from graphql import GraphQLLeafType

from gateway.api.execution.scalars import DATE_TIME_RANGE, LONG_RANGE, format_date_time

Shortcut = Callable[[list[Any], set[type]], list[Any] | None]
"""From values and their classes to their output, nulls kept; None if they must be taken one by one."""

_UNCHANGED: dict[str, set[type]] = {
    "String": {str},
    "ID": {str},
    "Boolean": {bool},
    "JSON": {orjson.Fragment, dict, list, str, int, float, bool},
}
_RANGES = {"Int": range(-(2**31), 2**31), "Long": LONG_RANGE}


def shortcut_for(leaf: GraphQLLeafType, nullable: bool) -> Shortcut:
    null: set[type] = {NoneType} if nullable else set()
    if leaf.name in _UNCHANGED:
        unchanged = _UNCHANGED[leaf.name] | null
        return lambda values, classes: values if classes <= unchanged else None
    if leaf.name in _RANGES:
        return _whole_numbers(_RANGES[leaf.name], {int} | null)
    if leaf.name == "DateTime":
        return _times({int} | null)
    if enum := getattr(leaf, "wrapped_cls", None):
        return _members(leaf, enum, {enum} | null)
    return lambda values, classes: None


def _whole_numbers(bounds: range, expected: set[type]) -> Shortcut:
    def shortcut(values: list[Any], classes: set[type]) -> list[Any] | None:
        if not classes <= expected:
            return None
        numbers = [0, *filter(None, values)] if NoneType in classes else values
        return values if min(numbers) in bounds and max(numbers) in bounds else None

    return shortcut


def _times(expected: set[type]) -> Shortcut:
    in_range = _whole_numbers(DATE_TIME_RANGE, expected)

    def shortcut(values: list[Any], classes: set[type]) -> list[Any] | None:
        if in_range(values, classes) is None:
            return None
        return [None if value is None else format_date_time(value) for value in values]

    return shortcut


def _members(leaf: GraphQLLeafType, enum: type[Enum], expected: set[type]) -> Shortcut:
    # By identity, as hashing a member runs Python code.
    names = {id(member): leaf.coerce_output_value(member) for member in enum}
    return lambda values, classes: list(map(names.get, map(id, values))) if classes <= expected else None
