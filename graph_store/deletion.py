"""Soft deletion: hiding and restoring jobs, datasets and namespaces.

`deletedAt` is in microseconds. It is odd where a namespace's deletion set it and even otherwise,
which is how restoring a namespace leaves alone what was deleted separately.
"""

from dataclasses import dataclass

from graph_store.database import Database, Transaction
from graph_store.errors import Conflict
from graph_store.model.keys import DATASET, FOREVER, JOB, KEY_WIDTH, now, time_of
from graph_store.reading.scope import visible
from graph_store.writing.catalog import Entry
from graph_store.writing.changes import Changes
from graph_store.writing.revival import HIDDEN_NAMESPACES

# The barrier of what is being purged. No update is as late as this, and no restore.
DOOMED = FOREVER + 1

_LATEST = f"""
UNWIND [$key + '{JOB}', $key + '{DATASET}'] AS list
CALL (list) {{
  MATCH (e:Entity) USING INDEX e:Entity(recentHere) WHERE e.recentHere > list AND e.recentHere < list + 'g'
  RETURN e.recentHere AS place ORDER BY place DESC LIMIT 1
}}
RETURN max(substring(place, {KEY_WIDTH + 1}))
"""
_MEMBERS = "MATCH (e:Entity) USING INDEX e:Entity(inNamespace) WHERE e.inNamespace STARTS WITH $key"
# Goes on from `e` to all the names of its dataset, if it has several.
_ALIASES = """
WITH e WHERE e:Aliased
MATCH (head:Entity {key: coalesce(e.shown, e.key)})
UNWIND head.names AS name
MATCH (alias:Entity {key: name})
"""
_HIDE_MEMBERS = f"""
{_MEMBERS} AND {visible("e")}
SET e:Hidden
{_ALIASES}
SET alias:Hidden, alias.deletedAt = $at
"""
_RESTORE_MEMBERS = f"""
{_MEMBERS} AND e:Hidden AND coalesce(e.deletedAt, 1) % 2 = 1
REMOVE e:Hidden, e.deletedAt
{_ALIASES}
REMOVE alias:Hidden, alias.deletedAt
"""
# An update may have brought the namespace back without these, and it is about to get another date.
_DATE_LEFT_BEHIND = f"""
MATCH (n:Namespace {{key: $key}}) WHERE n.membersDeletedAt <> $at
CALL (n) {{ {_MEMBERS} AND e:Hidden AND e.deletedAt IS NULL SET e.deletedAt = n.membersDeletedAt }}
"""
_LOCK_NAMESPACE = (
    "MATCH (n:Namespace {key: $key}) SET n.locked = true RETURN [n.name, n.deletedAt, n.barrier]"
)
_DATE_NAMESPACE = """
MATCH (n:Namespace {key: $key}) SET n.deletedAt = $at, n.membersDeletedAt = $at, n.barrier = $barrier
"""


@dataclass
class LockedNamespace:
    name: str
    deleted_at: int | None
    barrier: int | None


async def lock_namespace(transaction: Transaction, key: str) -> LockedNamespace | None:
    found = await transaction.run(_LOCK_NAMESPACE, key=key)
    return LockedNamespace(*found) if found else None


def is_doomed(entry: Entry) -> bool:
    return entry.facts.barrier is not None and entry.facts.barrier[1] == DOOMED


async def set_hidden(database: Database, key: str, *, hidden: bool) -> bool:
    """Hides or restores the job or dataset with a name of this key. False if there is none."""

    async def work(transaction: Transaction) -> bool:
        changes = Changes(transaction)
        await changes.catalog.lock([key])
        entry, head = changes.catalog.entries[key], changes.catalog.head(key)
        found = entry.ref is not None and head.view.is_listed
        if found and hidden and (head.deleted_at is None or head.deleted_at % 2):
            head.deleted_at, head.listing = now() // 2 * 2, None
        elif found and not hidden:
            if is_doomed(head):
                raise Conflict("It is being purged, which cannot be undone.")
            head.updated_at = FOREVER  # as an update would, this brings back its namespace too
            changes.hidden_namespaces = await transaction.run(HIDDEN_NAMESPACES + "RETURN hiddenNamespaces")
        await changes.write()
        return found

    return await database.write(work)


async def set_namespace_hidden(database: Database, key: str, *, hidden: bool) -> bool:
    """False if there is no such namespace."""

    async def work(transaction: Transaction) -> bool:
        found = await lock_namespace(transaction, key)
        if found is None:
            return False
        at = barrier = None
        if hidden:
            at = found.deleted_at or now() | 1
            transaction.defer(_DATE_LEFT_BEHIND, key=key, at=at)
            transaction.defer(_HIDE_MEMBERS, key=key, at=at)
            latest = await transaction.run(_LATEST, key=key)
            barrier = found.barrier or (min(time_of(latest), at) if latest else at)
        else:
            await transaction.run(_RESTORE_MEMBERS, key=key)
        await transaction.run(_DATE_NAMESPACE, key=key, at=at, barrier=barrier)
        return True

    return await database.write(work)
