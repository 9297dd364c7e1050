"""Fetches what an `ImpactWalk` asks for, and looks ahead along column lineage to save round trips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.claims import Flow
from graph_store.model.impact import Effect, ImpactWalk, Uses, Wanted
from graph_store.model.keys import JOB, KEY_WIDTH, Ref, column_key
from graph_store.reading.scope import Scope, visible

_STEPS_AHEAD = 10
# With fewer steps left than this, most of what it found ahead would lie past the walk's depth.
_WORTH_LOOKING_AHEAD = 8
_COLUMNS_AHEAD_PER_NODE = 5

# Binds `c` to each column of the dataset `key`.
_COLUMNS = "MATCH (c:Column) USING INDEX c:Column(key) WHERE c.key STARTS WITH key"


@dataclass(slots=True)
class Impact:
    effects: dict[str, Effect]  # nearest first
    refs: dict[str, Ref]
    truncated: bool
    unused: list[str]  # those of the changed columns that no column lineage leads from


@cache
def _statement(past: bool) -> str:
    """Each part is a CALL of its own: in a nested one, DISTINCT compares the outer lists for each row."""
    scope = Scope(0 if past else None)
    link = scope.types("DERIVES", "INFLUENCES")
    return f"""
    CALL () {{
      UNWIND $cards AS key MATCH (c:Column {{key: key}}) RETURN c
      UNION ALL
      UNWIND $wholes AS key {_COLUMNS} RETURN c
    }}
    WITH collect(c) AS starts
    CALL (starts) {{
      UNWIND starts AS start
      MATCH p = (start)-[:{link}*1..{_STEPS_AHEAD}]->(c)
      {scope.on_path("relationships", scope.edge_holds("x"))}
      WITH DISTINCT c LIMIT $ahead
      RETURN collect(c) AS ahead
    }}
    CALL (starts, ahead) {{
      UNWIND starts + ahead AS c
      WITH DISTINCT c
      RETURN collect([coalesce(c.card, c.key), COLLECT {{
        MATCH (c)-[r:{link}]->(t) WHERE {scope.edge_holds("r")}
        RETURN left(r.claim, {KEY_WIDTH}) + coalesce(t.card, t.key)
      }}]) AS links
    }}
    CALL (links) {{
      UNWIND $keys + [row IN links | left(row[0], {KEY_WIDTH})] AS key
      WITH DISTINCT key
      OPTIONAL MATCH (e:Entity {{key: key}})
      RETURN collect(key) AS keys, collect(e) AS entered
    }}
    CALL (entered) {{
      UNWIND entered AS e
      MATCH (e)-[r:{scope.types("TRACED")}]->(output) WHERE {scope.edge_holds("r")}
      WITH e, r, output, left(r.claim, {KEY_WIDTH}) AS owner
      RETURN collect(owner + e.key + output.key) AS traced, collect(output) AS outputs,
        collect(DISTINCT owner) AS owners, collect(DISTINCT CASE WHEN r.nested THEN e.key END) AS nesting
    }}
    CALL (nesting) {{
      UNWIND nesting AS key
      RETURN collect([key, COLLECT {{
        {_COLUMNS} AND c.key CONTAINS '.' RETURN coalesce(c.card, c.key)
      }}]) AS nested
    }}
    CALL (owners) {{ UNWIND owners AS key MATCH (e:Entity {{key: key}}) RETURN collect(e) AS tracers }}
    CALL (entered) {{
      UNWIND entered AS e
      MATCH (e)-[:{scope.types("FEEDS", "HAS")}]->(flow) WHERE {scope.holds("flow")}
      WITH DISTINCT flow
      RETURN collect(flow.card) AS flows, collect([(flow)-[:{scope.types("FEEDS", "BY")}]->(e) | e]) AS ends
    }}
    CALL (ends, outputs, tracers) {{
      UNWIND ends + [outputs, tracers] AS some UNWIND some AS e
      WITH DISTINCT e WHERE {visible("e")}
      RETURN collect(e.card) AS cards, collect(CASE WHEN e:Linked THEN e.key END) AS linked
    }}
    RETURN [links, keys, traced, nested, flows, cards, linked]
    """


async def _fetch(database: Runs, uses: Uses, wanted: Wanted, ahead: int, scope: Scope) -> None:
    links, keys, traced, nested, flows, cards, linked = await database.run(
        _statement(scope.since is not None),
        keys=list(wanted.keys),
        wholes=list(wanted.wholes),
        cards=[column_key(card) for card in wanted.cards],
        ahead=ahead,
        **scope.parameters,
    )
    uses.links.update((card, []) for card in wanted.cards)
    uses.columns.update((key, []) for key in wanted.wholes)
    for card, found in sorted(links):
        uses.links[card] = sorted(found)
        if card[:KEY_WIDTH] in wanted.wholes:
            uses.columns[card[:KEY_WIDTH]].append(card)
    uses.nested.update(nested)
    uses.linked.update(linked)
    for trace in traced:
        owner, source, output = trace[:KEY_WIDTH], trace[KEY_WIDTH:-KEY_WIDTH], trace[-KEY_WIDTH:]
        job = owner if owner[0] == JOB else ""
        uses.traced.update([(job, source, output), (job, source, "")])
    uses.around.refs.update((ref.key, ref) for ref in codec.from_cards(cards, Ref))
    uses.around.add(codec.from_cards(sorted(flows), Flow), keys, [key for key in keys if key[0] == JOB])


async def impact(
    database: Runs, dataset: Ref, columns: Sequence[str] | None, depth: int, limit: int, scope: Scope
) -> Impact:
    """Of a change to these columns of a dataset, given by its shown name, or with None to all of it."""
    walk = ImpactWalk(dataset.key, columns)
    refs, effects = walk.uses.around.refs, walk.effects
    refs[dataset.key] = dataset
    while not walk.is_over and walk.steps < depth and len(effects) <= limit:
        ahead = _COLUMNS_AHEAD_PER_NODE * limit if depth - walk.steps >= _WORTH_LOOKING_AHEAD else 0
        while any(wanted := walk.wanted()):
            await _fetch(database, walk.uses, wanted, ahead, scope)
        walk.advance()
    nearest = sorted(
        effects, key=lambda key: (effects[key].depth, key[0], refs[key].name, refs[key].namespace)
    )
    unused = [name for name in columns or () if not walk.uses.links.get(dataset.key + name)]
    return Impact({key: effects[key] for key in nearest[:limit]}, refs, len(nearest) > limit, unused)
