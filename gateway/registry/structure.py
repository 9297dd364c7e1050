"""The tree of Spark types that every format is read into, and its two views: JSON and a flat list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from gateway.registry.faults import (
    MAX_FLATTENED_CHARACTERS,
    MAX_NAME_LENGTH,
    MAX_PRECISION,
    Fault,
    Place,
    check_extent,
    quote,
)
from graph_store.model.events import Field

# What OpenLineage's Spark integration calls the children of an array and of a map.
ELEMENT, KEY, VALUE = "_element", "key", "value"


@dataclass(frozen=True, slots=True)
class ParsedSchema:
    spark_struct: dict[str, Any]
    fields: tuple[Field, ...]
    """Under dotted names, each parent before its children and typed `struct`, `array` or `map`."""


@dataclass(frozen=True, slots=True)
class DataType:
    name: str
    members: Sequence[Member] = ()
    definition: dict[str, Any] | None = None
    """A user-defined type's JSON, which is kept as it came."""


@dataclass(frozen=True, slots=True)
class Member:
    """A struct's field, an array's element, or a map's key or value."""

    name: str
    type: DataType
    nullable: bool
    place: Place
    metadata: dict[str, Any] = field(default_factory=dict)


def struct_of(members: Sequence[Member]) -> DataType:
    return DataType("struct", members)


def array_of(element: DataType, nullable: bool, place: Place) -> DataType:
    return DataType("array", [Member(ELEMENT, element, nullable, place)])


def map_of(key: DataType, value: DataType, nullable: bool, place: Place) -> DataType:
    return DataType("map", [Member(KEY, key, False, place), Member(VALUE, value, nullable, place)])


def decimal_of(precision: int, scale: int, place: Place) -> DataType:
    if not 1 <= precision <= MAX_PRECISION:
        raise Fault(place, f"a decimal has 1 to {MAX_PRECISION} digits, not {precision}")
    if scale > precision:
        raise Fault(place, f"a decimal of {precision} digits cannot have {scale} after the point")
    return DataType(f"decimal({precision},{scale})")


def describe(root: DataType) -> ParsedSchema:
    """Both views of a struct, once it is known to be within the limits and to repeat no name."""
    fields: dict[str, Field] = {}
    characters = 0
    for name, member, depth in _descend(root, "", 1):
        check_extent(member.place, depth, len(fields) + 1)
        if len(name) > MAX_NAME_LENGTH:
            raise Fault(member.place, f"the name {quote(name)} is over {MAX_NAME_LENGTH:,} characters long")
        if name in fields:
            raise Fault(member.place, f"there is already a field named {quote(name)}")
        comment = member.metadata.get("comment")
        description = comment if isinstance(comment, str) else None
        characters += len(name) + len(description or "")
        if characters > MAX_FLATTENED_CHARACTERS:
            cause = f"names and descriptions expand to more than {MAX_FLATTENED_CHARACTERS:,} characters"
            raise Fault(member.place, cause)
        fields[name] = Field(name, member.type.name, description, member.nullable, member.metadata)
    return ParsedSchema(_spark_json(root), tuple(fields.values()))


def _descend(parent: DataType, prefix: str, depth: int) -> Iterator[tuple[str, Member, int]]:
    for member in parent.members:
        name = prefix + member.name
        yield name, member, depth
        if member.type.members:
            yield from _descend(member.type, f"{name}.", depth + 1)


def _spark_json(data_type: DataType) -> Any:
    if data_type.definition is not None:
        return data_type.definition
    match data_type.name, data_type.members:
        case "struct", members:
            fields = [
                {"name": m.name, "type": _spark_json(m.type), "nullable": m.nullable, "metadata": m.metadata}
                for m in members
            ]
            return {"type": "struct", "fields": fields}
        case "array", [element]:
            return {
                "type": "array",
                "elementType": _spark_json(element.type),
                "containsNull": element.nullable,
            }
        case "map", [key, value]:
            return {
                "type": "map",
                "keyType": _spark_json(key.type),
                "valueType": _spark_json(value.type),
                "valueContainsNull": value.nullable,
            }
    return data_type.name
