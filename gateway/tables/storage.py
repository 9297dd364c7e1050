"""The way in for requests: each piece of file work, on a thread.

pyiceberg and fastavro take a while to load and then stay in memory, so they are imported when first needed.
"""

import asyncio
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gateway.tables.results import FileCleanup
from gateway.tables.roots import StorageRoots
from graph_store.errors import BadInput, Forbidden, NotFound
from graph_store.model.snapshots import TableSnapshot

T = TypeVar("T")


class Storage:
    def __init__(self, roots: Iterable[Path], min_file_age_seconds: float) -> None:
        self.roots = StorageRoots(roots)
        self._min_age_seconds = min_file_age_seconds
        # Threads of their own, so that a long scan delays no query, and a hung mount nothing but file work.
        self._jobs = ThreadPoolExecutor(4, "table-job")
        self._lookups = ThreadPoolExecutor(2, "table-lookup")

    async def exists(self, location: str) -> bool | None:
        return await _on(self._lookups, lambda: self.roots.exists(location)) if self.roots.paths else None

    async def snapshots(self, location: str) -> list[TableSnapshot]:
        def work() -> list[TableSnapshot]:
            from gateway.tables.iceberg import read_snapshots

            return [snapshot.as_version() for snapshot in read_snapshots(self.roots, location).snapshots]

        return await _on(self._jobs, work)

    async def clean(
        self, table: str, *, repair: bool, since: int | None, until: int | None, only: Collection[str] | None
    ) -> FileCleanup:
        def work() -> FileCleanup:
            from gateway.tables import cleanup

            scan = cleanup.repair if repair else cleanup.dry_run
            age = self._min_age_seconds
            return scan(self.roots, table, since=since, until=until, only=only, min_age_seconds=age)

        return await _on(self._jobs, work)

    async def undo(self, tables: Iterable[str], backup: str) -> FileCleanup | None:
        """In whichever of these folders has the backup."""

        def work() -> FileCleanup | None:
            from gateway.tables import cleanup

            for table in tables:
                if (folder := self._folder(table)) is not None:
                    with suppress(NotFound):
                        return cleanup.undo(self.roots, folder, backup)
            return None

        return await _on(self._jobs, work)

    async def backups(self, tables: Iterable[str], limit: int) -> list[FileCleanup]:
        """The newest in these folders. One that is absent, or where the gateway may not look, has none."""

        def work() -> list[FileCleanup]:
            from gateway.tables import cleanup

            folders = set(filter(None, map(self._folder, tables)))
            found = [each for folder in folders for each in cleanup.list_backups(self.roots, folder, limit)]
            return sorted(found, key=lambda backup: -backup.at)[:limit]

        return await _on(self._lookups, work)

    def _folder(self, location: str) -> Path | None:
        with suppress(BadInput, Forbidden, OSError):
            if (folder := self.roots.resolve(location)).is_dir():
                return folder
        return None


async def _on(threads: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    """If the request ends first, work that has not begun never does."""
    return await asyncio.get_running_loop().run_in_executor(threads, work)
