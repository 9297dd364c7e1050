"""Takes events and runs out of the store, with their marks. The caller holds their owners' locks."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from graph_store import codec
from graph_store.database import Transaction
from graph_store.model.keys import (
    ALL_EVENTS,
    DATASET,
    KEY_WIDTH,
    TIME_WIDTH,
    ListOf,
    encode_time,
    namespace_key,
    time_of,
)
from graph_store.model.runs import Run
from graph_store.model.versions import Version
from graph_store.reading.entities import entities
from graph_store.reading.paging import END
from graph_store.reading.versions import VersionList
from graph_store.retention.scanning import Lists
from graph_store.turns import taking_turns
from graph_store.writing.catalog import Catalog
from graph_store.writing.history import event_slots

EVENT_BATCH = 2000

_EVENTS = f"""
UNWIND $stamps AS stamp
MATCH (e:Mark {{slot: '{ALL_EVENTS}' + stamp}})
RETURN collect([stamp, e.owner, e.run, e.namespaces])
"""
# An index seek costs more for each node that its transaction has deleted, so all are found before any goes.
# A job version keeps its date when the run that gave it goes.
_DELETE = """
CALL () { UNWIND $slots AS slot MATCH (m:Mark {slot: slot}) RETURN collect(m) AS marks }
CALL () {
  UNWIND $runs AS key MATCH (r:Run {key: key})
  RETURN collect(r) AS runs, collect(DISTINCT r.jobVersion) AS versions
}
CALL (versions) { UNWIND versions AS key MATCH (v:JobVersion {key: key}) SET v.pinned = v.slot }
FOREACH (node IN marks + runs | DELETE node)
"""
_UNMARK_OUTDATED = """
UNWIND $rows AS row
WITH row WHERE EXISTS {
  MATCH (later:Mark) USING INDEX later:Mark(slot) WHERE later.slot > row[0] AND later.slot < row[1]
}
MATCH (m:Mark {slot: row[0]})
WITH collect(m) AS outdated
FOREACH (m IN outdated | DELETE m)
"""
_DOUBLED = """
UNWIND range(0, size($ranges) - 1) AS index
MATCH (v:Version) USING INDEX v:Version(creator)
WHERE v.creator >= $ranges[index][0] AND v.creator < $ranges[index][1] AND v.slot IS NULL
RETURN collect([index, v.state])
"""
_VERSIONS = "UNWIND $keys AS key MATCH (v:Version {key: key}) DELETE v"


@dataclass(slots=True)
class RemovedEvent:
    stamp: str
    owner: str
    run: str | None


async def remove_events(transaction: Transaction, stamps: Sequence[str]) -> list[RemovedEvent]:
    events, slots = await _find_events(transaction, stamps)
    await _remove_measurements(transaction, [(e.owner, e.stamp) for e in events if e.owner[0] == DATASET])
    if slots:
        await transaction.run(_DELETE, slots=sorted(slots), runs=[])
    return events


async def remove_runs(catalog: Catalog, runs: Sequence[Run]) -> tuple[Sequence[Run], list[RemovedEvent]]:
    """Removes a batch of their events, and the first so many runs, which have none left after that."""
    if not runs:
        return [], []
    transaction = catalog.transaction
    long = [number for number, run in enumerate(runs) if run.may_have_marked_events]
    page = await Lists.EVENTS.page(transaction, [([runs[number].key], END) for number in long], EVENT_BATCH)
    if len(page) == EVENT_BATCH:
        runs = runs[: long[page[-1][0]]]
    held = {stamp for run in runs for stamp in run.held_events}
    events, slots = await _find_events(transaction, [*held, *(stamp for _, stamp in page)], held)
    measured = []
    async for run in taking_turns(runs):
        job = catalog.entries[run.job].ref
        assert job
        for slot, figures in run.marks(namespace_key(job.namespace)).items():
            if figures is None:
                slots.append(slot)
            else:
                measured.append((DATASET + slot[1:KEY_WIDTH], run.position))
    await _remove_measurements(transaction, measured)
    await _remove_doubled(catalog, [run for run in runs if run.parent and run.report.outputs])
    transaction.defer(_DELETE, slots=sorted(slots), runs=[run.key for run in runs])
    await transaction.send()
    return runs, events


async def _find_events(
    transaction: Transaction, stamps: Sequence[str], held: Container[str] = ()
) -> tuple[list[RemovedEvent], list[str]]:
    """The events, and the slots of their nodes and marks."""
    events = []
    slots: list[str] = []
    for stamp, owner, run, joined in await transaction.run(_EVENTS, stamps=sorted(stamps)) if stamps else []:
        namespaces = [joined[start : start + KEY_WIDTH] for start in range(0, len(joined), KEY_WIDTH)]
        slots += ALL_EVENTS + stamp, *event_slots(stamp, owner, run, namespaces, held=stamp in held)
        events.append(RemovedEvent(stamp, owner, run))
    return events, slots


async def remove_versions(transaction: Transaction, keys: Iterable[str]) -> None:
    if wanted := list(keys):
        transaction.defer(_VERSIONS, keys=wanted)
        await transaction.send()


async def _remove_measurements(transaction: Transaction, measured: list[tuple[str, str]]) -> None:
    """The last measurement of a version is part of its statistics, and goes only when the version does."""
    if not measured:
        return
    datasets = await entities(transaction, {name for name, _ in measured})
    measured = [(name, position) for name, position in measured if name in datasets]
    later = [
        VersionList(datasets[n].names, low=at[:TIME_WIDTH] + END, oldest_first=True) for n, at in measured
    ]
    rows = [
        [
            (list_id := ListOf.MEASUREMENTS.of(name)) + at,
            list_id + (encode_time(after.time) if after else END),
        ]
        for (name, at), after in zip(measured, await VersionList.firsts(transaction, later), strict=True)
    ]
    await transaction.run(_UNMARK_OUTDATED, rows=rows)


async def _remove_doubled(catalog: Catalog, children: Sequence[Run]) -> None:
    """A CREATE that one of these runs made or doubled is unlisted, and must not be listed once they go."""
    if not children:
        return
    datasets = await entities(catalog.transaction, {name for run in children for name in run.report.outputs})
    writes = [
        (name, run.parent_run, time_of(run.first))
        for run in children
        for output in run.report.outputs
        if output in datasets and datasets[output].dataset.created_by_run
        for name in datasets[output].names
    ]
    if not writes:
        return
    await catalog.lock(name for name, _, _ in writes)
    ranges = [
        [(prefix := name[1:] + parent[1:]) + encode_time(at), prefix + END] for name, parent, at in writes
    ]
    found = [
        (index, codec.decode(state, Version))
        for index, state in await catalog.transaction.run(_DOUBLED, ranges=ranges)
    ]
    await remove_versions(
        catalog.transaction,
        {v.key for index, v in found if v.creation and v.creation.began <= writes[index][2]},
    )
