"""Stores a batch of events in one transaction: lock and read what they name, fold them in, write."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from graph_store import codec
from graph_store.database import Database, Transaction
from graph_store.model.events import Event, Facet, Mention, Outcome, blob_key
from graph_store.model.facts import widened
from graph_store.model.keys import ALL_EVENTS, JOB, Ref, run_key
from graph_store.model.runs import Run
from graph_store.turns import taking_turns
from graph_store.writing.catalog import LOCK, Entry
from graph_store.writing.changes import Changes
from graph_store.writing.effects import Footprint, apply_effects
from graph_store.writing.revival import HIDDEN_NAMESPACES

# From this many events, Neo4j stores them raw while their effects are being worked out.
_WORTH_A_HEAD_START = 50

# Importing `entities` keeps the reads after the locks.
_LOAD = f"""
{LOCK}
CALL (entities) {{ UNWIND $runs AS key MATCH (r:Run {{key: key}}) RETURN collect(r.state) AS runs }}
CALL (entities) {{
  UNWIND $stamps AS stamp MATCH (:Mark {{slot: '{ALL_EVENTS}' + stamp}}) RETURN collect(stamp) AS stored
}}
{HIDDEN_NAMESPACES}
RETURN [entities, runs, stored, hiddenNamespaces]
"""


@dataclass
class Batch:
    events: Sequence[Event]
    changes: Changes
    stored: set[str]  # stamps
    runs: dict[str, Run]
    changed: dict[str, Footprint] = field(default_factory=dict)  # of each changed run, as it was stored
    declarations: list[Event] = field(default_factory=list)

    @classmethod
    async def load(cls, transaction: Transaction, events: Sequence[Event]) -> Self:
        changes = Changes(transaction)
        keys = sorted({ref.key for event in events for ref in _names(event)})
        entities, states, stored, changes.hidden_namespaces = await transaction.run(
            _LOAD,
            keys=keys,
            runs=list({key for event in events for key in _runs(event)}),
            stamps=[event.stamp for event in events],
        )
        await changes.catalog.adopt(keys, entities)
        runs = [codec.unpack(state, Run) for state in states]
        return cls(events, changes, set(stored), {run.key: run for run in runs})

    async def store(self) -> list[Outcome]:
        changes = self.changes
        outcomes = [self._take(event) async for event in taking_turns(self.events)]
        if len(self.events) >= _WORTH_A_HEAD_START:
            await changes.history.write([])
            await changes.catalog.transaction.send()
        runs = [(self.runs[key], was) for key, was in self.changed.items()]
        await apply_effects(changes, runs, self.declarations)
        await changes.write()
        return outcomes

    def _take(self, event: Event) -> Outcome:
        if event.stamp in self.stored:
            return Outcome.DUPLICATE
        owner = self.changes.catalog.entries[event.owner.key]
        known = self.runs.get(event.run.key) if event.run else None
        if event.time < owner.facts.horizon and not (known and known.first):
            return Outcome.EXPIRED
        self.stored.add(event.stamp)
        run = self._run(event.run.key, event.owner, event.run.run_id) if event.run else None
        self.changes.history.add_event(event, owner, held=bool(run and run.hold_event(event.stamp)))
        if event.dataset:
            self._take_mention(event, event.dataset, written=True)
        else:
            self._take_job(event)
        if explicit := event.own_facets.get("lineage"):
            self._take_explicit_names(event, explicit)
        if run and event.run:
            state = run.state
            run.take(event)
            if run.state is not state:
                self.changes.history.add_transition(run)
            if event.run.parent:
                self._take_parent(event, *event.run.parent)
        if not event.run or (explicit and not explicit.digest):
            self.declarations.append(event)
        return Outcome.ACCEPTED

    def _take_job(self, event: Event) -> None:
        entry = self._see(event.owner, event.time)
        entry.updated_at = max(event.time, entry.updated_at or event.time)
        self._keep_facets(entry, event.job_facets)
        entry.facts.take_facets(entry.key, event.stamp, event.job_facets)
        for mention in event.inputs:
            self._take_mention(event, mention, written=False)
        for mention in event.outputs:
            self._take_mention(event, mention, written=True)

    def _take_mention(self, event: Event, mention: Mention, *, written: bool) -> None:
        entry = self._see(mention.ref, event.time)
        self._keep_facets(entry, mention.facets)
        entry.dataset.take(event, mention, written=written)
        if written and (event.run or event.dataset):
            entry.updated_at = max(event.time, entry.updated_at or event.time)
        for ref, kind in mention.symlinks:
            alias = self._see(ref, event.time)
            if entry.dataset.take_symlink(alias.key) | alias.dataset.take_declaration(kind):
                self.changes.relinked |= {entry.key, alias.key}
        if written and (lineage := mention.facets.get("columnLineage")):
            for ref in lineage.names:
                self._name(ref, event.time)

    def _take_explicit_names(self, event: Event, explicit: Facet) -> None:
        for ref in explicit.names:
            (self._name if ref.key[0] == JOB else self._see)(ref, event.time)

    def _take_parent(self, event: Event, job: Ref, run_id: str) -> None:
        key = run_key(job.key, run_id)
        self._name(job, event.time)
        if key in self.runs:
            wanted = self.runs[key].is_dated_by(event.stamp)
        else:
            wanted = event.time >= self.changes.catalog.entries[job.key].facts.horizon
        if wanted:
            self._run(key, job, run_id).take_naming(event.stamp)

    def _run(self, key: str, job: Ref, run_id: str) -> Run:
        """The run, about to be changed."""
        if key not in self.changed:
            self.changed[key] = Footprint.of(self.runs[key], job) if key in self.runs else Footprint()
            self.runs.setdefault(key, Run(key, job.key, run_id))
        return self.runs[key]

    def _see(self, ref: Ref, at: int) -> Entry:
        entry = self.changes.catalog.touch(ref)
        entry.facts.seen = widened(entry.facts.seen, (at, at))
        return entry

    def _name(self, ref: Ref, at: int) -> None:
        if self.changes.catalog.entries[ref.key].facts.take_naming(at):
            self.changes.catalog.touch(ref)

    def _keep_facets(self, entry: Entry, facets: dict[str, Facet]) -> None:
        """A blob that the entry's facts refer to is stored already, and its lock keeps it so."""
        for name, facet in facets.items():
            if blob := blob_key(entry.key, facet):
                self.changes.history.add_blob(blob, facet, stored=entry.facts.blob(name) == blob)


def _names(event: Event) -> Iterator[Ref]:
    yield event.owner
    if event.run and event.run.parent:
        yield event.run.parent[0]
    if explicit := event.job_facets.get("lineage"):
        yield from explicit.names
    for mention in event.mentions:
        yield mention.ref
        for alias, _ in mention.symlinks:
            yield alias
        for facet in mention.facets.values():
            yield from facet.names


def _runs(event: Event) -> Iterator[str]:
    if event.run:
        yield event.run.key
        if parent := event.run.parent:
            yield run_key(parent[0].key, parent[1])


class _Rehearsed(Exception):
    pass


async def rehearse(database: Database, event: Event) -> None:
    """Runs all the statements that storing it would, and rolls them back."""

    async def work(transaction: Transaction) -> None:
        await (await Batch.load(transaction, [event])).store()
        await transaction.run("RETURN 1")  # sends what was deferred
        raise _Rehearsed

    with suppress(_Rehearsed):
        await database.write(work)
