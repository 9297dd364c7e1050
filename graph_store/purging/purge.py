"""A purge from beginning to end.

It first dooms the names, after which nothing brings them back. Each batch then erases some of what
they have, under their locks, and the batch that finds nothing more erases the names themselves. So an
event that names one meanwhile is erased with it, and any gateway can finish what another began.
"""

from collections.abc import Sequence
from functools import partial

from graph_store.database import Database, Transaction
from graph_store.deletion import DOOMED, is_doomed, lock_namespace
from graph_store.errors import BadInput, Conflict, NotFound
from graph_store.model.keys import JOB, now
from graph_store.purging.belongings import erase_events, erase_job_versions, erase_rest, erase_runs
from graph_store.purging.neighbours import leave_claims, leave_runs
from graph_store.reading.scope import visible
from graph_store.writing.changes import Changes

_NAMES = 100
# Each says whether it has filled the transaction, and so may have more to do.
_STEPS = erase_job_versions, erase_runs, leave_runs, erase_events, leave_claims, erase_rest

_DOOM = "UNWIND $keys AS key MATCH (e:Entity {key: key}) SET e:Doomed"
_DOOMED = "MATCH (e:Doomed) WITH e LIMIT $limit RETURN collect(e.key)"
_ERASE = """
UNWIND $keys AS key
MATCH (e:Entity {key: key})
CALL (e) { UNWIND e.labels AS slot MATCH (m:Mark {slot: slot}) DELETE m }
CALL (key) { MATCH (p:Policy {key: key}) DELETE p }
DETACH DELETE e
"""
# Jobs come first in this order, which spares their runs from being edited before they are erased.
_MEMBERS = """
MATCH (e:Entity) USING INDEX e:Entity(inNamespace) WHERE e.inNamespace STARTS WITH $key
WITH e ORDER BY e.inNamespace
"""
_FIRST_MEMBERS = f"{_MEMBERS} LIMIT $limit RETURN collect(e.key)"
_VISIBLE_MEMBER = f"""
{_MEMBERS}
WITH e WHERE {visible("e")} AND (e:Job OR e:Dataset OR e.shown IS NOT NULL)
RETURN e.key LIMIT 1
"""
_ERASE_NAMESPACE = """
CALL () { MATCH (p:Policy {key: $key}) DELETE p }
MATCH (n:Namespace {key: $key})
DELETE n
"""


async def purge_entity(database: Database, key: str, confirmed_name: str) -> None:
    """Of the job or dataset that has a name with this key."""

    async def begin(transaction: Transaction) -> list[str]:
        changes = Changes(transaction)
        await changes.catalog.lock([key])
        ((head, *others),) = (await changes.catalog.members([key])).values()
        if head.ref is None or not head.view.is_listed:
            raise NotFound(f"There is no job or dataset with the id {key!r:.80}.")
        names = [entry.ref.name for entry in (head, *others) if entry.ref]
        _check("job" if key[0] == JOB else "dataset", names, confirmed_name, head.deleted_at)
        return await _doom(changes, [key])

    await _erase(database, await database.write(begin))


async def purge_namespace(database: Database, key: str, confirmed_name: str) -> None:
    """With its jobs, and with each dataset that has a name in it."""

    async def advance(transaction: Transaction, first: bool) -> list[str]:
        if (found := await lock_namespace(transaction, key)) is None:
            if first:
                raise NotFound(f"There is no namespace with the id {key!r:.80}.")
            return []
        _check("namespace", [found.name], confirmed_name, found.deleted_at)
        if first and await transaction.run(_VISIBLE_MEMBER, key=key):
            raise _revived()
        if members := await transaction.run(_FIRST_MEMBERS, key=key, limit=_NAMES):
            return await _doom(Changes(transaction), members)
        await transaction.run(_ERASE_NAMESPACE, key=key)
        return []

    names = await database.write(partial(advance, first=True))
    while names:
        await _erase(database, names)
        names = await database.write(partial(advance, first=False))


async def resume_purges(database: Database) -> None:
    while names := await database.run(_DOOMED, limit=_NAMES):
        await _erase(database, names)


def _check(kind: str, names: Sequence[str], confirmed_name: str, deleted_at: int | None) -> None:
    if confirmed_name not in names:
        raise BadInput(
            f"`confirmName` is {confirmed_name!r:.200}, which is not the name of the {kind} with this id."
        )
    if deleted_at is None:
        raise Conflict(f"The {kind} {names[0]!r} is not deleted. Call delete{kind.title()} first.")


def _revived() -> Conflict:
    return Conflict(
        "Something in the namespace has come back since it was deleted. Call deleteNamespace again."
    )


async def _doom(changes: Changes, keys: Sequence[str]) -> list[str]:
    """Each name becomes a dataset by itself that no event can join to another, and so doom that too."""
    catalog = changes.catalog
    await catalog.lock(keys)
    groups = [group for group in (await catalog.members(keys)).values() if group[0].ref]
    if any(group[0].deleted_at is None and group[0].view.is_listed for group in groups):
        raise _revived()
    at = now() // 2 * 2
    for group in groups:
        for entry in group:
            entry.deleted_at, entry.facts.barrier = at, (at, DOOMED)
            entry.changed, entry.listing = True, None
            if entry.key[0] != JOB:
                entry.dataset.unlinked, entry.dataset.user_links = True, []
        changes.relinked.update(entry.key for entry in group if len(group) > 1)
    names = [entry.key for group in groups for entry in group]
    await changes.write()
    await catalog.transaction.run(_DOOM, keys=names)
    return names


async def _erase(database: Database, names: Sequence[str]) -> None:
    async def batch(transaction: Transaction) -> bool:
        changes = Changes(transaction)
        await changes.catalog.lock(names)
        # Another gateway may have finished with one, and an event may have made it afresh since.
        doomed = [name for name in names if is_doomed(changes.catalog.entries[name])]
        for step in _STEPS:
            if await step(changes, doomed):
                await changes.write()
                return True
        await changes.write()
        await transaction.run(_ERASE, keys=doomed)
        return False

    while await database.write(batch):
        pass
