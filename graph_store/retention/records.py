"""The record of each sweep, the lease by which one gateway holds it, and each dataset's share in it.

Leases go by Neo4j's clock, as gateways' clocks may differ. A sweep's key begins with its time.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from msgspec import structs

from graph_store import codec
from graph_store.database import Runs, Transaction
from graph_store.model.keys import KEY_WIDTH, SWEEP, TIME_WIDTH, encode_time, now, time_of
from graph_store.reading.paging import END, Page
from graph_store.retention.policies import LOCK, current_revision
from graph_store.retention.subjects import Terms
from graph_store.retention.tally import Tally

SHARES_KEPT = 50
_KEPT_FOR = 366 * 86_400 * 10**6
_ALL = SWEEP * KEY_WIDTH
_RECORD = "s.slot, s.finishedAt, s.startedBy, s.tally"
_OF_ALL = f"MATCH (s:Sweep) USING INDEX s:Sweep(slot) WHERE s.slot > '{_ALL}' AND s.slot < '{_ALL}' + $before"

_OPEN = """
CREATE (:Sweep {
  slot: $slot, startedBy: $startedBy, terms: $terms, tally: $tally, holder: $holder,
  heldUntil: timestamp() + $lease
})
"""
_HOLD = f"""
{LOCK}
WITH retention
MATCH (s:Sweep {{slot: $slot}}) WHERE s.holder = $holder
SET s.heldUntil = timestamp() + $lease
RETURN [coalesce(retention.revision, 0), s.tally]
"""
_STATE = f"""
{LOCK}
RETURN [coalesce(retention.scheduledAt, 0) + $interval <= timestamp(), COLLECT {{
  MATCH (s:Sweep) USING INDEX s:Sweep(heldUntil) WHERE s.heldUntil IS NOT NULL
  RETURN [s.slot, s.terms, s.heldUntil > timestamp()]
}}]
"""
_SCHEDULE = f"{LOCK}, retention.scheduledAt = timestamp()"
_TAKE_OVER = "MATCH (s:Sweep {slot: $slot}) SET s.holder = $holder, s.heldUntil = timestamp() + $lease"
_TALLIES = "UNWIND $slots AS slot MATCH (s:Sweep {slot: slot}) RETURN collect([slot, s.tally])"
_COUNT = f"""
CALL () {{
  UNWIND $new AS name
  CALL (name) {{
    MATCH (s:Sweep) USING INDEX s:Sweep(slot) WHERE s.slot > name AND s.slot < name + 'g'
    WITH s ORDER BY s.slot DESC SKIP {SHARES_KEPT - 1}
    DELETE s
  }}
}}
UNWIND $rows AS row
MERGE (s:Sweep {{slot: row[0]}})
SET s.tally = row[1]
"""
_CLOSE = f"""
CALL () {{ {_OF_ALL} AND s.heldUntil IS NULL DELETE s }}
MATCH (s:Sweep {{slot: $slot}})
SET s.finishedAt = $now, s.terms = null, s.holder = null, s.heldUntil = null
WITH s WHERE $forget
DELETE s
"""
_RECORDS = f"UNWIND $keys AS key MATCH (s:Sweep {{slot: '{_ALL}' + key}}) RETURN collect([{_RECORD}])"
_PAGE = f"{_OF_ALL} WITH s ORDER BY s.slot DESC LIMIT $limit RETURN collect([{_RECORD}])"
_SWEEP_COUNT = f"{_OF_ALL} RETURN count(s)"
_SHARES = f"""
UNWIND $names AS name
MATCH (s:Sweep) USING INDEX s:Sweep(slot) WHERE s.slot > name AND s.slot < name + 'g'
RETURN collect([substring(s.slot, {KEY_WIDTH}), s.tally])
"""


class LeaseLost(Exception):
    """Another gateway has taken the sweep over."""


@dataclass(frozen=True)
class Lease:
    """One gateway's right to go on with a sweep. Every batch renews it, and fails if it has passed on."""

    key: str
    terms: Terms
    seconds: float
    holder: str

    @classmethod
    async def open(
        cls, transaction: Transaction, terms: Terms, seconds: float, started_by: str | None
    ) -> Self:
        terms = structs.replace(terms, revision=await current_revision(transaction))
        key = SWEEP + encode_time(terms.at) + secrets.token_hex(2)[: KEY_WIDTH - TIME_WIDTH - 1]
        lease = cls(key, terms, seconds, secrets.token_hex(8))
        await lease._run(
            transaction, _OPEN, startedBy=started_by, terms=codec.pack(terms), tally=codec.encode(Tally())
        )
        return lease

    @classmethod
    async def take_turn(cls, transaction: Transaction, interval: float, seconds: float) -> Self | bool:
        """The lease of a sweep whose gateway has died. With none, whether the caller is to start one."""
        due, unfinished = await transaction.run(_STATE, interval=round(interval * 1000))
        if any(held for _, _, held in unfinished):
            return False
        if unfinished:
            slot, terms, _ = unfinished[0]
            lease = cls(slot[KEY_WIDTH:], codec.unpack(terms, Terms), seconds, secrets.token_hex(8))
            await lease._run(transaction, _TAKE_OVER)
            return lease
        if due:
            await transaction.run(_SCHEDULE)
        return bool(due)

    async def renew(self, transaction: Transaction) -> tuple[int, Tally]:
        """Takes the lock of all sweeps. Returns the policies' revision, and what has expired so far."""
        if (held := await self._run(transaction, _HOLD)) is None:
            raise LeaseLost
        return held[0], codec.decode(held[1], Tally)

    async def count(self, transaction: Transaction, total: Tally, shares: Mapping[str, Tally]) -> None:
        """Sets the total, and adds to the shares of these dataset names."""
        tallies = {name + self.key: tally for name, tally in shares.items()}
        stored = dict(await transaction.run(_TALLIES, slots=list(tallies))) if tallies else {}
        for slot, before in stored.items():
            tallies[slot] += codec.decode(before, Tally)
        rows = [[slot, codec.encode(tally)] for slot, tally in (tallies | {_ALL + self.key: total}).items()]
        transaction.defer(_COUNT, rows=rows, new=[name for name in shares if name + self.key not in stored])

    async def close(self, transaction: Transaction) -> None:
        """A scheduled sweep that found nothing leaves no record."""
        _, tally = await self.renew(transaction)
        forget = self.terms.scheduled and tally == Tally()
        await self._run(
            transaction, _CLOSE, now=now(), forget=forget, before=SWEEP + encode_time(now() - _KEPT_FOR)
        )

    async def _run(self, transaction: Transaction, statement: str, **parameters: object) -> Any:
        lease = round(self.seconds * 1000)
        return await transaction.run(
            statement, slot=_ALL + self.key, holder=self.holder, lease=lease, **parameters
        )


@dataclass(frozen=True)
class Sweep:
    key: str
    finished_at: int | None
    started_by: str | None
    tally: Tally
    dataset: str = ""  # whose share the tally is, if it is not the whole

    @classmethod
    def of(cls, slot: str, finished_at: int | None, started_by: str | None, tally: bytes) -> Self:
        return cls(slot[KEY_WIDTH:], finished_at, started_by, codec.decode(tally, Tally))

    @property
    def started_at(self) -> int:
        return time_of(self.key[1:])


async def sweeps(database: Runs, keys: Iterable[str]) -> dict[str, Sweep]:
    return {(sweep := Sweep.of(*row)).key: sweep for row in await database.run(_RECORDS, keys=list(keys))}


async def shares_of(database: Runs, names: Sequence[str]) -> list[Sweep]:
    """Each recent sweep that took something of the dataset with these names, newest first."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    for key, tally in await database.run(_SHARES, names=list(names)):
        tallies[key] += codec.decode(tally, Tally)
    found = await sweeps(database, tallies)
    return [replace(found[key], tally=tallies[key], dataset=names[0]) for key in sorted(found, reverse=True)]


@dataclass(frozen=True)
class SweepList:
    """All sweeps, or the shares of the dataset that has these names."""

    names: Sequence[str] | None = None
    order = "sweep"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[Sweep]]:
        (only,) = listings
        if only.names is None:
            found = [
                Sweep.of(*row) for row in await database.run(_PAGE, before=after or END, limit=first + 1)
            ]
        else:
            found = [sweep for sweep in await shares_of(database, only.names) if sweep.key < (after or END)]
        return [Page.of([[sweep.key, sweep] for sweep in found], first, lambda sweep: sweep)]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return [
            await database.run(_SWEEP_COUNT, before=END)
            if each.names is None
            else len(await shares_of(database, each.names))
            for each in listings
        ]
