"""An OpenLineage event as the store takes it: checked, masked and with its facets read."""

from collections.abc import Callable
from enum import Enum, IntEnum
from typing import Any

from msgspec import Struct

from graph_store.model.keys import Ref
from graph_store.model.statistics import Figures


class EventType(IntEnum):
    """In the order that settles a tie in time."""

    START = 0
    RUNNING = 1
    OTHER = 2
    COMPLETE = 3
    ABORT = 4
    FAIL = 5


class Outcome(Enum):
    ACCEPTED = "accepted"
    DUPLICATE = "duplicate"
    EXPIRED = "expired"


class Field(Struct, array_like=True, frozen=True, gc=False):
    """One column of a flattened schema."""

    name: str
    type: str | None = None
    description: str | None = None
    nullable: bool | None = None
    metadata: dict[str, Any] | None = None


class Label(Struct, array_like=True, frozen=True, gc=False):
    """A tag, or an owner and its type."""

    key: str
    value: str | None = None
    column: str | None = None


class Transformation(Struct, array_like=True, frozen=True, gc=False):
    type: str
    subtype: str | None = None
    description: str | None = None
    masking: bool = False


class ColumnLink(Struct, array_like=True, frozen=True, gc=False):
    """A column of dataset `source` feeds column `target`, or with no target the whole output."""

    source: str
    column: str
    target: str | None
    how: tuple[Transformation, ...]


class ColumnLineage(Struct, array_like=True):
    columns: list[str]
    links: list[ColumnLink]


class LineageEntry(Struct, array_like=True):
    """One entry of the explicit `lineage` facet: the jobs and datasets that feed a job or dataset."""

    target: str
    sources: list[str]
    columns: ColumnLineage


class Facet(Struct):
    """A job's or dataset's facet. Its content is stored once for each owner, under `digest`."""

    raw: bytes
    digest: str  # empty for `_deleted`
    text: str | None = None
    labels: tuple[Label, ...] = ()
    # Of a well-formed facet too large to read for every event: gives what it says.
    meaning: Callable[[], object] | None = None
    names: tuple[Ref, ...] = ()
    dataset_wide: bool = False

    @property
    def size_bytes(self) -> int:
        """Roughly, in memory."""
        return len(self.raw) + len(self.text or "") + 600 + 300 * (len(self.names) + len(self.labels))


class Check(Struct):
    name: str
    column: str | None
    success: bool


class Mention(Struct):
    """What one event says of one dataset name."""

    ref: Ref
    facets: dict[str, Facet] = {}
    access_facets: list[str] = []
    symlinks: list[tuple[Ref, str]] = []
    snapshot: str | None = None
    lifecycle: str | None = None
    renamed_from: Ref | None = None
    figures: dict[str, Figures] = {}
    checks: list[Check] = []


class RunReport(Struct):
    """What one event says of its run."""

    key: str
    run_id: str
    facets: list[str]
    parent: tuple[Ref, str] | None = None
    nominal: tuple[int | None, int | None] | None = None
    error: str | None = None
    dag_run: str | None = None


class Event(Struct):
    stamp: str
    time: int
    type: EventType
    payload: bytes  # key-sorted JSON
    # The job, or the dataset of a dataset event.
    owner: Ref
    job_facets: dict[str, Facet] = {}
    run: RunReport | None = None
    inputs: list[Mention] = []
    outputs: list[Mention] = []
    dataset: Mention | None = None

    @property
    def own_facets(self) -> dict[str, Facet]:
        return self.dataset.facets if self.dataset else self.job_facets

    @property
    def mentions(self) -> list[Mention]:
        return [self.dataset] if self.dataset else self.inputs + self.outputs


def blob_key(owner: str, facet: Facet) -> str:
    """Where a facet's content is stored; empty for `_deleted`."""
    return facet.digest and owner + facet.digest


def readable(facets: dict[str, Facet], name: str) -> Facet | None:
    facet = facets.get(name)
    return facet if facet and facet.meaning else None
