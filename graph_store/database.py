"""The connection to Neo4j. Every statement returns at most one row of one value, since rows are slow."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, Self, TypeVar

from neo4j import READ_ACCESS, WRITE_ACCESS
from neo4j.exceptions import AuthError, ClientError, DriverError, Neo4jError

from graph_store.address import Address
from graph_store.bolt import Connection, Pool
from graph_store.errors import LimitExceeded, SetupError, Unavailable
from graph_store.failures import Failure, failure_of
from graph_store.liveness import Call, Liveness
from graph_store.statements import prepared

T = TypeVar("T")

_ATTEMPTS = 8
_STATEMENTS_AT_ONCE = 64
_TRANSACTIONS_AT_ONCE = 32
_NOT_ANSWERING = "Neo4j is not answering. Try again shortly."


class OutOfMemory(Unavailable):
    """The memory that Neo4j's transactions share ran out, whether through this one or through others."""


class Runs(Protocol):
    """The database itself, or one transaction."""

    async def run(self, statement: str, /, **parameters: Any) -> Any: ...


class Transaction:
    def __init__(self, database: "Database", connection: Connection) -> None:
        self._database = database
        self._connection = connection

    async def run(self, statement: str, /, **parameters: Any) -> Any:
        rows = self._queue(statement, parameters)
        await self._connection.flush()
        return rows[0][0] if rows else None

    def defer(self, statement: str, /, **parameters: Any) -> None:
        """Saves a round trip: it goes just ahead of the next statement or the commit, and fails with it."""
        self._queue(statement, parameters)

    async def send(self) -> None:
        """Has Neo4j start on what was deferred, while the caller works out what follows."""
        await self._connection.send()

    def _queue(self, statement: str, parameters: dict[str, Any]) -> list[Any]:
        self._database.statements += 1
        return self._connection.run(*prepared(statement, parameters))


class Database:
    """In a cluster, all goes to the leader, but for what `run` only reads if `read_from_replicas` is set."""

    def __init__(
        self, address: Address, *, query_timeout: float = 30, read_from_replicas: bool = False
    ) -> None:
        self.address = address
        self.statements = 0
        self._query_timeout = query_timeout
        self._read_mode = READ_ACCESS if read_from_replicas else WRITE_ACCESS
        self._known_writes: set[str] = set()
        self._pool = Pool(address)
        self._liveness = {mode: Liveness(self._pool, mode) for mode in (READ_ACCESS, WRITE_ACCESS)}
        # Apart, so that slow queries never keep events waiting.
        self._statement_slots = asyncio.Semaphore(_STATEMENTS_AT_ONCE)
        self._transaction_slots = asyncio.Semaphore(_TRANSACTIONS_AT_ONCE)

    async def __aenter__(self) -> Self:
        try:
            await self._check()
        except BaseException:
            await self._pool.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        for liveness in self._liveness.values():
            await liveness.stop()
        await self._pool.close()

    async def _check(self) -> None:
        uri = self.address.uri
        try:
            async with asyncio.timeout(20), self._pool.connection(WRITE_ACCESS) as connection:
                connection.run("RETURN 1", {})
                await connection.flush()
        except AuthError:
            raise SetupError(
                f"Neo4j at {uri} refused the user name or password. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except ClientError as error:
            raise SetupError(f"Neo4j at {uri} says: {error.message} Check NEO4J_DATABASE.") from None
        except (DriverError, Neo4jError, TimeoutError):
            raise SetupError(f"No Neo4j answers at {uri}. Start it, or check NEO4J_URI.") from None

    async def run(self, statement: str, /, **parameters: Any) -> Any:
        """Runs a statement that is safe to repeat, in a transaction of its own and within the time limit."""
        self.statements += 1

        async def attempt(connection: Connection) -> Any:
            rows = connection.run(*prepared(statement, parameters), self._query_timeout)
            await connection.flush()
            return rows[0][0] if rows else None

        mode = WRITE_ACCESS if statement in self._known_writes else self._read_mode
        try:
            return await self._watched(mode, self._statement_slots, attempt)
        except Neo4jError as error:
            failure = failure_of(error)
            if failure is Failure.WRITE_TO_REPLICA and mode == READ_ACCESS:
                self._known_writes.add(statement)
                return await self.run(statement, **parameters)
            if failure is Failure.TIMED_OUT:
                raise LimitExceeded(
                    f"The query took longer than the limit of {self._query_timeout:g} s "
                    "(GATEWAY_QUERY_TIMEOUT_SECONDS)."
                ) from error
            if failure is Failure.TOO_LARGE:
                raise LimitExceeded(
                    "The query needs more memory than Neo4j's db.memory.transaction.max. Ask for less."
                ) from error
            raise

    async def write(self, work: Callable[[Transaction], Awaitable[T]], *, seconds: float | None = None) -> T:
        """Runs `work` in one transaction, from the start again if it meets a deadlock.

        Neo4j ends it after `seconds`. After `Unavailable`, it may or may not have been committed.
        """

        async def attempt(connection: Connection) -> T:
            connection.begin(seconds)
            result = await work(Transaction(self, connection))
            connection.commit()
            await connection.flush()
            return result

        try:
            return await self._watched(WRITE_ACCESS, self._transaction_slots, attempt)
        except Neo4jError as error:
            if failure_of(error) is Failure.TIMED_OUT:
                raise Unavailable("Neo4j did not finish the change in time. Try again shortly.") from error
            raise

    async def _watched(
        self, mode: str, slots: asyncio.Semaphore, attempt: Callable[[Connection], Awaitable[T]]
    ) -> T:
        liveness = self._liveness[mode]
        if liveness.is_silent:
            raise Unavailable(_NOT_ANSWERING)
        call = Call(asyncio.timeout(None))
        try:
            async with call.deadline:
                liveness.watch(call)
                try:
                    async with slots:
                        return await self._retried(mode, call, attempt)
                finally:
                    liveness.release(call)
        except TimeoutError:
            if call.deadline.expired():
                raise Unavailable(_NOT_ANSWERING) from None
            raise

    async def _retried(self, mode: str, call: Call, attempt: Callable[[Connection], Awaitable[T]]) -> T:
        number = 0
        while True:
            number += 1
            try:
                async with self._pool.connection(mode) as connection:
                    call.server = connection.server
                    return await attempt(connection)
            except (DriverError, Neo4jError) as error:
                call.server = None
                match failure_of(error):
                    case Failure.CONFLICT if number < _ATTEMPTS:
                        await asyncio.sleep(random.random() * 0.0025 * 2**number)
                    case Failure.DISCONNECTED if number == 1:
                        pass  # it may only have gone stale in the pool
                    case Failure.CONFLICT | Failure.DISCONNECTED | Failure.OUTAGE:
                        raise Unavailable(_outage(error)) from error
                    case Failure.OUT_OF_MEMORY:
                        raise OutOfMemory(
                            "Neo4j is short of memory. Try again shortly, or give it a larger heap "
                            "(GATEWAY_NEO4J_HEAP for the private one)."
                        ) from error
                    case _:
                        raise


def _outage(error: DriverError | Neo4jError) -> str:
    if isinstance(error, Neo4jError):
        return f"Neo4j cannot serve just now ({error.code}). Try again shortly."
    return _NOT_ANSWERING
