"""`lineage-gateway seed`: sends files of events, or a Marquez's, to a running gateway."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from gateway.cli.client import DEFAULT_URL, Client, Url
from gateway.seeding.files import Files
from gateway.seeding.marquez import Marquez
from gateway.seeding.upload import upload
from graph_store.errors import BadInput, GatewayError

_FILES_HELP = "A JSON array, JSON Lines or one event, gzipped or not; - is standard input."
_MARQUEZ_HELP = "Copy the run events of the Marquez whose API is at this address, in place of files."
_SINCE_HELP = "With --from-marquez: only events from this ISO 8601 time on."


def command(
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help=_FILES_HELP)] = None,
    metadata: Annotated[list[Path] | None, typer.Option(help="A file, as Marquez's seed names it.")] = None,
    from_marquez: Annotated[str | None, typer.Option(metavar="URL", help=_MARQUEZ_HELP)] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=_SINCE_HELP)] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Send files of OpenLineage events, or a running Marquez's events, to a running gateway.

    A bad event is reported and the rest are loaded; the exit status is then 1. Sending events again is safe.
    """
    paths = [*(files or ()), *(metadata or ())]
    if from_marquez is not None:
        if paths:
            raise BadInput("Name either files or --from-marquez, not both.")
        with Marquez(from_marquez, since) as marquez:
            rejected = _send(marquez, url)
            typer.echo("\n".join(marquez.left_behind()))
    elif since is not None:
        raise BadInput("--since goes with --from-marquez. Files are sent whole.")
    elif paths:
        rejected = _send(Files(paths), url)
    else:
        raise BadInput(
            "Name a file of events, or - for standard input. `lineage-gateway generate` makes one."
        )
    if rejected:
        raise typer.Exit(1)


def _send(source: Files | Marquez, url: str) -> int:
    """Reports what became of the events, and returns how many were rejected."""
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
                typer.echo(f"Stopped after {_tally(counts)}. It is safe to run the command again.")
            raise
    if counts:
        typer.echo(f"Sent to {client.url} in {time.monotonic() - began:.1f} s: {_tally(counts)}.")
    else:
        typer.echo("There were no events to send.")
    return counts["rejected"]


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count or what != "expired")
