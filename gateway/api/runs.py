"""Runs, and their reads and writes of datasets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

import strawberry

from gateway.api import datasets, jobs, versions
from gateway.api import events as event_types
from gateway.api.arguments import After, FacetNames, First, Ref, about, argument
from gateway.api.context import Context, Info
from gateway.api.entities import Node, date_time
from gateway.api.execution import JSON, DateTime, Long, batched
from gateway.api.facets import from_events
from gateway.api.paging import Connection, connection, connections
from gateway.api.walks import Depth, Limit, check_size
from graph_store.blobs import texts
from graph_store.errors import BadInput
from graph_store.model import runs as model
from graph_store.model.keys import ListOf, dataset_ref, namespace_key
from graph_store.model.runs import STATE_LISTS, RunState
from graph_store.model.versions import job_version_of_run
from graph_store.reading import history, run_walks
from graph_store.reading.entities import Entity
from graph_store.reading.reads import Read, versions_read
from graph_store.reading.versions import VersionList, job_versions

if TYPE_CHECKING:
    from gateway.api.datasets import Dataset


@strawberry.type(description="One execution of a job.")
class Run(Node):
    run_id: str = about("The id that its producer gave it.")
    state: RunState = about("That of its latest terminal event; with none, RUNNING once it has started.")
    started_at: DateTime | None = about("The time of its earliest START or RUNNING event.")
    ended_at: DateTime | None = about("The time of the terminal event that gave it its state.")
    stored: strawberry.Private[model.Run]

    @classmethod
    def of(cls, run: model.Run) -> Self:
        return cls(
            id=strawberry.ID(run.key),
            run_id=run.run_id,
            state=run.state,
            started_at=date_time(run.started_at),
            ended_at=date_time(run.ended_at),
            stored=run,
        )

    @classmethod
    async def visible(cls, context: Context, keys: Iterable[str | None]) -> list[Self | None]:
        return [cls.of(run) if run else None for run in await context.load(history.visible_runs, keys)]

    @strawberry.field(description="From its start to its end, in milliseconds.")
    def duration_ms(self) -> Long | None:
        if self.started_at is None or self.ended_at is None:
            return None
        return Long((self.ended_at - self.started_at) // 1000)

    @strawberry.field(description="The start of the period that it was scheduled for.")
    def nominal_start_time(self) -> DateTime | None:
        return date_time(self.stored.nominal[1][0]) if self.stored.nominal else None

    @strawberry.field(description="The end of the period that it was scheduled for.")
    def nominal_end_time(self) -> DateTime | None:
        return date_time(self.stored.nominal[1][1]) if self.stored.nominal else None

    @strawberry.field(description="From the `errorMessage` facet, or Spark's `spark.exception`.")
    def error_message(self) -> str | None:
        return self.stored.error[1] if self.stored.error else None

    @batched(description="The job that it is a run of.")
    @staticmethod
    async def job(runs: Sequence[Run], context: Context) -> list[jobs.Job]:
        return list(map(jobs.Job.of, await context.entities([run.stored.job for run in runs])))

    @batched(description="The job's SQL as this run reported it.")
    @staticmethod
    async def sql(runs: Sequence[Run], context: Context) -> list[str | None]:
        return await context.load(texts, [run.stored.sql and run.stored.sql[1] for run in runs])

    @batched(description="The job's version, if the run completed or is streaming.")
    @staticmethod
    async def job_version(runs: Sequence[Run], context: Context) -> list[jobs.JobVersion | None]:
        wanted = [job_version_of_run(run.stored) for run in runs]
        found = await context.load(job_versions, [version.key if version else None for version in wanted])
        return [jobs.JobVersion.of(dated) if dated else None for dated in found]

    @batched(description="The latest run facet of each name, as it was reported.")
    @staticmethod
    async def facets(runs: Sequence[Run], context: Context, names: FacetNames = None) -> list[JSON]:
        return await from_events(context, [(run.stored.facets, _run_facets) for run in runs], names)

    @batched(description="What its events say that it read, by name.")
    @staticmethod
    async def inputs(runs: Sequence[Run], context: Context) -> list[list[DatasetAccess]]:
        return await _accesses(context, runs, "inputs")

    @batched(description="What its events say that it wrote, by name.")
    @staticmethod
    async def outputs(runs: Sequence[Run], context: Context) -> list[list[DatasetAccess]]:
        return await _accesses(context, runs, "outputs")

    @batched(description="From the `parent` facet. One that has not reported is UNKNOWN.")
    @staticmethod
    async def parent(runs: Sequence[Run], context: Context) -> list[Run | None]:
        return await Run.visible(context, [run.stored.parent_run for run in runs])

    @batched(description="The runs whose parent it is, newest first.")
    @staticmethod
    async def children(
        runs: Sequence[Run], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[Run]]:
        listings = [history.RunList.within([[ListOf.CHILD_RUNS.of(run.id)]]) for run in runs]
        return await connections(context, listings, first, after, Run.of)

    @batched(description="Its raw events, newest first.")
    @staticmethod
    async def events(
        runs: Sequence[Run], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[event_types.Event]]:
        listings = [history.EventList.of_runs([run.stored], own_history=True) for run in runs]
        return await connections(context, listings, first, after, event_types.Event.of)

    @batched(description="The runs that wrote the versions it read, and so on; nearest first.")
    @staticmethod
    async def upstream_runs(
        runs: Sequence[Run], context: Context, depth: Depth = 3, limit: Limit = 500
    ) -> list[RunWalk]:
        check_size(context, depth, limit)
        walks = await run_walks.upstream_runs(context.database, [run.stored for run in runs], depth, limit)
        return list(map(RunWalk.of, walks))


@strawberry.type(description="A run in one walk. It has no id, as its depth belongs to that walk.")
class RunNode:
    run: Run = about("The run.")
    depth: int = about("The fewest steps from the start.")


@strawberry.type(description="The runs that a walk reached.")
class RunWalk:
    nodes: list[RunNode] = about("Nearest first, then newest first.")
    truncated: bool = about("True when a limit cut the walk short.")

    @classmethod
    def of(cls, walk: run_walks.RunWalk) -> Self:
        nodes = [RunNode(run=Run.of(run), depth=depth) for run, depth in walk.nodes]
        return cls(nodes=nodes, truncated=walk.truncated)


def _run_facets(event: dict[str, Any]) -> list[object]:
    return [event["run"].get("facets")]


@strawberry.type(description="One run's read or write of one dataset.")
class DatasetAccess:
    dataset: Annotated[Dataset, strawberry.lazy("gateway.api.datasets")] = about("The dataset.")
    run: strawberry.Private[model.Run]
    side: strawberry.Private[str]
    names: strawberry.Private[list[str]]

    @batched(description="The version that the run read, or that it made.")
    @staticmethod
    async def version(
        accesses: Sequence[DatasetAccess], context: Context
    ) -> list[versions.DatasetVersion | None]:
        if accesses[0].side == "inputs":
            found = await versions_read(context.database, [Read(each.run, each.names) for each in accesses])
        else:
            made = [
                VersionList.at(each.names, (each.run.effective or "") + each.run.key) for each in accesses
            ]
            found = await VersionList.firsts(context.database, made)
        return [versions.DatasetVersion.of(version) if version else None for version in found]

    @batched(description="Its input or output facets.")
    @staticmethod
    async def facets(
        accesses: Sequence[DatasetAccess], context: Context, names: FacetNames = None
    ) -> list[JSON]:
        return await from_events(context, [(access.stamps(), access.facets_in) for access in accesses], names)

    def stamps(self) -> dict[str, str]:
        reported: dict[str, model.Access] = getattr(self.run.report, self.side)
        noted = [pair for name in self.names if name in reported for pair in reported[name].facets.items()]
        return dict(sorted(noted))

    def facets_in(self, event: dict[str, Any]) -> list[object]:
        return [
            dataset.get(self.side.removesuffix("s") + "Facets")
            for dataset in event[self.side]
            if dataset_ref(dataset["namespace"], dataset["name"]).key in self.names
        ]


async def _accesses(context: Context, runs: Sequence[Run], side: str) -> list[list[DatasetAccess]]:
    def access(run: Run, entity: Entity) -> DatasetAccess:
        return DatasetAccess(
            dataset=datasets.Dataset.of(entity), run=run.stored, side=side, names=entity.names
        )

    groups = await context.visible_groups([getattr(run.stored.report, side) for run in runs])
    return [[access(run, entity) for entity in group] for run, group in zip(runs, groups, strict=True)]


@strawberry.input(description="Narrows a list of runs. Every condition that is given must hold.")
class RunFilter:
    namespace: str | None = about("Its job is in this namespace.", default=None)
    job: Ref | None = about("It is a run of this job.", default=None)
    reads: Ref | None = about("It read this dataset, under any of its names.", default=None)
    writes: Ref | None = about("It has this dataset as an output, under any of its names.", default=None)
    states: list[RunState] | None = about("It is in one of these states.", default=None)
    since: DateTime | None = about("Its first event is at or after this time.", default=None)
    until: DateTime | None = about("Its first event is before this time.", default=None)

    async def listing(self, context: Context) -> history.RunList:
        groups = [[ListOf.JOB_RUNS.of(self.job.job_key)]] if self.job else []
        for ref, lists in ((self.writes, ListOf.WRITING_RUNS), (self.reads, ListOf.READING_RUNS)):
            if ref:
                (dataset,) = await context.visible([ref.dataset_key])
                groups.append([lists.of(name) for name in dataset.names] if dataset else [])
        if self.namespace is not None:
            groups.append([ListOf.NAMESPACE_RUNS.of(namespace_key(self.namespace))])
        if self.states is not None or not groups:
            groups.append(
                [STATE_LISTS[state] for state in (RunState if self.states is None else self.states)]
            )
        groups = await history.smallest_first(context.database, groups, self.since, self.until)
        return history.RunList.within(groups, self.since, self.until)


@strawberry.type
class RunQueries:
    @strawberry.field(description="One run.")
    async def run(
        self,
        info: Info,
        run_id: Annotated[str, argument("The id that its producer gave it.")],
        job: Annotated[
            Ref | None, argument("Needed only where two jobs have reported the same run id.")
        ] = None,
    ) -> Run | None:
        stored = await history.runs_with_id(info.context.database, run_id, job.job_key if job else None)
        found = [run for run in await Run.visible(info.context, [run.key for run in stored]) if run]
        if len(found) > 1:
            raise BadInput(f"{len(found)} jobs have reported the run id {run_id!r}. Say which with `job`.")
        return found[0] if found else None

    @strawberry.field(
        description="All runs, or those that pass a filter; newest first, by their first event."
    )
    async def runs(
        self,
        info: Info,
        filter: Annotated[RunFilter | None, argument("Which runs to list.")] = None,
        first: First = 50,
        after: After = None,
    ) -> Connection[Run]:
        listing = await (filter or RunFilter()).listing(info.context)
        return await connection(info.context, listing, first, after, Run.of)
