"""Makes the snapshots that were read from a table versions of its dataset."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from graph_store.database import Database, Transaction
from graph_store.model.facts import widened
from graph_store.model.keys import Ref, now
from graph_store.model.snapshots import TableSnapshot, snapshot_position
from graph_store.model.versions import ImportedSnapshot
from graph_store.writing.changes import Changes
from graph_store.writing.declared import add_schema, open_dataset

# One transaction takes this many snapshots, or fewer if they have figures for this many columns in all.
_BATCH_SNAPSHOTS = 500
_BATCH_COLUMNS = 20_000

_Placed = tuple[TableSnapshot, str]


async def import_snapshots(database: Database, ref: Ref, snapshots: Sequence[TableSnapshot]) -> None:
    """Takes all of a table's snapshots, oldest first. If it is interrupted, importing again finishes it."""
    protected = {snapshot.id for snapshot in snapshots if snapshot.protected}
    for batch in _batches(snapshots):
        await database.write(partial(_store, ref, batch, protected))


def _batches(snapshots: Sequence[TableSnapshot]) -> Iterator[list[_Placed]]:
    """At least one, so that an empty table makes its dataset too."""
    batch: list[_Placed] = []
    columns, earlier = 0, Counter[int]()
    for snapshot in snapshots:
        if len(batch) == _BATCH_SNAPSHOTS or columns >= _BATCH_COLUMNS:
            yield batch
            batch, columns = [], 0
        batch.append((snapshot, snapshot_position(snapshot.id, snapshot.at, earlier[snapshot.at])))
        earlier[snapshot.at] += 1
        columns += len(snapshot.figures.columns)
    yield batch


async def _store(ref: Ref, batch: list[_Placed], protected: set[str], transaction: Transaction) -> None:
    changes = Changes(transaction)
    facts, unsettled = (await open_dataset(changes, ref)).dataset, changes.repairs.snapshots
    blobs = {fields: add_schema(changes, ref.key, fields) for fields in {each.fields for each, _ in batch}}
    facts.imported_schemas |= set(blobs.values())
    for snapshot, position in batch:
        facts.seen = widened(facts.seen, (snapshot.at, snapshot.at))
        unsettled.imports[ref.key, snapshot.id] = ImportedSnapshot(
            ref.key, snapshot.id, position, blobs[snapshot.fields], snapshot.figures
        )
    if not changes.catalog.head(ref.key).view.is_listed and not facts.is_listed:
        facts.seen = now(), now()

    # The table's refs as they are now replace those that were imported under any of its names.
    (group,) = (await changes.catalog.members([ref.key])).values()
    for entry in group:
        wanted = protected if entry.key == ref.key else set()
        if differing := entry.dataset.protected_snapshots ^ wanted:
            unsettled.touched.update((entry.key, snapshot) for snapshot in differing)
            entry.dataset.protected_snapshots, entry.changed = wanted, True
    await changes.write()
