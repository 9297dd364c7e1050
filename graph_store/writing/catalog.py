"""The jobs and dataset names that one transaction has locked, as it is changing them.

Whatever belongs to a job or a name (runs, versions, blobs, claims) is written under its lock.
Facts stay under the name that they were reported with. The name that a dataset is shown under, its
*head*, also holds the merged facts of all its names.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from graph_store import codec
from graph_store.database import Transaction
from graph_store.model.aliases import groups
from graph_store.model.facts import DatasetFacts, Described, Facts, JobFacts
from graph_store.model.keys import JOB, KEY_WIDTH, Ref, encode_time
from graph_store.model.ledger import Ledger
from graph_store.model.runs import RunState
from graph_store.reading.scope import DELETED_AT

# Keys come sorted, so that gateways take their locks in one order. Setting a property takes the lock
# even when the value stays the same.
LOCK = f"""
CALL () {{
  UNWIND $keys AS key
  MERGE (e:Entity {{key: key}})
  SET e.locked = true
  RETURN collect([e.card, e.facts, e.merged, e.ledger, e.shown, {DELETED_AT}, e.sample]) AS entities
}}
"""
SAVE = f"""
CALL () {{
  UNWIND $entities AS row
  MATCH (e:Entity {{key: row[0]}})
  SET e.facts = row[1], e.merged = row[2], e.ledger = row[3], e.recent = row[4], e.latestState = row[5],
    e.current = row[6], e.blobs = row[7]
  WITH e, row[4] AS recent WHERE recent IS NOT NULL
  SET e.recentHere = left(e.inNamespace, {KEY_WIDTH}) + recent
}}
CALL () {{
  UNWIND [row IN $entities WHERE row[2] IS NOT NULL] AS row
  MATCH (e:Entity {{key: row[0]}})
  UNWIND e.names[1..] AS name
  MATCH (alias:Entity {{key: name}})
  SET alias.recentHere = left(alias.inNamespace, {KEY_WIDTH}) + row[4]
}}
"""
_NAMES = "UNWIND $keys AS key MATCH (e:Entity {key: key}) RETURN collect([key, e.names])"


@dataclass(slots=True, eq=False)
class Entry(Described):
    key: str
    ref: Ref | None  # None for a key that names nothing
    facts: Facts
    shown: str
    merged: DatasetFacts | None = None
    stored_ledger: bytes | None = None
    deleted_at: int | None = None
    # The start of the first of its own events to be stored. All of them are compressed against it.
    sample: bytes | None = None
    is_new: bool = True
    changed: bool = False
    # What lists knew of it when it was locked. None has it listed again whatever changes.
    listing: object = None
    # The time of its latest event here that would bring it back from deletion.
    updated_at: int | None = None

    @property
    def view(self) -> Facts:
        """For a head, what is known under all its names."""
        return self.merged or self.facts

    @property
    def recent(self) -> str | None:
        """Its place in the list of what was recently updated."""
        listed = self.shown == self.key and self.view.is_listed
        return self.key[0] + encode_time(self.view.period[1]) + self.key if listed else None

    @property
    def ledger(self) -> Ledger | None:
        return codec.unpack(self.stored_ledger, Ledger) if self.stored_ledger else None


class Catalog:
    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.entries: dict[str, Entry] = {}
        self._members: dict[str, list[str]] = {}

    async def lock(self, keys: Iterable[str]) -> None:
        if wanted := sorted(set(keys) - self.entries.keys()):
            await self.adopt(wanted, await self.transaction.run(LOCK + "RETURN entities", keys=wanted))

    async def adopt(self, keys: list[str], rows: list[list[Any]]) -> None:
        """Takes in what `LOCK` returned, and locks the heads of those names too."""
        entries = [_entry(key, *row) for key, row in zip(keys, rows, strict=True)]
        self.entries.update((entry.key, entry) for entry in entries)
        await self.lock(entry.shown for entry in entries if entry.shown != entry.key)

    def touch(self, ref: Ref) -> Entry:
        """The entry of a locked name, to be changed. This makes it exist."""
        entry = self.entries[ref.key]
        entry.ref, entry.changed = ref, True
        return entry

    def head(self, key: str) -> Entry:
        return self.entries[self.entries[key].shown]

    async def members(self, keys: Iterable[str]) -> dict[str, list[Entry]]:
        """All the names of each one's dataset, locked, by head and with the head first."""
        heads = {self.entries[key].shown for key in keys}
        if unknown := [head for head in heads if self.entries[head].merged and head not in self._members]:
            self._members.update(await self.transaction.run(_NAMES, keys=unknown))
            await self.lock(name for head in unknown for name in self._members[head])
        return {head: [self.entries[name] for name in self._members.get(head, [head])] for head in heads}

    async def regroup(self, keys: Iterable[str]) -> list[str]:
        """Works out these names' datasets afresh. Returns the old heads of names that now have another."""
        entries = {entry.key: entry for group in (await self.members(keys)).values() for entry in group}
        left: set[str] = set()
        for names in groups({key: (entry.ref, entry.dataset) for key, entry in entries.items() if entry.ref}):
            group = [entries[name] for name in names]
            head = group[0]
            deleted_at = max((entry.deleted_at for entry in group if entry.deleted_at), default=None)
            left.update(entry.shown for entry in group if entry.shown != head.key and not entry.is_new)
            for entry in group:
                self._members.pop(entry.key, None)
                entry.shown, entry.merged, entry.deleted_at = head.key, None, deleted_at
                entry.changed, entry.listing = True, None
            self._members[head.key] = names
            if len(group) > 1:
                head.merged = DatasetFacts()
                for entry in group:
                    head.merged.absorb(entry.dataset)
        return sorted(left)

    def merge_changes(self) -> None:
        """Brings each head up to date with what its names have gained."""
        for entry in self.entries.values():
            if entry.changed and (head := self.entries[entry.shown]).merged:
                head.merged.absorb(entry.dataset)
                head.changed = True

    def changed_rows(self) -> list[list[object]]:
        """The parameter of `SAVE`."""
        rows: list[list[object]] = []
        for entry in self.entries.values():
            if not entry.changed:
                continue
            key, facts = entry.key, entry.facts
            view, state, current = entry.view, None, None
            if isinstance(view, DatasetFacts):
                current = view.schema
            elif isinstance(view, JobFacts) and view.latest_run:
                position, latest = view.latest_run
                # The usual state is left out, so that a run which succeeds changes no index of it.
                current, state = position[-KEY_WIDTH:], None if latest is RunState.COMPLETED else latest.value
            blobs = "".join([noted.blob for noted in view.facets.values()])
            merged = entry.merged and codec.encode(entry.merged)
            stored = [key, codec.encode(facts), merged, entry.stored_ledger]
            # The rest repeats a little of the facts where Cypher can see it.
            rows.append([*stored, entry.recent, state, current, blobs])
            entry.changed = False
        return rows


def _entry(
    key: str,
    card: str | None,
    facts: bytes | None,
    merged: bytes | None,
    ledger: bytes | None,
    shown: str | None,
    deleted_at: int | None,
    sample: bytes | None,
) -> Entry:
    kind = JobFacts if key[0] == JOB else DatasetFacts
    if card is None or facts is None:
        return Entry(key, None, kind(), key, sample=sample)
    entry = Entry(key, codec.from_card(card, Ref), codec.decode(facts, kind), shown or key, is_new=False)
    entry.merged = codec.decode(merged, DatasetFacts) if merged else None
    entry.stored_ledger, entry.deleted_at, entry.sample = ledger, deleted_at, sample
    view = entry.view
    entry.listing = view.listing
    # Hiding a namespace only labels its members. The first write after that notes their barriers.
    if deleted_at and not shown and (view.barrier is None or view.barrier[0] != deleted_at):
        view.barrier = entry.facts.barrier = deleted_at, min(view.period[1], deleted_at)
    return entry
