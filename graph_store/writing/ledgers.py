"""Revises the ledgers of the owners whose spans changed, loading earlier pages only for late events."""

from collections import defaultdict
from collections.abc import Mapping

from graph_store import codec
from graph_store.model.keys import encode_time
from graph_store.model.ledger import Amendment, Ledger, Page, Periods, Revision
from graph_store.turns import taking_turns
from graph_store.writing.catalog import Catalog
from graph_store.writing.history import History

Shifts = dict[str, list[tuple[int, int, Periods]]]

# The page that covers each time, and those that follow it.
_PAGES = """
UNWIND $wanted AS row
CALL (row) {
  MATCH (p:Page) USING INDEX p:Page(slot) WHERE p.slot > row[0] AND p.slot <= row[0] + row[1]
  RETURN p.slot AS slot ORDER BY slot DESC LIMIT 1
}
WITH DISTINCT row[0] AS owner, slot
CALL (owner, slot) {
  MATCH (p:Page) USING INDEX p:Page(slot) WHERE p.slot >= slot AND p.slot < owner + 'g'
  RETURN p ORDER BY p.slot LIMIT $count
}
WITH DISTINCT owner, p
RETURN collect([owner, p.state])
"""


async def revise_ledgers(
    catalog: Catalog, history: History, amendments: Mapping[str, list[Amendment]]
) -> Shifts:
    """Returns how the periods of claims have shifted."""
    ledgers = {owner: catalog.entries[owner].ledger or Ledger(Page()) for owner in amendments}
    revisions = {owner: Revision(ledger, amendments[owner]) for owner, ledger in ledgers.items()}
    loaded: Mapping[str, list[Page]] = {owner: [] for owner in revisions}
    count = 2
    while wanted := [
        [owner, encode_time(at)]
        async for owner, pages in taking_turns(loaded.items())
        for at in revisions[owner].advance(pages)
    ]:
        loaded = defaultdict(list)
        for owner, state in await catalog.transaction.run(_PAGES, wanted=wanted, count=count):
            loaded[owner].append(codec.unpack(state, Page))
        assert loaded.keys() == {owner for owner, _ in wanted}, "a ledger's pages cover all its time"
        count *= 4
    shifts: Shifts = {}
    async for owner, revision in taking_turns(revisions.items()):
        for page in revision.finish():
            history.save_page(owner, page)
        entry = catalog.entries[owner]
        entry.stored_ledger, entry.changed = codec.pack(ledgers[owner]), True
        shifts |= revision.shifts
    return shifts
