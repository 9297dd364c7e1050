"""The four modes of a cleanup: dry run, repair, undo and query."""

import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

from gateway.tables.cleanup.backups import Backup, Journal, home_of, locked
from gateway.tables.cleanup.inspection import Finding, Inspection
from gateway.tables.folder import Folder, describe, file_errors
from gateway.tables.results import FileCleanup, InvalidFile
from gateway.tables.roots import StorageRoots
from graph_store.errors import BadInput, GatewayError, NotFound

DEFAULT_MIN_AGE_SECONDS = 3600


class Criteria(TypedDict, total=False):
    since: int | None
    until: int | None
    only: Collection[str] | None
    min_age_seconds: float


def dry_run(roots: StorageRoots, path: str | Path, **criteria: Unpack[Criteria]) -> FileCleanup:
    """Lists the invalid files. A repair would move those with no `kept_because`."""
    with file_errors(f"scan {path}"), roots.open_folder(path) as table:
        _, findings = _inspect(roots, table, **criteria)
        return _unchanged(table, findings)


def repair(roots: StorageRoots, path: str | Path, **criteria: Unpack[Criteria]) -> FileCleanup:
    """Moves the invalid files to a new backup. With nothing to move, it writes nothing."""
    with file_errors(f"repair {path}"), roots.open_folder(path) as table:
        inspection, findings = _inspect(roots, table, **criteria)
        if all(finding.file.kept_because for finding in findings):
            return _unchanged(table, findings)
        home, at = home_of(inspection.format), _now()
        with locked(table, home):
            backup = Backup.begin(table, home, at, [finding.file for finding in findings])
            backup.write(Journal(at, tuple(_move(backup, inspection, finding) for finding in findings)))
            return backup.report()


def undo(roots: StorageRoots, path: str | Path, backup: str) -> FileCleanup:
    """Puts a backup's files back. One whose place is taken stays there, and `undone_at` stays None."""
    with file_errors(f"undo backup {backup} of {path}"), roots.open_folder(path) as table:
        found = next((each for each in Backup.all_of(table) if each.id == backup), None)
        if found is None:
            raise NotFound(f"The table at {table.path} has no backup {backup!r}.")
        with locked(table, found.home):
            journal = found.read()
            if journal.undone_at is None:
                files = tuple(_put_back(table, found, file) for file in journal.files)
                found.write(Journal(journal.at, files, None if any(f.moved for f in files) else _now()))
            return found.report()


def list_backups(roots: StorageRoots, path: str | Path, limit: int | None = None) -> list[FileCleanup]:
    """A table's backups, newest first, those of interrupted repairs included."""
    with file_errors(f"list the backups of {path}"), roots.open_folder(path) as table:
        backups = Backup.all_of(table)
        # Ids tell the time to the second, which spares reading the journals of older ones.
        seconds = set(sorted((backup.second for backup in backups), reverse=True)[:limit])
        reports = [backup.report() for backup in backups if backup.second in seconds]
        return sorted(reports, key=lambda report: -report.at)[:limit]


def _inspect(
    roots: StorageRoots,
    table: Folder,
    since: int | None = None,
    until: int | None = None,
    only: Collection[str] | None = None,
    min_age_seconds: float = DEFAULT_MIN_AGE_SECONDS,
) -> tuple[Inspection, list[Finding]]:
    if since is not None and until is not None and since > until:
        raise BadInput("`since` is later than `until`.")
    inspection = Inspection(roots, table, min_age_seconds)
    findings = [
        finding
        for finding in inspection.findings()
        if (since is None or since <= finding.instant) and (until is None or finding.instant <= until)
    ]
    if only is None:
        return inspection, findings
    wanted = set(only)
    if unknown := wanted - {finding.file.path for finding in findings}:
        raise BadInput(
            f"`only` names {min(unknown)!r}, which is not among the invalid files. Nothing was moved. "
            "Take the paths from a new dry run."
        )
    return inspection, [finding for finding in findings if finding.file.path in wanted]


def _move(backup: Backup, inspection: Inspection, finding: Finding) -> InvalidFile:
    """A failure keeps one file in place, and does not cost the caller the id of the backup."""
    file = finding.file
    if file.kept_because:
        return file
    try:
        kept = backup.take(file.path, lambda: inspection.objection(finding))
    except GatewayError as error:
        kept = str(error)
    except OSError as error:
        kept = f"Moving it failed: {describe(error)}."
    return replace(file, moved=kept is None, kept_because=kept)


def _put_back(table: Folder, backup: Backup, file: InvalidFile) -> InvalidFile:
    try:
        if backup.holds(file.path):
            problem = None if backup.restore(file.path) else "Another file is in its place in the table."
        elif not file.moved:
            return file
        else:
            problem = None if table.status(file.path) else "It is in neither the backup nor the table."
    except OSError as error:
        problem = f"Putting it back failed: {describe(error)}."
    return replace(file, moved=problem is not None, kept_because=problem)


def _unchanged(table: Folder, findings: list[Finding]) -> FileCleanup:
    return FileCleanup(None, str(table.path), None, _now(), None, tuple(f.file for f in findings))


def _now() -> int:
    return time.time_ns() // 1000
