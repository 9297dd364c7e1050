"""Registrations. Each stays under the name that it was made with, and is numbered for the whole dataset."""

from collections.abc import Iterable

from graph_store import codec
from graph_store.database import Database, Runs, Transaction
from graph_store.errors import Conflict, NotFound
from graph_store.model.facts import Edit
from graph_store.model.keys import Ref, now
from graph_store.model.registry import Declaration, Registration, registration_slot, schema_version_key
from graph_store.reading.paging import END
from graph_store.registry.schemas import lock_visible_schema, version_fields
from graph_store.writing.changes import Changes
from graph_store.writing.declared import add_schema, open_dataset

_CREATE = """
CREATE (:Registration {slot: $slot, at: $at, schema: $schema, publishPath: $publishPath, state: $state})
"""
_BY_SLOT = "UNWIND $slots AS slot MATCH (r:Registration {slot: slot}) RETURN collect([slot, r.state])"
_PUBLISH_PATHS = f"""
UNWIND $names AS name
RETURN collect([name, COLLECT {{
  MATCH (r:Registration) USING INDEX r:Registration(slot) WHERE r.slot > name AND r.slot < name + '{END}'
  RETURN DISTINCT r.publishPath
}}])
"""


async def register_dataset(
    database: Database, ref: Ref, declared: Declaration, base: int | None, author: str | None
) -> None:
    """`base` is the number of the registration that this one is meant to follow; 0 for none."""

    async def work(transaction: Transaction) -> None:
        schema = await lock_visible_schema(transaction, declared.schema_name)
        number = schema.latest if declared.schema_number is None else declared.schema_number
        if not 1 <= number <= schema.latest:
            raise NotFound(
                f"The schema {schema.name!r} has no version {number}; its latest is {schema.latest}."
            )
        version = schema_version_key(schema.key, number)
        fields = (await version_fields(transaction, [version])).get(version, [])

        changes = Changes(transaction)
        facts = (await open_dataset(changes, ref)).dataset
        head = changes.catalog.head(ref.key)
        latest = held[0] if (held := (head.merged or head.dataset).registered) else 0
        if base is not None and base != latest:
            raise Conflict(
                f"The latest registration of {ref.name!r} is version {latest}, not {base}. "
                "Look at what has changed, and register again."
            )
        made = Registration(latest + 1, now(), author, version, declared.raw_path, declared.publish_path)
        facts.registered = made.number, made.at, add_schema(changes, ref.key, fields)
        facts.take_naming(made.at)
        if declared.description is not None:
            facts.edit(Edit(None, None, made.at, declared.description))
            head.listing = None
        await transaction.run(
            _CREATE,
            slot=registration_slot(ref.key, made.number),
            at=made.at,
            schema=schema.key,
            publishPath=made.publish_path,
            state=codec.encode(made),
        )
        await changes.write()

    await database.write(work)


async def registrations(database: Runs, slots: Iterable[str]) -> dict[str, Registration]:
    rows = await database.run(_BY_SLOT, slots=list(slots))
    return {slot: codec.decode(state, Registration) for slot, state in rows}


async def publish_paths(database: Runs, names: Iterable[str]) -> dict[str, list[str]]:
    """All that each name has ever been registered with."""
    return dict(await database.run(_PUBLISH_PATHS, names=list(names)))
