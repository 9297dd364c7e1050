"""Flattens an Iceberg schema, naming nested fields as OpenLineage's schema facet does."""

from collections.abc import Iterator
from dataclasses import dataclass

from pyiceberg.schema import Schema
from pyiceberg.types import ListType, MapType, NestedField, StructType

from graph_store.model.events import Field


@dataclass(frozen=True, slots=True)
class Column:
    """A flattened field, with what it takes to read its metrics."""

    field: Field
    source: NestedField
    null_in_older_files: bool
    """Each row of a file written before the column was added counts as one null."""


def flatten(schema: Schema) -> list[Column]:
    """Every field, each parent before its children."""
    return [column for field in schema.fields for column in _flatten(field.name, field, True)]


def _flatten(name: str, source: NestedField, one_null_a_row: bool) -> Iterator[Column]:
    children: list[tuple[str, NestedField]]
    match kind := source.field_type:
        case StructType():
            type_name, children = "struct", [(child.name, child) for child in kind.fields]
        case ListType():
            type_name, children = "array", [("_element", kind.element_field)]
        case MapType():
            type_name, children = "map", [("key", kind.key_field), ("value", kind.value_field)]
        case _:
            type_name, children = str(kind), []
    one_null_a_row = one_null_a_row and source.initial_default is None
    yield Column(Field(name, type_name, source.doc, not source.required), source, one_null_a_row)
    for child_name, child in children:
        yield from _flatten(f"{name}.{child_name}", child, one_null_a_row and type_name == "struct")
