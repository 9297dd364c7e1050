"""What a sweep would remove: by the name of the dataset or job, and of each, newest first."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Self, TypeVar

from graph_store.database import Runs
from graph_store.errors import BadInput
from graph_store.model.keys import DATASET, FOREVER, JOB, POSITION_WIDTH
from graph_store.model.runs import Run
from graph_store.model.versions import Version
from graph_store.reading.history import EventList
from graph_store.reading.paging import Page
from graph_store.retention.scanning import Lists
from graph_store.retention.selection import Candidate, candidates, cuts, expiring_runs, expiring_versions
from graph_store.retention.subjects import Subjects, Terms
from graph_store.retention.tally import Accounts, Tally

T = TypeVar("T")


async def _batches(
    database: Runs, subjects: Subjects, kind: str, lists: Lists, after: str = ""
) -> AsyncIterator[list[Candidate]]:
    """`after` is an item's position and then its subject's place."""
    position, place = after[:POSITION_WIDTH], after[POSITION_WIDTH:]
    onward: str | None = place[:-1]
    while onward is not None:
        chunk, onward = await subjects.chunk(kind, onward)
        found = await cuts(database, lists, chunk)
        found = [(each, min(cut, position) if each.place == place else cut) for each, cut in found]
        async for batch in candidates(database, lists, found):
            yield batch


@dataclass(frozen=True)
class _Expiring(Generic[T]):
    terms: Terms
    kind: ClassVar[str]
    lists: ClassVar[Lists]

    @property
    def order(self) -> str:
        return type(self).__name__

    async def _items(self, database: Runs, batch: list[Candidate], subjects: Subjects) -> list[tuple[str, T]]:
        raise NotImplementedError

    async def batches(self, database: Runs, after: str = "") -> AsyncIterator[list[tuple[str, T]]]:
        if 0 < len(after) <= POSITION_WIDTH:
            raise BadInput("`after` is not a cursor of this list. Pass the `endCursor` of the page before.")
        subjects = Subjects(database, self.terms)
        async for batch in _batches(database, subjects, self.kind, self.lists, after):
            yield await self._items(database, batch, subjects)

    async def count(self, database: Runs, limit: int = FOREVER) -> int:
        """It stops counting once it is past the limit."""
        count = 0
        async for batch in self.batches(database):
            if (count := count + len(batch)) > limit:
                break
        return count

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[T]]:
        pages = []
        for listing in listings:
            rows: list[list[object]] = []
            async for batch in listing.batches(database, after or ""):
                rows += map(list, batch)
                if len(rows) > first:
                    break
            pages.append(Page.of(rows, first, lambda item: item))
        return pages

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return [await listing.count(database) for listing in listings]


class ExpiringVersions(_Expiring[Version]):
    kind, lists = DATASET, Lists.VERSIONS

    async def _items(
        self, database: Runs, batch: list[Candidate], subjects: Subjects
    ) -> list[tuple[str, Version]]:
        found = await expiring_versions(database, batch)
        return [(each.version.position + each.subject.place, each.version) for each in found]


class ExpiringRuns(_Expiring[Run]):
    kind, lists = JOB, Lists.RUNS

    async def _items(
        self, database: Runs, batch: list[Candidate], subjects: Subjects
    ) -> list[tuple[str, Run]]:
        places = {subject.entity.ref.key: subject.place for subject, _ in batch}
        return [
            (run.position + places[run.job], run) for run in await expiring_runs(database, batch, subjects)
        ]


async def exceeds(database: Runs, terms: Terms, limit: int) -> bool:
    """Whether more than this many versions and runs would expire."""
    limit -= await ExpiringVersions(terms).count(database, limit)
    return limit < 0 or await ExpiringRuns(terms).count(database, limit) > limit


async def event_count(database: Runs, terms: Terms) -> int:
    count = 0
    async for runs in ExpiringRuns(terms).batches(database):
        events = EventList.of_runs([run for _, run in runs], own_history=True)
        count += sum(await EventList.counts(database, [events]))
    for kind in (DATASET, JOB):
        async for batch in _batches(database, Subjects(database, terms), kind, Lists.EVENTS):
            count += len(batch)
    return count


async def described(database: Runs, terms: Terms) -> Tally:
    """The tally of the versions alone."""
    tally = Tally()
    async for batch in _batches(database, Subjects(database, terms), DATASET, Lists.VERSIONS):
        expiring = await expiring_versions(database, batch)
        accounts = await Accounts.of(database, expiring)
        tally = sum((accounts.tally(each.version) for each in expiring), tally)
    return tally
