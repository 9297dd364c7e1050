"""Runs the private Neo4j for as long as a gateway needs it, and starts it again if it dies."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import neo4j
import psutil

from graph_store.address import Address
from graph_store.embedded import tuning
from graph_store.embedded.cache import Cache
from graph_store.embedded.diagnosis import failure_to_start
from graph_store.embedded.home import HOST, Home, write_privately
from graph_store.embedded.jvm import Jvm, stop, stop_leftovers
from graph_store.embedded.password import ensure_password
from graph_store.errors import SetupError

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
WATCH_SECONDS = 0.2
PROBE_SECONDS = 5
LONGEST_PAUSE_SECONDS = 30


class PrivateNeo4j:
    """Entering gives the address of a server that answers; leaving stops it cleanly."""

    def __init__(
        self,
        place: Path | Home,
        cache: Cache,
        heap: str = "1g",
        page_cache: str = "512m",
        meanwhile: Callable[[], object] | None = None,
    ) -> None:
        """`place` is a data folder, or its `Home` where the caller holds the lock already.

        `meanwhile` is work for the seconds that the server takes to start.
        """
        self._meanwhile = meanwhile
        self._home = place if isinstance(place, Home) else Home(place)
        self._cache = cache
        self._heap = tuning.size(heap, "GATEWAY_NEO4J_HEAP")
        self._page_cache = tuning.size(page_cache, "GATEWAY_NEO4J_PAGE_CACHE")
        self._leaving = threading.Event()

    def __enter__(self) -> Address:
        home = self._home
        self._leaving.clear()
        with ExitStack() as stack, home.writing():
            stack.enter_context(home.locked())
            stop_leftovers(home)
            self._jvm = Jvm(home, self._cache)
            self._port = _choose_port(home)
            tuning.configure(home, self._port, self._page_cache)
            ensure_password(home, self._jvm)
            self._start(self._meanwhile)
            stack.callback(lambda: stop(self._process))
            write_privately(home.port_file, str(self._port))
            stack.callback(home.port_file.unlink, missing_ok=True)

            watchdog = threading.Thread(target=self._watch, name="neo4j-watchdog", daemon=True)
            watchdog.start()
            stack.callback(watchdog.join)
            stack.callback(self._leaving.set)
            address = home.address(self._port)
            self._exit = stack.pop_all()
        return address

    def __exit__(self, *exception: object) -> None:
        self._exit.close()

    @property
    def pid(self) -> int:
        return self._process.pid

    def _start(self, meanwhile: Callable[[], object] | None = None) -> None:
        self._process: psutil.Popen = self._jvm.start_server(self._heap)
        try:
            if meanwhile:
                meanwhile()
            # Recovery after a crash takes as long as it takes, so there is no deadline.
            while not self._home.has_started():
                if self._process.poll() is not None:
                    raise failure_to_start(self._home, self._port)
                if self._leaving.is_set():
                    return
                time.sleep(POLL_SECONDS)
            self._check_database()
        except BaseException:
            stop(self._process)
            raise

    def _check_database(self) -> None:
        """The server also starts when its database does not."""
        try:
            run_once(self._home.address(self._port), "RETURN 1", timeout=60)
        except neo4j.exceptions.AuthError:
            raise SetupError(
                f"The private Neo4j refuses the password in {self._home.password_file}. "
                "Delete that file to have a new one set; the data is kept."
            ) from None
        except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError):
            raise failure_to_start(self._home, self._port) from None

    def _has_panicked(self) -> bool:
        """After a failed write, as on a full disk, Neo4j lives on but refuses all work until restarted."""
        try:
            run_once(self._home.address(self._port), "RETURN 1", timeout=2)
        except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError, OSError) as error:
            return "needs to be restarted" in str(error)
        return False

    def _watch(self) -> None:
        next_probe = time.monotonic() + PROBE_SECONDS
        pause = WATCH_SECONDS
        while not self._leaving.wait(pause):
            if time.monotonic() > next_probe:
                if self._has_panicked():
                    stop(self._process)
                next_probe = time.monotonic() + PROBE_SECONDS
            if (status := self._process.poll()) is None:
                continue
            log.warning("The private Neo4j ended with status %s. Starting it again.", status)
            try:
                with self._home.writing():
                    self._start()
                pause = WATCH_SECONDS
            except SetupError as error:
                log.error("%s", error)
                pause = min(max(1, pause * 2), LONGEST_PAUSE_SECONDS)


def run_once(address: Address, statement: str, timeout: float) -> Any:
    """The statement's one value, on a connection of its own."""
    auth = (address.username, address.password)
    with (
        neo4j.GraphDatabase.driver(address.uri, auth=auth, connection_acquisition_timeout=timeout) as driver,
        driver.session(database=address.database) as session,
    ):
        return session.run(statement).single(strict=True)[0]


def _choose_port(home: Home) -> int:
    """The last one if it is free, so that a command which shares the server outlasts a gateway's restart."""
    with suppress(OSError, ValueError, OverflowError):
        return _claim(home, int(home.last_port_file.read_text()))
    return _claim(home, 0)


def _claim(home: Home, wanted: int) -> int:
    with socket.create_server((HOST, wanted)) as probe:
        port = int(probe.getsockname()[1])
    home.last_port_file.write_text(str(port))
    return port
