"""Two gateways, each a process that reaches one Neo4j through a relay, and the harm that can befall them."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.servers.process import Process, answers, free_port
from graph_store.address import Address
from graph_store.embedded import PrivateNeo4j
from soak.relay import BOLT_COMMIT, Relay
from tests.support.processes import environment

# Longer than clients wait, so that a gateway which only waits with them is found out.
FREEZE_SECONDS = 5.5
_RECOVERY_SECONDS = 600
# The comparison at the end asks for everything, in large pages.
SETTINGS = {"max_query_cost": 10**9, "query_timeout_seconds": 600}


class Gateway:
    def __init__(self, relay: Relay, neo4j: Address, log: Path) -> None:
        self.relay = relay
        self.log = log
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        settings = SETTINGS | {"port": self._port}
        self._environment = environment(
            NEO4J_URI=f"bolt://127.0.0.1:{relay.port}",
            NEO4J_PASSWORD=neo4j.password,
            **{f"GATEWAY_{name.upper()}": value for name, value in settings.items()},
        )
        self._process: Process | None = None

    def start(self) -> None:
        command = [sys.executable, "-m", "gateway", "serve"]
        self._process = Process(command, self.log, self.is_serving, env=self._environment)

    def kill(self) -> None:
        if self._process:
            os.kill(self._process.pid, signal.SIGKILL)
            self._process.stop()
            self._process = None

    def is_serving(self) -> bool:
        return answers(self._port, "/health")


@dataclass
class Silence:
    """A time in which a gateway could not hear from Neo4j."""

    url: str
    since: float
    until: float


class Deployment:
    def __init__(self, gateways: list[Gateway]) -> None:
        self.gateways = gateways
        self.silences: list[Silence] = []

    def faults(self, neo4j: PrivateNeo4j | None) -> dict[str, Callable[[], None]]:
        """Without `neo4j`, only those that leave its process alone."""
        first, second = self.gateways
        faults: dict[str, Callable[[], None]] = {
            "kill the first gateway": partial(self._restart, first),
            "cut a connection as it commits": self._cut_commits,
            "freeze one gateway's network": partial(self._freeze_network, second),
            "cut all connections": self._cut,
            "kill the second gateway": partial(self._restart, second),
        }
        if neo4j:
            faults["freeze Neo4j"] = partial(self._freeze_neo4j, neo4j)
            faults["kill Neo4j"] = partial(self._kill_neo4j, neo4j)
        return faults

    def await_service(self) -> None:
        deadline = time.monotonic() + _RECOVERY_SECONDS
        while not all(gateway.is_serving() for gateway in self.gateways):
            if time.monotonic() > deadline:
                raise TimeoutError("Service did not return by itself.")
            time.sleep(0.2)

    def _restart(self, gateway: Gateway) -> None:
        gateway.kill()
        gateway.start()

    def _kill_neo4j(self, neo4j: PrivateNeo4j) -> None:
        with self._silence(self.gateways):
            os.kill(neo4j.pid, signal.SIGKILL)
            time.sleep(FREEZE_SECONDS)  # its watchdog cannot have it back sooner

    def _freeze_neo4j(self, neo4j: PrivateNeo4j) -> None:
        os.kill(neo4j.pid, signal.SIGSTOP)
        try:
            with self._silence(self.gateways):
                time.sleep(FREEZE_SECONDS)
        finally:
            os.kill(neo4j.pid, signal.SIGCONT)

    def _freeze_network(self, gateway: Gateway) -> None:
        gateway.relay.freeze()
        with self._silence([gateway]):
            time.sleep(FREEZE_SECONDS)
        gateway.relay.thaw()

    def _cut(self) -> None:
        for gateway in self.gateways:
            gateway.relay.cut()

    def _cut_commits(self) -> None:
        for gateway in self.gateways:
            gateway.relay.cut_after = BOLT_COMMIT

    @contextmanager
    def _silence(self, gateways: list[Gateway]) -> Iterator[None]:
        since = time.monotonic()
        yield
        self.silences += [Silence(gateway.url, since, time.monotonic()) for gateway in gateways]


@contextmanager
def deployed(folder: Path, address: Address) -> Iterator[Deployment]:
    with ExitStack() as stack:
        gateways = [
            Gateway(stack.enter_context(Relay.to(address)), address, folder / f"gateway-{number}.log")
            for number in (1, 2)
        ]
        for gateway in gateways:
            stack.callback(gateway.kill)
        with ThreadPoolExecutor() as pool:
            list(pool.map(Gateway.start, gateways))
        yield Deployment(gateways)
