"""`lineage-gateway clean-files`: has a running gateway find, move or restore a table's invalid files."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer
from typer import Argument, Option

from gateway.cli.client import DEFAULT_URL, Client, Url
from graph_store.errors import BadInput, NotFound

_CLEANUP = "{ backup tablePath backupPath at undoneAt files { path sizeBytes reason moved keptBecause } }"
_CLEAN = f"""
mutation ($dataset: Ref!, $mode: CleanMode!, $since: DateTime, $until: DateTime) {{
  done: cleanFiles(dataset: $dataset, mode: $mode, since: $since, until: $until) {_CLEANUP}
}}
"""
_UNDO = f"""
mutation ($dataset: Ref!, $backup: ID!) {{
  done: undoCleanFiles(dataset: $dataset, backup: $backup) {_CLEANUP}
}}
"""
_BACKUPS_SHOWN = 100
_BACKUPS = f"""
query ($namespace: String!, $name: String!) {{
  dataset(namespace: $namespace, name: $name) {{ fileBackups(first: {_BACKUPS_SHOWN}) {_CLEANUP} }}
}}
"""

Cleanup = dict[str, Any]


class Mode(StrEnum):
    DRY_RUN = "dry_run"
    REPAIR = "repair"
    UNDO = "undo"
    QUERY = "query"


def command(
    namespace: Annotated[str, Argument(metavar="NAMESPACE", help="The dataset's namespace, such as file.")],
    name: Annotated[str, Argument(metavar="NAME", help="The dataset's name.")],
    mode: Annotated[
        Mode, Option(case_sensitive=False, help="List the files, move them, put them back, or list backups.")
    ] = Mode.DRY_RUN,
    backup: Annotated[str | None, Option(metavar="ID", help="The backup to undo.")] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="Only files from this ISO 8601 time on.")
    ] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Only files up to this time.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Find a table's invalid Parquet files, and move them to a backup or back. Nothing is ever deleted.

    The exit status is 1 if an undo has to leave a file in the backup.
    """
    if (mode is Mode.UNDO) != (backup is not None):
        raise BadInput("--mode undo and --backup ID go together. --mode query lists the backups.")
    if mode in (Mode.UNDO, Mode.QUERY) and (since, until) != (None, None):
        raise BadInput("--since and --until are for a dry run or a repair.")
    dataset = {"namespace": namespace, "name": name}
    with Client(url, patient=True) as client:
        if mode is Mode.QUERY:
            if (found := client.graphql(_BACKUPS, dataset)["dataset"]) is None:
                raise NotFound(f"There is no dataset named {name!r} in the namespace {namespace!r}.")
            _show_backups(found["fileBackups"])
        elif mode is Mode.UNDO:
            _show_undo(client.graphql(_UNDO, {"dataset": dataset, "backup": backup})["done"])
        else:
            asked = {"dataset": dataset, "mode": mode.name, "since": since, "until": until}
            _show_scan(client.graphql(_CLEAN, asked)["done"], mode)


def _show_scan(cleanup: Cleanup, mode: Mode) -> None:
    files, table = cleanup["files"], _printable(cleanup["tablePath"])
    if not files:
        typer.echo(f"{table} has no invalid files.")
        return
    _show_files(files, otherwise="would be moved")
    if mode is Mode.DRY_RUN:
        movable = sum(not file["keptBecause"] for file in files)
        typer.echo(f"Nothing was changed in {table}. --mode repair would move {movable:,} of {len(files):,}.")
    elif backup := cleanup["backup"]:
        typer.echo(f"Moved {_moved(cleanup):,} of {len(files):,} to {_printable(cleanup['backupPath'])}.")
        typer.echo(f"To put them back: --mode undo --backup {backup}")
    else:
        typer.echo(f"Nothing was moved in {table}.")


def _show_undo(cleanup: Cleanup) -> None:
    _show_files(cleanup["files"], otherwise="put back")
    if cleanup["undoneAt"] is None:
        typer.echo("Not every file could be put back. Clear their paths, and undo again.")
        raise typer.Exit(1)
    typer.echo(f"Backup {cleanup['backup']} is undone.")


def _show_files(files: Iterable[dict[str, Any]], otherwise: str) -> None:
    rows = []
    for file in files:
        why = file["keptBecause"]
        outcome = "in the backup" if file["moved"] else "left" if why else otherwise
        rows.append(
            [file["path"], f"{file['sizeBytes']:,}", file["reason"], outcome + f": {why}" * bool(why)]
        )
    _show_table(["FILE", "BYTES", "REASON", "OUTCOME"], rows)


def _show_backups(backups: Sequence[Cleanup]) -> None:
    if not backups:
        typer.echo("The dataset has no backups inside the storage roots.")
        return
    rows = [
        [each["backup"], each["at"], f"{_moved(each):,}", each["undoneAt"] or "no", each["tablePath"]]
        for each in backups
    ]
    _show_table(["BACKUP", "MADE", "FILES HELD", "UNDONE", "TABLE"], rows)
    if len(backups) == _BACKUPS_SHOWN:
        typer.echo(f"These are the newest {_BACKUPS_SHOWN}.")


def _moved(cleanup: Cleanup) -> int:
    return sum(file["moved"] for file in cleanup["files"])


def _show_table(header: list[str], rows: Iterable[list[str]]) -> None:
    """One line for each row, however narrow the terminal, so that a path can be copied or searched for."""
    lines = [header, *([_printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    typer.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def _printable(text: str) -> str:
    """A file's name may hold line ends and a terminal's escape codes."""
    return text if text.isprintable() else repr(text)
