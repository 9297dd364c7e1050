"""Writes the logs of large Hudi and Iceberg tables directly, as real writers would take many minutes."""

import json
import uuid
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import fastavro
from pyiceberg.manifest import MANIFEST_LIST_FILE_SCHEMAS, manifest_entry_schema_with_data_file
from pyiceberg.manifest import data_file_with_partition as data_file_type
from pyiceberg.schema import Schema
from pyiceberg.types import LongType, NestedField, StringType, StructType
from pyiceberg.utils.schema_conversion import AvroSchemaConversion

Commits = Sequence[Sequence[str]]
"""The files that each commit adds, relative to the table."""

# All that a cleanup reads of a Parquet file is its two ends.
_PARQUET = b"PAR1" + bytes(100) + (50).to_bytes(4, "little") + b"PAR1"
_ROWS = 1000
_SYNC = bytes(range(16))
_COLUMNS = Schema(NestedField(1, "id", LongType()), NestedField(2, "city", StringType()))
_STAT = {"type": "record", "name": "Stat", "fields": [{"name": "path", "type": ["null", "string"]}]}
_STATS = {
    "name": "partitionToWriteStats",
    "type": {"type": "map", "values": {"type": "array", "items": _STAT}},
}
_HUDI_COMMIT = {"type": "record", "name": "HoodieCommitMetadata", "fields": [_STATS]}


def _instant(commit: int) -> int:
    return 20250301000000000 + commit


def commits_of(count: int, files_each: int) -> Commits:
    """Each in a partition of its own, and named as Hudi would."""
    return [
        [f"day={commit}/{file:08x}-0_0-1-2_{_instant(commit)}.parquet" for file in range(files_each)]
        for commit in range(count)
    ]


def write_files(table: Path, commits: Commits) -> None:
    for files in commits:
        (table / files[0]).parent.mkdir(parents=True)
        for file in files:
            (table / file).write_bytes(_PARQUET)


def write_hudi_log(table: Path, commits: Commits) -> Path:
    """Returns the folder that it made, as does `write_iceberg_log`."""
    (timeline := table / ".hoodie/timeline").mkdir(parents=True)
    (table / ".hoodie/hoodie.properties").write_text("hoodie.table.version=8\n")
    for number, files in enumerate(commits):
        commit = {"partitionToWriteStats": {f"day={number}": [{"path": file} for file in files]}}
        with (timeline / f"{_instant(number)}_{_instant(number)}.commit").open("wb") as out:
            fastavro.writer(out, _HUDI_COMMIT, [commit])
    return timeline.parent


def write_iceberg_log(table: Path, commits: Commits) -> Path:
    """One append for each commit, whose manifest list repeats its parent's."""
    (home := table / "metadata").mkdir(parents=True)
    entry_schema = _avro(manifest_entry_schema_with_data_file(2, data_file_type(StructType(), 2)), "entry")
    list_schema = _avro(MANIFEST_LIST_FILE_SCHEMAS[2], "manifest_file")
    fastavro.writer(header := BytesIO(), list_schema, [], sync_marker=_SYNC)
    snapshots, listed = [], b""
    for number, files in enumerate(commits, 1):
        manifest, manifest_list = home / f"{number}-m0.avro", home / f"snap-{number}.avro"
        with manifest.open("wb") as out:
            entries = (_entry(table / file, number) for file in files)
            fastavro.writer(
                out, entry_schema, entries, "deflate", metadata={"schema": _COLUMNS.model_dump_json()}
            )
        listed = _encoded(list_schema, _listing(manifest, number, len(files))) + listed
        block = _encoded("long", number) + _encoded("bytes", listed) + _SYNC
        manifest_list.write_bytes(header.getvalue() + block)
        snapshots.append(
            {
                "snapshot-id": number,
                "parent-snapshot-id": number - 1 or None,
                "sequence-number": number,
                "timestamp-ms": 1_740_787_200_000 + 60_000 * number,
                "manifest-list": str(manifest_list),
                "summary": {"operation": "append", "added-records": str(_ROWS * len(files))},
            }
        )
    metadata = {
        "format-version": 2,
        "table-uuid": str(uuid.uuid4()),
        "location": str(table),
        "last-updated-ms": snapshots[-1]["timestamp-ms"],
        "last-column-id": 2,
        "schemas": [json.loads(_COLUMNS.model_dump_json())],
        "partition-specs": [{"spec-id": 0, "fields": []}],
        "current-snapshot-id": len(snapshots),
        "snapshots": snapshots,
    }
    (home / "v1.metadata.json").write_text(json.dumps(metadata))
    return home


def _avro(schema: Schema, name: str) -> Any:
    converted: Any = AvroSchemaConversion().iceberg_to_avro(schema, name)
    return fastavro.parse_schema(converted)


def _encoded(schema: Any, value: object) -> bytes:
    fastavro.schemaless_writer(out := BytesIO(), schema, value)
    return out.getvalue()


def _entry(file: Path, snapshot: int) -> dict[str, object]:
    def by_column(*values: object) -> list[dict[str, object]]:
        return [{"key": key, "value": value} for key, value in enumerate(values, 1)]

    data_file = {
        "content": 0,
        "file_path": str(file),
        "file_format": "PARQUET",
        "partition": {},
        "record_count": _ROWS,
        "file_size_in_bytes": len(_PARQUET),
        "column_sizes": by_column(50, 50),
        "value_counts": by_column(_ROWS, _ROWS),
        "null_value_counts": by_column(0, 0),
        "lower_bounds": by_column(bytes(8), b"Aberdeen"),
        "upper_bounds": by_column(snapshot.to_bytes(8, "little"), b"Zurich"),
    }
    return {"status": 1, "snapshot_id": snapshot, "data_file": data_file}


def _listing(manifest: Path, snapshot: int, files: int) -> dict[str, object]:
    zeros = ["partition_spec_id", "content"]
    zeros += [f"{kind}_{unit}_count" for kind in ("existing", "deleted") for unit in ("files", "rows")]
    return {
        "manifest_path": str(manifest),
        "manifest_length": manifest.stat().st_size,
        "added_files_count": files,
        "added_rows_count": files * _ROWS,
        **dict.fromkeys(["sequence_number", "min_sequence_number", "added_snapshot_id"], snapshot),
        **dict.fromkeys(zeros, 0),
    }
