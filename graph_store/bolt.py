"""The driver's pooled connections, used without its sessions. No other module knows its internals.

A session adds half again to the cost of a small statement, and cannot send BEGIN or COMMIT along with one.
"""

from asyncio import CancelledError
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from typing import Any

import neo4j
from neo4j._async.io import AcquisitionDatabase
from neo4j._deadline import Deadline
from neo4j._exceptions import BoltError
from neo4j.exceptions import ConfigurationError, DriverError, ServiceUnavailable

from graph_store.address import Address
from graph_store.errors import SetupError

# Load balancers silently drop a connection that has been idle for four minutes or more.
_LIFETIME_SECONDS = 180
_CONNECT_SECONDS = 4
_ACQUIRE_SECONDS = 15


class NoConnection(ServiceUnavailable):
    """Nothing was sent."""


class _Parameters(dict[str, Any]):
    def __repr__(self) -> str:
        """The driver formats every statement for its debug log, even when that is off."""
        return "{…}"


class Connection:
    """Messages are queued, and `flush` exchanges them all in one round trip."""

    def __init__(self, bolt: Any, mode: str, database: str) -> None:
        self.server: Hashable = bolt.unresolved_address
        self._bolt = bolt
        self._opening: dict[str, Any] = {"mode": mode, "db": database}
        scope = bolt.new_hydration_scope()
        self._hooks = {"dehydration_hooks": scope.dehydration_hooks, "hydration_hooks": scope.hydration_hooks}

    def begin(self, seconds: float | None) -> None:
        self._bolt.begin(timeout=seconds, **self._opening, **self._hooks)
        self._opening = {}

    def run(self, statement: str, parameters: dict[str, Any], seconds: float | None = None) -> list[Any]:
        """Returns a list that will hold the rows after `flush`."""
        rows: list[Any] = []
        self._bolt.run(statement, _Parameters(parameters), timeout=seconds, **self._opening, **self._hooks)
        self._bolt.pull(on_records=rows.extend, **self._hooks)
        return rows

    def commit(self) -> None:
        self._bolt.commit(**self._hooks)

    async def send(self) -> None:
        await self._bolt.send_all()

    async def flush(self) -> None:
        await self.send()
        await self._bolt.fetch_all()


class Pool:
    def __init__(self, address: Address) -> None:
        self._database = address.database
        try:
            self._driver = neo4j.AsyncGraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password),
                notifications_min_severity="OFF",
                connection_timeout=_CONNECT_SECONDS,
                max_connection_lifetime=_LIFETIME_SECONDS,
                max_connection_pool_size=-1,  # callers limit themselves, so that a probe never queues
            )
            if not isinstance(self._driver, neo4j.AsyncBoltDriver | neo4j.AsyncNeo4jDriver):
                raise ValueError("it is not a Bolt address")
        except (ConfigurationError, ValueError) as error:
            raise SetupError(
                f"NEO4J_URI is not valid ({error}). Use a form like neo4j://host:7687."
            ) from None
        self._pool: Any = self._driver._pool

    @asynccontextmanager
    async def connection(self, mode: str, server: Hashable = None) -> AsyncIterator[Connection]:
        """To `server`, else wherever `mode` is routed. Leaving rolls back what was not committed."""
        try:
            if server is None:
                database = AcquisitionDatabase(self._database)
                bolt = await self._pool.acquire(mode, _ACQUIRE_SECONDS, database, (), None, None)
            else:
                bolt = await self._pool._acquire(server, None, Deadline(_ACQUIRE_SECONDS), None)
        except (DriverError, BoltError, OSError, ValueError) as error:
            raise NoConnection(str(error)) from error
        try:
            yield Connection(bolt, mode, self._database)
        except CancelledError:
            bolt.kill()  # Neo4j ends the transaction of a connection that closes
            raise
        except BoltError as error:
            bolt.kill()
            raise ServiceUnavailable(str(error)) from error
        finally:
            await self._pool.release(bolt)

    async def forget(self, server: Hashable) -> None:
        """Closes the idle connections to it, and has a cluster asked again who serves."""
        await self._pool.deactivate(server)

    async def close(self) -> None:
        await self._driver.close()
