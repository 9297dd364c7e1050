"""The statistics of a dataset's version."""

from collections.abc import Sequence
from typing import Any, Self

import strawberry
from msgspec.structs import asdict, replace

from gateway.api.arguments import about
from gateway.api.context import Context
from gateway.api.execution import Long, batched
from graph_store.blobs import schemas
from graph_store.model.statistics import Figures


def _figure(description: str) -> Any:
    return about(description, default=None)


@strawberry.type(description="Figures for one column. Null means unknown, never zero.")
class ColumnStatistics:
    name: str = about("Nested fields are joined with dots.")
    type: str | None = about("Its type in the version's schema.")
    value_count: Long | None = about("How many values it has.")
    null_count: Long | None = about("How many are null.")
    nan_count: Long | None = about("How many are not a number.")
    distinct_count: Long | None = about("How many differ.")
    size_bytes: Long | None = about("Its size on disk.")
    lower_bound: str | None = about("No value is smaller.")
    upper_bound: str | None = about("No value is larger.")


@strawberry.type(description="A version's size, and what its write changed. Null means unknown, never zero.")
class Statistics:
    total_records: Long | None = _figure("Rows in the dataset.")
    total_files: Long | None = _figure("Data files in the dataset.")
    total_bytes: Long | None = _figure("Bytes in the dataset.")
    added_records: Long | None = _figure("Rows that the write added.")
    added_files: Long | None = _figure("Data files that the write added.")
    added_bytes: Long | None = _figure("Bytes that the write added.")
    deleted_records: Long | None = _figure("Rows that the write deleted.")
    deleted_files: Long | None = _figure("Data files that the write deleted.")
    deleted_bytes: Long | None = _figure("Bytes that the write deleted.")
    added_delete_files: Long | None = _figure("Iceberg delete files that the write added.")
    removed_delete_files: Long | None = _figure("Iceberg delete files that the write removed.")
    stored_records: Long | None = _figure("Rows in storage, with those that only earlier snapshots hold.")
    stored_files: Long | None = _figure("Files in storage, with those that only earlier snapshots hold.")
    stored_bytes: Long | None = _figure("Bytes in storage, with those that only earlier snapshots hold.")
    figures: strawberry.Private[Figures]
    schema: strawberry.Private[str | None]

    @classmethod
    def of(cls, figures: Figures, schema: str | None) -> Self:
        return cls(
            figures=figures, schema=schema, **{name: Long(count) for name, count in figures.counts.items()}
        )

    @batched(description="Figures for each column that has any.")
    @staticmethod
    async def columns(statistics: Sequence["Statistics"], context: Context) -> list[list[ColumnStatistics]]:
        found = await context.load(
            schemas, [each.schema if each.figures.columns else None for each in statistics]
        )
        answers = []
        for each, fields in zip(statistics, found, strict=True):
            types = {field.name: field.type for field in fields or ()}
            columns = [replace(c, type=c.type or types.get(c.name)) for c in each.figures.columns]
            answers.append([ColumnStatistics(**asdict(column)) for column in columns])
        return answers
