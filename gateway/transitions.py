"""Follows the log of runs' transitions, once for all of a gateway's subscribers."""

import asyncio
import logging
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gateway import metrics
from gateway.settings import Settings
from graph_store.database import Database
from graph_store.errors import BadInput, LimitExceeded, Unavailable
from graph_store.model.keys import FOREVER, now
from graph_store.transitions import Head, advance

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2
# With no subscriber, the log is brought up to date and trimmed after this many events.
UPKEEP_EVENTS = 5000
_CLOSING_SECONDS = 2


def cursor_of(head: Head) -> str:
    return f"{head.log}-{head.position}"


class Feed:
    """It asks Neo4j only while someone is subscribed, and then as often for one as for thousands."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self.subscribers = 0
        self.pages: dict[Hashable, asyncio.Task[Any]] = {}  # that subscribers share, by where they begin
        self._head: Head | None = None
        self._polled = asyncio.Event()
        self._polling: asyncio.Task[None] | None = None
        self._upkeep: asyncio.Task[None] | None = None
        self._events_since_upkeep = 0

    @contextmanager
    def subscribed(self) -> Iterator[None]:
        if self.subscribers >= (limit := self._settings.max_subscriptions):
            raise LimitExceeded(f"The gateway has {limit:,} subscriptions open (GATEWAY_MAX_SUBSCRIPTIONS).")
        if self._polling is None or self._polling.done():
            self._head = None
            self._polling = asyncio.create_task(self._poll(began=now()))
        self.subscribers += 1
        metrics.SUBSCRIPTIONS.inc()
        try:
            yield
        finally:
            self.subscribers -= 1
            metrics.SUBSCRIPTIONS.dec()

    async def start(self, cursor: str | None) -> Head:
        """Where a subscriber begins: at its cursor, else at the present."""
        head = await self._next_head() if self._head is None else self._head
        if cursor is None:
            return head
        if given := re.fullmatch(r"([0-9a-f]+)-([0-9]{1,18})", cursor):
            place = Head(given[1], int(given[2]))
            # Another gateway may have seen further. The second poll is sure to begin after this does.
            for _ in range(2):
                if place.position > head.position:
                    head = await self._next_head()
            if place.log == head.log and place.position <= head.position:
                return place
        raise BadInput("`after` is not the cursor of a transition of this store.")

    async def wait_past(self, place: Head) -> None:
        """Returns once the log has something after that place. It waits out an outage."""
        while self._head == place:
            await self._polled.wait()
        if self._head is None or self._head.log != place.log or self._head.position < place.position:
            raise Unavailable("The store has been replaced. Subscribe again, without `after`.")

    def note_stored(self, events: int) -> None:
        self._events_since_upkeep += events
        if self._events_since_upkeep >= UPKEEP_EVENTS and (self._upkeep is None or self._upkeep.done()):
            self._events_since_upkeep = 0
            self._upkeep = asyncio.create_task(self._keep_up())

    async def settle(self) -> None:
        if self._upkeep:
            await self._upkeep

    async def close(self) -> None:
        if self._polling:
            self._polling.cancel()
            await asyncio.wait([self._polling])
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await self.settle()
                if self._events_since_upkeep:
                    await self._keep_up()

    async def _next_head(self) -> Head:
        while True:
            await self._polled.wait()
            if self._head:
                return self._head

    async def _poll(self, began: int) -> None:
        while self.subscribers:
            # The first answer may be slow, and what is stored meanwhile is news to the first subscribers.
            if head := await self._advance(FOREVER if self._head else began):
                self._head = head
                polled, self._polled = self._polled, asyncio.Event()
                polled.set()
            await asyncio.sleep(POLL_SECONDS)

    async def _keep_up(self) -> None:
        await self._advance(now())

    async def _advance(self, before: int) -> Head | None:
        try:
            return await advance(self._database, self._settings.kept_transitions, before)
        except Unavailable:
            return None
        except Exception:
            log.exception("The log of runs' transitions could not be read.")
            return None
