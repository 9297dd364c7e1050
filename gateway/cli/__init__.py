"""The `lineage-gateway` command. Each subcommand has a module here, loaded only when it is needed."""

import importlib
import sys

import typer

from graph_store.errors import GatewayError

# Each module has a function or a Typer group named `command`.
COMMANDS = [
    "serve",
    "seed",
    "export",
    "generate",
    "impact",
    "schema",
    "clean-files",
    "token",
    "consume",
    "backup",
    "restore",
    "fetch",
]


def application(names: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="OpenLineage events in, GraphQL lineage out.")(lambda: None)
    for name in names:
        command = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    app = application([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)
    try:
        app(prog_name="lineage-gateway")
    except GatewayError as error:
        sys.exit(f"Error: {error}")
