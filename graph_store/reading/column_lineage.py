"""Walks of columns. A column is known by its *card*: its dataset's key, then its name."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.events import Field, Transformation
from graph_store.model.keys import KEY_WIDTH, Ref, column_key
from graph_store.model.walks import Direction, Walk
from graph_store.reading.entities import HEAD
from graph_store.reading.scope import Scope, owner_visible, visible

# A claim, and the number of one of its lists of transformations.
Source = tuple[str, int]

_KNOWN = "UNWIND $keys AS key MATCH (c:Column {key: key}) RETURN collect(coalesce(c.card, key))"
_TRANSFORMATIONS = "UNWIND $keys AS key MATCH (c:Claim {key: key}) RETURN collect([key, c.how])"


@dataclass(frozen=True)
class ColumnSearch:
    direction: Direction
    depth: int
    limit: int
    scope: Scope
    include_indirect: bool = True
    with_schemas: bool = False

    @property
    def parameters(self) -> dict[str, object]:
        return self.scope.parameters | {"withSchemas": self.with_schemas}

    def step(self, edge: str = "", length: str = "") -> str:
        types = self.scope.types("DERIVES", *["INFLUENCES"] * self.include_indirect)
        left, right = (
            "<" * (self.direction is Direction.UPSTREAM),
            ">" * (self.direction is Direction.DOWNSTREAM),
        )
        return f"{left}-[{edge}:{types}{length}]-{right}"


@dataclass(slots=True)
class ColumnGraph:
    walk: Walk
    refs: dict[str, Ref]  # of its datasets, and of the owners of its claims
    sources: dict[tuple[str, str], set[Source]]  # of each edge
    schemas: dict[str, dict[str, Field]]  # of its datasets, if they were asked for


@dataclass(slots=True)
class _Fetched:
    links: dict[str, list[tuple[str, str, str, int]]] = field(default_factory=dict)
    refs: dict[str, Ref] = field(default_factory=dict)
    schemas: dict[str, dict[str, Field]] = field(default_factory=dict)

    def add(self, cards: list[str], links: list[Any], joined: list[Any]) -> None:
        refs = codec.from_cards([card for card, _ in joined], Ref)
        for ref, (_, schema) in zip(refs, joined, strict=True):
            self.refs[ref.key] = ref
            if schema:
                self.schemas[ref.key] = (_by_name if len(schema) < _WIDE_BYTES else _wide_by_name)(schema)
        found: dict[str, list[tuple[str, str, str, int]]] = {card: [] for card in cards}
        for near, far, outward, claim, how in sorted(links):
            found[near].append((near, far, claim, how) if outward else (far, near, claim, how))
        self.links |= found


def _by_name(schema: bytes) -> dict[str, Field]:
    return {each.name: each for each in codec.unpack(schema, list[Field])}


# A walk that takes one column of a very wide table should not pay for decoding the others each time.
_WIDE_BYTES = 2048
_wide_by_name = lru_cache(maxsize=16)(_by_name)


def _card(column: str) -> str:
    return f"coalesce({column}.card, {column}.key)"


def _schema(dataset: str) -> str:
    return f"head(COLLECT {{ MATCH (b:Blob {{key: {dataset}.current}}) RETURN b.meaning }})"


def links_statement(search: ColumnSearch, steps: int) -> str:
    """Given `starts`: the columns from which those steps are taken, their links, and what these join."""
    scope = search.scope
    return f"""
    CALL (starts) {{
      UNWIND starts AS start
      MATCH p = (start){search.step(length=f"*0..{max(steps - 1, 0)}")}(c)
      {scope.on_path("relationships", scope.edge_holds("x"))}
      WITH DISTINCT c LIMIT $cap
      RETURN collect(c) AS near
    }}
    CALL (near) {{
      UNWIND near AS c
      MATCH (c){search.step("r")}(far) WHERE {scope.edge_holds("r")}
      WITH {_card("c")} AS card, {_card("far")} AS other, r.claim AS claim, r, c
      RETURN collect([card, other, startNode(r) = c, claim, r.how]) AS links,
        collect(DISTINCT left(other, {KEY_WIDTH})) + collect(DISTINCT left(claim, {KEY_WIDTH})) AS keys
    }}
    WITH *, [[c IN near | {_card("c")}], links, COLLECT {{
      UNWIND keys AS joined
      MATCH (entity:Entity {{key: joined}}) WHERE $includeDeleted OR {visible("entity")}
      RETURN [entity.card, CASE WHEN $withSchemas AND entity:Dataset THEN {_schema("entity")} END]
    }}] AS fetched
    """


def first_statement(search: ColumnSearch, one_column: bool) -> str:
    scope = search.scope
    linked = f"""EXISTS {{
      MATCH (c)-[r:{scope.types("DERIVES", "INFLUENCES", "NAMED")}]-()
      WHERE {scope.edge_holds("r")} AND ($includeDeleted OR {owner_visible(f"left(r.claim, {KEY_WIDTH})")})
    }}"""
    starts = (
        "MATCH (c:Column {key: e.key + $column})"
        if one_column
        else f"MATCH (c:Column) USING INDEX c:Column(key) WHERE c.key STARTS WITH e.key AND {linked}"
    )
    return f"""
    WITH $dataset AS key
    {HEAD} WHERE $includeDeleted OR {visible("e")}
    CALL (e) {{ {starts} RETURN collect(c) AS starts }}
    {links_statement(search, search.depth)}
    RETURN [
      [e.card, CASE WHEN $withSchemas OR $column IS NULL OR starts = [] THEN {_schema("e")} END],
      [c IN starts | {_card("c")}],
      fetched
    ]
    """


async def column_lineage(
    database: Runs, dataset: str, column: str | None, search: ColumnSearch
) -> ColumnGraph | None:
    """From one column, or from all. None if there is no such dataset; no nodes if no such column."""
    searches = [replace(search, direction=part) for part in search.direction.parts]
    answers = await asyncio.gather(
        *(
            database.run(
                first_statement(part, column is not None),
                dataset=dataset,
                column=column and column_key(dataset + column)[KEY_WIDTH:],
                cap=search.limit + 1,
                **search.parameters,
            )
            for part in searches
        )
    )
    if None in answers:
        return None
    start = _Fetched()
    start.add([], [], [answers[0][0]])
    (key,) = start.refs
    fields = start.schemas.get(key, {})
    named = fields if column is None else [column] if column in fields else []
    starts = {*answers[0][1], *(key + name for name in named)}
    graph = ColumnGraph(Walk({}), start.refs, defaultdict(set), start.schemas)
    walks = []
    for part, (_, linked, found) in zip(searches, answers, strict=True):
        fetched = _Fetched({card: [] for card in starts.difference(linked)}, graph.refs, graph.schemas)
        fetched.add(*found)
        walks.append(await _walk(database, part, sorted(starts), fetched, graph.sources))
    graph.walk = Walk.joined(walks, search.limit)
    return graph


async def _walk(
    database: Runs,
    search: ColumnSearch,
    frontier: list[str],
    fetched: _Fetched,
    sources: dict[tuple[str, str], set[Source]],
) -> Walk:
    walk = Walk(dict.fromkeys(frontier, 0))
    for step in range(1, search.depth + 1):
        if not frontier or len(walk.depths) > search.limit:
            break
        # Only a search that the limit cut short leaves any out.
        if missing := [column_key(card) for card in frontier if card not in fetched.links]:
            statement = (
                "UNWIND $keys AS key MATCH (c:Column {key: key}) WITH collect(c) AS starts"
                f"{links_statement(search, 1)} RETURN fetched"
            )
            fetched.add(*await database.run(statement, keys=missing, cap=len(missing), **search.parameters))
        reached = []
        for card in frontier:
            for source, target, claim, how in fetched.links.get(card, ()):
                far = target if source == card else source
                if far[:KEY_WIDTH] in fetched.refs and claim[:KEY_WIDTH] in fetched.refs:
                    walk.edges[source, target] = None
                    sources[source, target].add((claim, how))
                    if far not in walk.depths:
                        walk.depths[far] = step
                        reached.append(far)
        frontier = reached
    return walk


async def with_more(database: Runs, cards: Collection[str], search: ColumnSearch) -> set[str]:
    """Those of a graph's columns that have a neighbour in that direction which it leaves out."""
    statement = f"""
    UNWIND keys($graph) AS key
    MATCH (c:Column {{key: key}})
    WHERE EXISTS {{
      MATCH (c){search.step("r")}(far) WHERE $graph[far.key] IS NULL AND {search.scope.edge_holds("r")}
        AND ($includeDeleted
          OR all(other IN [far.key, r.claim] WHERE {owner_visible(f"left(other, {KEY_WIDTH})")}))
    }}
    RETURN collect({_card("c")})
    """
    graph = dict.fromkeys(map(column_key, cards), True)
    return set(await database.run(statement, graph=graph, **search.parameters))


async def known_from_lineage(database: Runs, cards: Iterable[str]) -> set[str]:
    return set(await database.run(_KNOWN, keys=[column_key(card) for card in cards]))


async def transformations(database: Runs, claims: Iterable[str]) -> dict[str, list[list[Transformation]]]:
    rows = await database.run(_TRANSFORMATIONS, keys=list(claims))
    return {key: codec.decode(how, list[list[Transformation]]) for key, how in rows}
