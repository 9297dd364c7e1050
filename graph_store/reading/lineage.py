"""Walks of jobs and datasets: Neo4j finds what a walk can reach, and `walk_flows` then takes it."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.claims import Flow
from graph_store.model.keys import FOREVER, JOB, Ref
from graph_store.model.walks import Direction, Reach, Walk, walk_flows
from graph_store.reading.entities import HEAD
from graph_store.reading.scope import Scope, visible


@dataclass(slots=True)
class Graph:
    start: str
    walk: Walk
    refs: dict[str, Ref]


@dataclass(slots=True)
class _Fetched:
    starts: list[str] = field(default_factory=list)
    reach: Reach = field(default_factory=Reach)
    refs: dict[str, Ref] = field(default_factory=dict)
    flows: set[str] = field(default_factory=set)
    cut: bool = False


def reach_statement(direction: Direction, hops: int, scope: Scope) -> str:
    """`DISTINCT` on the path's end is what makes the planner search breadth-first.

    Cypher takes no parameter for a path's length, so `hops` is part of the text.
    """
    if direction is Direction.ANY:
        path = f"-[:{scope.types('EDGE')}*0..{hops}]-"
        condition = scope.on_path("relationships", scope.edge_holds("x"))
        rest = f"""
        WITH starts, size(found) AS count, [n IN found WHERE n:Entity] AS entities,
          [n IN found WHERE n:Flow] + COLLECT {{
            UNWIND [n IN found WHERE n:Job] AS job
            MATCH (job)-[:{scope.types("HAS")}]->(flow) WHERE {scope.holds("flow")} RETURN flow
          }} AS flows
        """
    else:
        down = direction is Direction.DOWNSTREAM
        types = scope.types("FEEDS", "HAS" if down else "BY")
        path = f"-[:{types}*0..{hops}]->" if down else f"<-[:{types}*0..{hops}]-"
        condition = scope.on_path("nodes", f"x:Entity OR {scope.holds('x')}")
        rest = f"""
        WITH starts, found, [n IN found WHERE n:Flow] AS flows
        WITH starts, size(found) AS count, flows, [n IN found WHERE n:Entity] + COLLECT {{
          UNWIND flows AS flow MATCH (flow)-[:{scope.types("BY")}]->(job) RETURN job
        }} AS entities
        """
    return f"""
    UNWIND $keys AS key
    {HEAD} WHERE (e:Job OR e:Dataset) AND ($includeDeleted OR {visible("e")})
    WITH collect(e) AS starts
    CALL (starts) {{
      UNWIND starts AS start
      MATCH p = (start){path}(n) {condition}
      WITH DISTINCT n LIMIT $cap
      RETURN collect(n) AS found
    }}
    {rest}
    RETURN [
      [e IN starts | e.key], count, [flow IN flows | flow.card], [e IN entities | e.card],
      [e IN entities WHERE NOT ($includeDeleted OR {visible("e")}) | e.key],
      [e IN entities WHERE e:Linked | e.key]
    ]
    """


async def lineage(
    database: Runs, key: str, direction: Direction, depth: int, limit: int, scope: Scope
) -> Graph | None:
    """The walk from the job or dataset that has a name with this key; None if there is none to see."""
    parts = await asyncio.gather(
        *(_walk(database, key, part, depth, limit, scope) for part in direction.parts)
    )
    graphs = [graph for graph in parts if graph]
    if len(graphs) < len(parts):
        return None
    refs = graphs[0].refs | graphs[-1].refs if len(graphs) > 1 else graphs[0].refs
    # A write that commits during the search can leave a flow with an end that the search did not see.
    return Graph(graphs[0].start, Walk.joined([graph.walk for graph in graphs], limit, refs.keys()), refs)


async def _walk(
    database: Runs, key: str, direction: Direction, depth: int, limit: int, scope: Scope
) -> Graph | None:
    fetched = _Fetched()

    async def fetch(keys: Collection[str], hops: int, cap: int) -> None:
        statement = reach_statement(direction, max(hops, 0), scope)
        starts, count, flows, cards, hidden, linked = await database.run(
            statement, keys=list(keys), cap=cap, **scope.parameters
        )
        fetched.starts += starts
        fetched.cut = count >= cap
        fetched.flows.update(flows)
        fetched.refs.update({ref.key: ref for ref in codec.from_cards(cards, Ref)})
        fetched.reach.flows = codec.from_cards(sorted(fetched.flows), Flow)
        fetched.reach.hidden.update(hidden)
        fetched.reach.linked.update(linked)

    def walk() -> Walk:
        return walk_flows(fetched.reach, fetched.starts[0], direction, depth, limit)

    # A step is two hops, but for the first from a job when whole jobs are crossed.
    spared = int(direction is Direction.ANY and key[0] == JOB)
    cap = 2 * limit + 2
    await fetch([key], 2 * depth - spared, cap)
    if not fetched.starts:
        return None
    if spared and fetched.reach.linked:
        spared = 0
        await fetch([key], 2 * depth, cap)
    result = walk()
    # A search that was cut short tells how deep the limit lies. All of that last step is then fetched,
    # so that which of its nodes are kept does not depend on the order they were stored in.
    while fetched.cut:
        if len(result.depths) > limit:
            depth, cap = max(result.depths.values()), FOREVER
        else:
            cap *= 4
        await fetch([key], 2 * depth - spared, cap)
        result = walk()
    # The search does not leave a flow for its job, so it misses that job's explicit edges to others.
    searched = {fetched.starts[0]}
    while direction is not Direction.ANY and (jobs := result.linked_jobs - searched):
        searched |= jobs
        await fetch(jobs, 2 * (depth - min(result.depths[job] for job in jobs)), FOREVER)
        result = walk()
    return Graph(fetched.starts[0], result, fetched.refs)


async def with_more(database: Runs, keys: Collection[str], direction: Direction, scope: Scope) -> set[str]:
    """Those of a graph's nodes that have a neighbour on that side which it leaves out."""
    edge = f"[r:{scope.types('EDGE')}]"
    step = f"-{edge}->" if direction is Direction.DOWNSTREAM else f"<-{edge}-"

    def left_out(entity: str) -> str:
        return f"$graph[{entity}.key] IS NULL AND ($includeDeleted OR {visible(entity)})"

    statement = f"""
    UNWIND keys($graph) AS key
    MATCH (e:Entity {{key: key}})
    WHERE EXISTS {{
      MATCH (e){step}(next) WHERE {scope.edge_holds("r")} AND CASE WHEN next:Flow
        THEN EXISTS {{ MATCH (next){step.replace("[r:", "[:")}(beyond) WHERE {left_out("beyond")} }}
        ELSE {left_out("next")} END
    }}
    RETURN collect(key)
    """
    return set(await database.run(statement, graph=dict.fromkeys(keys, True), **scope.parameters))
