"""How the lineage around an entity differs between two times."""

import asyncio
from dataclasses import dataclass

from graph_store.database import Runs
from graph_store.model.keys import Ref
from graph_store.model.walks import Direction
from graph_store.reading.lineage import Graph, lineage
from graph_store.reading.scope import Scope


@dataclass(slots=True)
class Difference:
    added: list[tuple[Ref, Ref]]
    removed: list[tuple[Ref, Ref]]
    truncated: bool


def _absent_statement(scope: Scope) -> str:
    """The numbers of those `$edges` that did not hold. An edge with no job at either end crosses a flow."""
    edge, feeds = scope.types("EDGE"), scope.types("FEEDS")
    return f"""
    UNWIND range(0, size($edges) - 1) AS number
    MATCH (source:Entity {{key: $edges[number][0]}})
    MATCH (target:Entity {{key: $edges[number][1]}})
    WITH number, source, target WHERE NOT CASE WHEN source:Job = target:Job
      THEN EXISTS {{
        MATCH (target)<-[:{edge}]-(flow:Flow) WHERE {scope.holds("flow")} AND (source)-[:{feeds}]->(flow)
      }}
      ELSE EXISTS {{ MATCH (source)-[r:{edge}]->(target) WHERE {scope.edge_holds("r")} }} END
    RETURN collect(number)
    """


async def difference(
    database: Runs, key: str, direction: Direction, depth: int, limit: int, before: Scope, after: Scope
) -> Difference | None:
    """None if there is no such job or dataset to see."""
    old, new = await asyncio.gather(
        *(lineage(database, key, direction, depth, limit, scope) for scope in (before, after))
    )
    if old is None or new is None:
        return None
    added, removed = await asyncio.gather(
        _only_in(database, new, old, before), _only_in(database, old, new, after)
    )
    return Difference(added, removed, old.walk.truncated or new.walk.truncated)


async def _only_in(database: Runs, graph: Graph, other: Graph, then: Scope) -> list[tuple[Ref, Ref]]:
    """An edge that the other walk merely did not come to has not changed, so each is looked up."""
    edges = [list(edge) for edge in graph.walk.edges if edge not in other.walk.edges]
    numbers = await database.run(_absent_statement(then), edges=edges, **then.parameters) if edges else []
    return [(graph.refs[edges[number][0]], graph.refs[edges[number][1]]) for number in sorted(numbers)]
