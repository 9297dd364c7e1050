"""The connection to Neo4j. Every statement returns at most one row of one value, since rows are slow."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, Self, TypeVar

import neo4j
from neo4j.exceptions import AuthError, ClientError, ConfigurationError, DriverError, Neo4jError

from graph_store.address import Address
from graph_store.errors import SetupError, Unavailable
from graph_store.statements import prepared

T = TypeVar("T")

_ATTEMPTS = 8
# Neo4j calls this transient, but the same transaction would meet it again.
_TOO_LARGE = "MemoryPoolOutOfMemoryError"
_DISK_FULL = ("TransactionLogError", "TransactionStartFailed", "TransactionCommitFailed")


class Runs(Protocol):
    """The database itself, or one transaction."""

    async def run(self, statement: str, /, **parameters: Any) -> Any: ...


class Transaction:
    def __init__(self, database: "Database", transaction: neo4j.AsyncTransaction) -> None:
        self._database = database
        self._transaction = transaction

    async def run(self, statement: str, /, **parameters: Any) -> Any:
        self._database.statements += 1
        return await _value(await self._transaction.run(*prepared(statement, parameters)))


class Database:
    def __init__(self, address: Address, *, query_timeout: float = 30) -> None:
        self.address = address
        self.statements = 0
        self._query_timeout = query_timeout
        try:
            self._driver = neo4j.AsyncGraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password),
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                connection_timeout=3,
            )
        except (ConfigurationError, ValueError) as error:
            raise SetupError(
                f"NEO4J_URI is not valid ({error}). Use a form like neo4j://host:7687."
            ) from None

    async def __aenter__(self) -> Self:
        try:
            await self._check()
        except BaseException:
            await self._driver.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._driver.close()

    async def _check(self) -> None:
        uri = self.address.uri
        try:
            async with self._session() as session:
                await _value(await session.run("RETURN 1"))
        except AuthError:
            raise SetupError(
                f"Neo4j at {uri} refused the user name or password. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except ClientError as error:
            raise SetupError(f"Neo4j at {uri} says: {error.message} Check NEO4J_DATABASE.") from None
        except (DriverError, Neo4jError, OSError, ValueError):
            raise SetupError(f"No Neo4j answers at {uri}. Start it, or check NEO4J_URI.") from None

    def _session(self) -> neo4j.AsyncSession:
        return self._driver.session(database=self.address.database)

    async def run(self, statement: str, /, **parameters: Any) -> Any:
        """Runs a statement that is safe to repeat, in a transaction of its own and within the time limit."""
        self.statements += 1
        text, parameters = prepared(statement, parameters)
        query = neo4j.Query(text, timeout=self._query_timeout)

        async def attempt() -> Any:
            async with self._session() as session:
                return await _value(await session.run(query, parameters))

        return await _retried(attempt)

    async def write(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        """Runs `work` in one transaction, from the start again if it meets a deadlock."""

        async def attempt() -> T:
            async with self._session() as session, await session.begin_transaction() as transaction:
                return await work(Transaction(self, transaction))

        return await _retried(attempt)


async def _value(result: neo4j.AsyncResult) -> Any:
    records = [record async for record in result]
    return records[0][0] if records else None


async def _retried(attempt: Callable[[], Awaitable[T]]) -> T:
    with _outages():
        for number in range(_ATTEMPTS - 1):
            try:
                return await attempt()
            except (DriverError, Neo4jError) as error:
                # A lost connection gets one more try, as it may only have gone stale in the pool.
                if not _is_transient(error) or (isinstance(error, DriverError) and number):
                    raise
            await asyncio.sleep(random.random() * 0.005 * 2**number)
        return await attempt()


def _is_transient(error: DriverError | Neo4jError) -> bool:
    name = (error.code or "").rpartition(".")[2] if isinstance(error, Neo4jError) else ""
    return name in _DISK_FULL or (error.is_retryable() and name != _TOO_LARGE)


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (DriverError, Neo4jError) as error:
        if isinstance(error, DriverError) or _is_transient(error):
            raise Unavailable("Neo4j is not answering. Try again shortly.") from error
        raise
