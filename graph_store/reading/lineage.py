"""Walks of jobs and datasets: Neo4j finds what a walk can reach, and `walk_flows` then takes it."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.claims import Flow
from graph_store.model.keys import FOREVER, JOB, KEY_WIDTH, Ref
from graph_store.model.walks import Direction, Reach, Walk, walk_flows
from graph_store.reading.entities import HEAD
from graph_store.reading.scope import Scope, visible

# The first jobs by name that read or write any of some datasets, and their flows.
_FIRST_JOBS = f"""
UNWIND $lists AS list
CALL (list) {{
  MATCH ()-[r:EDGE]->() USING INDEX r:EDGE(listing) WHERE r.listing > list + ':' AND r.listing < list + ';'
  WITH r.listing AS place ORDER BY place
  WITH DISTINCT place
  MATCH (job:Entity {{key: right(place, {KEY_WIDTH})}}) WHERE $includeDeleted OR {visible("job")}
  RETURN job LIMIT $count
}}
WITH collect(DISTINCT job) AS jobs
RETURN [COLLECT {{ UNWIND jobs AS job MATCH (job)-[:HAS]->(flow) RETURN flow.card }},
  [job IN jobs | job.card]]
"""


@dataclass(slots=True)
class Graph:
    start: str
    walk: Walk
    refs: dict[str, Ref]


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
        *(_Search(database, part, limit, scope).graph(key, depth) for part in direction.parts)
    )
    graphs = [graph for graph in parts if graph]
    if len(graphs) < len(parts):
        return None
    refs = graphs[0].refs | graphs[-1].refs if len(graphs) > 1 else graphs[0].refs
    # A write that commits during the search can leave a flow with an end that the search did not see.
    return Graph(graphs[0].start, Walk.joined([graph.walk for graph in graphs], limit, refs), refs)


@dataclass
class _Search:
    """One direction of a walk, and what has been fetched for it."""

    database: Runs
    direction: Direction
    limit: int
    scope: Scope
    reach: Reach = field(default_factory=Reach)
    refs: dict[str, Ref] = field(default_factory=dict)
    flows: set[str] = field(default_factory=set)
    start: str = ""

    async def graph(self, key: str, depth: int) -> Graph | None:
        # A step is two hops, but for the first from a job when whole jobs are crossed.
        spared = int(self.direction is Direction.ANY and key[0] == JOB)
        cap = 2 * self.limit + 2
        whole = await self._fetch([key], 2 * depth - spared, cap)
        if not self.start:
            return None
        if spared and self.reach.linked:
            spared = 0
            whole = await self._fetch([key], 2 * depth, cap)
        walk = self._walk(depth)
        while not whole and len(walk.depths) <= self.limit:  # much of it was hidden
            cap *= 4
            whole = await self._fetch([key], 2 * depth - spared, cap)
            walk = self._walk(depth)
        if not whole:
            # That tells in which step the limit lies. Which of its nodes are kept must not depend on
            # the order that they were stored in, so the step is fetched again.
            depth = max(walk.depths.values())
            if not await self._fetch_crowded_step(depth, spared):
                await self._fetch([key], 2 * depth - spared)
            walk = self._walk(depth)
        # The search does not leave a flow for its job, so it misses that job's explicit edges to others.
        searched = {self.start}
        while self.direction is not Direction.ANY and (jobs := walk.linked_jobs - searched):
            searched |= jobs
            await self._fetch(jobs, 2 * (depth - min(walk.depths[job] for job in jobs)))
            walk = self._walk(depth)
        return Graph(self.start, walk, self.refs)

    def _walk(self, depth: int) -> Walk:
        return walk_flows(self.reach, self.start, self.direction, depth, self.limit)

    async def _fetch(self, keys: Collection[str], hops: int, cap: int = FOREVER) -> bool:
        """Says whether it got all that lies within those hops."""
        starts, count, flows, cards, hidden, linked = await self.database.run(
            reach_statement(self.direction, max(hops, 0), self.scope),
            keys=list(keys),
            cap=cap,
            **self.scope.parameters,
        )
        self.start = self.start or "".join(starts)
        self._add(flows, cards)
        self.reach.hidden.update(hidden)
        self.reach.linked.update(linked)
        return bool(count < cap)

    def _add(self, flows: list[str], cards: list[str]) -> None:
        self.flows.update(flows)
        self.refs.update({ref.key: ref for ref in codec.from_cards(cards, Ref)})
        self.reach.flows = codec.from_cards(sorted(self.flows), Flow)

    async def _fetch_crowded_step(self, depth: int, spared: int) -> bool:
        """Says whether this step's first jobs alone pass the limit, which spares the rest of a hub's."""
        if self.scope.since is not None or (depth == 1 and self.start[0] == JOB):
            return False
        if depth > 1:
            await self._fetch([self.start], 2 * (depth - 1) - spared)
        if self.reach.linked:
            return False
        before = self._walk(depth - 1).depths
        sides = {Direction.DOWNSTREAM: "c", Direction.UPSTREAM: "p"}.get(self.direction, "cp")
        lists = [
            key + side for key, at in before.items() if at == depth - 1 and key[0] != JOB for side in sides
        ]
        flows, cards = await self.database.run(
            _FIRST_JOBS, lists=lists, count=self.limit + 1, **self.scope.parameters
        )
        self._add(flows, cards)
        return len(cards) > self.limit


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
