"""What every request of one gateway shares: its settings, its connection and its writer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from gateway.settings import Settings
from graph_store.address import Address
from graph_store.database import Database
from graph_store.migrations import migrate
from graph_store.writing.queue import Writer


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    writer: Writer


@asynccontextmanager
async def open_service(settings: Settings, address: Address) -> AsyncIterator[Service]:
    """Connects and migrates. On the way out, it stores the events that are still queued."""
    async with Database(address, query_timeout=settings.query_timeout_seconds) as database:
        await migrate(database)
        writer = Writer(database, settings.max_queued_events)
        try:
            yield Service(settings, database, writer)
        finally:
            await writer.finish()
