"""Datasets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import strawberry

from gateway.api import columns as column_types
from gateway.api import jobs, registrations, runs, tables
from gateway.api import versions as version_types
from gateway.api.arguments import After, First, IncludeDeleted, Name, NamespaceName, about, argument
from gateway.api.context import Context, Info
from gateway.api.entities import DatasetFilter, Entity, EntityOrder, OrderBy, date_time, loaded
from gateway.api.execution import DateTime, batched
from gateway.api.paging import Connection, connection, connections
from gateway.api.retention_policies import RetentionPolicy
from gateway.api.walks import Depth, Limit, check_size
from graph_store.blobs import schemas
from graph_store.model.facts import CheckResult
from graph_store.model.keys import DATASET, JOB, dataset_ref, time_of
from graph_store.reading.entities import by_name, refs
from graph_store.reading.entity_lists import EntityList
from graph_store.reading.paging import bounds
from graph_store.reading.trails import upstream_failures
from graph_store.reading.versions import VersionList


@strawberry.type(description="Another name of a dataset.")
class Alias:
    id: strawberry.ID = about("An id that finds the same dataset.")
    namespace: str = about("The namespace of this name.")
    name: str = about("The name.")


@strawberry.type(description="The result of a data quality check.")
class Assertion:
    name: str = about("The check's name, or with none its kind, such as `not_null`.")
    column: str | None = about("The column that was checked, if it was one.")
    success: bool = about("Whether it passed.")
    at: DateTime = about("The time of the event that reported it.")
    run_key: strawberry.Private[str | None]

    @classmethod
    def of(cls, check: CheckResult) -> Assertion:
        at = DateTime(time_of(check.stamp))
        return cls(name=check.name, column=check.column, success=check.success, at=at, run_key=check.run)

    @batched(description="The run that made the check.")
    @staticmethod
    async def run(assertions: Sequence[Assertion], context: Context) -> list[runs.Run | None]:
        return await runs.Run.visible(context, [assertion.run_key for assertion in assertions])


@strawberry.type(description="A table, topic or folder. One with several names is shown under one of them.")
class Dataset(Entity):
    @batched(description="Its other names.")
    @staticmethod
    async def aliases(datasets: Sequence[Dataset], context: Context) -> list[list[Alias]]:
        others = [dataset.names[1:] for dataset in await loaded(context, datasets)]
        await context.load(refs, [key for keys in others for key in keys])
        return [
            [
                Alias(id=strawberry.ID(ref.key), namespace=ref.namespace, name=ref.name)
                for ref in by_name(filter(None, await context.load(refs, keys)))
            ]
            for keys in others
        ]

    @batched(description="The time of the latest run event that has it as an input.")
    @staticmethod
    async def last_read_at(datasets: Sequence[Dataset], context: Context) -> list[DateTime | None]:
        return [date_time(each.dataset.read_at) for each in await loaded(context, datasets)]

    @batched(description="When a run last completed writing it, or a streaming run last reported doing so.")
    @staticmethod
    async def last_written_at(datasets: Sequence[Dataset], context: Context) -> list[DateTime | None]:
        return [date_time(each.dataset.written_at) for each in await loaded(context, datasets)]

    @batched(description="Set while its latest version says DROP. Unrelated to soft deletion.")
    @staticmethod
    async def dropped_at(datasets: Sequence[Dataset], context: Context) -> list[DateTime | None]:
        return [date_time(each.dataset.dropped_at) for each in await loaded(context, datasets)]

    @batched(description="The current schema in order, nested fields flattened.")
    @staticmethod
    async def columns(datasets: Sequence[Dataset], context: Context) -> list[list[column_types.Column]]:
        found = await context.load(schemas, [each.dataset.schema for each in await loaded(context, datasets)])
        column = column_types.Column
        return [
            [column(dataset=dataset, name=field.name, field=field) for field in fields or ()]
            for dataset, fields in zip(datasets, found, strict=True)
        ]

    @batched(description="Any column known from the current schema or from column lineage.")
    @staticmethod
    async def column(
        datasets: Sequence[Dataset],
        context: Context,
        name: Annotated[str, argument("Its name, with nested fields joined by dots.")],
    ) -> list[column_types.Column | None]:
        return await column_types.known_columns(context, datasets, name)

    @batched(description="The jobs that write it in the current lineage, by name.")
    @staticmethod
    async def producers(
        datasets: Sequence[Dataset], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[jobs.Job]]:
        listings = [EntityList(JOB, producers_of=dataset.id) for dataset in datasets]
        return await connections(context, listings, first, after, jobs.Job.of)

    @batched(description="The jobs that read it in the current lineage, by name.")
    @staticmethod
    async def consumers(
        datasets: Sequence[Dataset], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[jobs.Job]]:
        listings = [EntityList(JOB, consumers_of=dataset.id) for dataset in datasets]
        return await connections(context, listings, first, after, jobs.Job.of)

    @batched(description="Its latest version.")
    @staticmethod
    async def current_version(
        datasets: Sequence[Dataset], context: Context
    ) -> list[version_types.DatasetVersion | None]:
        listings = [VersionList(dataset.names) for dataset in await loaded(context, datasets)]
        found = await VersionList.firsts(context.database, listings)
        return [version_types.DatasetVersion.of(version) if version else None for version in found]

    @batched(description="Its versions under all its names, newest first.")
    @staticmethod
    async def versions(
        datasets: Sequence[Dataset],
        context: Context,
        since: Annotated[DateTime | None, argument("Only those made at or after this time.")] = None,
        until: Annotated[DateTime | None, argument("Only those made before this time.")] = None,
        first: First = 50,
        after: After = None,
    ) -> list[Connection[version_types.DatasetVersion]]:
        listings = [
            VersionList(each.names, *bounds(since, until)) for each in await loaded(context, datasets)
        ]
        return await connections(context, listings, first, after, version_types.DatasetVersion.of)

    @batched(description="The retention policy in force, inherited or its own.")
    @staticmethod
    async def retention_policy(datasets: Sequence[Dataset], context: Context) -> list[RetentionPolicy | None]:
        return await RetentionPolicy.governing(context, datasets)

    @batched(description="The latest result of each data quality check.")
    @staticmethod
    async def assertions(datasets: Sequence[Dataset], context: Context) -> list[list[Assertion]]:
        return [list(map(Assertion.of, each.dataset.checks)) for each in await loaded(context, datasets)]

    @batched(description="What it was registered to be.")
    @staticmethod
    async def registration(
        datasets: Sequence[Dataset],
        context: Context,
        version: Annotated[int | None, argument("Which registration; the latest if left out.")] = None,
    ) -> list[registrations.Registration | None]:
        return await registrations.registrations_of(context, await loaded(context, datasets), version)

    @batched(description="The backups that repairs have made of its files, newest first.")
    @staticmethod
    async def file_backups(
        datasets: Sequence[Dataset], context: Context, first: First = 50
    ) -> list[list[tables.FileCleanup]]:
        return await tables.backups_of(context, await loaded(context, datasets), first)

    @batched(
        description="The latest runs of upstream jobs, where they failed or were aborted; nearest first."
    )
    @staticmethod
    async def upstream_failures(
        datasets: Sequence[Dataset], context: Context, depth: Depth = 10, limit: Limit = 500
    ) -> list[runs.RunWalk]:
        check_size(context, depth, limit)
        keys, most = [dataset.id for dataset in datasets], context.settings.max_walk_nodes
        return list(map(runs.RunWalk.of, await upstream_failures(context.database, keys, depth, limit, most)))


@strawberry.type
class DatasetQueries:
    @strawberry.field(description="One dataset, by any of its names.")
    async def dataset(
        self, info: Info, namespace: NamespaceName, name: Name, include_deleted: IncludeDeleted = False
    ) -> Dataset | None:
        (found,) = await info.context.visible([dataset_ref(namespace, name).key], include_deleted)
        return Dataset.of(found) if found else None

    @strawberry.field(description="All datasets, or those that pass a filter.")
    async def datasets(
        self,
        info: Info,
        filter: Annotated[DatasetFilter | None, argument("Which datasets to list.")] = None,
        order_by: OrderBy = EntityOrder.NAME,
        first: First = 50,
        after: After = None,
    ) -> Connection[Dataset]:
        listing = (filter or DatasetFilter()).listing(DATASET, order_by)
        return await connection(info.context, listing, first, after, Dataset.of)
