"""`lineage-gateway generate`: writes made-up events for `seed` to load."""

import gzip
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from io import BufferedIOBase
from pathlib import Path
from typing import Annotated, BinaryIO

import isodate
import orjson
import typer
from rich.console import Console
from rich.progress import track

from gateway.samples.estate import Estate
from gateway.samples.wire import Json
from graph_store.errors import BadInput, SetupError

_OUTPUT_HELP = (
    "A JSON array; JSON Lines if named .jsonl or .ndjson, or - for standard output; .gz compresses."
)


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help=_OUTPUT_HELP)] = Path("metadata.json"),
    jobs: Annotated[int, typer.Option(min=1, help="Jobs, in up to ten layers; each writes a table.")] = 100,
    runs_per_job: Annotated[int, typer.Option(min=1, help="Each run makes two events.")] = 5,
    columns: Annotated[int, typer.Option(min=1, help="Columns in each table.")] = 20,
    failure_rate: Annotated[float, typer.Option(min=0, max=1, help="The share of runs that fail.")] = 0.02,
    period: Annotated[str, typer.Option(help="The ISO 8601 duration that the runs are spread over.")] = "P7D",
    until: Annotated[
        str | None, typer.Option(help="The ISO 8601 end of the period.", show_default="last midnight, UTC")
    ] = None,
    bytes_per_event: Annotated[
        int, typer.Option(min=0, help="Brings smaller events up to this size with a Spark plan.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="The same seed and options give the same events.")] = 0,
) -> None:
    """Write realistic OpenLineage events to a file, for `seed` to load."""
    end = _end(until)
    estate = Estate(
        jobs=jobs,
        runs_per_job=runs_per_job,
        since=_start(period, end),
        until=end,
        columns=columns,
        failure_rate=failure_rate,
        bytes_per_event=bytes_per_event,
        seed=seed,
    )
    console = Console(stderr=True)
    events = track(
        estate.events(),
        "Generating",
        total=estate.event_count,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    piped = output == Path("-")
    as_lines = piped or output.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
    target = "standard output" if piped else output
    try:
        with nullcontext(sys.stdout.buffer) if piped else _create(output) as file:
            file.writelines(_lines(events) if as_lines else _array(events))
    except BrokenPipeError:
        raise  # The reader has had enough, and Typer ends quietly.
    except OSError as error:
        raise SetupError(f"Cannot write {target}: {error.strerror}.") from None
    typer.echo(f"Wrote {estate.event_count:,} events to {target}.", err=True)


def _end(until: str | None) -> datetime:
    if until is None:
        return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    try:
        end = datetime.fromisoformat(until)
    except ValueError:
        raise BadInput(f"--until must be a time such as 2026-03-01T12:00:00Z, not {until!r}.") from None
    return end if end.tzinfo else end.replace(tzinfo=UTC)


def _start(period: str, end: datetime) -> datetime:
    try:
        start: datetime = end - isodate.parse_duration(period.upper())
    except (ValueError, OverflowError):
        start = end
    if start >= end:
        raise BadInput(f"--period must be a positive duration such as P30D or PT12H, not {period!r}.")
    return start


def _create(path: Path) -> AbstractContextManager[BinaryIO | BufferedIOBase]:
    if path.suffix.lower() == ".gz":
        return gzip.GzipFile(path, "wb", compresslevel=3, mtime=0)
    return path.open("wb")


def _lines(events: Iterable[Json]) -> Iterator[bytes]:
    return (orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE) for event in events)


def _array(events: Iterable[Json]) -> Iterator[bytes]:
    for index, event in enumerate(events):
        yield (b",\n" if index else b"[\n") + orjson.dumps(event)
    yield b"\n]\n"
