"""Group commit: concurrent requests join one transaction, and each is answered when it commits."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat

from neo4j.exceptions import Neo4jError

from graph_store.database import Database, OutOfMemory, Transaction
from graph_store.errors import BadInput, GatewayError, Unavailable
from graph_store.failures import Failure, failure_of
from graph_store.model.events import Event, Outcome
from graph_store.writing.batch import Batch

log = logging.getLogger(__name__)

BATCH_EVENTS = 500
BATCH_BYTES = 8 * 2**20
# Also the longest that a gateway which vanishes in mid-batch can keep others waiting for its locks.
_BATCH_SECONDS = 120
_BUSY_SECONDS = 0.25
_PAUSES_BEFORE_ATTEMPTS_ALONE = (0, 0.1, 0.4)
# This statement is itself one of them.
_TRANSACTIONS = "SHOW TRANSACTIONS YIELD transactionId RETURN count(*)"

Result = Outcome | GatewayError


@dataclass(slots=True)
class _Request:
    events: Sequence[Event]
    size: int
    answer: asyncio.Future[list[Result]]


class Writer:
    def __init__(self, database: Database, max_queued: int) -> None:
        self._database = database
        self._max_queued = max_queued
        self._waiting: deque[_Request] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._busy_until = 0.0
        self.queued = 0
        # Set unless a batch is being folded. Reading the next batch only then keeps Neo4j and us both busy.
        self.lull = asyncio.Event()
        self.lull.set()

    @property
    def is_busy(self) -> bool:
        """Whether events are arriving, so that work which can wait should give way."""
        return self.queued > 0 or time.monotonic() < self._busy_until

    def submit(self, events: Sequence[Event]) -> asyncio.Future[list[Result]]:
        """Queues up to a batch of events. Each result is how its event was stored, or why it was not."""
        if self.queued and self.queued + len(events) > self._max_queued:
            raise Unavailable(
                f"Over {self._max_queued:,} events are waiting to be stored (GATEWAY_MAX_QUEUED_EVENTS). "
                "Try again shortly."
            )
        size = sum(len(event.payload) for event in events)
        request = _Request(events, size, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        self.queued += len(events)
        self._busy_until = time.monotonic() + _BUSY_SECONDS
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return request.answer

    async def finish(self) -> None:
        if self._draining:
            await self._draining

    async def _drain(self) -> None:
        while self._waiting:
            requests = self._next_batch()
            events = [event for request in requests for event in request.events]
            try:
                results = iter(await self._store(events))
            except Unavailable as outage:
                # Those who wait behind are told now, while their clients still listen.
                requests += self._waiting
                self._waiting.clear()
                results = repeat(outage)
            for request in requests:
                self.queued -= len(request.events)
                answer = [next(results) for _ in request.events]
                if not request.answer.done():
                    request.answer.set_result(answer)

    def _next_batch(self) -> list[_Request]:
        requests = [self._waiting.popleft()]
        count, size = len(requests[0].events), requests[0].size
        while self._waiting:
            count, size = count + len(self._waiting[0].events), size + self._waiting[0].size
            if count > BATCH_EVENTS or size > BATCH_BYTES:
                break
            requests.append(self._waiting.popleft())
        return requests

    async def _store(self, events: list[Event]) -> list[Result]:
        """A batch that fails is halved until the event at fault stands alone. Raises only for an outage."""
        stored = await self._attempt(events)
        if not isinstance(stored, Exception):
            return list(stored)
        if len(events) == 1:
            return [await self._judge(events[0])]
        half = len(events) // 2
        return await self._store(events[:half]) + await self._store(events[half:])

    async def _attempt(self, events: list[Event]) -> list[Outcome] | Exception:
        try:
            return await self._database.write(partial(self._write, events=events), seconds=_BATCH_SECONDS)
        except OutOfMemory as error:
            return error
        except Unavailable:
            raise
        except Exception as error:
            return error

    async def _write(self, transaction: Transaction, events: list[Event]) -> list[Outcome]:
        batch = await Batch.load(transaction, events)
        self.lull.clear()
        try:
            return await batch.store()
        finally:
            self.lull.set()

    async def _judge(self, event: Event) -> Result:
        """Producers never resend a rejected event, so it must fail every time, and by a fault of its own."""
        undisturbed = True
        for pause in _PAUSES_BEFORE_ATTEMPTS_ALONE:
            await asyncio.sleep(pause)
            undisturbed &= await self._is_neo4j_idle()
            stored = await self._attempt([event])
            if not isinstance(stored, Exception):
                return stored[0]
            error = stored
            if _is_refusal(error):
                break
        return _verdict(error, undisturbed and await self._is_neo4j_idle())

    async def _is_neo4j_idle(self) -> bool:
        try:
            return bool(await self._database.write(lambda transaction: transaction.run(_TRANSACTIONS)) == 1)
        except (Neo4jError, OutOfMemory):
            return False


def _is_refusal(error: Exception) -> bool:
    return isinstance(error, Neo4jError) and failure_of(error) in (Failure.REFUSED, Failure.TOO_LARGE)


def _verdict(error: Exception, undisturbed: bool) -> GatewayError:
    if isinstance(error, OutOfMemory):
        if not undisturbed:
            return error
        log.error("An event is too large for Neo4j's heap.")
        return BadInput(
            "The event needs more memory than Neo4j has (GATEWAY_NEO4J_HEAP for the private one)."
        )
    if isinstance(error, Neo4jError):
        # Its message may quote the event, so only the code is logged.
        log.error("Neo4j did not store an event: %s", error.code)
        if _is_refusal(error):
            return BadInput(f"Neo4j refused the event ({error.code}).")
        return Unavailable(f"Neo4j failed to store the event ({error.code}). Try again shortly.")
    log.error("An event could not be stored.", exc_info=error)
    if isinstance(error, MemoryError):
        return Unavailable("The gateway is short of memory. Try again shortly.")
    return GatewayError("The event could not be stored. The gateway's log has the cause.")
