"""What sign-in costs, and how soon subscribers hear of an event."""

import asyncio
import statistics
import time
from collections.abc import Sequence
from itertools import cycle, islice

import orjson
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

from benchmarks.connection import Connection, Refused, Request, decode, graphql
from benchmarks.row import Phase, Row
from benchmarks.rows.catalog import one_dataset
from benchmarks.servers.process import Server
from benchmarks.stage import Stage
from benchmarks.timing import Figure, percentiles, timed
from gateway.access.tokens import create_token
from gateway.access.viewer import Role
from gateway.http.websocket import PROTOCOL
from graph_store.database import Database
from graph_store.embedded import running_address

SUBSCRIBERS = 500
_ROUNDS = 3
_REQUESTS = 500
_TRANSITIONS = 10
_SUBSCRIPTION = "subscription { runTransitions { cursor state at run { runId job { namespace name } } } }"


class _SignedIn(Connection):
    def __init__(self, port: int, token: str) -> None:
        super().__init__(port)
        self._headers += f"Authorization: Bearer {token}\r\n"


def _median_as(name: str | None, connection: Connection, requests: Sequence[Request]) -> float:
    """Once the gateway takes the caller for that name."""
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        time.sleep(0.1)
        try:
            if decode(connection.send(graphql("{ viewer { name } }")))["name"] == name:
                turns = islice(cycle(requests), _REQUESTS)
                return statistics.median(timed(connection, request)[0] for request in turns)
        except Refused:
            continue
    raise Refused("The gateway did not notice that its tokens had changed.")


def _token_cost(stage: Stage, server: Server) -> Figure:
    """One gateway is closed and opened by turns, which only a change straight in its store can do."""
    requests = [question.ours for question in one_dataset(stage)]
    address = running_address(stage.folder / "gateway")
    assert address

    async def measure() -> float:
        async with Database(address) as database:
            token = await create_token(database, "benchmark", Role.READER)
            try:
                with _SignedIn(server.port, token) as connection:
                    closed = _median_as("benchmark", connection, requests)
            finally:
                await database.write(lambda each: each.run("MATCH (n:Token|SignIn) DELETE n"))
        with Connection(server.port) as connection:
            return closed / _median_as(None, connection, requests)

    ratios = [asyncio.run(measure()) for _ in range(_ROUNDS)]
    return Figure(statistics.median(ratios), "×", samples=_ROUNDS * _REQUESTS)


async def _subscriber(port: int) -> ClientConnection:
    socket = await connect(f"ws://127.0.0.1:{port}/graphql", subprotocols=[Subprotocol(PROTOCOL)], proxy=None)
    await socket.send('{"type": "connection_init"}')
    await socket.recv()
    await socket.send(orjson.dumps({"type": "subscribe", "id": "1", "payload": {"query": _SUBSCRIPTION}}))
    return socket


def _delivery(_: Stage, server: Server) -> Figure:
    async def deliver(sockets: Sequence[ClientConnection], producer: Connection, run_id: str) -> float:
        job = {"namespace": "subscribers", "name": "watched"}
        event = {
            "eventType": "START",
            "eventTime": "2025-03-01T00:00:00Z",
            "job": job,
            "run": {"runId": run_id},
        }
        began = time.perf_counter()
        producer.send(Request("/api/v1/lineage", orjson.dumps(event)))
        async with asyncio.timeout(60):
            for socket in sockets:
                if orjson.dumps(run_id) not in await socket.recv(decode=False):
                    raise Refused("A subscriber was told of something else.")
        return time.perf_counter() - began

    async def measure() -> list[float]:
        sockets = [await _subscriber(server.port) for _ in range(SUBSCRIBERS)]
        await asyncio.sleep(1)
        with Connection(server.port) as producer:
            seconds = [await deliver(sockets, producer, f"run-{n}") for n in range(_TRANSITIONS + 1)]
        await asyncio.gather(*(socket.close() for socket in sockets))
        return seconds[1:]

    return percentiles(asyncio.run(measure()))


ROWS = [
    Row("One dataset with a token, against an open gateway", _token_cost, bound=1.05, phase=Phase.ADDS),
    Row(f"From an event to the last of {SUBSCRIBERS} subscribers", _delivery, bound=1000, phase=Phase.ADDS),
]
