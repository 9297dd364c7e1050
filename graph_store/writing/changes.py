"""One transaction's changes to the store, and the order in which they are written."""

from collections import defaultdict

from graph_store.database import Transaction
from graph_store.model.claims import Flow, MappingSource
from graph_store.model.ledger import Amendment
from graph_store.model.versions import Version
from graph_store.writing.catalog import Catalog
from graph_store.writing.history import History
from graph_store.writing.ledgers import revise_ledgers
from graph_store.writing.lineage import rewire, shift_claims
from graph_store.writing.listing import relist
from graph_store.writing.repairs import Repairs
from graph_store.writing.revival import revive


class Changes:
    """Events and users' edits both lock and change entries of `catalog`, and then call `write`."""

    def __init__(self, transaction: Transaction) -> None:
        self.catalog = Catalog(transaction)
        self.history = History(transaction)
        self.repairs = Repairs()
        self.amendments: dict[str, list[Amendment]] = defaultdict(list)
        self.claims: dict[str, Flow | MappingSource] = {}
        self.relinked: set[str] = set()  # names whose aliases may have changed
        self.hidden_namespaces: list[tuple[str, int, int]] = []

    def replace_version(self, old: Version | None, new: Version | None) -> None:
        version = new or old
        if version is None or old == new:
            return
        entry = self.catalog.entries[version.name]
        facts = entry.dataset
        if entry.ref is None or (old is None and version.time < facts.horizon):
            return  # purged, or swept by retention
        self.repairs.snapshots.note(old or (new if facts.orphaned else None), new)
        if new is None:
            self.history.withdraw_version(version)
        elif old or facts.orphaned:
            self.history.amend_version(new, restoring=new.time >= facts.horizon)
        else:
            self.history.add_version(new)
        if old and facts.rests_on(old.position) and _effect(old) != (new and _effect(new)):
            self.repairs.names.add(entry.key)
        if new and new.creation:
            facts.created_by_run = True
        elif new:
            facts.take_version(new)
        entry.changed = True

    async def write(self) -> None:
        catalog, history = self.catalog, self.history
        shifts = await revise_ledgers(catalog, history, self.amendments)
        await self.repairs.snapshots.lift(catalog, self.relinked)
        old_heads = await catalog.regroup(self.relinked)
        self.repairs.writers.update((name, None, 0) for name in (*self.relinked, *old_heads))
        catalog.merge_changes()
        await revive(catalog, self.hidden_namespaces)
        await history.write(catalog.changed_rows())
        await rewire(catalog, old_heads)
        await shift_claims(catalog, history, shifts, self.claims)
        await self.repairs.make(catalog)
        await history.write(catalog.changed_rows())
        await relist(catalog, history)


def _effect(version: Version) -> tuple[object, ...]:
    """All of a version that its dataset's facts depend on."""
    return version.position, version.schema, version.lifecycle, version.written, version.creation is None
