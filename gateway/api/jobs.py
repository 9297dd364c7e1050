"""Jobs and their versions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Annotated, Self

import strawberry

from gateway.api import datasets
from gateway.api import runs as run_types
from gateway.api.arguments import After, First, IncludeDeleted, Name, NamespaceName, about, argument
from gateway.api.context import Context, Info
from gateway.api.entities import DatasetFilter, Entity, EntityOrder, Node, OrderBy, loaded
from gateway.api.execution import DateTime, batched
from gateway.api.paging import Connection, connection, connections
from gateway.api.retention_policies import RetentionPolicy
from graph_store.blobs import texts
from graph_store.model import versions as model
from graph_store.model.keys import JOB, KEY_WIDTH, ListOf, job_ref
from graph_store.model.runs import STATE_LISTS, RunState
from graph_store.reading import history
from graph_store.reading.entities import datasets_of_jobs
from graph_store.reading.entity_lists import EntityList
from graph_store.reading.versions import DatedJobVersion, JobVersionList


@strawberry.enum(description="How a job runs, from the `jobType` facet.")
class ProcessingType(Enum):
    BATCH = "BATCH"
    STREAMING = "STREAMING"
    SERVICE = "SERVICE"


@strawberry.type(description="Something that runs, and reads or writes datasets: a task, a model, a query.")
class Job(Entity):
    @batched(description="BATCH unless its `jobType` facet says otherwise.")
    @staticmethod
    async def processing_type(jobs: Sequence[Job], context: Context) -> list[ProcessingType]:
        reported = [job.facts.text("jobType") or "" for job in await loaded(context, jobs)]
        return [ProcessingType.__members__.get(text, ProcessingType.BATCH) for text in reported]

    @batched(description="From its latest `sql` facet.")
    @staticmethod
    async def sql(jobs: Sequence[Job], context: Context) -> list[str | None]:
        return await context.load(texts, [job.facts.blob("sql") for job in await loaded(context, jobs)])

    @batched(description="From its latest `sourceCodeLocation` facet.")
    @staticmethod
    async def source_code_url(jobs: Sequence[Job], context: Context) -> list[str | None]:
        return [job.facts.text("sourceCodeLocation") for job in await loaded(context, jobs)]

    @batched(description="What it reads in the current lineage, by name.")
    @staticmethod
    async def inputs(jobs: Sequence[Job], context: Context) -> list[list[datasets.Dataset]]:
        return await _datasets(context, jobs, 0)

    @batched(description="What it writes in the current lineage, by name.")
    @staticmethod
    async def outputs(jobs: Sequence[Job], context: Context) -> list[list[datasets.Dataset]]:
        return await _datasets(context, jobs, 1)

    @batched(description="The job of the parent of its latest run that has one.")
    @staticmethod
    async def parent(jobs: Sequence[Job], context: Context) -> list[Job | None]:
        parents = [job.job.parent for job in await loaded(context, jobs)]
        return await Job.visible(context, [parent and parent[1] for parent in parents])

    @batched(description="The jobs whose parent it is, by name.")
    @staticmethod
    async def children(
        jobs: Sequence[Job], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[Job]]:
        return await connections(
            context, [EntityList(JOB, children_of=job.id) for job in jobs], first, after, Job.of
        )

    @batched(description="The run whose first event is the latest.")
    @staticmethod
    async def latest_run(jobs: Sequence[Job], context: Context) -> list[run_types.Run | None]:
        latest = [job.job.latest_run for job in await loaded(context, jobs)]
        runs = await context.load(history.runs, [run and run[0][-KEY_WIDTH:] for run in latest])
        return [run_types.Run.of(run) if run else None for run in runs]

    @batched(description="Newest first, as are all histories.")
    @staticmethod
    async def runs(
        jobs: Sequence[Job],
        context: Context,
        states: Annotated[list[RunState] | None, argument("Only runs in one of these states.")] = None,
        first: First = 50,
        after: After = None,
    ) -> list[Connection[run_types.Run]]:
        also = [] if states is None else [[STATE_LISTS[state] for state in states]]
        listings = [
            history.RunList.within([[ListOf.JOB_RUNS.of(job.id)], *also], own_history=True) for job in jobs
        ]
        return await connections(context, listings, first, after, run_types.Run.of)

    @batched(description="The retention policy in force, inherited or its own.")
    @staticmethod
    async def retention_policy(jobs: Sequence[Job], context: Context) -> list[RetentionPolicy | None]:
        return await RetentionPolicy.governing(context, jobs)

    @batched(description="The shapes that it has had, newest first.")
    @staticmethod
    async def versions(
        jobs: Sequence[Job], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[JobVersion]]:
        return await connections(
            context, [JobVersionList(job.id) for job in jobs], first, after, JobVersion.of
        )


async def _datasets(context: Context, jobs: Sequence[Job], side: int) -> list[list[datasets.Dataset]]:
    found = await context.load(datasets_of_jobs, [job.id for job in jobs])
    return [list(map(datasets.Dataset.named, sides[side])) if sides else [] for sides in found]


@strawberry.type(
    description="One for each distinct set of inputs, outputs and code location among the job's "
    "completed runs, streaming runs and declarations."
)
class JobVersion(Node):
    created_at: DateTime = about("The time of the first event of the first run or declaration that had it.")
    source_code_url: str | None = about("From the `sourceCodeLocation` facet.")
    stored: strawberry.Private[model.JobVersion]

    @classmethod
    def of(cls, dated: DatedJobVersion) -> Self:
        return cls(
            id=strawberry.ID(dated.version.key),
            created_at=DateTime(dated.created_at),
            source_code_url=dated.version.code_url,
            stored=dated.version,
        )

    @batched(description="What it read, by name.")
    @staticmethod
    async def inputs(versions: Sequence[JobVersion], context: Context) -> list[list[datasets.Dataset]]:
        return await _named(context, [version.stored.inputs for version in versions])

    @batched(description="What it wrote, by name.")
    @staticmethod
    async def outputs(versions: Sequence[JobVersion], context: Context) -> list[list[datasets.Dataset]]:
        return await _named(context, [version.stored.outputs for version in versions])


async def _named(context: Context, groups: Sequence[Iterable[str]]) -> list[list[datasets.Dataset]]:
    return [list(map(datasets.Dataset.of, group)) for group in await context.visible_groups(groups)]


@strawberry.input(description="Narrows a list of jobs. Every condition that is given must hold.")
class JobFilter(DatasetFilter):
    latest_run_states: list[RunState] | None = about(
        "Its latest run is in one of these states.", default=None
    )
    has_parent: bool | None = about("Whether it has a parent job.", default=None)


@strawberry.type
class JobQueries:
    @strawberry.field(description="One job.")
    async def job(
        self, info: Info, namespace: NamespaceName, name: Name, include_deleted: IncludeDeleted = False
    ) -> Job | None:
        (found,) = await info.context.visible([job_ref(namespace, name).key], include_deleted)
        return Job.of(found) if found else None

    @strawberry.field(description="All jobs, or those that pass a filter.")
    async def jobs(
        self,
        info: Info,
        filter: Annotated[JobFilter | None, argument("Which jobs to list.")] = None,
        order_by: OrderBy = EntityOrder.NAME,
        first: First = 50,
        after: After = None,
    ) -> Connection[Job]:
        return await connection(
            info.context, (filter or JobFilter()).listing(JOB, order_by), first, after, Job.of
        )
