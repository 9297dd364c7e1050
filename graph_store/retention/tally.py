"""How much expires, and what the expiring versions had added to their datasets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from graph_store.database import Runs
from graph_store.model.statistics import Figures
from graph_store.model.versions import Version
from graph_store.reading.paging import END
from graph_store.reading.reads import following
from graph_store.reading.statistics import statistics
from graph_store.retention.scanning import Lists
from graph_store.retention.selection import ExpiringVersion

_LARGEST = 2**63 - 1


class Tally(Struct, array_like=True, frozen=True):
    versions: int = 0
    runs: int = 0
    events: int = 0
    records: int | None = None
    bytes: int | None = None

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.versions + other.versions,
            self.runs + other.runs,
            self.events + other.events,
            _sum(self.records, other.records),
            _sum(self.bytes, other.bytes),
        )


def _sum(one: int | None, other: int | None) -> int | None:
    return None if one is None and other is None else min((one or 0) + (other or 0), _LARGEST)


@dataclass
class Accounts:
    """The statistics around a batch of expiring versions, read while they are all still there."""

    figures: dict[str, Figures] = field(default_factory=dict)  # by version
    # The version after each one whose statistics depend on its neighbours or on its readers.
    successors: dict[str, Version] = field(default_factory=dict)

    @classmethod
    async def of(cls, database: Runs, batch: Sequence[ExpiringVersion]) -> "Accounts":
        accounts = cls({each.version.key: each.version.figures or Figures() for each in batch})
        datasets = list({tuple(each.subject.entity.names) for each in batch})
        reaches = await Lists.MEASUREMENTS.reach(database, [(names, END) for names in datasets], 1)
        measured = {names[0] for names, (count, _) in zip(datasets, reaches, strict=True) if count}
        derived = [
            (each.version, each.subject.entity.names)
            for each in batch
            if each.subject.entity.ref.key in measured
            or any(count.startswith("total_") for count in accounts.figures[each.version.key].counts)
        ]
        if derived:
            wanted = {version.key: (version, names) for version, names in derived}
            for (version, names), successor in zip(derived, await following(database, derived), strict=True):
                if successor:
                    accounts.successors[version.key] = successor
                    wanted[successor.key] = successor, names
            accounts.figures.update(
                zip(wanted, await statistics(database, list(wanted.values())), strict=True)
            )
        return accounts

    def tally(self, version: Version) -> Tally:
        counts = self.figures.get(version.key, Figures()).counts
        return Tally(1, records=counts.get("added_records"), bytes=counts.get("added_bytes"))
