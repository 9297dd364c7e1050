"""Collects what expiry has left without a use: blobs that nothing refers to, and old ledger pages.

A job's or a name's history may be too long to search under its lock. So a blob that seems unused is
first *condemned*, then searched for again, and deleted only if it is condemned still: an event that
reports it meanwhile lifts the sentence.
"""

import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeAlias

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.keys import JOB, KEY_WIDTH, ListOf, encode_time, time_of
from graph_store.reading.paging import END
from graph_store.retention.scanning import Lists
from graph_store.turns import taking_turns
from graph_store.writing.changes import Changes

# Runs the work in a transaction of the sweep.
Transact: TypeAlias = Callable[[Callable[[Changes], Awaitable[Any]]], Awaitable[Any]]

_BLOBS = 5000
_PAGES = 2000
_HOLDERS = 500
# Whatever holds a key holds it as plain text, so a field that is added later is searched too.
# In MessagePack, a text of this length follows the byte 0xd9 and the length.
_BLOB_WIDTH = 2 * KEY_WIDTH - 1
_BLOB_KEY = re.compile(rb"\xd9\x%02x([0-9a-f]{%d})" % (_BLOB_WIDTH, _BLOB_WIDTH))

_STORED = """
UNWIND $owners AS owner
CALL (owner) {
  MATCH (b:Blob) USING INDEX b:Blob(key) WHERE b.key > owner[1] AND b.key < owner[0] + 'g'
  RETURN b.key AS key ORDER BY key LIMIT $limit
}
WITH key LIMIT $limit
RETURN collect(key)
"""
_FACTS = """
UNWIND $keys AS key
MATCH (e:Entity {key: key})
OPTIONAL MATCH (head:Entity {key: coalesce(e.shown, key)})
RETURN collect(e.facts) + collect(head.merged)
"""
_RUNS = "UNWIND $keys AS key MATCH (r:Run {key: key}) RETURN collect(r.state)"
_VERSIONS = "UNWIND $slots AS slot MATCH (v:Version {slot: slot}) RETURN collect(v.state)"
_CONDEMN = "UNWIND $keys AS key MATCH (b:Blob {key: key}) SET b.condemned = $sentence"
_DELETE = "UNWIND $keys AS key MATCH (b:Blob {key: key}) WHERE b.condemned = $sentence DELETE b"
_PAGED = """
UNWIND $names AS name
WITH name WHERE EXISTS { MATCH (p:Page) USING INDEX p:Page(slot) WHERE p.slot > name AND p.slot < name + 'g' }
RETURN collect(name)
"""
_COVERING = f"""
UNWIND $owners AS row
CALL (row) {{
  MATCH (p:Page) USING INDEX p:Page(slot) WHERE p.slot > row[0] AND p.slot <= row[0] + row[1]
  RETURN p.slot AS slot ORDER BY slot DESC LIMIT 1
}}
RETURN collect([row[0], substring(slot, {KEY_WIDTH})])
"""
_DELETE_PAGES = """
UNWIND $owners AS row
MATCH (p:Page) USING INDEX p:Page(slot) WHERE p.slot > row[0] AND p.slot < row[0] + row[1]
WITH p LIMIT $limit
WITH collect(p) AS pages
FOREACH (p IN pages | DELETE p)
RETURN size(pages)
"""


async def collect_blobs(database: Runs, transact: Transact, names: Sequence[str]) -> None:
    owners = [[name, name] for name in names]
    while owners and (stored := await database.run(_STORED, owners=owners, limit=_BLOBS)):
        if unused := await _unused(database, set(stored)):
            await _collect(database, transact, unused)
        last = stored[-1]
        rest = [[name, name] for name in names[names.index(last[:KEY_WIDTH]) + 1 :]]
        owners = [[last[:KEY_WIDTH], last], *rest] if len(stored) == _BLOBS else []


async def _collect(database: Runs, transact: Transact, blobs: set[str]) -> None:
    sentence = secrets.token_hex(8)

    async def carry_out(statement: str, blobs: set[str]) -> None:
        async def work(changes: Changes) -> None:
            # Ingest does not write, and so does not reprieve, a blob that its owner's facts refer to.
            transaction = changes.catalog.transaction
            await changes.catalog.lock(_owners(blobs))
            keys = await _without(blobs, await transaction.run(_FACTS, keys=_owners(blobs)))
            await transaction.run(statement, keys=list(keys), sentence=sentence)

        await transact(work)

    await carry_out(_CONDEMN, blobs)
    await carry_out(_DELETE, await _unused(database, blobs))


async def _unused(database: Runs, blobs: set[str]) -> set[str]:
    blobs = await _without(blobs, await database.run(_FACTS, keys=_owners(blobs)))
    for lists in (Lists.VERSIONS, Lists.WRITERS, Lists.RUNS):
        remaining = [(name, END) for name in _owners(blobs) if (name[0] == JOB) == (lists is Lists.RUNS)]
        # Newest first, since a late event can only move a run to where the search has yet to come.
        while page := await lists.page(database, [([name], high) for name, high in remaining], _HOLDERS):
            if lists is Lists.VERSIONS:
                slots = [ListOf.VERSIONS.of(remaining[index][0]) + position for index, position in page]
                states = await database.run(_VERSIONS, slots=slots)
            else:
                states = await database.run(_RUNS, keys=[position[-KEY_WIDTH:] for _, position in page])
            blobs = await _without(blobs, states, packed=lists is not Lists.VERSIONS)
            (index, position), unsettled = page[-1], set(_owners(blobs) if len(page) == _HOLDERS else ())
            remaining = [(remaining[index][0], position), *remaining[index + 1 :]]
            remaining = [stretch for stretch in remaining if stretch[0] in unsettled]
    return blobs


async def _without(blobs: set[str], states: list[bytes], *, packed: bool = False) -> set[str]:
    used: set[bytes] = set()
    async for state in taking_turns(states):
        used.update(_BLOB_KEY.findall(codec.decompress(state) if packed else state))
    return blobs - {key.decode() for key in used}


def _owners(blobs: set[str]) -> list[str]:
    return sorted({blob[:KEY_WIDTH] for blob in blobs})


async def drop_pages(database: Runs, transact: Transact, names: Sequence[str]) -> None:
    """Drops the pages that end before the horizon. The periods on claims are what is left of them."""
    paged = await database.run(_PAGED, names=names)

    async def work(changes: Changes) -> int:
        catalog = changes.catalog
        await catalog.lock(paged)
        horizons = [[name, encode_time(catalog.entries[name].facts.horizon)] for name in paged]
        floors = []
        for name, start in await catalog.transaction.run(_COVERING, owners=horizons):
            entry = catalog.entries[name]
            if ledger := entry.ledger:
                last = ledger.last_page.start
                floor = last if last <= entry.facts.horizon else time_of(start)
                if floor > ledger.floor:
                    ledger.floor = floor
                    entry.stored_ledger, entry.changed = codec.pack(ledger), True
                floors.append([name, encode_time(ledger.floor)])
        return int(await catalog.transaction.run(_DELETE_PAGES, owners=floors, limit=_PAGES))

    while paged and await transact(work) == _PAGES:
        pass
