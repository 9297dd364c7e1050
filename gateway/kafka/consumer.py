"""Takes messages down the same road as HTTP's events, and acknowledges each only once it is stored."""

import asyncio
import logging
from collections import Counter, deque
from contextlib import suppress

import msgspec
from confluent_kafka import Message

from gateway.ingest import Report, ingest
from gateway.kafka.dead_letters import DeadLetters, place_of
from gateway.kafka.source import Source
from gateway.service import Service
from graph_store.errors import Unavailable
from graph_store.writing.queue import BATCH_EVENTS

log = logging.getLogger(__name__)

# One is read while Neo4j stores the other.
_BATCHES_AT_ONCE = 2
_LONGEST_PAUSE_SECONDS = 5


class Consumer:
    def __init__(self, service: Service, source: Source, dead_letters: DeadLetters | None) -> None:
        self.counts = Counter(stored=0, duplicate=0, expired=0, rejected=0)
        self._service = service
        self._source = source
        self._dead_letters = dead_letters
        self._stopping = asyncio.Event()
        self._storing: deque[tuple[list[Message], asyncio.Task[Report]]] = deque()

    def stop(self) -> None:
        self._stopping.set()

    async def run(self) -> None:
        """Until stopped. What could not be stored by then is left for the partitions' next consumer."""
        self._source.join()
        try:
            with suppress(Unavailable):
                while not self._stopping.is_set():
                    if messages := await asyncio.to_thread(self._source.poll, BATCH_EVENTS):
                        self._storing.append((messages, asyncio.create_task(self._store(messages))))
                    await self._settle(leaving=_BATCHES_AT_ONCE - 1 if messages else 0)
                await self._settle(leaving=0)
        finally:
            self.stop()
            await asyncio.gather(*(task for _, task in self._storing), return_exceptions=True)

    async def _store(self, messages: list[Message]) -> Report:
        pause = 0.25
        while True:
            try:
                return await ingest(self._service, [msgspec.Raw(each.value() or b"") for each in messages])
            except Unavailable as error:
                log.warning("Waiting to store %s and what follows: %s", place_of(messages[0]), error)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stopping.wait(), pause)
                if self._stopping.is_set():
                    raise
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def _settle(self, leaving: int) -> None:
        """In the order read, as an offset vouches for all before it."""
        while len(self._storing) > leaving:
            messages, storing = self._storing.popleft()
            report = await storing
            rejected = [(messages[index], reason) for index, reason in report.rejected.items()]
            for message, reason in rejected:
                log.warning("Rejected %s: %s", place_of(message), reason)
            if rejected and self._dead_letters:
                await asyncio.to_thread(self._dead_letters.send, rejected)
            self._source.acknowledge(messages)
            self.counts.update(
                stored=report.accepted,
                duplicate=report.duplicates,
                expired=report.expired,
                rejected=len(rejected),
            )
