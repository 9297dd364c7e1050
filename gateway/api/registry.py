"""The schema registry: schemas and their versions."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import Annotated, Self

import strawberry

from gateway.api import datasets
from gateway.api.arguments import After, First, IncludeDeleted, about, argument
from gateway.api.context import Context, Info
from gateway.api.declared import checked_description, checked_name
from gateway.api.entities import Node, date_time
from gateway.api.execution import JSON, DateTime, batched
from gateway.api.fields import Field, FieldChange
from gateway.api.paging import Connection, connection, connections
from gateway.registry import SchemaFormat, check_schema_name, read_upload
from graph_store.model import registry as model
from graph_store.model.registry import schema_key, schema_version_key
from graph_store.model.versions import field_changes
from graph_store.registry import schemas as store
from graph_store.registry.users import UserList

strawberry.enum(SchemaFormat, description="The format of a schema's file.")

SchemaName = Annotated[str, argument("The schema's name, in which letter case matters.")]


@strawberry.type(description="What datasets should look like, in numbered versions that never change.")
class Schema(Node):
    name: str = about("Unique, and never changed.")
    description: str | None = about("What it describes.")
    deleted_at: DateTime | None = about("When it was soft-deleted, if it is.")
    stored: strawberry.Private[model.Schema]

    @classmethod
    def of(cls, schema: model.Schema) -> Self:
        return cls(
            id=strawberry.ID(schema.key),
            name=schema.name,
            description=schema.description,
            deleted_at=date_time(schema.deleted_at),
            stored=schema,
        )

    @classmethod
    async def find(cls, context: Context, key: str) -> Self | None:
        (found,) = await context.load(store.registered_schemas, [key])
        return cls.of(found) if found else None

    @batched(description="Its newest version.")
    @staticmethod
    async def latest(schemas: Sequence[Schema], context: Context) -> list[SchemaVersion]:
        keys = [schema_version_key(each.id, each.stored.latest) for each in schemas]
        return await SchemaVersion.existing(context, keys)

    @batched(description="One version.")
    @staticmethod
    async def version(
        schemas: Sequence[Schema], context: Context, number: Annotated[int, argument("Its number, from 1.")]
    ) -> list[SchemaVersion | None]:
        found = await context.load(store.schema_versions, [schema_version_key(s.id, number) for s in schemas])
        return [SchemaVersion.of(version) if version else None for version in found]

    @batched(description="Its versions, newest first.")
    @staticmethod
    async def versions(
        schemas: Sequence[Schema], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[SchemaVersion]]:
        listings = [store.SchemaVersionList(each.stored) for each in schemas]
        return await connections(context, listings, first, after, SchemaVersion.of)

    @batched(description="The datasets whose latest registration uses any of its versions, by name.")
    @staticmethod
    async def used_in(
        schemas: Sequence[Schema], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[datasets.Dataset]]:
        listings = [UserList(each.id) for each in schemas]
        return await connections(context, listings, first, after, datasets.Dataset.of)


@strawberry.type(description="One upload of a schema. Creating a schema makes version 1, with no fields.")
class SchemaVersion(Node):
    number: int = about("From 1, with no gaps.")
    created_at: DateTime = about("When it was made.")
    created_by: str | None = about("Who made it; null on an open gateway.")
    format: SchemaFormat | None = about("The format of its upload.")
    file_name: str | None = about("The name that its upload was given.")
    schema_key: strawberry.Private[str]

    @classmethod
    def of(cls, version: model.SchemaVersion) -> Self:
        return cls(
            id=strawberry.ID(version.key),
            number=version.number,
            created_at=DateTime(version.at),
            created_by=version.author,
            format=SchemaFormat(version.format) if version.format else None,
            file_name=version.file_name,
            schema_key=version.schema,
        )

    @classmethod
    async def find(cls, context: Context, key: str) -> Self | None:
        (found,) = await context.load(store.schema_versions, [key])
        return cls.of(found) if found else None

    @classmethod
    async def existing(cls, context: Context, keys: Sequence[str]) -> list[Self]:
        """Those that something refers to. A version is never erased."""
        return [cls.of(found) for found in await context.load(store.schema_versions, keys) if found]

    @batched(description="The schema that it is a version of.")
    @staticmethod
    async def schema(versions: Sequence[SchemaVersion], context: Context) -> list[Schema]:
        found = await context.load(store.registered_schemas, [each.schema_key for each in versions])
        return [Schema.of(schema) for schema in found if schema]

    @batched(description="Its fields in order, each parent before its children.")
    @staticmethod
    async def fields(versions: Sequence[SchemaVersion], context: Context) -> list[list[Field]]:
        keys = list({each.id for each in versions})
        found = zip(keys, await context.load(store.version_fields, keys), strict=True)
        fields = {key: list(map(Field.of, schema or ())) for key, schema in found}
        return [fields[each.id] for each in versions]

    @batched(description="The same fields as Spark StructType JSON.")
    @staticmethod
    async def spark_struct(versions: Sequence[SchemaVersion], context: Context) -> list[JSON | None]:
        found = await context.load(store.spark_structs, [each.id for each in versions])
        return [None if struct is None else JSON(struct) for struct in found]

    @batched(description="The upload, unchanged.")
    @staticmethod
    async def content(versions: Sequence[SchemaVersion], context: Context) -> list[str | None]:
        return await context.load(store.version_contents, [each.id for each in versions])

    @batched(description="How its fields differ from those of the version before.")
    @staticmethod
    async def changes(versions: Sequence[SchemaVersion], context: Context) -> list[list[FieldChange]]:
        earlier = {each.id: schema_version_key(each.schema_key, each.number - 1) for each in versions}
        keys = [*earlier, *earlier.values()]
        fields = dict(zip(keys, await context.load(store.version_fields, keys), strict=True))
        changes = {
            key: list(map(FieldChange.of, field_changes(fields[before] or (), fields[key] or ())))
            for key, before in earlier.items()
        }
        return [changes[each.id] for each in versions]


@strawberry.type
class RegistryQueries:
    @strawberry.field(description="One schema of the registry.")
    async def schema(
        self, info: Info, name: SchemaName, include_deleted: IncludeDeleted = False
    ) -> Schema | None:
        found = await Schema.find(info.context, schema_key(name)) if name.isascii() else None
        return found if found and (include_deleted or found.deleted_at is None) else None

    @strawberry.field(description="The schemas of the registry, by name.")
    async def schemas(
        self, info: Info, include_deleted: IncludeDeleted = False, first: First = 50, after: After = None
    ) -> Connection[Schema]:
        return await connection(info.context, store.SchemaList(include_deleted), first, after, Schema.of)


@strawberry.type
class RegistryMutations:
    @strawberry.mutation(description="Makes a schema and its version 1, which has no fields.")
    async def create_schema(
        self,
        info: Info,
        name: Annotated[str, argument("1 to 255 ASCII letters, digits, underscores, dots and hyphens.")],
        description: Annotated[str | None, argument("What it describes.")] = None,
    ) -> Schema:
        context = info.context
        check_schema_name(name)
        await store.create_schema(
            context.database, name, checked_description(description), context.viewer.name
        )
        return await _changed(context, name)

    @strawberry.mutation(description="Makes a schema's next version from a file.")
    async def upload_schema(
        self,
        info: Info,
        name: SchemaName,
        format: Annotated[SchemaFormat, argument("The file's format.")],
        content: Annotated[str, argument("The file's text.")],
        file_name: Annotated[str | None, argument("A name to keep with it.")] = None,
        base_version: Annotated[
            int | None, argument("If this is given and is not the latest version, the upload is a CONFLICT.")
        ] = None,
    ) -> SchemaVersion:
        context = info.context
        check_schema_name(name)
        file_name = checked_name("fileName", file_name, context.settings) if file_name else None
        upload = await asyncio.to_thread(read_upload, format, content, file_name)
        version = await store.upload_schema(context.database, name, upload, base_version, context.viewer.name)
        context.forget()
        return SchemaVersion.of(version)

    @strawberry.mutation(description="Hides a schema. It is a CONFLICT while `usedIn` lists a dataset.")
    async def delete_schema(self, info: Info, name: SchemaName) -> Schema:
        return await _set_hidden(info.context, name, True)

    @strawberry.mutation(description="Brings back a deleted schema, with all its versions.")
    async def restore_schema(self, info: Info, name: SchemaName) -> Schema:
        return await _set_hidden(info.context, name, False)


async def _set_hidden(context: Context, name: str, hidden: bool) -> Schema:
    check_schema_name(name)
    await store.set_schema_hidden(context.database, name, hidden=hidden)
    return await _changed(context, name)


async def _changed(context: Context, name: str) -> Schema:
    context.forget()
    schema = await Schema.find(context, schema_key(name))
    assert schema
    return schema
