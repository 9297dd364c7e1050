"""Ends a query whose caller has gone."""

import asyncio
from collections.abc import Awaitable, Callable

HangUp = Callable[[], Awaitable[None]]
"""Returns when the caller has gone."""

# Most queries are over by then, and never pay for the task that watches.
_UNWATCHED_SECONDS = 0.05


class Watch:
    """Within it, a hang-up brings the deadline forward to now."""

    __slots__ = ("_deadline", "_hang_up", "_pending")

    def __init__(self, hang_up: HangUp | None, deadline: asyncio.Timeout) -> None:
        self._hang_up = hang_up
        self._deadline = deadline
        self._pending: asyncio.TimerHandle | asyncio.Task[None] | None = None

    def __enter__(self) -> None:
        if self._hang_up:
            self._pending = asyncio.get_running_loop().call_later(_UNWATCHED_SECONDS, self._start)

    def __exit__(self, *_: object) -> None:
        if self._pending:
            self._pending.cancel()

    def _start(self) -> None:
        self._pending = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        assert self._hang_up
        await self._hang_up()
        if not self._deadline.expired():
            self._deadline.reschedule(0)
