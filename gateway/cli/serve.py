"""`lineage-gateway serve`."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from gateway.access.gate import check_sign_in
from gateway.cli.database import DataDir, cache_of, database
from gateway.logs import configure_logs
from gateway.process import listen, stopping_on_sigterm
from gateway.settings import load_settings


def command(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port; 0 picks a free one.", show_default="8000")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="How many processes serve.", show_default="1")] = None,
    data_dir: DataDir = None,
    demo: Annotated[bool, typer.Option("--demo", help="Fill an empty store with a small company.")] = False,
    storage_root: Annotated[
        list[Path] | None, typer.Option(help="A folder in which tables may be read and cleaned. Repeatable.")
    ] = None,
) -> None:
    """Serve GraphQL, GraphiQL and the OpenLineage API. Each flag is also a GATEWAY_* variable."""
    settings = load_settings(
        host=host,
        port=port,
        workers=workers,
        data_dir=data_dir,
        demo=demo or None,
        storage_roots=storage_root or None,
    )
    check_sign_in(settings)
    configure_logs(settings)
    # The API takes a second or two to load, which passes while Neo4j starts.
    load_api = partial(import_module, "gateway.server")
    with (
        stopping_on_sigterm(),
        listen(settings) as listener,
        database(settings, meanwhile=load_api) as address,
    ):
        from gateway.server import serve

        serve(settings, address, cache_of(settings), listener)
