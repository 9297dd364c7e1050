"""Short ways to fill the registry through the public API."""

import json

from tests.support.events import ref
from tests.support.schemas import struct

CREATE = "mutation ($name: String!, $about: String) { createSchema(name: $name, description: $about) { id } }"
UPLOAD = """mutation ($name: String!, $content: String!, $format: SchemaFormat! = SPARK_STRUCT, $base: Int) {
  uploadSchema(name: $name, format: $format, content: $content, baseVersion: $base) { id number }
}"""
DELETE = "mutation ($name: String!) { deleteSchema(name: $name) { deletedAt } }"
REGISTER = """mutation ($input: RegistrationInput!) {
  registerDataset(input: $input) { registration { version } }
}"""


def code(error):
    return error["extensions"]["code"]


def upload(gateway, name, /, **fields):
    return gateway.query(UPLOAD, name=name, content=json.dumps(struct(**fields)))["uploadSchema"]


def create(gateway, name, /, **fields):
    """With fields, they are version 2."""
    gateway.query(CREATE, name=name)
    return fields and upload(gateway, name, **fields)


def declaration(name, schema="S", namespace="ns", **rest):
    paths = {"rawPath": "/raw", "publishPath": "/published"}
    return {"dataset": ref(name, namespace), "schemaName": schema} | paths | rest


def register(gateway, *arguments, **rest):
    answer = gateway.query(REGISTER, input=declaration(*arguments, **rest))
    return answer["registerDataset"]["registration"]["version"]


def about(gateway, name, selection, namespace="ns"):
    document = f"query ($ns: String!, $name: String!) {{ dataset(namespace: $ns, name: $name) {selection} }}"
    return gateway.query(document, ns=namespace, name=name)["dataset"]
