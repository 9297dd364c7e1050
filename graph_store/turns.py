"""Keeps a large batch from holding up the queries that share its event loop."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

_TURN_SECONDS = 0.002


async def taking_turns(items: Iterable[T], only_while: asyncio.Event | None = None) -> AsyncIterator[T]:
    """The items, with a pause for other tasks whenever the work on them has had a full turn."""
    began = time.perf_counter()
    for item in items:
        yield item
        if time.perf_counter() - began > _TURN_SECONDS:
            await asyncio.sleep(0)
            if only_while:
                await only_while.wait()
            began = time.perf_counter()
