"""The lineage of jobs and datasets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated

import strawberry

from gateway.api.arguments import IncludeDeleted, about, argument
from gateway.api.context import Context, Info
from gateway.api.datasets import Dataset
from gateway.api.entities import Entity
from gateway.api.execution import batched
from gateway.api.jobs import Job
from gateway.api.mermaid import entity_chart
from gateway.api.walks import Depth, EntityRef, Limit, Time, Way, check_size, scope_of
from graph_store.model.keys import JOB, Ref
from graph_store.model.walks import Direction
from graph_store.reading import lineage as stored
from graph_store.reading.scope import Scope


def entity_named(ref: Ref) -> Entity:
    return (Job if ref.key[0] == JOB else Dataset).named(ref)


@dataclass
class _Extent:
    keys: Collection[str]
    scope: Scope


@strawberry.type(
    description="A job or dataset in one graph. It has no id, as its depth belongs to that graph."
)
class LineageNode:
    entity: Entity = about("The job or dataset.")
    depth: int = about("The fewest steps from the start.")
    extent: strawberry.Private[_Extent]

    @batched(description="Whether it has upstream neighbours that the graph leaves out.")
    @staticmethod
    async def more_upstream(nodes: Sequence["LineageNode"], context: Context) -> list[bool]:
        return await _more(context, nodes, Direction.UPSTREAM)

    @batched(description="Whether it has downstream neighbours that the graph leaves out.")
    @staticmethod
    async def more_downstream(nodes: Sequence["LineageNode"], context: Context) -> list[bool]:
        return await _more(context, nodes, Direction.DOWNSTREAM)


async def _more(context: Context, nodes: Sequence[LineageNode], direction: Direction) -> list[bool]:
    extent = nodes[0].extent  # only a root field gives a graph, so they are all of one
    keys = await stored.with_more(context.database, extent.keys, direction, extent.scope)
    return [node.entity.id in keys for node in nodes]


@strawberry.type(description="Points the way the data flows.")
class LineageEdge:
    source: strawberry.ID = about("The id of the job or dataset that the data comes from.")
    target: strawberry.ID = about("The id of the job or dataset that it goes to.")


@strawberry.type(description="The jobs and datasets that a walk reached, and the edges that it crossed.")
class LineageGraph:
    nodes: list[LineageNode] = about("Nearest first.")
    edges: list[LineageEdge] = about("The edges between those nodes that the walk crossed.")
    truncated: bool = about("True when `limit` cut the walk short.")

    @strawberry.field(description="The graph as a Mermaid flowchart, to paste into a pull request or a page.")
    def mermaid(self) -> str:
        edges = ((edge.source, edge.target) for edge in self.edges)
        return entity_chart([node.entity for node in self.nodes], edges, self.truncated)


@strawberry.type
class LineageQueries:
    @strawberry.field(description="Walks the lineage from a job or dataset.")
    async def lineage(
        self,
        info: Info,
        of: Annotated[EntityRef, argument("Where to start.")],
        direction: Way = Direction.BOTH,
        depth: Depth = 3,
        time: Time = None,
        limit: Limit = 2000,
        include_deleted: IncludeDeleted = False,
    ) -> LineageGraph:
        context, scope = info.context, scope_of(time, include_deleted)
        check_size(context, depth, limit)
        start = await of.key(context, include_deleted)
        graph = await stored.lineage(context.database, start, direction, depth, limit, scope)
        if graph is None:
            raise of.missing()
        walk, refs = graph.walk, graph.refs
        extent = _Extent(walk.depths, scope)
        return LineageGraph(
            nodes=[
                LineageNode(entity=entity_named(refs[key]), depth=steps, extent=extent)
                for key, steps in walk.depths.items()
            ],
            edges=[LineageEdge(source=source, target=target) for source, target in walk.edges],  # type: ignore[arg-type]
            truncated=walk.truncated,
        )
