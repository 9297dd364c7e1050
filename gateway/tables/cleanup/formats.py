"""Tells which table format a folder has, by the marks that each leaves."""

import os
from enum import StrEnum
from pathlib import Path

from gateway.tables.iceberg.metadata import METADATA_FOLDER, is_metadata_file
from gateway.tables.roots import StorageRoots
from graph_store.errors import BadInput

HUDI_FOLDER = ".hoodie"
BACKUP_FOLDER = ".cleanbackup"


class Format(StrEnum):
    HUDI = "Hudi"
    ICEBERG = "Iceberg"
    DELTA = "Delta Lake"
    SPARK_STREAM = "Spark Structured Streaming"
    PAIMON = "Paimon"


_FORMAT_BY_MARK = {
    HUDI_FOLDER: Format.HUDI,
    METADATA_FOLDER: Format.ICEBERG,
    "_delta_log": Format.DELTA,
    "_spark_metadata": Format.SPARK_STREAM,
    "snapshot": Format.PAIMON,
}
MARKS = frozenset(_FORMAT_BY_MARK)


def formats_at(folder: Path) -> list[Format]:
    return [kind for mark, kind in _FORMAT_BY_MARK.items() if _marks_a_table(folder / mark, kind)]


def _marks_a_table(mark: Path, kind: Format) -> bool:
    if kind not in (Format.ICEBERG, Format.PAIMON):
        return os.path.lexists(mark)
    # These two marks are ordinary words, so what the folder holds decides.
    if not os.path.isdir(mark):
        return os.path.islink(mark) and not os.path.exists(mark)
    with os.scandir(mark) as entries:
        names = (entry.name for entry in entries)
        if kind is Format.PAIMON:
            return os.path.isdir(mark.with_name("manifest")) and any(n.startswith("snapshot-") for n in names)
        return any(is_metadata_file(n) or (n.startswith("snap-") and n.endswith(".avro")) for n in names)


def format_of(roots: StorageRoots, folder: Path) -> Format | None:
    """The format of a folder that may be cleaned; None for plain Parquet files."""
    if BACKUP_FOLDER in folder.parts:
        raise BadInput(f"{folder} lies inside the backups of a cleanup.")
    # A root may itself be a partition of a table, so the search for marks goes on above it.
    for parent in folder.parents:
        if found := formats_at(parent):
            where = f"at {parent}" if roots.holds(parent) else "above the storage root"
            raise BadInput(f"{folder} lies inside the {found[0]} table {where}. Clean that table as a whole.")
    found = formats_at(folder)
    for kind in found:
        if kind not in (Format.HUDI, Format.ICEBERG):
            raise BadInput(f"{folder} is a {kind} table, whose log the gateway cannot read.")
    if len(found) > 1:
        raise BadInput(f"{folder} is both a Hudi and an Iceberg table, and neither log speaks for the other.")
    return found[0] if found else None
