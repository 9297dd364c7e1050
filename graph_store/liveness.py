"""Tells a slow statement from a silent server, by asking the same server something trivial meanwhile."""

import asyncio
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass

from neo4j.exceptions import DriverError, Neo4jError

from graph_store.bolt import Pool

_TICK_SECONDS = 0.25
# With the two ticks that it takes to notice a slow call, this leaves room in OpenLineage clients' 5 s.
# Ticks are counted, not seconds, so that time for which the gateway itself stood still is not blamed.
_SILENT_TICKS = 12
_RECOVERY_TICKS = 80


@dataclass(slots=True, eq=False)
class Call:
    """Its deadline is set when Neo4j falls silent."""

    deadline: asyncio.Timeout
    server: Hashable = None  # None until it has a connection
    is_slow: bool = False


class Liveness:
    def __init__(self, pool: Pool, mode: str) -> None:
        self.is_silent = False
        self._pool = pool
        self._mode = mode
        self._calls: set[Call] = set()
        self._watching: asyncio.Task[None] | None = None

    def watch(self, call: Call) -> None:
        self._calls.add(call)
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch())

    def release(self, call: Call) -> None:
        self._calls.discard(call)

    async def stop(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching])

    async def _watch(self) -> None:
        while self._calls:
            await asyncio.sleep(_TICK_SECONDS)
            servers = {call.server for call in self._calls if call.is_slow}
            for call in self._calls:
                call.is_slow = True
            if servers and (silent := await self._silent_among(servers, _SILENT_TICKS)):
                await self._wait_out(silent)

    async def _wait_out(self, silent: set[Hashable]) -> None:
        """Calls fail at once meanwhile, or each in a queue of them would take its own seconds to."""
        self.is_silent = True
        try:
            for call in self._calls:
                call.deadline.reschedule(0)
            self._calls.clear()
            for server in silent - {None}:
                await self._pool.forget(server)
            while await self._silent_among({None}, _RECOVERY_TICKS):
                pass
        finally:
            self.is_silent = False

    async def _silent_among(self, servers: set[Hashable], ticks: int) -> set[Hashable]:
        probes = {asyncio.create_task(self._probe(server)): server for server in servers}
        try:
            for _ in range(ticks):
                _, pending = await asyncio.wait(probes, timeout=_TICK_SECONDS)
                if not pending:
                    break
            return {probes[probe] for probe in pending}
        finally:
            for probe in probes:
                probe.cancel()

    async def _probe(self, server: Hashable) -> None:
        # An error is not silence: the calls will meet it for themselves.
        with suppress(DriverError, Neo4jError):
            async with self._pool.connection(self._mode, server) as connection:
                connection.run("RETURN 1", {})
                await connection.flush()
