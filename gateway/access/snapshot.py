"""A copy of something remote, fetched again only when a caller finds it too old."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, Self, TypeVar

from graph_store.errors import Unavailable

T = TypeVar("T")

# OpenLineage's clients give up after 5 s, and retry only what was answered.
_PATIENCE_SECONDS = 4


class Snapshot(Generic[T]):
    """However many callers want it anew, one fetch is made at a time."""

    def __init__(self, fetch: Callable[[], Awaitable[T]], value: T, source: str) -> None:
        self.value = value
        self._fetch = fetch
        self._source = source
        self._fetched_at = self._tried_at = float("-inf")
        self._fetching: asyncio.Task[Exception | None] | None = None

    @classmethod
    async def taken(cls, fetch: Callable[[], Awaitable[T]], source: str) -> Self:
        began = time.monotonic()
        snapshot = cls(fetch, await fetch(), source)
        snapshot._fetched_at = snapshot._tried_at = began
        return snapshot

    def renew(self, older_than: float) -> None:
        """Starts a fetch in the background, if the last one began that many seconds ago."""
        if time.monotonic() - self._tried_at > older_than and (not self._fetching or self._fetching.done()):
            self._tried_at = time.monotonic()
            self._fetching = asyncio.create_task(self._replace())

    async def within(self, seconds: float) -> T:
        """The value, no older than that. After a failure, the source is left alone for up to a second."""
        if time.monotonic() - self._fetched_at > seconds:
            self.renew(min(seconds, 1))
            if self._fetching and (failure := await asyncio.shield(self._fetching)):
                raise failure.with_traceback(None)
        return self.value

    async def close(self) -> None:
        if self._fetching:
            self._fetching.cancel()
            await asyncio.wait([self._fetching])

    async def _replace(self) -> Exception | None:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                self.value = await self._fetch()
        except TimeoutError:
            return Unavailable(f"{self._source} is not answering. Try again shortly.")
        except Exception as error:
            return error
        self._fetched_at = self._tried_at
        return None
