"""What a table's log says about its files. This base is a plain folder, which has no log."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from gateway.tables.folder import Folder


@dataclass(frozen=True, slots=True)
class Standing:
    """That of a file which the log does not list."""

    uncommitted: bool
    kept_because: str | None = None


class TableLog:
    def __init__(self, table: Folder) -> None:
        self._table = table
        self._watched: dict[str, list[str]] = {}

    def lists(self, path: str) -> bool:
        return False

    def standing(self, path: str, *, corrupt: bool) -> Standing:
        return Standing(uncommitted=False)

    def instant(self, path: str) -> int | None:
        """When the file's write began, if the format records that."""
        return None

    def is_current(self) -> bool:
        """No file has come to or gone from the log since it was read."""
        return all(self._table.names(folder) == names for folder, names in self._watched.items())

    def _watch(self, folder: str) -> list[str]:
        self._watched[folder] = self._table.names(folder)
        return self._watched[folder]


NAMESAKE = Standing(True, "A commit lists a file of the same name in another folder.")


class ListedFiles:
    """The files that a log lists, at 16 bytes each. A clash of hashes can only make a file look listed."""

    def __init__(self, table: Path) -> None:
        self._table = table
        self._buckets = [bytearray() for _ in range(4096)]
        self._prefix = lru_cache(maxsize=1024)(self._real_prefix)

    def add(self, path: str) -> None:
        """The path is absolute, or relative to the table."""
        folder, _, name = path.rpartition("/")
        for text in (self._prefix(folder) + name, "/" + name):
            code = hash(text)
            self._buckets[code & 4095] += code.to_bytes(8, signed=True)

    def has_path(self, relative: str) -> bool:
        code = hash(relative)
        return code.to_bytes(8, signed=True) in self._buckets[code & 4095]

    def has_name_of(self, relative: str) -> bool:
        """Another mount, letter case or encoding can spell one folder in two ways; the name stays."""
        return self.has_path("/" + relative.rpartition("/")[2])

    def _real_prefix(self, folder: str) -> str:
        relative = os.path.relpath(os.path.realpath(self._table / folder.replace("\0", "")), self._table)
        return "" if relative == "." else relative + "/"
