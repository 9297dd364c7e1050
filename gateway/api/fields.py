"""The fields of a schema, and how two schemas differ."""

from typing import Self

import strawberry

from gateway.api.arguments import about
from gateway.api.execution import JSON
from graph_store.model import events, versions
from graph_store.model.versions import ChangeKind

strawberry.enum(ChangeKind, description="How a field differs between two schemas.")


@strawberry.type(description="A field of a schema.")
class Field:
    name: str = about("Nested fields are joined with dots.")
    type: str | None = about("Its type, as the source spells it.")
    description: str | None = about("What it holds.")
    nullable: bool | None = about("Whether it may be null, if the source says.")
    metadata: JSON | None = about("Whatever else a registered schema says of it.")

    @classmethod
    def of(cls, field: events.Field) -> Self:
        return cls(
            name=field.name,
            type=field.type,
            description=field.description,
            nullable=field.nullable,
            metadata=None if field.metadata is None else JSON(field.metadata),
        )


@strawberry.type(description="A field that differs between two schemas.")
class FieldChange:
    name: str = about("Nested fields are joined with dots.")
    kind: ChangeKind = about("How it differs.")
    before: str | None = about("Its type before.")
    after: str | None = about("Its type after.")

    @classmethod
    def of(cls, change: versions.FieldChange) -> Self:
        return cls(name=change.name, kind=change.kind, before=change.before, after=change.after)
