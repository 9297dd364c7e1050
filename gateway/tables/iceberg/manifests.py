"""Reads manifest lists and manifests, and notices when one is cut short.

pyiceberg takes the end of a truncated file for the end of its records, and its compiled decoder trusts the
lengths that it reads. So fastavro, which does neither, sees every byte first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import fastavro
from pyiceberg.avro.file import AvroFile
from pyiceberg.manifest import (
    DEFAULT_READ_VERSION,
    MANIFEST_ENTRY_SCHEMAS,
    DataFile,
    ManifestEntry,
    ManifestEntryStatus,
)
from pyiceberg.schema import Schema

from gateway.tables.iceberg.file_io import ConfinedFile, ConfinedFileIO
from gateway.tables.iceberg.metadata import SnapshotOutline
from gateway.tables.parsing import avro_records, parsing

_PARQUET = re.compile(rb"\x0e(?i:parquet)")
_TEXT = re.compile(rb"\0([\x80-\xff]?[\x01-\x7f])(.+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Manifest:
    location: str
    length: int
    live_data_files: int | None


@dataclass(frozen=True, slots=True)
class ManifestList:
    manifests: list[Manifest]
    extends_parent: bool
    """The snapshot has all of its parent's manifests too, and they are left out of `manifests`."""


@dataclass(frozen=True, slots=True)
class _Encoded:
    schema: str
    count: int
    records: bytes


class ManifestLists:
    """Reads the lists of the given snapshots, best with parents first.

    An append repeats its parent's whole list after its own entries, so decoding every list takes time
    quadratic in the number of snapshots. Where the bytes show a repeat, only the new entries are decoded.
    """

    def __init__(self, io: ConfinedFileIO, snapshots: Sequence[SnapshotOutline]) -> None:
        self._io = io
        self._unread_children = Counter(snapshot.parent_snapshot_id for snapshot in snapshots)
        self._parents: dict[int | None, _Encoded] = {}
        self._entries: dict[str, dict[bytes, tuple[bytes, Manifest]]] = defaultdict(dict)

    def read(self, snapshot: SnapshotOutline) -> ManifestList:
        parent = self._parents.get(snapshot.parent_snapshot_id)
        self._unread_children[snapshot.parent_snapshot_id] -= 1
        if not self._unread_children[snapshot.parent_snapshot_id]:
            self._parents.pop(snapshot.parent_snapshot_id, None)

        with parsing("Iceberg manifest list", snapshot.manifest_list):
            reader: Any = fastavro.block_reader(self._io.new_input(snapshot.manifest_list).open())
            blocks = list(reader)
            own = _Encoded(
                reader.metadata["avro.schema"],
                sum(block.num_records for block in blocks),
                b"".join(block.bytes_.getvalue() for block in blocks),
            )
            if not own.count and int(snapshot.summary.get("total-data-files", 0)):
                raise ValueError("it is empty, but its snapshot has data files")
            if not (parent and parent.schema == own.schema and own.records.endswith(parent.records)):
                parent = None
            repeated, repeated_bytes = (parent.count, len(parent.records)) if parent else (0, 0)
            manifests, end = self._decode(own, own.count - repeated, reader.writer_schema)
            if end + repeated_bytes != len(own.records):
                raise ValueError("its entries do not fill its blocks")

        if self._unread_children[snapshot.snapshot_id] > 0:
            self._parents[snapshot.snapshot_id] = own
        return ManifestList(manifests, extends_parent=parent is not None)

    def _decode(self, encoded: _Encoded, count: int, schema: Any) -> tuple[list[Manifest], int]:
        """The first entries of a list, and the offset at which they end."""
        records, seen = encoded.records, self._entries[encoded.schema]
        stream, schema = BytesIO(records), fastavro.parse_schema(schema)
        manifests, offset = [], 0
        for _ in range(count):
            # An entry starts with its manifest's path. That only suggests a match; all its bytes must agree.
            key = records[offset : records.find(b".avro", offset, offset + 4096) + 1]
            if key not in seen or not records.startswith(seen[key][0], offset):
                stream.seek(offset)
                entry: Any = fastavro.schemaless_reader(stream, schema, None)
                seen[key] = records[offset : stream.tell()], _manifest(entry)
            entry_bytes, manifest = seen[key]
            manifests.append(manifest)
            offset += len(entry_bytes)
        return manifests, offset


def _manifest(entry: dict[str, Any]) -> Manifest:
    # Format version 1 may lack the counts, and its writers name them in two ways.
    added, existing = (
        entry.get(f"{kind}_files_count", entry.get(f"{kind}_data_files_count"))
        for kind in ("added", "existing")
    )
    live = None if added is None or existing is None else added + existing
    return Manifest(entry["manifest_path"], entry["manifest_length"], 0 if entry.get("content") else live)


def listed_locations(io: ConfinedFileIO, manifest: Manifest) -> Iterator[str]:
    """Every data or delete file that a manifest names, live or not."""
    with parsing("Iceberg manifest", manifest.location):
        content = _whole(io, manifest).content
        if (paths := _parquet_paths(content)) is not None:
            yield from paths
        else:
            for entry in avro_records(content, ("data_file", "file_path")):
                yield entry["data_file"]["file_path"]


def _parquet_paths(content: bytes) -> list[str] | None:
    """Spares decoding the figures of every column of every file, which is most of a cleanup's time.

    From format 2, a data file's entry has a zero, the path's length, the path and the file's format. None
    unless that is what precedes each mention of the format, and there are as many of those as entries.
    """
    paths = []
    blocks: Any = fastavro.block_reader(BytesIO(content))
    for block in blocks:
        *entries, _ = _PARQUET.split(block.bytes_.getvalue())
        if len(entries) != block.num_records:
            return None
        for entry in entries:
            text = _TEXT.fullmatch(entry, entry.rfind(b"\0"))
            if text is None or _length(text[1]) != len(text[2]):
                return None
            paths.append(text[2].decode())
    return paths


def _length(varint: bytes) -> float:
    return (varint[0] if len(varint) == 1 else varint[0] - 128 + 128 * varint[1]) / 2


def live_files(io: ConfinedFileIO, manifest: Manifest) -> tuple[list[DataFile], int | None]:
    """A manifest's live data or delete files, and the highest field id of the schema it was written in."""
    with parsing("Iceberg manifest", manifest.location):
        file = _whole(io, manifest)
        for _ in fastavro.reader(file.open()):
            pass
        schema, types = MANIFEST_ENTRY_SCHEMAS[DEFAULT_READ_VERSION], {-1: ManifestEntry, 2: DataFile}
        with AvroFile[ManifestEntry](file, schema, read_types=dict(types)) as entries:
            files = [entry.data_file for entry in entries if entry.status != ManifestEntryStatus.DELETED]
            written_in = entries.header.meta.get("schema")
        return files, Schema.model_validate_json(written_in).highest_field_id if written_in else None


def _whole(io: ConfinedFileIO, manifest: Manifest) -> ConfinedFile:
    file = io.new_input(manifest.location)
    if len(file) < manifest.length:
        raise ValueError(f"it has {len(file)} bytes, but its manifest list says {manifest.length}")
    return file
