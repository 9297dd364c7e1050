"""A sweep: versions, then the runs that no version holds any more, then what those leave unused.

Each batch is a transaction that leaves the store whole, and what is gone is not selected again. So a
sweep that was cut short is resumed by running it once more, under the same terms and record.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from graph_store.database import Database, Transaction
from graph_store.model.keys import DATASET, JOB, now
from graph_store.retention.collection import collect_blobs, drop_pages
from graph_store.retention.expiry import Expiry
from graph_store.retention.policies import PolicyList
from graph_store.retention.records import Lease, LeaseLost, Sweep, sweeps
from graph_store.retention.scanning import Lists
from graph_store.retention.selection import Candidate, candidates, cuts
from graph_store.retention.subjects import Subject, Subjects, Terms
from graph_store.retention.tally import Tally
from graph_store.writing.changes import Changes
from graph_store.writing.queue import Writer

T = TypeVar("T")


async def sweep_now(
    database: Database, writer: Writer, terms: Terms, lease_seconds: float, started_by: str | None
) -> Sweep:
    lease = await database.write(
        lambda transaction: Lease.open(transaction, terms, lease_seconds, started_by)
    )
    sweep = await _Sweeping(database, writer, lease).run()
    assert sweep, "one that was asked for is always recorded"
    return sweep


async def sweep_if_due(
    database: Database, writer: Writer, interval_seconds: float, lease_seconds: float
) -> Sweep | None:
    """Resumes a sweep that was abandoned, or starts one if it is time. It does neither beside another."""

    async def claim(transaction: Transaction) -> Lease | None:
        turn = await Lease.take_turn(transaction, interval_seconds, lease_seconds)
        if isinstance(turn, Lease) or not turn:
            return turn or None
        at, (page,) = now(), await PolicyList.pages(transaction, [PolicyList()], 2**31 - 2, None)
        scopes = [each.scope for each in page.items if each.effective_at <= at and not each.rule.keeps_all]
        return await Lease.open(transaction, Terms(scopes, at, True), lease_seconds, None) if scopes else None

    lease = await database.write(claim)
    return await _Sweeping(database, writer, lease).run() if lease else None


class _Leader:
    """Reads what is so now. A replica that lags might show a blob as unused, or a policy that has gone."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def run(self, statement: str, /, **parameters: Any) -> Any:
        return await self._database.write(lambda transaction: transaction.run(statement, **parameters))


class _PoliciesChanged(Exception):
    """What was selected under the policies as they were must be selected again."""


async def _in_lanes(
    work: Callable[[Sequence[Subject]], Awaitable[None]], subjects: Sequence[Subject]
) -> None:
    """Two halves of a chunk go at once, so that Neo4j deletes one's batch while the other's is selected.

    That leaves neither idle, so it would double the latency of events that arrive meanwhile.
    """
    middle = len(subjects) // 2
    lanes = [work(half) for half in (subjects[:middle], subjects[middle:]) if half]
    for ending in await asyncio.gather(*lanes, return_exceptions=True):
        if ending:
            raise ending


class _Sweeping:
    def __init__(self, database: Database, writer: Writer, lease: Lease) -> None:
        self._database = database
        self._writer = writer
        self._lease = lease
        self._leader = _Leader(database)
        self._subjects = Subjects(self._leader, lease.terms)
        self._revision = 0

    async def run(self) -> Sweep | None:
        """A scheduled sweep that took nothing leaves no record."""
        with suppress(LeaseLost):
            await self._each_chunk(DATASET, self._sweep_datasets)
            await self._each_chunk(JOB, self._sweep_jobs)
            _, tally = await self._database.write(self._lease.renew)
            if tally != Tally():
                await self._each_chunk(DATASET, self._tidy)
                await self._each_chunk(JOB, self._tidy)
            await self._database.write(self._lease.close)
        return (await sweeps(self._leader, [self._lease.key])).get(self._lease.key)

    async def _each_chunk(self, kind: str, work: Callable[[Sequence[Subject]], Awaitable[None]]) -> None:
        after: str | None = ""
        while after is not None:
            self._revision, _ = await self._database.write(self._lease.renew)
            subjects, onward = await self._subjects.chunk(kind, after)
            with suppress(_PoliciesChanged):
                await (work(subjects) if self._writer.is_busy else _in_lanes(work, subjects))
                after = onward

    async def _sweep_datasets(self, subjects: Sequence[Subject]) -> None:
        async for batch in self._candidates(Lists.VERSIONS, subjects):
            await self._expire(partial(Expiry.of_versions, batch=batch))
        await self._sweep_declarations(subjects)

    async def _sweep_jobs(self, subjects: Sequence[Subject]) -> None:
        async for batch in self._candidates(Lists.RUNS, subjects):
            while batch:
                batch = await self._expire(partial(Expiry.of_runs, batch=batch))
        await self._sweep_declarations(subjects)

    async def _sweep_declarations(self, subjects: Sequence[Subject]) -> None:
        async for batch in self._candidates(Lists.EVENTS, subjects):
            await self._expire(partial(Expiry.of_declarations, batch=batch))

    async def _candidates(self, lists: Lists, subjects: Sequence[Subject]) -> AsyncIterator[list[Candidate]]:
        async for batch in candidates(self._leader, lists, await cuts(self._leader, lists, subjects)):
            yield batch

    async def _tidy(self, subjects: Sequence[Subject]) -> None:
        names = [name for subject in subjects for name in subject.entity.names]
        await collect_blobs(self._leader, self._transact, names)
        await drop_pages(self._leader, self._transact, names)

    async def _transact(self, work: Callable[[Changes], Awaitable[T]]) -> T:
        return await self._expire(lambda expiry: work(expiry.changes))

    async def _expire(self, work: Callable[[Expiry], Awaitable[T]]) -> T:
        async def held(transaction: Transaction) -> T:
            expiry = Expiry(Changes(transaction))
            result = await work(expiry)
            await expiry.changes.write()
            # Last, as all batches share this lock. Without the lease, or under new policies, it is undone.
            revision, before = await self._lease.renew(transaction)
            if revision != self._revision:
                raise _PoliciesChanged
            if expiry.tally != Tally():
                await self._lease.count(transaction, before + expiry.tally, expiry.shares)
            return result

        return await self._database.write(held)
