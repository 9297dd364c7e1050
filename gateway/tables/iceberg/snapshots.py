"""An Iceberg table's snapshots, each with its schema and statistics."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

from pyiceberg.manifest import DataFileContent
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.refs import SnapshotRefType
from pyiceberg.table.snapshots import Snapshot as SourceSnapshot

from gateway.tables.folder import file_errors
from gateway.tables.iceberg.columns import Metrics, column_statistics, combine, metrics_of
from gateway.tables.iceberg.fields import Column, flatten
from gateway.tables.iceberg.file_io import ConfinedFileIO
from gateway.tables.iceberg.manifests import Manifest, ManifestLists, live_files
from gateway.tables.iceberg.metadata import SnapshotOutline, latest_metadata_file, read_metadata
from gateway.tables.parsing import parsing
from gateway.tables.roots import StorageRoots
from graph_store.errors import NotFound
from graph_store.model.events import Field
from graph_store.model.snapshots import TableSnapshot
from graph_store.model.statistics import ColumnFigures, Figures


@dataclass(frozen=True, slots=True)
class Statistics:
    """None means unknown. Counts of files are of data files; bytes include delete files, as in Iceberg."""

    total_records: int | None
    total_files: int | None
    total_bytes: int | None
    added_records: int | None
    added_files: int | None
    added_bytes: int | None
    deleted_records: int | None
    deleted_files: int | None
    deleted_bytes: int | None
    added_delete_files: int | None
    removed_delete_files: int | None
    stored_records: int | None
    stored_files: int | None
    stored_bytes: int | None
    columns: tuple[ColumnFigures, ...]


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: str
    at: int
    parent_id: str | None
    operation: str | None
    fields: tuple[Field, ...]
    statistics: Statistics
    is_current: bool
    branches: tuple[str, ...]
    """The branches whose head it is, `main` included."""
    tags: tuple[str, ...]

    def as_version(self) -> TableSnapshot:
        said = {each.name: getattr(self.statistics, each.name) for each in fields(Statistics)}
        counts = {name: count for name, count in said.items() if isinstance(count, int)}
        figures = Figures(counts, list(self.statistics.columns))
        protected = self.is_current or bool(self.branches or self.tags)
        return TableSnapshot(self.id, self.at, self.fields, figures, protected)


@dataclass(frozen=True, slots=True)
class IcebergTable:
    uuid: str | None
    """Format version 1 may have none."""
    location: str
    metadata_path: str
    snapshots: tuple[Snapshot, ...]
    """Oldest first."""


def read_snapshots(roots: StorageRoots, path: str | Path) -> IcebergTable:
    """Reads a metadata file, or the newest one in a table's folder. No data file is opened."""
    io, file = ConfinedFileIO(roots), roots.resolve(path)
    with file_errors(f"read the Iceberg table at {path}"):
        if not file.exists():
            raise NotFound(f"There is no file or folder at {path}.")
        if file.is_dir():
            with roots.open_folder(file) as folder:
                file = latest_metadata_file(io, folder)
        metadata = read_metadata(io, file)
        with parsing("Iceberg metadata file", file):
            snapshots = _History(io, metadata).read()
    uuid = str(metadata.table_uuid) if "table_uuid" in metadata.model_fields_set else None
    return IcebergTable(uuid, metadata.location, str(file), snapshots)


@dataclass(slots=True)
class _Contents:
    """What some files add up to."""

    records: int = 0
    files: int = 0
    size: int = 0
    columns: dict[int, Metrics] = field(default_factory=dict)


class _History:
    """Goes through the snapshots from the oldest, reading each manifest once."""

    def __init__(self, io: ConfinedFileIO, metadata: TableMetadata) -> None:
        self._io = io
        self._metadata = metadata
        schemas = sorted(metadata.schemas, key=lambda schema: schema.schema_id)
        self._schemas = {schema.schema_id: flatten(schema) for schema in schemas}
        self._fields = {key: tuple(c.field for c in columns) for key, columns in self._schemas.items()}
        # The last type of a column is its widest, and decodes the bounds of the earlier ones.
        self._columns = {c.source.field_id: c for key in self._schemas for c in self._leaves(key)}
        self._manifests: dict[str, _Contents] = {}
        self._stored = _Contents()
        self._highest_field_ids: dict[str, int | None] = {}
        self._distinct = {
            (blob.snapshot_id, blob.fields[0]): _count(blob.properties.get("ndv"))
            for file in metadata.statistics
            for blob in file.blob_metadata
            if len(blob.fields) == 1 and blob.properties
        }
        self._refs: dict[tuple[int, SnapshotRefType], list[str]] = defaultdict(list)
        for name, ref in sorted(metadata.refs.items()):
            self._refs[ref.snapshot_id, ref.snapshot_ref_type].append(name)

    def read(self) -> tuple[Snapshot, ...]:
        sources = sorted(self._metadata.snapshots, key=lambda s: (s.sequence_number or 0, s.timestamp_ms))
        outlines = [
            SnapshotOutline(s.snapshot_id, s.manifest_list, s.parent_snapshot_id, _summary(s))
            for s in sources
        ]
        lists = ManifestLists(self._io, outlines)
        contents: dict[int | None, _Contents] = {}
        snapshots = []
        for source, outline in zip(sources, outlines, strict=True):
            listed = lists.read(outline)
            parts = [self._contents_of(manifest) for manifest in listed.manifests]
            if listed.extends_parent:
                parts.append(contents[source.parent_snapshot_id])
            contents[source.snapshot_id] = self._total(parts)
            snapshots.append(self._snapshot(source, contents[source.snapshot_id]))
        return tuple(snapshots)

    def _leaves(self, schema_id: int) -> list[Column]:
        return [column for column in self._schemas[schema_id] if column.source.field_type.is_primitive]

    def _contents_of(self, manifest: Manifest) -> _Contents:
        if known := self._manifests.get(manifest.location):
            return known
        files, highest_field_id = live_files(self._io, manifest)
        contents, data_files, seen = _Contents(), [], set()
        for file in files:
            if file.content != DataFileContent.DATA and file.file_path in seen:
                continue  # Deletion vectors share a file.
            seen.add(file.file_path)
            is_data, is_new = (
                file.content == DataFileContent.DATA,
                file.file_path not in self._highest_field_ids,
            )
            # A rewritten manifest carries a later schema than its files, so the first sight of a file counts.
            highest = self._highest_field_ids.setdefault(file.file_path, highest_field_id)
            for tally in (contents, self._stored) if is_new else (contents,):
                tally.size += file.file_size_in_bytes
                tally.files += is_data
                tally.records += file.record_count if is_data else 0
            if is_data:
                data_files.append((file, highest))
        for key, column in self._columns.items():
            contents.columns[key] = combine([metrics_of(f, column, highest) for f, highest in data_files])
        self._manifests[manifest.location] = contents
        return contents

    def _total(self, parts: Sequence[_Contents]) -> _Contents:
        return _Contents(
            sum(part.records for part in parts),
            sum(part.files for part in parts),
            sum(part.size for part in parts),
            {key: combine([part.columns[key] for part in parts]) for key in self._columns},
        )

    def _snapshot(self, source: SourceSnapshot, contents: _Contents) -> Snapshot:
        schema_id = self._metadata.current_schema_id
        if source.schema_id is not None and source.schema_id in self._schemas:
            schema_id = source.schema_id
        return Snapshot(
            id=str(source.snapshot_id),
            at=source.timestamp_ms * 1000,
            parent_id=None if source.parent_snapshot_id is None else str(source.parent_snapshot_id),
            operation=source.summary.operation.value if source.summary is not None else None,
            fields=self._fields[schema_id],
            statistics=self._statistics(source, contents, schema_id),
            is_current=source.snapshot_id == self._metadata.current_snapshot_id,
            branches=tuple(self._refs[source.snapshot_id, SnapshotRefType.BRANCH]),
            tags=tuple(self._refs[source.snapshot_id, SnapshotRefType.TAG]),
        )

    def _statistics(self, source: SourceSnapshot, contents: _Contents, schema_id: int) -> Statistics:
        summary = _summary(source)

        def change(key: str, *, shown_by: str) -> int | None:
            """Writers leave out a zero, but one that keeps no total counts no changes either."""
            return _count(summary.get(key, "0" if shown_by in summary else None))

        return Statistics(
            total_records=contents.records,
            total_files=contents.files,
            total_bytes=contents.size,
            added_records=change("added-records", shown_by="total-records"),
            added_files=change("added-data-files", shown_by="total-data-files"),
            added_bytes=change("added-files-size", shown_by="total-files-size"),
            deleted_records=change("deleted-records", shown_by="total-records"),
            deleted_files=change("deleted-data-files", shown_by="total-data-files"),
            deleted_bytes=change("removed-files-size", shown_by="total-files-size"),
            added_delete_files=change("added-delete-files", shown_by="total-delete-files"),
            removed_delete_files=change("removed-delete-files", shown_by="total-delete-files"),
            stored_records=self._stored.records,
            stored_files=self._stored.files,
            stored_bytes=self._stored.size,
            columns=tuple(
                column_statistics(
                    column,
                    contents.columns[column.source.field_id],
                    self._distinct.get((source.snapshot_id, column.source.field_id)),
                )
                for column in self._leaves(schema_id)
            ),
        )


def _summary(snapshot: SourceSnapshot) -> dict[str, str]:
    return {} if snapshot.summary is None else snapshot.summary.additional_properties


def _count(text: object) -> int | None:
    return int(digits) if (digits := str(text)).isdecimal() and len(digits) < 19 else None
