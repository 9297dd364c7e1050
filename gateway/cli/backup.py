"""`lineage-gateway backup`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.database import DataDir, cache_of, private_store
from graph_store.embedded import dump
from graph_store.errors import SetupError


def command(
    file: Annotated[Path, typer.Argument(help="The dump to write.")],
    data_dir: DataDir = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write the whole private store to a file, in Neo4j's dump format. Stop the gateway first."""
    settings = private_store(data_dir, "neo4j-admin database dump")
    if file.is_dir():
        raise SetupError(f"{file} is a folder. Name a file, such as {file / 'neo4j.dump'}.")
    if file.exists() and not overwrite:
        raise SetupError(f"{file} exists. Name another file, or pass --overwrite.")
    dump(settings.data_dir, cache_of(settings), file)
    typer.echo(f"Wrote the store in {settings.data_dir} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
