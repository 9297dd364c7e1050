"""Which runs and declarations make versions of datasets and jobs, and how two schemas differ."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from graph_store.model.events import Field
from graph_store.model.keys import DATASET_VERSION, JOB_VERSION, key_of, time_of
from graph_store.model.runs import Access, Report, Run
from graph_store.model.statistics import Figures, combined

# The table format's own account comes first.
_FIGURE_SOURCES = ("icebergCommitReport", "outputStatistics", "dataQualityMetrics")


class Creation(Struct, array_like=True):
    """A run CREATEd the dataset. It makes no version if a sibling that began meanwhile has that output."""

    parent: str
    began: int
    ended: int


class ImportedSnapshot(Struct, array_like=True):
    """What a table's own metadata says of one snapshot."""

    name: str  # the dataset name that it was imported under
    id: str
    position: str
    schema: str  # a blob
    figures: Figures


class Imported(Struct, array_like=True):
    """The imports that a version carries, and the schema and figures that it has without them."""

    snapshots: list[ImportedSnapshot]
    schema: str | None
    figures: Figures | None


class Version(Struct, array_like=True, omit_defaults=True):
    key: str
    name: str  # the dataset name that it was reported with
    position: str
    run: str | None = None
    schema: str | None = None  # a blob
    blobs: dict[str, str] = {}
    figures: Figures | None = None
    snapshot: str | None = None
    lifecycle: str | None = None
    creation: Creation | None = None
    protected: bool = False  # from retention: an Iceberg branch head, tag or current snapshot
    imported: Imported | None = None

    @property
    def time(self) -> int:
        return time_of(self.position)

    @property
    def written(self) -> bool:
        """Data was written, as opposed to a schema declared or the table dropped."""
        return (self.run is not None or self.snapshot is not None) and self.lifecycle != "DROP"


class JobVersion(Struct, array_like=True):
    key: str
    job: str
    inputs: list[str]
    outputs: list[str]
    code_url: str | None


class ChangeKind(StrEnum):
    ADDED = "ADDED"
    REMOVED = "REMOVED"
    RETYPED = "RETYPED"


class FieldChange(Struct):
    name: str
    kind: ChangeKind
    before: str | None
    after: str | None


def versions_of_run(run: Run) -> list[Version]:
    if not run.report.outputs or not (moment := run.effective):
        return []
    versions = []
    for name, write in run.report.outputs.items():
        version = _version(name, run.key, moment + run.key, write)
        version.run = run.key
        if write.change == "CREATE" and run.parent:
            version.creation = Creation(run.parent_run, time_of(run.first), time_of(run.terminal or run.last))
        versions.append(version)
    return versions


def versions_of_declaration(stamp: str, report: Report) -> list[Version]:
    return [
        _version(name, stamp, stamp, write)
        for name, write in report.outputs.items()
        if write.schema or write.snapshot or write.lifecycle
    ]


def _version(name: str, source: str, position: str, write: Access) -> Version:
    figures = [write.figures[source][1] for source in _FIGURE_SOURCES if source in write.figures]
    return Version(
        key=key_of(DATASET_VERSION, name, source),
        name=name,
        position=position,
        schema=write.schema[1] if write.schema else None,
        blobs={facet: blob for facet, (_, blob) in write.blobs.items() if blob},
        figures=combined(figures) if figures else None,
        snapshot=write.snapshot[1] if write.snapshot else None,
        lifecycle=write.change,
    )


def job_version(job: str, report: Report) -> JobVersion:
    identity = sorted(report.inputs), sorted(report.outputs), report.code_url[1] if report.code_url else None
    return JobVersion(key_of(JOB_VERSION, job, identity), job, *identity)


def job_version_of_run(run: Run) -> JobVersion | None:
    return job_version(run.job, run.report) if run.effective else None


def field_changes(before: Sequence[Field], after: Sequence[Field]) -> list[FieldChange]:
    """A type that either side leaves out is unknown, not changed."""
    old = {field.name: field.type for field in before}
    new = {field.name: field.type for field in after}
    changes = []
    for name, type_ in new.items():
        if name not in old:
            changes.append(FieldChange(name, ChangeKind.ADDED, None, type_))
        elif type_ and (was := old[name]) and was.casefold() != type_.casefold():
            changes.append(FieldChange(name, ChangeKind.RETYPED, was, type_))
    return changes + [
        FieldChange(name, ChangeKind.REMOVED, old[name], None) for name in old if name not in new
    ]
