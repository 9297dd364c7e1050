"""A repair's backup: its journal, and the files that it holds.

The journal names every file before the first one moves, and a move is one rename. So after a crash each file
is either in its place or in the backup, and looking there says which.
"""

import errno
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import msgspec

from gateway.tables.cleanup.formats import BACKUP_FOLDER, HUDI_FOLDER, Format
from gateway.tables.folder import Folder
from gateway.tables.parsing import parsing
from gateway.tables.results import FileCleanup, InvalidFile
from graph_store.errors import Conflict

_HUDI_HOME = f"{HUDI_FOLDER}/{BACKUP_FOLDER}"
_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{8}")
_JOURNAL = "journal.json"
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EMLINK)


@dataclass(frozen=True, slots=True)
class Journal:
    at: int
    files: tuple[InvalidFile, ...]
    """Here `moved` says that the file went, or was about to go, to the backup."""
    undone_at: int | None = None


def home_of(kind: Format | None) -> str:
    return _HUDI_HOME if kind is Format.HUDI else BACKUP_FOLDER


@contextmanager
def locked(table: Folder, home: str) -> Iterator[None]:
    """One repair or undo at a time. The system frees the lock when its process dies."""
    import fcntl  # Absent on Windows, where the rest of the gateway must still load.

    with table.folder(home, create=True) as folder:
        descriptor = folder.open("lock", os.O_RDWR | os.O_CREAT)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(f"A repair or undo is running on {table.path}. Try again after it.") from None
        yield
    finally:
        os.close(descriptor)


class Backup:
    def __init__(self, table: Folder, home: str, identifier: str) -> None:
        self._table = table
        self._folder = f"{home}/{identifier}"
        self.home = home
        self.id = identifier
        self.second = identifier.partition("-")[0]

    @classmethod
    def begin(cls, table: Folder, home: str, at: int, files: Sequence[InvalidFile]) -> "Backup":
        moment = datetime.fromtimestamp(at // 1_000_000, UTC)
        backup = cls(table, home, f"{moment:%Y%m%dT%H%M%SZ}-{os.urandom(4).hex()}")
        backup.write(Journal(at, tuple(replace(file, moved=not file.kept_because) for file in files)))
        return backup

    @classmethod
    def all_of(cls, table: Folder) -> list["Backup"]:
        """Needs no log, so that undo works on a table that has since become unreadable."""
        return [
            cls(table, home, name)
            for home in (_HUDI_HOME, BACKUP_FOLDER)
            for name in table.names(home)
            if _ID.fullmatch(name) and table.status(f"{home}/{name}/{_JOURNAL}")
        ]

    def read(self) -> Journal:
        path = f"{self._folder}/{_JOURNAL}"
        with parsing("backup journal", self._table.path / path):
            return msgspec.json.decode(self._table.read(path), type=Journal)

    def write(self, journal: Journal) -> None:
        with self._table.folder(self._folder, create=True) as folder:
            folder.replace(_JOURNAL, msgspec.json.format(msgspec.json.encode(journal)))

    def report(self) -> FileCleanup:
        journal = self.read()
        files = tuple(replace(file, moved=self.holds(file.path)) for file in journal.files)
        table = self._table.path
        return FileCleanup(
            self.id, str(table), str(table / self._folder), journal.at, journal.undone_at, files
        )

    def holds(self, path: str) -> bool:
        return self._table.status(self._place_of(path)) is not None

    @contextmanager
    def _both_ends(self, path: str, *, to_backup: bool) -> Iterator[tuple[Folder, str, Folder, str]]:
        source, target = (path, self._place_of(path)) if to_backup else (self._place_of(path), path)
        with self._table.parent_of(source) as start, self._table.parent_of(target, create=True) as end:
            yield *start, *end
            end[0].sync()
            start[0].sync()

    def take(self, path: str, objection: Callable[[], str | None]) -> str | None:
        """Moves a file in, unless `objection`, asked at the last moment, gives a reason not to."""
        with self._both_ends(path, to_backup=True) as (source, name, target, new_name):
            if reason := objection():
                return reason
            os.rename(name, new_name, src_dir_fd=source.descriptor, dst_dir_fd=target.descriptor)
        return None

    def restore(self, path: str) -> bool:
        """Moves a file back. False if another has taken its place."""
        with self._both_ends(path, to_backup=False) as (source, name, target, new_name):
            start, end = source.descriptor, target.descriptor
            try:
                # Unlike a rename, a link never replaces a file.
                os.link(name, new_name, src_dir_fd=start, dst_dir_fd=end, follow_symlinks=False)
            except FileExistsError:
                held, placed = source.status(name), target.status(new_name)
                # It is the same file if an undo died between the link and the unlink.
                if not (held and placed and os.path.samestat(held, placed)):
                    return False
            except OSError as error:
                if error.errno not in _NO_HARD_LINKS:
                    raise
                if target.status(new_name):
                    return False
                os.rename(name, new_name, src_dir_fd=start, dst_dir_fd=end)
                return True
            target.sync()
            os.unlink(name, dir_fd=start)
        return True

    def _place_of(self, path: str) -> str:
        """The ending hides the file from readers that take `**/*.parquet`, hidden folders and all."""
        return f"{self._folder}/files/{path}.bak"
