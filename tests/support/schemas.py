"""Short ways to write a schema file and to look at what the registry makes of it."""

import json

import pytest

from gateway.registry import SchemaFormat, parse
from graph_store.errors import BadInput

SPARK, AVRO, COBOL = SchemaFormat.SPARK_STRUCT, SchemaFormat.AVRO, SchemaFormat.COBOL_COPYBOOK


def _entries(fields):
    return [{"name": name, "type": kind} for name, kind in fields.items()]


def struct(**fields):
    return {"type": "struct", "fields": _entries(fields)}


def record(name="Row", /, **fields):
    return {"type": "record", "name": name, "fields": _entries(fields)}


def parsed(schema_format, content):
    return parse(schema_format, content if isinstance(content, str) else json.dumps(content))


def types(schema_format, content):
    return {field.name: field.type for field in parsed(schema_format, content).fields}


def refusal(schema_format, content):
    with pytest.raises(BadInput) as caught:
        parsed(schema_format, content)
    return str(caught.value)
