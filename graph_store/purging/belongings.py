"""The steps that erase what is a doomed job's or name's own."""

from collections.abc import Sequence

from graph_store import codec
from graph_store.model.keys import DATASET, JOB, KEY_WIDTH, ListOf
from graph_store.model.versions import JobVersion
from graph_store.reading.history import runs
from graph_store.reading.paging import END
from graph_store.retention.removal import EVENT_BATCH, remove_events, remove_runs
from graph_store.retention.scanning import Lists
from graph_store.retention.selection import BATCH
from graph_store.writing.changes import Changes

_NODES = 5000


def _erasing(label: str, index: str, returned: str = "0") -> str:
    return f"""
    UNWIND $prefixes AS prefix
    MATCH (n:{label}) USING INDEX n:{label}({index}) WHERE n.{index} STARTS WITH prefix
    WITH n, {returned} AS kept LIMIT $limit
    DELETE n
    RETURN collect(kept)
    """


_JOB_VERSIONS = _erasing("JobVersion", "slot", "n.state")
# Each with the kinds of owner that have such nodes, and what takes the place of the kind in their prefix.
_REST: list[tuple[str, dict[str, str]]] = [
    (_erasing("Version", "slot"), {DATASET: ListOf.VERSIONS}),
    (_erasing("Version", "creator"), {DATASET: ""}),
    (_erasing("Mark", "slot"), {DATASET: ListOf.MEASUREMENTS}),
    (_erasing("Registration", "slot"), {DATASET: DATASET}),
    (_erasing("Sweep", "slot"), {DATASET: DATASET}),
    (_erasing("Page", "slot"), {DATASET: DATASET, JOB: JOB}),
    (_erasing("Blob", "key"), {DATASET: DATASET, JOB: JOB}),
]


async def erase_job_versions(changes: Changes, names: Sequence[str]) -> bool:
    """The versions that a job made of datasets stay. Its own versions tell which datasets those are."""
    catalog, jobs = changes.catalog, [name for name in names if name[0] == JOB]
    states = await catalog.transaction.run(_JOB_VERSIONS, prefixes=jobs, limit=BATCH) if jobs else []
    outputs = {name for state in states for name in codec.unpack(state, JobVersion).outputs}
    await catalog.lock(outputs)
    for entry in (catalog.entries[name] for name in outputs):
        if entry.ref:
            entry.dataset.orphaned = entry.changed = True
    return len(states) == BATCH


async def erase_runs(changes: Changes, names: Sequence[str]) -> bool:
    transaction = changes.catalog.transaction
    page = await Lists.RUNS.page(transaction, [([name], END) for name in names if name[0] == JOB], BATCH)
    if not page:
        return False
    found = await runs(transaction, [position[-KEY_WIDTH:] for _, position in page])
    removed, _ = await remove_runs(changes.catalog, list(found.values()))
    return len(page) == BATCH or len(removed) < len(found)


async def erase_events(changes: Changes, names: Sequence[str]) -> bool:
    transaction = changes.catalog.transaction
    page = await Lists.EVENTS.page(transaction, [([name], END) for name in names], EVENT_BATCH)
    await remove_events(transaction, [stamp for _, stamp in page])
    return len(page) == EVENT_BATCH


async def erase_rest(changes: Changes, names: Sequence[str]) -> bool:
    for entry in (changes.catalog.entries[name] for name in names):
        entry.stored_ledger, entry.changed = None, True  # an event must not go looking for erased pages
    room = _NODES
    for statement, kinds in _REST:
        if prefixes := [kinds[name[0]] + name[1:] for name in names if name[0] in kinds]:
            room -= len(await changes.catalog.transaction.run(statement, prefixes=prefixes, limit=room))
    return room == 0
