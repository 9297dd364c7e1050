"""The lineage of columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import strawberry

from gateway.api.arguments import DatasetRef, IncludeDeleted, about, argument
from gateway.api.columns import Column, column_id
from gateway.api.context import Context, Info
from gateway.api.datasets import Dataset
from gateway.api.execution import batched
from gateway.api.jobs import Job
from gateway.api.mermaid import column_chart
from gateway.api.unknown import UnknownColumn
from gateway.api.walks import Depth, Limit, Time, Way, check_size, scope_of
from graph_store.model.keys import JOB, KEY_WIDTH, dataset_ref
from graph_store.model.walks import Direction
from graph_store.reading import column_lineage as stored
from graph_store.reading.column_lineage import ColumnGraph, ColumnSearch, Source


@dataclass
class _Extent:
    cards: Collection[str]
    search: ColumnSearch


@strawberry.type(description="A column in one graph. It has no id, as its depth belongs to that graph.")
class ColumnNode:
    column: Column = about("The column.")
    depth: int = about("The fewest steps from the start.")
    extent: strawberry.Private[_Extent]

    @batched(description="Whether it has upstream neighbours that the graph leaves out.")
    @staticmethod
    async def more_upstream(nodes: Sequence["ColumnNode"], context: Context) -> list[bool]:
        return await _more(context, nodes, Direction.UPSTREAM)

    @batched(description="Whether it has downstream neighbours that the graph leaves out.")
    @staticmethod
    async def more_downstream(nodes: Sequence["ColumnNode"], context: Context) -> list[bool]:
        return await _more(context, nodes, Direction.DOWNSTREAM)


async def _more(context: Context, nodes: Sequence[ColumnNode], direction: Direction) -> list[bool]:
    extent = nodes[0].extent  # only a root field gives a graph, so they are all of one
    cards = await stored.with_more(
        context.database, extent.cards, replace(extent.search, direction=direction)
    )
    return [node.column.dataset.id + node.column.name in cards for node in nodes]


@strawberry.type(description="How one column bears on another.")
class Transformation:
    type: str = about(
        "DIRECT if the value derives from the source; INDIRECT if the source only influences it."
    )
    subtype: str | None = about("Such as IDENTITY, AGGREGATION, JOIN or FILTER.")
    description: str | None = about("The producer's own account of it.")
    masking: bool = about("Whether the value is obscured, as by a hash or a count.")


@strawberry.type(description="Points the way the data flows. Two jobs that link the same columns make two.")
class ColumnEdge:
    source: strawberry.ID = about("The id of the column that the data comes from.")
    target: strawberry.ID = about("The id of the column that it goes to.")
    job: Job | None = about("The job that reported it; null if a dataset event did.")
    sources: strawberry.Private[list[Source]]

    @batched(description="Empty if the producer did not say, which counts as direct.")
    @staticmethod
    async def transformations(edges: Sequence["ColumnEdge"], context: Context) -> list[list[Transformation]]:
        keys = list({claim for edge in edges for claim, _ in edge.sources})
        lists = dict(zip(keys, await context.load(stored.transformations, keys), strict=True))
        answers = []
        for edge in edges:
            steps = [
                step for claim, number in edge.sources if (found := lists[claim]) for step in found[number]
            ]
            answers.append([Transformation(**msgspec.structs.asdict(step)) for step in dict.fromkeys(steps)])
        return answers


@strawberry.type(description="The columns that a walk reached, and the edges that it crossed.")
class ColumnLineageGraph:
    nodes: list[ColumnNode] = about("Nearest first.")
    edges: list[ColumnEdge] = about("The edges between those columns that the walk crossed.")
    truncated: bool = about("True when `limit` cut the walk short.")

    @strawberry.field(description="The graph as a Mermaid flowchart, to paste into a pull request or a page.")
    def mermaid(self) -> str:
        edges = ((edge.source, edge.target) for edge in self.edges)
        return column_chart([node.column for node in self.nodes], edges, self.truncated)


@strawberry.type
class ColumnLineageQueries:
    @strawberry.field(description="Walks the lineage from one column, or from all of a dataset's.")
    async def column_lineage(
        self,
        info: Info,
        dataset: DatasetRef,
        column: Annotated[
            str | None, argument("The column to start from. An unknown one is NOT_FOUND.")
        ] = None,
        direction: Way = Direction.BOTH,
        depth: Depth = 3,
        include_indirect: Annotated[bool, argument("Whether to follow joins, filters and the like.")] = True,
        time: Time = None,
        limit: Limit = 2000,
        include_deleted: IncludeDeleted = False,
    ) -> ColumnLineageGraph:
        check_size(info.context, depth, limit)
        scope, typed = scope_of(time, include_deleted), "type" in info.context.selected
        search = ColumnSearch(direction, depth, limit, scope, include_indirect, with_schemas=typed)
        graph = await stored.column_lineage(info.context.database, dataset.dataset_key, column, search)
        if graph is None:
            raise dataset.missing("dataset")
        if column is not None and not graph.walk.depths:
            raise UnknownColumn(dataset_ref(dataset.namespace, dataset.name), column)
        return _graph(graph, search)


def _graph(graph: ColumnGraph, search: ColumnSearch) -> ColumnLineageGraph:
    walk = graph.walk
    extent = _Extent(walk.depths, search)
    jobs = {key: Job.named(ref) for key, ref in graph.refs.items() if key[0] == JOB}
    datasets = {key: Dataset.named(ref) for key, ref in graph.refs.items() if key[0] != JOB}
    ids = {card: column_id(card) for card in walk.depths}
    edges = []
    for source, target in walk.edges:
        by_job: dict[str, list[Source]] = {}
        for each in sorted(graph.sources[source, target]):
            by_job.setdefault(each[0][:KEY_WIDTH] if each[0][0] == JOB else "", []).append(each)
        edges += [
            ColumnEdge(source=ids[source], target=ids[target], job=jobs.get(job), sources=sources)
            for job, sources in by_job.items()
        ]
    nodes = []
    for card, depth in walk.depths.items():
        key, name = card[:KEY_WIDTH], card[KEY_WIDTH:]
        column = Column(dataset=datasets[key], name=name, field=graph.schemas.get(key, {}).get(name))
        nodes.append(ColumnNode(column=column, depth=depth, extent=extent))
    return ColumnLineageGraph(nodes=nodes, edges=edges, truncated=walk.truncated)
