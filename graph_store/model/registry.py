"""Registered schemas, their versions, and the registrations that bind datasets to them."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from graph_store.model.events import Field
from graph_store.model.keys import SCHEMA, SCHEMA_VERSION, key_of


class Schema(Struct):
    key: str
    name: str
    description: str | None
    deleted_at: int | None
    latest: int  # its versions are numbered from 1 to this, with no gap


class SchemaVersion(Struct, array_like=True):
    schema: str
    number: int
    at: int
    author: str | None
    format: str | None = None
    file_name: str | None = None

    @property
    def key(self) -> str:
        return schema_version_key(self.schema, self.number)


class Upload(Struct):
    """A schema's file, and what it was read as."""

    format: str
    file_name: str | None
    content: str
    fields: Sequence[Field]
    spark_struct: dict[str, Any]


class Declaration(Struct):
    """What a user says that a dataset should be."""

    schema_name: str
    schema_number: int | None  # None for the latest
    raw_path: str
    publish_path: str
    description: str | None = None


class Registration(Struct, array_like=True):
    number: int
    at: int
    author: str | None
    schema_version: str
    raw_path: str
    publish_path: str


def schema_key(name: str) -> str:
    return key_of(SCHEMA, name)


def schema_version_key(schema: str, number: int) -> str:
    return key_of(SCHEMA_VERSION, schema, number)


def registration_slot(name: str, number: int) -> str:
    """A registration stays under the name that it was made with."""
    return f"{name}{number:08x}"
