"""Group commit: concurrent requests join one transaction, and each is answered when it commits."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from neo4j.exceptions import Neo4jError

from graph_store.database import Database
from graph_store.errors import BadInput, GatewayError, Unavailable
from graph_store.model.events import Event, Outcome
from graph_store.writing.batch import store_events

log = logging.getLogger(__name__)

BATCH_EVENTS = 500
BATCH_BYTES = 8 * 2**20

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
        self.queued = 0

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
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return request.answer

    async def finish(self) -> None:
        if self._draining:
            await self._draining

    async def _drain(self) -> None:
        while self._waiting:
            requests = self._next_batch()
            results = iter(await self._store([event for request in requests for event in request.events]))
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
        """A batch that is refused is halved until the event at fault stands alone."""
        try:
            return list(await self._database.write(lambda transaction: store_events(transaction, events)))
        except Unavailable as error:
            return [error] * len(events)
        except Exception as error:
            if len(events) > 1:
                half = len(events) // 2
                return await self._store(events[:half]) + await self._store(events[half:])
            if isinstance(error, Neo4jError):
                # Its message may quote the event, so only the code is logged.
                log.error("Neo4j refused an event: %s", error.code)
                return [BadInput(f"Neo4j refused the event ({error.code}).")]
            log.exception("An event could not be stored.")
            return [GatewayError("The event could not be stored. The gateway's log has the cause.")]
