"""Walks a table's folder and judges each Parquet file. It changes nothing."""

import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gateway.tables.cleanup.formats import MARKS, Format, format_of, formats_at
from gateway.tables.cleanup.hudi import HudiLog
from gateway.tables.cleanup.iceberg import IcebergLog
from gateway.tables.cleanup.parquet import is_corrupt
from gateway.tables.cleanup.table_log import TableLog
from gateway.tables.folder import Folder
from gateway.tables.iceberg.metadata import METADATA_FOLDER
from gateway.tables.results import InvalidFile, InvalidReason
from gateway.tables.roots import StorageRoots
from graph_store.errors import BadInput

_LOG_READS = 3


@dataclass(frozen=True, slots=True)
class Finding:
    file: InvalidFile
    instant: int
    identity: tuple[int, int, int]
    """The inode, size and modification time that the verdict is about."""


class Inspection:
    def __init__(self, roots: StorageRoots, table: Folder, min_age_seconds: float) -> None:
        self._roots = roots
        self._table = table
        self._min_age_seconds = min_age_seconds
        self._link_targets: set[str] = set()
        self.format = format_of(roots, table.path)
        self._log = self._read_log()

    def findings(self) -> list[Finding]:
        found: list[Finding] = []
        folders = [""]
        while folders:
            prefix = folders.pop()
            try:
                folder = self._table.folder(prefix)
            except FileNotFoundError:
                continue
            with folder:
                for name in self._parquet_names(folder, prefix, folders):
                    if finding := self._judge(folder, name, prefix + name):
                        found.append(finding)
        return sorted(map(self._spare_if_linked, found), key=lambda finding: finding.file.path)

    def objection(self, earlier: Finding) -> str | None:
        """Judges a file again, by the log as it is now, and says why it may no longer be moved."""
        path = earlier.file.path
        if format_of(self._roots, self._table.path) != self.format:
            return "The folder changed its table format during the repair."
        for above in list((self._table.path / path).parents)[: path.count("/")]:
            if formats_at(above):
                return "Its folder became another table during the repair."
        for _ in range(_LOG_READS):
            if self._log.is_current():
                break
            self._log = self._read_log()
        else:
            return "The table's log kept changing during the repair."
        with self._table.parent_of(path) as (folder, name):
            now = self._judge(folder, name, path)
        if now is None or now.identity != earlier.identity:
            return "It was changed, committed or removed during the repair."
        return now.file.kept_because

    def _read_log(self) -> TableLog:
        if self.format is Format.HUDI:
            return HudiLog(self._table)
        if self.format is Format.ICEBERG:
            return IcebergLog(self._roots, self._table)
        return TableLog(self._table)

    def _parquet_names(self, folder: Folder, prefix: str, to_visit: list[str]) -> Iterator[str]:
        with os.scandir(folder.descriptor) as entries:
            for entry in entries:
                name = entry.name
                if name in MARKS:
                    if prefix and (nested := formats_at(folder.path)):
                        raise BadInput(
                            f"{self._table.path} holds the {nested[0]} table {folder.path}. "
                            "Clean each table by itself."
                        )
                    if name == METADATA_FOLDER and not prefix and self.format is Format.ICEBERG:
                        continue
                if entry.is_file(follow_symlinks=False):
                    if name[0] not in "._" and name.lower().endswith(".parquet"):
                        yield name
                elif entry.is_symlink():
                    self._link_targets.add(os.path.realpath(folder.path / name))
                elif entry.is_dir(follow_symlinks=False) and _may_hold_data(name):
                    to_visit.append(f"{prefix}{name}/")

    def _judge(self, folder: Folder, name: str, path: str) -> Finding | None:
        try:
            descriptor = folder.open(name, os.O_RDONLY)
        except FileNotFoundError:
            return None
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return None
            corrupt = is_corrupt(descriptor, status.st_size)
        finally:
            os.close(descriptor)

        kept: str | None
        if self._log.lists(path):
            if not corrupt:
                return None
            reason, kept = InvalidReason.CORRUPT_COMMITTED, "The table lists it."
        else:
            standing = self._log.standing(path, corrupt=corrupt)
            if not (corrupt or standing.uncommitted):
                return None
            reason = InvalidReason.CORRUPT if corrupt else InvalidReason.UNCOMMITTED
            kept = standing.kept_because
        if not kept and time.time() - status.st_mtime < self._min_age_seconds:
            kept = f"It was modified in the last {self._min_age_seconds:.0f} seconds, and may be in use."
        shown = os.fsencode(path).decode(errors="replace")
        if shown != path:
            kept = kept or "Its path is not valid UTF-8."
        return Finding(
            InvalidFile(shown, status.st_size, reason, kept_because=kept),
            self._log.instant(path) or status.st_mtime_ns // 1000,
            (status.st_ino, status.st_size, status.st_mtime_ns),
        )

    def _spare_if_linked(self, finding: Finding) -> Finding:
        """A commit may list the link, under another name."""
        if finding.file.kept_because or str(self._table.path / finding.file.path) not in self._link_targets:
            return finding
        return replace(finding, file=replace(finding.file, kept_because="A link in the table leads to it."))


def _may_hold_data(name: str) -> bool:
    """Engines keep logs and unfinished work under names that start with a dot or an underscore."""
    return name[0] != "." and (name[0] != "_" or "=" in name or name == "__HIVE_DEFAULT_PARTITION__")
