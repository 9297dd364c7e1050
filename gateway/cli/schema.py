"""`lineage-gateway schema`: works on a running gateway's schema registry."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from gateway.cli.client import DEFAULT_URL, Client, Url
from gateway.registry import SchemaFormat, check_schema_name, format_of_file, parse, plain_text
from gateway.registry.faults import MAX_BYTES, TOO_LARGE
from graph_store.errors import BadInput, Conflict

command = typer.Typer(help="Work on a running gateway's schema registry.", no_args_is_help=True)

_ATTEMPTS = 10
_LATEST = "query ($name: String!) { schema(name: $name) { latest { number format content } } }"
_CREATE = "mutation ($name: String!) { createSchema(name: $name) { id } }"
_UPLOAD = """
mutation ($name: String!, $format: SchemaFormat!, $content: String!, $fileName: String, $base: Int) {
  uploadSchema(name: $name, format: $format, content: $content, fileName: $fileName, baseVersion: $base) {
    number
    changes { kind name before after }
  }
}
"""


@command.command()
def push(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The schema, which is created if need be.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Spark StructType JSON, Avro or a copybook.")],
    format: Annotated[
        SchemaFormat | None,
        typer.Option(case_sensitive=False, help="The file's format.", show_default="by its extension"),
    ] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Upload a file as a schema's next version, unless the latest version has that content already."""
    check_schema_name(name)
    content = _read(file)
    format = format or format_of_file(file.name)
    try:
        parse(format, content)  # so that a bad file leaves no empty schema behind
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from None
    with Client(url) as client:
        # After a CONFLICT, the push that won may have had this same content.
        for _ in range(_ATTEMPTS - 1):
            with suppress(Conflict):
                return _push(client, name, file, format, content)
        return _push(client, name, file, format, content)


def _read(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadInput(f"{file}: {TOO_LARGE}")
        return data.decode()
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{file}: Line {line} is not UTF-8. Save the file as UTF-8.") from None


def _push(client: Client, name: str, file: Path, format: SchemaFormat, content: str) -> None:
    if schema := client.graphql(_LATEST, {"name": name})["schema"]:
        latest = schema["latest"]
    else:
        client.graphql(_CREATE, {"name": name})
        latest = {"number": 1, "format": None}
    if latest["format"] == format and plain_text(latest["content"]).rstrip() == plain_text(content).rstrip():
        typer.echo(f"{name} is unchanged, at version {latest['number']}.")
        return
    upload = {"name": name, "format": format, "content": content, "fileName": file.name}
    made = client.graphql(_UPLOAD, upload | {"base": latest["number"]})["uploadSchema"]
    typer.echo("\n".join([f"{name} is now at version {made['number']}.", *map(_change, made["changes"])]))


def _change(change: dict[str, Any]) -> str:
    types = " -> ".join(filter(None, (change["before"], change["after"])))
    return f"  {change['kind']:8}{change['name']}: {types}"
