"""`lineage-gateway restore`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.database import DataDir, cache_of, private_store
from graph_store.embedded import load


def command(
    file: Annotated[Path, typer.Argument(help="A dump, as `backup` writes it.")], data_dir: DataDir = None
) -> None:
    """Make the private store from a backup. A store that holds data is never overwritten."""
    settings = private_store(data_dir, "neo4j-admin database load")
    load(settings.data_dir, cache_of(settings), file)
    typer.echo(f"Restored {file} to {settings.data_dir}.")
