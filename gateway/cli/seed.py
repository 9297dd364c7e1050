"""`lineage-gateway seed`: sends files of events to a running gateway."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from gateway.cli.client import DEFAULT_URL, Client, Url
from gateway.seeding.files import Files
from gateway.seeding.upload import upload
from graph_store.errors import BadInput, GatewayError

_FILES_HELP = "A JSON array, JSON Lines or one event, gzipped or not; - is standard input."


def command(
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help=_FILES_HELP)] = None,
    metadata: Annotated[list[Path] | None, typer.Option(help="A file, as Marquez's seed names it.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Send files of OpenLineage events to a running gateway.

    A bad event is reported and the rest are loaded; the exit status is then 1. Sending a file again is safe.
    """
    paths = [*(files or ()), *(metadata or ())]
    if not paths:
        raise BadInput(
            "Name a file of events, or - for standard input. `lineage-gateway generate` makes one."
        )
    source = Files(paths)
    counts: Counter[str] = Counter()
    began = time.monotonic()
    console = Console(stderr=True)
    progress = Progress(
        console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4
    )
    with Client(url) as client:
        try:
            with progress:
                bar = progress.add_task("Sending", total=source.size)
                for outcome in upload(source, client.post_events):
                    for fault in outcome.faults:
                        console.out(f"{fault.place}: {fault.reason}", highlight=False)
                    counts.update(
                        stored=outcome.stored,
                        duplicate=outcome.duplicates,
                        expired=outcome.expired,
                        rejected=len(outcome.faults),
                    )
                    progress.update(bar, completed=source.position, description=f"{counts.total():,} events")
        except (GatewayError, KeyboardInterrupt):
            if counts:
                typer.echo(f"Stopped after {_tally(counts)}. It is safe to send the same files again.")
            raise
    if not counts:
        typer.echo("There were no events to send.")
        return
    typer.echo(f"Sent to {client.url} in {time.monotonic() - began:.1f} s: {_tally(counts)}.")
    if counts["rejected"]:
        raise typer.Exit(1)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count or what != "expired")
