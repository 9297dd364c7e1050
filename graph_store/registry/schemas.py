"""Schemas and their versions. A schema is changed, and registered to, only under its node's lock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from graph_store import codec
from graph_store.database import Database, Runs, Transaction
from graph_store.errors import Conflict, NotFound
from graph_store.model.events import Field
from graph_store.model.keys import now
from graph_store.model.registry import Schema, SchemaVersion, Upload, schema_key, schema_version_key
from graph_store.reading.paging import Page
from graph_store.reading.scope import undeleted
from graph_store.registry.users import UserList

_USERS_NAMED = 20

_SCHEMA = "s.key, s.name, s.description, s.deletedAt, s.latest"
_SCHEMAS = f"UNWIND $keys AS key MATCH (s:Schema {{key: key}}) RETURN collect([{_SCHEMA}])"
_LISTED = f"""
MATCH (s:Schema) USING INDEX s:Schema(name) WHERE s.name > $after AND ($includeDeleted OR {undeleted("s")})
"""
_PAGE = f"{_LISTED} WITH s ORDER BY s.name LIMIT $limit RETURN collect([s.name, {_SCHEMA}])"
_COUNT = f"{_LISTED} RETURN count(s)"
_PARTS = """
UNWIND $keys AS key MATCH (v:SchemaVersion {key: key}) WHERE v[$part] IS NOT NULL
RETURN collect([key, v[$part]])
"""
_CREATE = f"""
MERGE (s:Schema {{key: $key}})
ON CREATE SET s.name = $name, s.description = $description, s.latest = 0
RETURN [{_SCHEMA}]
"""
_LOCK = f"MATCH (s:Schema {{key: $key}}) SET s.locked = true RETURN [{_SCHEMA}]"
_ADD_VERSION = """
MATCH (s:Schema {key: $key}) SET s.latest = $number
CREATE (v:SchemaVersion) SET v = $parts
"""
_DATE = "MATCH (s:Schema {key: $key}) SET s.deletedAt = $at"


async def create_schema(database: Database, name: str, description: str | None, author: str | None) -> None:
    async def work(transaction: Transaction) -> None:
        row = await transaction.run(_CREATE, key=schema_key(name), name=name, description=description)
        schema = Schema(*row)
        if schema.latest:
            _require_visible(schema)
            raise Conflict(f"There is already a schema named {name!r}. Give it a version with uploadSchema.")
        await _add_version(transaction, SchemaVersion(schema.key, 1, now(), author), {})

    await database.write(work)


async def upload_schema(
    database: Database, name: str, upload: Upload, base: int | None, author: str | None
) -> SchemaVersion:
    parts = {
        "content": codec.pack(upload.content),
        "fields": codec.pack(upload.fields),
        "sparkStruct": codec.pack(upload.spark_struct),
    }

    async def work(transaction: Transaction) -> SchemaVersion:
        schema = await lock_visible_schema(transaction, name)
        if base is not None and base != schema.latest:
            raise Conflict(
                f"The latest version of the schema {name!r} is {schema.latest}, not {base}. "
                "Look at what has changed, and upload again."
            )
        version = SchemaVersion(schema.key, schema.latest + 1, now(), author, upload.format, upload.file_name)
        await _add_version(transaction, version, parts)
        return version

    return await database.write(work)


async def set_schema_hidden(database: Database, name: str, *, hidden: bool) -> None:
    async def work(transaction: Transaction) -> None:
        schema = await _lock(transaction, name)
        if hidden and schema.deleted_at is None:
            await _require_unused(transaction, schema)
        await transaction.run(_DATE, key=schema.key, at=(schema.deleted_at or now()) if hidden else None)

    await database.write(work)


async def lock_visible_schema(transaction: Transaction, name: str) -> Schema:
    schema = await _lock(transaction, name)
    _require_visible(schema)
    return schema


async def _lock(transaction: Transaction, name: str) -> Schema:
    if row := await transaction.run(_LOCK, key=schema_key(name)):
        return Schema(*row)
    raise NotFound(f"There is no schema named {name!r}. createSchema makes one.")


def _require_visible(schema: Schema) -> None:
    if schema.deleted_at is not None:
        raise Conflict(f"The schema {schema.name!r} is deleted. Bring it back with restoreSchema.")


async def _require_unused(transaction: Transaction, schema: Schema) -> None:
    (page,) = await UserList.pages(transaction, [UserList(schema.key)], _USERS_NAMED, None)
    if page.items:
        users = ", ".join(f"{user.ref.name!r} in {user.ref.namespace!r}" for user in page.items)
        raise Conflict(
            f"The schema {schema.name!r} is used by {users}"
            f"{', and more that `usedIn` lists' if page.more else ''}. "
            "Register each such dataset to another schema, or delete it."
        )


async def _add_version(transaction: Transaction, version: SchemaVersion, parts: dict[str, bytes]) -> None:
    properties = {"key": version.key, "state": codec.pack(version), **parts}
    await transaction.run(_ADD_VERSION, key=version.schema, number=version.number, parts=properties)


async def registered_schemas(database: Runs, keys: Iterable[str]) -> dict[str, Schema]:
    return {row[0]: Schema(*row) for row in await database.run(_SCHEMAS, keys=list(keys))}


async def _parts(database: Runs, keys: Iterable[str], part: str, type_: Any) -> dict[str, Any]:
    """Each part of a version is a property of its own, so that only what a query selects is read."""
    rows = await database.run(_PARTS, keys=list(keys), part=part)
    return {key: codec.unpack(packed, type_) for key, packed in rows}


async def schema_versions(database: Runs, keys: Iterable[str]) -> dict[str, SchemaVersion]:
    return await _parts(database, keys, "state", SchemaVersion)


async def version_fields(database: Runs, keys: Iterable[str]) -> dict[str, list[Field]]:
    return await _parts(database, keys, "fields", list[Field])


async def version_contents(database: Runs, keys: Iterable[str]) -> dict[str, str]:
    return await _parts(database, keys, "content", str)


async def spark_structs(database: Runs, keys: Iterable[str]) -> dict[str, dict[str, Any]]:
    return await _parts(database, keys, "sparkStruct", dict[str, Any])


@dataclass(frozen=True)
class SchemaList:
    include_deleted: bool = False
    order = "schema"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[Schema]]:
        hidden_too = listings[0].include_deleted
        rows = await database.run(_PAGE, after=after or "", includeDeleted=hidden_too, limit=first + 1)
        return [Page.of(rows, first, Schema)]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return [await database.run(_COUNT, after="", includeDeleted=listings[0].include_deleted)]


@dataclass(frozen=True)
class SchemaVersionList:
    """Newest first. The numbers have no gaps, so the keys of a page are known without looking."""

    schema: Schema
    order = "schemaVersion"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[SchemaVersion]]:
        before = int(after[:10]) if after and after.isdecimal() else None
        pages = [each._keys(before, first + 1) for each in listings]
        found = await schema_versions(database, {key for keys in pages for key in keys})
        rows = [[[str(found[key].number), found[key]] for key in keys] for keys in pages]
        return [Page.of(each, first, lambda version: version) for each in rows]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return [each.schema.latest for each in listings]

    def _keys(self, before: int | None, limit: int) -> list[str]:
        newest = self.schema.latest if before is None else min(self.schema.latest, before - 1)
        return [schema_version_key(self.schema.key, number) for number in range(newest, 0, -1)[:limit]]
