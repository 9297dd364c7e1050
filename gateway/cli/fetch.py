"""`lineage-gateway fetch`."""

import sys
from typing import Annotated

import typer

from gateway.cli.database import cache_of
from gateway.pages import BROWSER
from gateway.settings import load_settings
from graph_store.embedded import NEO4J

BrowserOnly = Annotated[
    bool, typer.Option("--browser-only", help="Leave out Neo4j and Java, for use with a server of your own.")
]


def command(browser_only: BrowserOnly = False) -> None:
    """Download Neo4j, the browser libraries and, if need be, Java, so that later starts need no network."""
    cache = cache_of(load_settings())
    cache.jars(BROWSER)
    if not browser_only:
        cache.jars(NEO4J)
        cache.java()
    print(f"The cache in {cache.folder} is ready.", file=sys.stderr)
