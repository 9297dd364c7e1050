"""Decoding the files of a table's log, with one error for all that are damaged."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import fastavro

from graph_store.errors import BadInput, GatewayError


@contextmanager
def parsing(kind: str, location: object) -> Iterator[None]:
    """Decoders raise all manner of errors on damaged bytes. Those of the file system pass through."""
    try:
        yield
    except GatewayError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise BadInput(f"Cannot read the {kind} {location}: {cause}.") from error


def avro_records(content: bytes, fields: Collection[str]) -> Iterator[Any]:
    """The records of an Avro file, with only the fields of these names, at any depth. Skipping is faster."""
    written = fastavro.reader(BytesIO(content)).metadata["avro.schema"]
    return fastavro.reader(BytesIO(content), _narrowed(json.loads(written), fields))


def _narrowed(schema: Any, fields: Collection[str]) -> Any:
    if isinstance(schema, list):
        return [_narrowed(choice, fields) for choice in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: _narrowed(schema[key], fields) for key in ("type", "items", "values") if key in schema}
    if "fields" in schema:
        inner["fields"] = [_narrowed(field, fields) for field in schema["fields"] if field["name"] in fields]
    return schema | inner
