"""The Neo4j that a command works on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gateway.settings import Settings
from graph_store.address import Address
from graph_store.embedded import Cache, PrivateNeo4j, running_address


def cache_of(settings: Settings) -> Cache:
    return Cache(settings.cache_dir, settings.maven_url)


@contextmanager
def database(settings: Settings, *, share: bool = False) -> Iterator[Address]:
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
            settings.data_dir, cache, settings.neo4j_heap, settings.neo4j_page_cache
        ) as address:
            yield address


def _announce(store: str) -> None:
    print(f"Using {store}.", file=sys.stderr, flush=True)
