"""Finds and reads an Iceberg table's metadata files."""

import gzip
import re
from collections import defaultdict
from pathlib import Path

import msgspec
from pyiceberg.table.metadata import TableMetadata, TableMetadataUtil

from gateway.tables.folder import Folder
from gateway.tables.iceberg.file_io import ConfinedFileIO
from gateway.tables.parsing import parsing
from graph_store.errors import BadInput

METADATA_FOLDER = "metadata"
_HINT = "version-hint.text"
_VERSION = re.compile(r"v?(\d+)[-.]")


class SnapshotOutline(msgspec.Struct, rename="kebab"):
    snapshot_id: int
    manifest_list: str
    parent_snapshot_id: int | None = None
    summary: dict[str, str] = {}


class _EarlierFile(msgspec.Struct, rename="kebab"):
    metadata_file: str


class _StatisticsFile(msgspec.Struct, rename="kebab"):
    statistics_path: str


class Outline(msgspec.Struct, rename="kebab"):
    """What a metadata file points to. A table has many such files, and this reads far faster than a model."""

    format_version: int
    location: str
    last_updated_ms: int
    table_uuid: str | None = None
    properties: dict[str, str] = {}
    snapshots: list[SnapshotOutline] = []
    metadata_log: list[_EarlierFile] = []
    partition_statistics: list[_StatisticsFile] = []


def is_metadata_file(name: str) -> bool:
    return name.endswith((".metadata.json", ".metadata.json.gz")) and not name.startswith(".")


def read_outline(io: ConfinedFileIO, path: Path) -> Outline:
    with parsing("Iceberg metadata file", path):
        outline = msgspec.json.decode(_text(io, path), type=Outline)
    if outline.format_version not in (1, 2, 3):
        raise BadInput(f"{path} has Iceberg format version {outline.format_version}; 1 to 3 are known.")
    return outline


def read_metadata(io: ConfinedFileIO, path: Path) -> TableMetadata:
    with parsing("Iceberg metadata file", path):
        return TableMetadataUtil.parse_raw(_text(io, path))


def _text(io: ConfinedFileIO, path: Path) -> str:
    content = io.new_input(str(path)).content
    if path.name.endswith((".gz.metadata.json", ".gz")):
        content = gzip.decompress(content)
    return content.decode("utf-8-sig")


def latest_metadata_file(io: ConfinedFileIO, folder: Folder) -> Path:
    """The newest metadata file of a table's folder, or of its metadata folder. A doubt is an error."""
    inner = METADATA_FOLDER if folder.status(METADATA_FOLDER) else ""
    home, entries = folder.path / inner, folder.names(inner)
    names = [name for name in entries if is_metadata_file(name)]
    if not names:
        raise BadInput(f"{folder.path} is not an Iceberg table: it has no metadata/*.metadata.json.")
    if _HINT in entries:
        # A bare number is only a lower bound, as it is written after the commit; a name settles the matter.
        hint = io.new_input(str(home / _HINT)).content.decode("utf-8-sig", "replace").strip()
        for name in (hint, f"{hint}.metadata.json"):
            if name in names:
                return home / name

    versions = defaultdict(list)
    for name in names:
        versions[int(match[1]) if (match := _VERSION.match(name)) else -1].append(name)
    latest, *rivals = versions[max(versions)]
    remedy = "Give the metadata file that the catalog names."
    if rivals:
        raise BadInput(f"Cannot tell whether {latest} or {rivals[0]} is current in {home}. {remedy}")

    # A table dropped and made again counts from zero, beside the higher numbers of the old one.
    suspects = {name for group in versions.values() if len(group) > 1 for name in group}
    suspects.add(min(versions.items())[1][0])
    if len({read_outline(io, home / name).table_uuid for name in suspects | {latest}} - {None}) > 1:
        raise BadInput(f"{home} holds the metadata of more than one table. {remedy}")
    return home / latest
