"""Stores the claims whose periods have shifted. Where lineage has not changed, there are none."""

from collections.abc import Iterable, Mapping
from typing import cast

from graph_store import codec
from graph_store.model.claims import Claim, Flow, MappingSource, column_mapping
from graph_store.model.events import ColumnLineage, Field, LineageEntry
from graph_store.model.keys import KEY_WIDTH
from graph_store.model.ledger import is_current, spliced
from graph_store.turns import taking_turns
from graph_store.writing.catalog import Catalog
from graph_store.writing.history import History
from graph_store.writing.ledgers import Shifts
from graph_store.writing.wiring import HeldClaim, unwire, wire

_PERIODS = "UNWIND $keys AS key MATCH (c:Claim {key: key}) RETURN collect([key, c.periods])"
_CLAIMS = "UNWIND $keys AS key MATCH (c:Claim {key: key}) RETURN collect([key, c.content, c.periods])"
_SET_PERIODS = """
UNWIND $rows AS row
MATCH (c:Claim {key: row[0]})
SET c.periods = row[1]
WITH c WHERE c.periods = []
DELETE c
"""
_CLAIMS_ON = """
UNWIND $heads AS key
CALL (key) {
  MATCH (:Entity {key: key})-[:FEEDS|PAST_FEEDS|HAS|PAST_HAS]-(flow) RETURN flow.key AS claim
  UNION
  MATCH (c:Column) USING INDEX c:Column(key) WHERE c.key STARTS WITH key
  MATCH (c)-[r]-() RETURN r.claim AS claim
}
RETURN collect(DISTINCT claim)
"""


async def load_claims(catalog: Catalog, keys: Iterable[str]) -> list[HeldClaim]:
    wanted = list(keys)
    rows = await catalog.transaction.run(_CLAIMS, keys=wanted) if wanted else []
    return [
        HeldClaim(key, codec.unpack(content, cast(type[Claim], Claim)), periods)
        for key, content, periods in rows
    ]


async def claims_on(catalog: Catalog, heads: list[str]) -> list[HeldClaim]:
    """Every claim, current or past, that is wired to one of these locked heads."""
    return await load_claims(catalog, await catalog.transaction.run(_CLAIMS_ON, heads=heads) if heads else [])


async def rewire(catalog: Catalog, old_heads: list[str]) -> None:
    """Moves lineage to where its names are shown now."""
    claims = await claims_on(catalog, old_heads)
    await unwire(catalog, claims)
    await wire(catalog, claims)


async def shift_claims(
    catalog: Catalog, history: History, shifts: Shifts, reported: Mapping[str, Flow | MappingSource]
) -> None:
    known = [key for key in shifts if not catalog.entries[key[:KEY_WIDTH]].is_new]
    before = dict(await catalog.transaction.run(_PERIODS, keys=known)) if known else {}
    after = {}
    for key, changes in shifts.items():
        after[key] = before.get(key, [])
        for change in changes:
            after[key] = spliced(after[key], *change)
    # Relationships change only for a claim that is gone, or that stops or starts being current.
    turned = [key for key in before if not after[key] or is_current(after[key]) != is_current(before[key])]
    claims = await load_claims(catalog, turned)
    await unwire(catalog, claims)
    if rows := [[key, after[key]] for key in before if after[key] != before[key]]:
        await catalog.transaction.run(_SET_PERIODS, rows=rows)
    new = {key: reported[key] for key in after if key not in before and after[key] and key in reported}
    if new:
        await catalog.transaction.send()
    contents = await _contents(history, new) | {held.key: held.claim for held in claims}
    await wire(catalog, [HeldClaim(key, claim, after[key]) for key, claim in contents.items() if after[key]])


async def _contents(history: History, claims: Mapping[str, Flow | MappingSource]) -> dict[str, Claim]:
    sources = [claim for claim in claims.values() if isinstance(claim, MappingSource)]
    lineages = await history.meanings((s.column_lineage for s in sources if s.column_lineage), ColumnLineage)
    explicit = await history.meanings((blob for s in sources for blob in s.explicit), list[LineageEntry])
    schemas = await history.meanings((s.schema for s in sources if s.schema), list[Field])

    def content(claim: Flow | MappingSource) -> Claim:
        if isinstance(claim, Flow):
            return claim
        entries = [entry for blob in claim.explicit for entry in explicit.get(blob, ())]
        parts = [entry.columns for entry in entries if entry.target == claim.output]
        parts += [lineages[claim.column_lineage]] if claim.column_lineage in lineages else []
        return column_mapping(claim.output, parts, schemas.get(claim.schema or "", ()))

    return {key: content(claim) async for key, claim in taking_turns(claims.items())}
