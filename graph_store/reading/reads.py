"""Which version a run read, and which runs read a version: derived, as a late event could change both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from graph_store.database import Runs
from graph_store.model.keys import TIME_WIDTH, ListOf
from graph_store.model.runs import Run
from graph_store.model.versions import Version
from graph_store.reading.entities import entities
from graph_store.reading.history import RunList
from graph_store.reading.paging import END, Page
from graph_store.reading.versions import VersionList

_CHUNK = 1000
_SPARE = 20  # candidates beyond a page, as a few turn out to have read another version


@dataclass(frozen=True)
class Read:
    """A run's read of the dataset that has these names."""

    run: Run
    names: Sequence[str]

    @property
    def snapshot(self) -> str | None:
        accesses = (self.run.report.inputs.get(name) for name in self.names)
        named = [access.snapshot for access in accesses if access and access.snapshot]
        return max(named)[1] if named else None

    @property
    def start(self) -> str:
        """Sorts after all that happened no later than the run's first event."""
        return self.run.position[:TIME_WIDTH] + END


async def versions_read(database: Runs, reads: Sequence[Read]) -> list[Version | None]:
    """The version that each named, else the latest from before it began; never the run's own.

    A table that is dropped and made again repeats its version numbers, so of those named, too, the
    latest from before the run is preferred.
    """
    found: list[Version | None] = [None] * len(reads)

    async def look(wanted: dict[int, VersionList]) -> None:
        wanted = {index: listing for index, listing in wanted.items() if found[index] is None}
        pages = await VersionList.pages(database, list(wanted.values()), 2, None)
        for index, page in zip(wanted, pages, strict=True):
            found[index] = next(
                (version for version in page.items if version.run != reads[index].run.key), None
            )

    named = {index: read for index, read in enumerate(reads) if read.snapshot}
    await look({i: VersionList(r.names, high=r.start, snapshot=r.snapshot) for i, r in named.items()})
    await look(
        {i: VersionList(r.names, r.start, snapshot=r.snapshot, oldest_first=True) for i, r in named.items()}
    )
    unnamed = [index for index, version in enumerate(found) if version is None]
    await look({index: VersionList(read.names, high=read.start) for index, read in enumerate(reads)})
    # A protected version outlives later ones, and a run that does not name it may have read one of those.
    if kept := {index: version for index in unnamed if (version := found[index]) and version.protected}:
        datasets = await entities(database, {version.name for version in kept.values()})
        for index, version in kept.items():
            if version.name in datasets and datasets[version.name].dataset.expired_written > version.position:
                found[index] = None
    return found


async def following(
    database: Runs, histories: Sequence[tuple[Version, Sequence[str]]]
) -> list[Version | None]:
    """The version after each, given its dataset's names."""
    lists = [VersionList(names, low=version.position, oldest_first=True) for version, names in histories]
    return await VersionList.firsts(database, lists)


@dataclass(frozen=True)
class ReaderList:
    """The runs that read a version of the dataset that has these names."""

    version: Version
    names: Sequence[str]
    order = "readers"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[Run]]:
        readers = await cls._readers(database, listings, first + 1, after)
        return [Page.of([[run.position, run] for run in runs], first, lambda run: run) for runs in readers]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return [len(runs) for runs in await cls._readers(database, listings, None, None)]

    @classmethod
    async def _readers(
        cls, database: Runs, listings: Sequence[Self], wanted: int | None, after: str | None
    ) -> list[list[Run]]:
        """Takes those that began while it was current or that name it, and keeps those that did read it."""
        successors = await following(database, [(each.version, each.names) for each in listings])
        readers: list[list[Run]] = [[] for _ in listings]
        before = dict.fromkeys(range(len(listings)), after or END)
        while before:
            lists = [listings[index]._candidates(successors[index], high) for index, high in before.items()]
            pages = dict(
                zip(
                    before,
                    await RunList.pages(database, lists, wanted + _SPARE if wanted else _CHUNK, None),
                    strict=True,
                )
            )
            reads = [(i, Read(run, listings[i].names)) for i, page in pages.items() for run in page.items]
            versions = await versions_read(database, [read for _, read in reads])
            for (index, read), version in zip(reads, versions, strict=True):
                if version and version.position == listings[index].version.position:
                    readers[index].append(read.run)
            before = {
                index: page.positions[-1]
                for index, page in pages.items()
                if page.more and (wanted is None or len(readers[index]) < wanted)
            }
        return readers

    def _candidates(self, successor: Version | None, before: str) -> RunList:
        low = self.version.position[:TIME_WIDTH]
        high = successor.position[:TIME_WIDTH] + END if successor else END
        ranges = [(ListOf.READING_RUNS.of(name), low, min(high, before)) for name in self.names]
        if snapshot := self.version.snapshot:
            ranges += [(ListOf.SNAPSHOT_READERS.of_text(name, snapshot), "", before) for name in self.names]
        return RunList(ranges)
