"""What every request of one gateway shares: its settings, its connection, its writer and its gate."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from gateway import metrics
from gateway.access.gate import Gate, open_gate
from gateway.settings import Settings
from gateway.tables.storage import Storage
from gateway.transitions import Feed
from graph_store.address import Address
from graph_store.database import Database
from graph_store.errors import Unavailable
from graph_store.migrations import migrate
from graph_store.model.events import Event
from graph_store.writing.queue import Result, Writer


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    writer: Writer
    storage: Storage
    gate: Gate
    feed: Feed

    def submit(self, events: Sequence[Event]) -> asyncio.Future[list[Result]]:
        """Hands events to the writer, and measures the wait."""
        count, began = len(events), time.perf_counter()
        try:
            results = self.writer.submit(events)
        except Unavailable:
            metrics.EVENTS["unavailable"].inc(count)
            raise
        metrics.QUEUED_EVENTS.inc(count)

        def measure(_: object) -> None:
            metrics.QUEUED_EVENTS.dec(count)
            if not results.cancelled():
                metrics.COMMIT_SECONDS.observe(time.perf_counter() - began)
                metrics.count_events(results.result())
                self.feed.note_stored(count)

        results.add_done_callback(measure)
        return results


@asynccontextmanager
async def open_service(settings: Settings, address: Address) -> AsyncIterator[Service]:
    """Connects and migrates. On the way out, it stores the events that are still queued."""
    storage = Storage(settings.storage_roots, settings.min_file_age_seconds)
    async with (
        Database(
            address,
            query_timeout=settings.query_timeout_seconds,
            read_from_replicas=settings.read_from_replicas,
        ) as database,
        # Tokens and transitions have connections of their own, so that no load of queries holds them up.
        Database(address) as watching,
    ):
        await migrate(database)
        async with open_gate(settings, watching) as gate:
            writer = Writer(database, settings.max_queued_events)
            feed = Feed(watching, settings)
            try:
                yield Service(settings, database, writer, storage, gate, feed)
            finally:
                await writer.finish()
                await feed.close()
