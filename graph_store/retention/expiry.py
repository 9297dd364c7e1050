"""Removes one batch of candidates under their owners' locks, and leaves horizons behind.

Events may have come since the batch was found, so each item is judged again once the lock is held.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from graph_store.model.keys import DATASET, TIME_WIDTH, ListOf, time_of
from graph_store.model.statistics import Figures
from graph_store.reading.paging import END
from graph_store.reading.versions import versions
from graph_store.retention.removal import remove_events, remove_runs, remove_versions
from graph_store.retention.scanning import Lists
from graph_store.retention.selection import Candidate, expiring_runs, expiring_versions, last_heard
from graph_store.retention.tally import Accounts, Tally
from graph_store.writing.changes import Changes

_UNMARK_BETWEEN = """
UNWIND $ranges AS range
MATCH (m:Mark) USING INDEX m:Mark(slot) WHERE m.slot > range[0] AND m.slot < range[1]
DELETE m
"""


class Expiry:
    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self._catalog = changes.catalog
        self._transaction = changes.catalog.transaction
        self.tally = Tally()
        self.shares: dict[str, Tally] = defaultdict(Tally)  # by dataset name

    async def of_versions(self, batch: Sequence[Candidate]) -> None:
        batch = await self._locked(batch)
        datasets = {subject.entity.ref.key: (subject.entity.names, END) for subject, _ in batch}
        reaches = await Lists.VERSIONS.reach(self._transaction, list(datasets.values()), 1)
        current = {key: position for key, (_, position) in zip(datasets, reaches, strict=True)}
        batch = [
            (subject, position) for subject, position in batch if position < current[subject.entity.ref.key]
        ]
        expiring = await expiring_versions(self._transaction, batch)
        accounts = await Accounts.of(self._transaction, expiring)
        await remove_versions(self._transaction, [twin.key for each in expiring for twin in each.twins])
        windows = []
        for each in expiring:
            entity, version = each.subject.entity, each.version
            self._count(accounts.tally(version), [entity.ref.key])
            self._leave_horizon(entity.names, version.time)
            for twin in each.twins:
                facts = self._catalog.entries[twin.name].dataset
                if twin.schema and (not facts.expired_schema or facts.expired_schema[0] < twin.position):
                    facts.expired_schema = twin.position, twin.schema
                if twin.written:
                    facts.expired_written = max(facts.expired_written, twin.position)
            if successor := accounts.successors.get(version.key):
                lists = map(ListOf.MEASUREMENTS.of, entity.names)
                windows += [
                    [list_id + v.position[:TIME_WIDTH] for v in (version, successor)] for list_id in lists
                ]
        if windows:
            await self._transaction.run(_UNMARK_BETWEEN, ranges=windows)
            heirs = [accounts.successors.get(each.version.key) for each in expiring]
            await self._keep_differences({heir.key: accounts.figures[heir.key] for heir in heirs if heir})

    async def of_runs(self, batch: Sequence[Candidate]) -> list[Candidate]:
        """Returns those that had too many events for one transaction."""
        batch = [
            (subject, position)
            for subject, position in await self._locked(batch)
            if (latest := self._catalog.entries[subject.entity.ref.key].job.latest_run)
            and position < latest[0]
        ]
        runs = await expiring_runs(self._transaction, batch, None)
        removed, events = await remove_runs(self._catalog, runs)
        self.tally += Tally(runs=len(removed), events=len(events))
        event_counts: dict[str | None, int] = defaultdict(int)
        for event in events:
            event_counts[event.run] += 1
        for number, run in enumerate(runs[: len(removed) + 1]):
            self._leave_horizon([run.job], last_heard(run))
            for name in run.report.outputs:
                self.shares[name] += Tally(runs=int(number < len(removed)), events=event_counts[run.key])
        for run in removed:
            job = self._catalog.entries[run.job].job
            if run.parent_job and (not job.expired_parent or job.expired_parent[0] < run.position):
                job.expired_parent = run.position, run.parent_job
        left = {run.position for run in runs[len(removed) :]}
        return [candidate for candidate in batch if candidate[1] in left]

    async def of_declarations(self, batch: Sequence[Candidate]) -> None:
        for event in await remove_events(
            self._transaction, [stamp for _, stamp in await self._locked(batch)]
        ):
            self._count(Tally(events=1), [event.owner] * (event.owner[0] == DATASET))
            self._leave_horizon([event.owner], time_of(event.stamp))

    async def _locked(self, batch: Sequence[Candidate]) -> list[Candidate]:
        """Without those whose owner has been hidden, or has other names and so perhaps another policy."""
        owners = {subject.entity.ref.key: subject.entity.names for subject, _ in batch}
        await self._catalog.lock(name for names in owners.values() for name in names)
        groups = await self._catalog.members(owners)
        unchanged = {
            head
            for head, group in groups.items()
            if [entry.key for entry in group] == owners.get(head) and group[0].ref and not group[0].deleted_at
        }
        return [candidate for candidate in batch if candidate[0].entity.ref.key in unchanged]

    def _count(self, tally: Tally, names: Sequence[str]) -> None:
        self.tally += tally
        for name in names:
            self.shares[name] += tally

    def _leave_horizon(self, names: Sequence[str], expired_at: int) -> None:
        """It lies just after the newest thing removed, so that it turns away no more than it must."""
        for name in names:
            entry = self._catalog.entries[name]
            entry.facts.horizon, entry.changed = max(entry.facts.horizon, expired_at + 1), True

    async def _keep_differences(self, derived: dict[str, Figures]) -> None:
        """What a staying version added was worked out from the totals of one that has now gone."""
        for key, version in (await versions(self._transaction, derived)).items():
            own = version.figures or Figures()
            differences = {
                n: count for n, count in derived[key].counts.items() if n.startswith(("added_", "deleted_"))
            }
            if differences.keys() - own.counts.keys():
                figures = Figures(differences | own.counts, own.columns)
                self.changes.history.amend_version(replace(version, figures=figures), listed=True)
