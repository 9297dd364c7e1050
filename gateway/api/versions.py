"""Versions of a dataset."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import strawberry

from gateway.api import datasets, runs
from gateway.api.arguments import After, FacetNames, First, about
from gateway.api.context import Context
from gateway.api.entities import Node
from gateway.api.execution import JSON, DateTime, batched
from gateway.api.facets import from_blobs
from gateway.api.fields import Field, FieldChange
from gateway.api.paging import Connection, connections
from gateway.api.statistics import Statistics
from graph_store.blobs import schemas
from graph_store.model.versions import Version, field_changes
from graph_store.reading import statistics as stored_statistics
from graph_store.reading.reads import ReaderList
from graph_store.reading.versions import VersionList


@strawberry.type(description="A snapshot: the dataset as one write left it.")
class DatasetVersion(Node):
    created_at: DateTime = about("When its run ended; or began, if it is streaming; or when it was declared.")
    snapshot_id: str | None = about("The storage system's own version. A string, as Iceberg's exceed 2^53.")
    lifecycle_change: str | None = about("Such as CREATE, OVERWRITE or DROP.")
    stored: strawberry.Private[Version]

    @classmethod
    def of(cls, version: Version) -> Self:
        return cls(
            id=strawberry.ID(version.key),
            created_at=DateTime(version.time),
            snapshot_id=version.snapshot,
            lifecycle_change=version.lifecycle,
            stored=version,
        )

    @batched(description="The dataset that it is a version of.")
    @staticmethod
    async def dataset(versions: Sequence[DatasetVersion], context: Context) -> list[datasets.Dataset]:
        return list(map(datasets.Dataset.of, await context.entities([each.stored.name for each in versions])))

    @batched(description="The run that wrote it, if one did.")
    @staticmethod
    async def produced_by(versions: Sequence[DatasetVersion], context: Context) -> list[runs.Run | None]:
        return await runs.Run.visible(context, [version.stored.run for version in versions])

    @batched(description="The runs that read it, newest first.")
    @staticmethod
    async def read_by(
        versions: Sequence[DatasetVersion], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[runs.Run]]:
        listings = [ReaderList(*history) for history in await _histories(context, versions)]
        return await connections(context, listings, first, after, runs.Run.of)

    @batched(description="The schema that it was reported with, nested fields flattened.")
    @staticmethod
    async def fields(versions: Sequence[DatasetVersion], context: Context) -> list[list[Field]]:
        blobs = [version.stored.schema for version in versions]
        distinct = list(set(blobs))
        found = dict(zip(distinct, await context.load(schemas, distinct), strict=True))
        fields = {blob: list(map(Field.of, schema or ())) for blob, schema in found.items()}
        return [fields[blob] for blob in blobs]

    @batched(description="Against the latest version before it that has a schema. Empty if either has none.")
    @staticmethod
    async def schema_changes(versions: Sequence[DatasetVersion], context: Context) -> list[list[FieldChange]]:
        listings = [
            VersionList(names if version.schema else [], high=version.position, with_schema=True)
            for version, names in await _histories(context, versions)
        ]
        befores = await VersionList.firsts(context.database, listings)
        pairs = [
            (before.schema, version.stored.schema)
            if before and before.schema != version.stored.schema
            else (None, None)
            for before, version in zip(befores, versions, strict=True)
        ]
        found = await context.load(schemas, [blob for pair in pairs for blob in pair])
        return [
            list(map(FieldChange.of, field_changes(before or [], after or [])))
            for before, after in zip(found[::2], found[1::2], strict=True)
        ]

    @batched(description="Its size, and what its write added and deleted.")
    @staticmethod
    async def statistics(versions: Sequence[DatasetVersion], context: Context) -> list[Statistics]:
        found = await stored_statistics.statistics(context.database, await _histories(context, versions))
        return [
            Statistics.of(figures, each.stored.schema) for figures, each in zip(found, versions, strict=True)
        ]

    @batched(description="The dataset facets that it was reported with.")
    @staticmethod
    async def facets(
        versions: Sequence[DatasetVersion], context: Context, names: FacetNames = None
    ) -> list[JSON]:
        return await from_blobs(context, [version.stored.blobs for version in versions], names)


async def _histories(context: Context, versions: Sequence[DatasetVersion]) -> list[tuple[Version, list[str]]]:
    """Each version, with the names of its dataset."""
    owners = await context.entities([version.stored.name for version in versions])
    return [(version.stored, owner.names) for version, owner in zip(versions, owners, strict=True)]
