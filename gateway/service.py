"""What every request of one gateway shares: its settings, its connection and its writer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from gateway.settings import Settings
from gateway.tables.storage import Storage
from graph_store.address import Address
from graph_store.database import Database
from graph_store.migrations import migrate
from graph_store.writing.queue import Writer


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    writer: Writer
    storage: Storage


@asynccontextmanager
async def open_service(settings: Settings, address: Address) -> AsyncIterator[Service]:
    """Connects and migrates. On the way out, it stores the events that are still queued."""
    storage = Storage(settings.storage_roots, settings.min_file_age_seconds)
    async with Database(
        address, query_timeout=settings.query_timeout_seconds, read_from_replicas=settings.read_from_replicas
    ) as database:
        await migrate(database)
        writer = Writer(database, settings.max_queued_events)
        try:
            yield Service(settings, database, writer, storage)
        finally:
            await writer.finish()
