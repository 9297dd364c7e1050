"""Columns. They are made by the tens of thousands, so they hold no more than a dataset and a name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import strawberry

from gateway.api.arguments import about
from gateway.api.context import Context
from gateway.api.entities import Node, Tag, loaded, tags_of
from gateway.api.execution import batched
from graph_store.blobs import schemas
from graph_store.model.events import Field
from graph_store.model.keys import COLUMN, KEY_WIDTH
from graph_store.reading.column_lineage import known_from_lineage

if TYPE_CHECKING:
    from gateway.api.datasets import Dataset


def column_id(card: str) -> strawberry.ID:
    """A card is a dataset's key and then the column's name."""
    return strawberry.ID(COLUMN + card[:KEY_WIDTH] + card[KEY_WIDTH:].encode().hex())


def parse_column_id(id_: str) -> tuple[str, str] | None:
    """Its dataset's key and its name."""
    try:
        return id_[1 : KEY_WIDTH + 1], bytes.fromhex(id_[KEY_WIDTH + 1 :]).decode()
    except ValueError:
        return None


@strawberry.type(description="A column of a dataset.")
class Column(Node):
    dataset: Annotated[Dataset, strawberry.lazy("gateway.api.datasets")] = about("The dataset that it is in.")
    name: str = about("Nested fields are joined with dots.")
    field: strawberry.Private[Field | None]  # None until it is looked up in the schema

    @strawberry.field(description="Opaque, and the same in every installation.")  # type: ignore[misc]
    def id(self) -> strawberry.ID:
        return column_id(self.dataset.id + self.name)

    @batched(description="Its type in the current schema.")
    @staticmethod
    async def type(columns: Sequence[Column], context: Context) -> list[str | None]:
        return [field.type if field else None for field in await _fields(context, columns)]

    @batched(description="The one that a user set, else that of the current schema.")
    @staticmethod
    async def description(columns: Sequence[Column], context: Context) -> list[str | None]:
        owners = await loaded(context, [column.dataset for column in columns])
        reported = [field.description if field else None for field in await _fields(context, columns)]
        edited = [
            owner.facts.edited_description(column.name) if owner.facts.edits else None
            for column, owner in zip(columns, owners, strict=True)
        ]
        return [theirs if ours is None else ours for ours, theirs in zip(edited, reported, strict=True)]

    @batched(description="Those of the dataset's `tags` facet that name it, as users have changed them.")
    @staticmethod
    async def tags(columns: Sequence[Column], context: Context) -> list[list[Tag]]:
        owners = await loaded(
            context, list({column.dataset.id: column.dataset for column in columns}.values())
        )
        tags = {owner.ref.key: tags_of(owner.facts) for owner in owners}
        return [tags[column.dataset.id].get(column.name, []) for column in columns]


async def _fields(context: Context, columns: Sequence[Column]) -> list[Field | None]:
    """Each one's field in its dataset's current schema."""
    if owners := list({column.dataset.id for column in columns if column.field is None}):
        found = await context.load(
            schemas, [owner.dataset.schema for owner in await context.entities(owners)]
        )
        fields = {
            key: {field.name: field for field in schema or ()}
            for key, schema in zip(owners, found, strict=True)
        }
        return [column.field or fields[column.dataset.id].get(column.name) for column in columns]
    return [column.field for column in columns]


async def known_columns(context: Context, owners: Sequence[Dataset], name: str) -> list[Column | None]:
    """Each dataset's column of that name, if its current schema or any column lineage has one."""
    columns = [Column(dataset=dataset, name=name, field=None) for dataset in owners]
    for column, field in zip(columns, await _fields(context, columns), strict=True):
        column.field = field
    others = [column.dataset.id + name for column in columns if column.field is None]
    linked = await known_from_lineage(context.database, others) if others else set()
    return [column if column.field or column.dataset.id + name in linked else None for column in columns]
