"""What is known of a job or of one dataset name, folded from events and users' edits in any order."""

from typing import Any, TypeVar

from msgspec import Struct

from graph_store.model.events import Event, Facet, Label, Mention, blob_key, readable
from graph_store.model.keys import BEGINNING, time_of
from graph_store.model.runs import STREAMING_TYPES, Run, RunState, Stamped, latest
from graph_store.model.versions import Version

Period = tuple[int, int]
T = TypeVar("T", bound=tuple[Any, ...])


class Noted(Struct, array_like=True, omit_defaults=True, gc=False):
    """The latest facet of one name. An empty `blob` records its `_deleted`."""

    stamp: str
    blob: str
    text: str | None = None
    labels: tuple[Label, ...] = ()


class Edit(Struct, array_like=True):
    """A user's description (`tag` is None) or tag, on the entity (`column` is None) or on a column."""

    column: str | None
    tag: str | None
    at: int
    value: str | None
    removed: bool = False


class CheckResult(Struct, array_like=True):
    name: str
    column: str | None
    stamp: str
    success: bool
    run: str | None


class Facts(Struct, array_like=True, omit_defaults=True):
    """New fields of the two subclasses go last, with a default, so that stored facts still decode."""

    seen: Period | None = None  # by its own events
    named: Period | None = None  # only as a parent, in an explicit entry or in column lineage
    facets: dict[str, Noted] = {}
    edits: list[Edit] = []
    # Events from before this time were swept by retention.
    horizon: int = BEGINNING
    # When it was hidden, and the time from which an event is a new update.
    barrier: Period | None = None
    # Part of its claims' keys. Raising it makes the next report claim its lineage afresh.
    generation: int = 0

    def take_facets(self, owner: str, stamp: str, facets: dict[str, Facet]) -> None:
        for name, facet in facets.items():
            held = self.facets.get(name)
            if held is None or stamp >= held.stamp:
                self.facets[name] = Noted(stamp, blob_key(owner, facet), facet.text, facet.labels)

    def take_naming(self, at: int) -> bool:
        """Notes that another's event names it, and says whether that changed anything."""
        before = self.named
        if self.seen is None:
            self.named = widened(before, (at, at))
        return self.named != before

    def edit(self, edit: Edit) -> None:
        held = [old for old in self.edits if (old.column, old.tag) == (edit.column, edit.tag)]
        if not held or held[0].at <= edit.at:
            self.edits = [old for old in self.edits if old not in held] + [edit]

    @property
    def is_listed(self) -> bool:
        return True

    @property
    def period(self) -> Period:
        return self.seen or self.named or (BEGINNING, BEGINNING)

    def text(self, facet: str) -> str | None:
        return noted.text if (noted := self.facets.get(facet)) else None

    def blob(self, facet: str) -> str | None:
        return (noted.blob or None) if (noted := self.facets.get(facet)) else None

    def edited_description(self, column: str | None = None) -> str | None:
        return next((edit.value for edit in self.edits if (edit.column, edit.tag) == (column, None)), None)

    @property
    def description(self) -> str | None:
        edited = self.edited_description()
        return self.text("documentation") if edited is None else edited

    @property
    def owners(self) -> tuple[Label, ...]:
        return noted.labels if (noted := self.facets.get("ownership")) else ()

    @property
    def tags(self) -> list[Label]:
        """Its own and its columns'. What a user set or removed overrides what was reported."""
        edits = {(edit.column, edit.tag): edit for edit in self.edits if edit.tag is not None}
        reported = noted.labels if (noted := self.facets.get("tags")) else ()
        tags = [tag for tag in reported if (tag.column, tag.key) not in edits]
        tags += [Label(e.tag, e.value, e.column) for e in edits.values() if e.tag and not e.removed]
        return sorted(tags, key=lambda tag: (tag.key, tag.value or ""))

    @property
    def listing(self) -> tuple[object, ...]:
        """Changes whenever what lists and search know of it does, but for users' edits."""
        return self.blob("tags"), self.blob("ownership"), self.text("documentation")


class JobFacts(Facts):
    latest_run: tuple[str, RunState] | None = None  # its position and state
    parent: tuple[str, str] | None = None  # the position of the latest run with a parent, and that job
    version: tuple[str, str] | None = None  # a job version in use, and a position that it has reached
    expired_parent: tuple[str, str] | None = None  # as `parent`, of the runs that retention has taken

    def take_run(self, run: Run) -> None:
        position = run.position
        if self.latest_run is None or position >= self.latest_run[0]:
            self.latest_run = position, run.state
        if (parent := run.parent_job) and (self.parent is None or position >= self.parent[0]):
            self.parent = position, parent

    def has_version(self, key: str, position: str) -> bool:
        """Whether that job version is known to be stored, and dated no later than this."""
        return self.version is not None and self.version[0] == key and self.version[1] <= position

    def rests_on(self, position: str) -> bool:
        return any(held and held[0] == position for held in (self.latest_run, self.parent))

    @property
    def listing(self) -> tuple[object, ...]:
        return *super().listing, self.parent and self.parent[1]


class DatasetFacts(Facts):
    # Each of these starts with the position of the latest version of its kind.
    latest_version: tuple[str, bool] | None = None  # and whether it is a DROP
    versioned_schema: Stamped[str] | None = None
    written: str = ""
    seen_schema: Stamped[str] | None = None
    read_at: int | None = None
    streamed_at: int | None = None
    symlinks: list[str] = []
    declared_as: list[str] = []  # TABLE or LOCATION
    checks: list[CheckResult] = []
    created_by_run: bool = False
    user_links: list[str] = []
    unlinked: bool = False
    # The schema of a version that retention has taken.
    expired_schema: Stamped[str] | None = None
    expired_written: str = ""  # as `written`, of such versions
    # It has versions by a purged job, which a replay of that job's events would find stored.
    orphaned: bool = False
    registered: tuple[int, int, str] | None = None  # the latest registration's number, time and blob
    # The blobs that this name's imported snapshots use, under whichever name's versions.
    imported_schemas: set[str] = set()
    protected_snapshots: set[str] = set()

    def take(self, event: Event, mention: Mention, *, written: bool) -> None:
        owner, at = mention.ref.key, event.time
        # Where one event has a name as input and as output, the output wins.
        stamp = event.stamp + "1" if written else event.stamp
        self.take_facets(owner, stamp, mention.facets)
        if schema := readable(mention.facets, "schema"):
            self.seen_schema = latest(self.seen_schema, stamp, blob_key(owner, schema))
        if event.run and not written:
            self.read_at = _later(self.read_at, at)
        elif event.run and (kind := event.job_facets.get("jobType")) and kind.text in STREAMING_TYPES:
            self.streamed_at = _later(self.streamed_at, at)
        if mention.checks:
            run = event.run.key if event.run else None
            self._take_checks([CheckResult(c.name, c.column, stamp, c.success, run) for c in mention.checks])

    def take_symlink(self, alias: str) -> bool:
        """Says whether it is new, as does `take_declaration`."""
        return _added(self.symlinks, alias)

    def take_declaration(self, kind: str) -> bool:
        return kind in ("TABLE", "LOCATION") and _added(self.declared_as, kind)

    def _take_checks(self, checks: list[CheckResult]) -> None:
        # Of two results in one event, the failure stays.
        ordered = sorted(self.checks + checks, key=lambda check: (check.stamp, not check.success))
        newest = {(check.name, check.column or ""): check for check in ordered}
        self.checks = [newest[identity] for identity in sorted(newest)]

    def take_version(self, version: Version) -> None:
        position = version.position
        self.latest_version = _greater(self.latest_version, (position, version.lifecycle == "DROP"))
        if version.schema:
            self.versioned_schema = _greater(self.versioned_schema, (position, version.schema))
        if version.written:
            self.written = max(self.written, position)

    def rests_on(self, position: str) -> bool:
        pointers = self.latest_version, self.versioned_schema
        return self.written == position or any(held and held[0] == position for held in pointers)

    def absorb(self, other: "DatasetFacts") -> None:
        """Adds what is known under another name of the same dataset."""
        self.seen = widened(self.seen, other.seen)
        self.named = widened(self.named, other.named)
        for name, noted in other.facets.items():
            held = self.facets.get(name)
            if held is None or (noted.stamp, noted.blob) > (held.stamp, held.blob):
                self.facets[name] = noted
        for edit in other.edits:
            self.edit(edit)
        self.barrier = _greater(self.barrier, other.barrier)
        self.latest_version = _greater(self.latest_version, other.latest_version)
        self.versioned_schema = _greater(self.versioned_schema, other.versioned_schema)
        self.seen_schema = _greater(self.seen_schema, other.seen_schema)
        self.written = max(self.written, other.written)
        self.expired_written = max(self.expired_written, other.expired_written)
        self.read_at = _later(self.read_at, other.read_at)
        self.streamed_at = _later(self.streamed_at, other.streamed_at)
        self.created_by_run |= other.created_by_run
        self.registered = _greater(self.registered, other.registered)
        self.imported_schemas |= other.imported_schemas
        if other.checks:
            self._take_checks(other.checks)

    @property
    def is_listed(self) -> bool:
        """A name that only column lineage gives is no dataset."""
        return self.seen is not None or self.registered is not None

    @property
    def schema(self) -> str | None:
        """The blob of the current schema. Readers often list only the columns that they read."""
        held = self.versioned_schema or self.seen_schema
        return held[1] if held else self.registered[2] if self.registered else None

    @property
    def written_at(self) -> int | None:
        return _later(self.streamed_at, time_of(self.written) if self.written else None)

    @property
    def dropped_at(self) -> int | None:
        return time_of(self.latest_version[0]) if self.latest_version and self.latest_version[1] else None

    @property
    def listing(self) -> tuple[object, ...]:
        return *super().listing, self.is_listed, self.schema


class Described:
    """A job or a dataset, whose facts a caller that knows which asks for by that kind."""

    __slots__ = ()
    facts: Facts

    @property
    def job(self) -> JobFacts:
        assert isinstance(self.facts, JobFacts)
        return self.facts

    @property
    def dataset(self) -> DatasetFacts:
        assert isinstance(self.facts, DatasetFacts)
        return self.facts


def widened(period: Period | None, other: Period | None) -> Period | None:
    if period is None or other is None:
        return period or other
    return min(period[0], other[0]), max(period[1], other[1])


def _added(items: list[str], item: str) -> bool:
    if item in items:
        return False
    items.append(item)
    return True


def _greater(one: T | None, other: T | None) -> T | None:
    return other if one is None or (other is not None and other > one) else one


def _later(one: int | None, other: int | None) -> int | None:
    return other if one is None or (other is not None and other > one) else one
