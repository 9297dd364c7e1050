"""The Neo4j that a command works on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gateway.settings import Settings, load_settings
from graph_store.address import Address
from graph_store.embedded import Cache, PrivateNeo4j, running_address
from graph_store.errors import SetupError

DataDir = Annotated[Path | None, typer.Option(help="Where the private Neo4j keeps its data.")]


def cache_of(settings: Settings) -> Cache:
    return Cache(settings.cache_dir, settings.maven_url)


@contextmanager
def database(
    settings: Settings, *, share: bool = False, meanwhile: Callable[[], object] | None = None
) -> Iterator[Address]:
    """The user's own server, else the private one, which with `share` may be a running gateway's."""
    if own := settings.own_neo4j:
        # Any credentials in the URI stay off the screen.
        _announce(f"database {own.database} of the Neo4j at {own.uri.rpartition('@')[2]}")
        yield own
    elif share and (running := running_address(settings.data_dir)):
        _announce(f"the private Neo4j in {settings.data_dir}, which a gateway is running")
        yield running
    else:
        _announce(f"the private Neo4j in {settings.data_dir}")
        cache = cache_of(settings)
        with PrivateNeo4j(
            settings.data_dir, cache, settings.neo4j_heap, settings.neo4j_page_cache, meanwhile
        ) as address:
            yield address


def private_store(data_dir: Path | None, instead: str) -> Settings:
    """For a command that works on files, and so would pass a user's own server by."""
    settings = load_settings(data_dir=data_dir)
    if settings.own_neo4j and data_dir is None:
        raise SetupError(
            f"NEO4J_URI names a server of your own, for which `{instead}` does this. "
            "For a private store, name its folder with --data-dir."
        )
    return settings


def _announce(store: str) -> None:
    print(f"Using {store}.", file=sys.stderr, flush=True)
