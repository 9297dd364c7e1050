"""`lineage-gateway export`: streams a running gateway's events to standard output, for `seed` to load."""

import sys
from collections.abc import Iterator
from typing import Annotated

import msgspec
import typer

from gateway.cli.client import DEFAULT_URL, Client, Url
from graph_store.errors import GatewayError, LimitExceeded, NotFound, SetupError

_EVENTS = """
query ($namespace: String, $since: DateTime, $until: DateTime, $first: Int!, $after: String) {
  events(
    filter: {namespace: $namespace, since: $since, until: $until}, order: ASC, first: $first, after: $after
  ) { nodes { payload } pageInfo { hasNextPage endCursor } }
}
"""
_PAGE_EVENTS = 500
_PAGE_BYTES = 8 * 2**20
_ATTEMPTS = 20


class _Event(msgspec.Struct):
    payload: msgspec.Raw


class _PageInfo(msgspec.Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | None


class _Page(msgspec.Struct, rename="camel"):
    nodes: list[_Event]
    page_info: _PageInfo


def command(
    namespace: Annotated[
        str | None, typer.Option(help="Only events whose job, or any of whose datasets, is in it.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only events at or after this ISO 8601 time.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Only events before this time.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Write a running gateway's events to standard output as JSON Lines, oldest first.

    Users' edits, schemas and policies are not events: only `backup` carries them.
    """
    written = 0
    with Client(url) as client:
        try:
            for events in pages(client, namespace=namespace, since=since, until=until):
                _write(events)
                written += len(events)
        except (GatewayError, KeyboardInterrupt):
            if written:
                typer.echo(f"The export is incomplete: it stopped after {written:,} events.", err=True)
            raise
    typer.echo(f"Exported {written:,} events from {client.url}.", err=True)


def pages(client: Client, **conditions: str | None) -> Iterator[list[msgspec.Raw]]:
    """The events' stored text, in pages that are sized to suit the events and the gateway's limits."""
    first, after, failures = _PAGE_EVENTS, None, 0
    while True:
        try:
            variables = {**conditions, "first": first, "after": after}
            page = client.graphql_as(dict[str, _Page], _EVENTS, variables)["events"]
        except (LimitExceeded, NotFound):
            # The page is too much for the gateway, or a sweep took one of its events while it was read.
            first, failures = max(first // 2, 1), failures + 1
            if failures == _ATTEMPTS:
                raise
            continue
        events = [node.payload for node in page.nodes]
        yield events
        if not page.page_info.has_next_page:
            return
        fitting = _PAGE_BYTES * len(events) // sum(map(len, events))
        first = min(fitting + 1, first + first // 8 + 1, _PAGE_EVENTS)
        after, failures = page.page_info.end_cursor, 0


def _write(events: list[msgspec.Raw]) -> None:
    try:
        sys.stdout.buffer.write(b"\n".join([*events, b""]))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # The reader has had enough, and Typer ends quietly.
    except OSError as error:
        raise SetupError(f"Cannot write standard output: {error.strerror}.") from None
