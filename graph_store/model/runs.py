"""A run as the sum of its events. Taking them in any order, or twice, gives the same run."""

from bisect import insort
from enum import StrEnum
from typing import TypeAlias, TypeVar

from msgspec import Struct, field

from graph_store.model.events import Event, EventType, Facet, Mention, blob_key, readable
from graph_store.model.keys import MOMENT_WIDTH, ListOf, run_key, time_of
from graph_store.model.statistics import Figures

T = TypeVar("T")
Stamped: TypeAlias = tuple[str, T]


class RunState(StrEnum):
    UNKNOWN = "UNKNOWN"
    RUNNING = "RUNNING"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    ABORTED = "ABORTED"


STATE_LISTS = {state: ListOf.STATE_RUNS.of_text(state) for state in RunState}
STREAMING_TYPES = ("STREAMING", "SERVICE")
_HELD_EVENTS = 6
_TERMINALS = {
    str(EventType.COMPLETE): RunState.COMPLETED,
    str(EventType.ABORT): RunState.ABORTED,
    str(EventType.FAIL): RunState.FAILED,
}


def latest(held: Stamped[T] | None, stamp: str, value: T | None) -> Stamped[T] | None:
    """The later of two reports. Omission never removes anything."""
    return (stamp, value) if value is not None and (held is None or stamp >= held[0]) else held


def _note_names(held: dict[str, str], stamp: str, names: list[str]) -> None:
    for name in names:
        if stamp > held.get(name, ""):
            held[name] = stamp


class LineageGist(Struct, array_like=True):
    """As much of a `columnLineage` facet as deciding a run's flows needs."""

    blob: str
    sources: list[str]
    dataset_wide: bool


class Access(Struct, array_like=True, omit_defaults=True):
    """One run's read or write of one dataset name."""

    # Input or output facets stay in the raw event that has this stamp.
    facets: dict[str, str] = {}
    snapshot: Stamped[str] | None = None
    figures: dict[str, Stamped[Figures]] = {}
    blobs: dict[str, Stamped[str]] = {}
    schema: Stamped[str] | None = None
    lineage: Stamped[LineageGist] | None = None
    lifecycle: Stamped[str] | None = None

    def take_read(self, stamp: str, mention: Mention) -> None:
        _note_names(self.facets, stamp, mention.access_facets)
        self.snapshot = latest(self.snapshot, stamp, mention.snapshot)
        for source, figures in mention.figures.items():
            if source not in self.figures or stamp >= self.figures[source][0]:
                self.figures[source] = stamp, figures

    def take_write(self, stamp: str, mention: Mention) -> None:
        self.take_read(stamp, mention)
        owner = mention.ref.key
        for name, facet in mention.facets.items():
            if name not in self.blobs or stamp >= self.blobs[name][0]:
                self.blobs[name] = stamp, blob_key(owner, facet)
        if schema := readable(mention.facets, "schema"):
            self.schema = latest(self.schema, stamp, blob_key(owner, schema))
        if (lineage := mention.facets.get("columnLineage")) and (lineage.meaning or not lineage.digest):
            sources = [ref.key for ref in lineage.names]
            gist = LineageGist(blob_key(owner, lineage), sources, lineage.dataset_wide)
            self.lineage = latest(self.lineage, stamp, gist)
        self.lifecycle = latest(self.lifecycle, stamp, mention.lifecycle)

    @property
    def change(self) -> str | None:
        return self.lifecycle[1] if self.lifecycle else None


class Report(Struct, array_like=True, omit_defaults=True):
    """What the events of one run, or one declaration, say about data."""

    inputs: dict[str, Access] = {}
    outputs: dict[str, Access] = {}
    explicit: list[str] = []  # blobs of `lineage` facets, which accumulate
    code_url: Stamped[str] | None = None

    def take(self, event: Event) -> None:
        stamp = event.stamp
        for mention in event.inputs:
            self.inputs.setdefault(mention.ref.key, Access()).take_read(stamp, mention)
        for mention in [event.dataset] if event.dataset else event.outputs:
            self.outputs.setdefault(mention.ref.key, Access()).take_write(stamp, mention)
        explicit = readable(event.own_facets, "lineage")
        if explicit and (blob := blob_key(event.owner.key, explicit)) not in self.explicit:
            insort(self.explicit, blob)
        self.code_url = latest(self.code_url, stamp, _text(event.job_facets.get("sourceCodeLocation")))


class Run(Struct, array_like=True, omit_defaults=True):
    key: str
    job: str
    run_id: str
    report: Report = field(default_factory=Report)
    # A moment is a stamp's time and type.
    first: str = ""
    last: str = ""
    first_named: str = ""  # by a child; it dates a run that has not reported
    started_at: int | None = None
    turns: list[str] = []  # the moments of its STARTs and terminal events, in order
    facets: dict[str, str] = {}
    parent: Stamped[tuple[str, str]] | None = None  # its run and job
    processing_type: Stamped[str] | None = None
    sql: Stamped[str] | None = None  # a blob
    nominal: Stamped[tuple[int | None, int | None]] | None = None
    dag_run: Stamped[str] | None = None
    error: Stamped[str] | None = None
    # The stamps of its first few events to arrive. Only the rest need marks, in its list of events.
    held_events: list[str] = []

    @property
    def may_have_marked_events(self) -> bool:
        return len(self.held_events) == _HELD_EVENTS

    def hold_event(self, stamp: str) -> bool:
        """Says whether there was room for it."""
        if room := not self.may_have_marked_events:
            self.held_events.append(stamp)
        return room

    def take(self, event: Event) -> None:
        assert event.run
        stamp, said, moment = event.stamp, event.run, event.stamp[:MOMENT_WIDTH]
        self.first = min(self.first or moment, moment)
        self.last = max(self.last, moment)
        if event.type <= EventType.RUNNING and (self.started_at is None or event.time < self.started_at):
            self.started_at = event.time
        if event.type not in (EventType.RUNNING, EventType.OTHER) and moment not in self.turns:
            insort(self.turns, moment)
        _note_names(self.facets, stamp, said.facets)
        if said.parent and (parent := run_key(said.parent[0].key, said.parent[1])) != self.key:
            self.parent = latest(self.parent, stamp, (parent, said.parent[0].key))
        self.processing_type = latest(self.processing_type, stamp, _text(event.job_facets.get("jobType")))
        if sql := readable(event.job_facets, "sql"):
            self.sql = latest(self.sql, stamp, blob_key(self.job, sql))
        self.nominal = latest(self.nominal, stamp, said.nominal)
        self.dag_run = latest(self.dag_run, stamp, said.dag_run)
        self.error = latest(self.error, stamp, said.error)
        self.report.take(event)

    def is_dated_by(self, stamp: str) -> bool:
        """Whether a child's event with this stamp would be the first that is known of it."""
        return not self.first and stamp[:MOMENT_WIDTH] < self.first_named

    def take_naming(self, stamp: str) -> None:
        self.first_named = stamp[:MOMENT_WIDTH]

    @property
    def position(self) -> str:
        return (self.first or self.first_named) + self.key

    @property
    def terminal(self) -> str | None:
        """The moment that ended it. Spark follows a FAIL with a COMPLETE, which does not count."""
        terminal, failed = None, False
        for moment in self.turns:
            state = _TERMINALS.get(moment[-1])
            if state is None:
                failed = False
            elif state is not RunState.COMPLETED:
                terminal, failed = moment, True
            elif not failed:
                terminal = moment
        return terminal

    @property
    def state(self) -> RunState:
        if terminal := self.terminal:
            return _TERMINALS[terminal[-1]]
        return RunState.UNKNOWN if self.started_at is None else RunState.RUNNING

    @property
    def ended_at(self) -> int | None:
        return time_of(terminal) if (terminal := self.terminal) else None

    @property
    def streaming(self) -> bool:
        return self.processing_type is not None and self.processing_type[1] in STREAMING_TYPES

    @property
    def effective(self) -> str | None:
        """The moment at which it makes versions and supersedes other runs, if it does."""
        if self.streaming:
            return self.first
        return self.terminal if self.state is RunState.COMPLETED else None

    @property
    def parent_run(self) -> str:
        return self.parent[1][0] if self.parent else ""

    @property
    def parent_job(self) -> str:
        """The job of its parent, unless that is its own."""
        return self.parent[1][1] if self.parent and self.parent[1][1] != self.job else ""

    def marks(self, namespace: str) -> dict[str, Figures | None]:
        """Its slot in each list that it belongs to, with the figures of a dataset that it measured."""
        lists = [
            ListOf.JOB_RUNS.of(self.job),
            ListOf.NAMESPACE_RUNS.of(namespace),
            STATE_LISTS[self.state],
        ]
        if self.parent:
            lists.append(ListOf.CHILD_RUNS.of(self.parent_run))
        lists += [ListOf.WRITING_RUNS.of(name) for name in self.report.outputs]
        position = self.position
        marks: dict[str, Figures | None] = {}
        for name, read in self.report.inputs.items():
            lists.append(ListOf.READING_RUNS.of(name))
            if read.snapshot:
                lists.append(ListOf.SNAPSHOT_READERS.of_text(name, read.snapshot[1]))
            if measured := read.figures.get("dataQualityMetrics"):
                marks[ListOf.MEASUREMENTS.of(name) + position] = measured[1]
        return marks | dict.fromkeys([list_id + position for list_id in lists])


def _text(facet: Facet | None) -> str | None:
    return facet.text if facet else None
