"""Which versions, runs and events expire. Previews and sweeps both ask here, so they cannot disagree."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.keys import KEY_WIDTH, ListOf, encode_time, time_of
from graph_store.model.runs import Run, RunState
from graph_store.model.versions import Version, versions_of_run
from graph_store.reading.paging import END
from graph_store.reading.versions import shown_version
from graph_store.retention.scanning import Lists
from graph_store.retention.subjects import Subject, Subjects
from graph_store.turns import taking_turns

BATCH = 250
# A count alone does not take a run that is under way, unless it has been silent for this long.
_SILENCE = 86_400 * 10**6

_VERSIONS_AT = """
UNWIND $items AS slots
RETURN collect(COLLECT { UNWIND slots AS slot MATCH (v:Version {slot: slot}) RETURN v.state })
"""
_RUNS = "UNWIND $keys AS key OPTIONAL MATCH (r:Run {key: key}) RETURN collect([r.state])"
# A CREATE that another run doubled made no version.
_MADE = """
UNWIND $keys AS key MATCH (v:Version {key: key}) WHERE v.slot IS NOT NULL OR v.creator IS NULL
RETURN collect(v.state)
"""

# An item that is past its subject's bounds, by its position.
Candidate = tuple[Subject, str]


@dataclass(slots=True)
class ExpiringVersion:
    subject: Subject
    version: Version
    twins: list[Version]  # it, under each name of the dataset that its run wrote


async def cuts(database: Runs, lists: Lists, subjects: Sequence[Subject]) -> list[tuple[Subject, str]]:
    """The subjects that may have anything past their bounds, each with the position below which that lies."""
    dated = [subject for subject in subjects if subject.rule.older_than]
    aged = await lists.reach(database, [(s.entity.names, encode_time(s.before)) for s in dated], 1)
    young = {subject.entity.ref.key for subject, (count, _) in zip(dated, aged, strict=True) if not count}
    alike: dict[int, list[Subject]] = defaultdict(list)
    for subject in subjects:
        if subject.entity.ref.key not in young:
            alike[subject.keep].append(subject)
    found = {}
    for keep, group in alike.items():
        newest = await lists.reach(database, [(subject.entity.names, END) for subject in group], keep)
        for subject, (count, oldest) in zip(group, newest, strict=True):
            if count == keep:
                found[subject.entity.ref.key] = min(oldest, encode_time(subject.before))
    return [(subject, found[key]) for subject in subjects if (key := subject.entity.ref.key) in found]


async def candidates(
    database: Runs, lists: Lists, remaining: list[tuple[Subject, str]]
) -> AsyncIterator[list[Candidate]]:
    """What lies below the cuts, in batches. The caller may remove each before it asks for the next."""
    while page := await lists.page(database, [(s.entity.names, high) for s, high in remaining], BATCH):
        batch = [(remaining[index][0], position) for index, position in page]
        yield batch
        remaining = [batch[-1], *remaining[page[-1][0] + 1 :]] if len(page) == BATCH else []


async def expiring_versions(database: Runs, batch: Sequence[Candidate]) -> list[ExpiringVersion]:
    slots = [[ListOf.VERSIONS.of(name) + position for name in s.entity.names] for s, position in batch]
    expiring = []
    for (subject, _), states in zip(batch, await database.run(_VERSIONS_AT, items=slots), strict=True):
        twins = [codec.decode(state, Version) for state in states]
        if twins and not any(twin.protected for twin in twins):
            expiring.append(ExpiringVersion(subject, shown_version(twins), twins))
    return expiring


async def expiring_runs(database: Runs, batch: Sequence[Candidate], unswept: Subjects | None) -> list[Run]:
    """A run stays while a version that it made does. The versions of `unswept` count as swept already."""
    states = await database.run(_RUNS, keys=[position[-KEY_WIDTH:] for _, position in batch])
    runs, made = [], []
    async for (subject, position), (state,) in taking_turns(zip(batch, states, strict=True)):
        if state and (run := codec.unpack(state, Run)).position == position and _is_over(run, subject):
            runs.append(run)
            made += [version.key for version in versions_of_run(run)]
    staying = [codec.decode(state, Version) for state in await database.run(_MADE, keys=made)] if made else []
    if unswept and staying:
        staying = await _surviving(database, staying, unswept)
    producers = {version.run for version in staying}
    return [run for run in runs if run.key not in producers]


def last_heard(run: Run) -> int:
    return time_of(run.last or run.first_named)


def _is_over(run: Run, subject: Subject) -> bool:
    under_way = run.state is RunState.RUNNING and subject.rule.older_than is None
    return last_heard(run) < subject.before - _SILENCE * under_way


async def _surviving(database: Runs, versions: list[Version], subjects: Subjects) -> list[Version]:
    owners = await subjects.named({version.name for version in versions})
    below = {
        name: cut for cut in await cuts(database, Lists.VERSIONS, owners) for name in cut[0].entity.names
    }
    past = [v for v in versions if v.name in below and v.position < below[v.name][1]]
    expiring = await expiring_versions(database, [(below[v.name][0], v.position) for v in past])
    going = {twin.key for each in expiring for twin in each.twins}
    return [version for version in versions if version.key not in going]
