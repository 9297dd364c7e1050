"""Our server, with its private Neo4j, and default settings but for a storage root."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.connection import Connection, Refused, decode, graphql
from benchmarks.servers.process import Process, Server, answers, free_port, megabytes_in
from benchmarks.timing import RATE, Figure
from gateway.cli.client import Client
from gateway.seeding.files import Files
from gateway.seeding.upload import upload

COMMAND = [sys.executable, "-m", "gateway"]
_KEPT_SETTINGS = ("GATEWAY_CACHE_DIR", "GATEWAY_MAVEN_URL")


def forget_settings() -> None:
    """Leaves the defaults in force. Above all, NEO4J_URI must not lead made-up events into a real store."""
    for name in list(os.environ):
        if name.upper().startswith(("GATEWAY_", "NEO4J_")) and name not in _KEPT_SETTINGS:
            del os.environ[name]


class Gateway(Server):
    def __init__(self, folder: Path) -> None:
        forget_settings()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data = folder / "gateway"
        command = [*COMMAND, "serve", "--port", self.port, "--data-dir", self.data, "--storage-root", folder]
        self._process = Process(command, folder / "gateway.log", lambda: answers(self.port, "/health"))

    def query(self, document: str, **variables: Any) -> Any:
        """The value of the operation's one root field."""
        with Connection(self.port) as connection:
            return decode(connection.send(graphql(document, **variables)))

    def load(self, file: Path) -> Figure:
        """As `seed` does, less the start of an interpreter."""
        stored = 0
        with Client(self.url) as client:
            began = time.perf_counter()
            for outcome in upload(Files([file]), client.post_events):
                if outcome.faults or outcome.duplicates:
                    raise Refused(f"Not every event was stored: {outcome}")
                stored += outcome.stored
        return Figure(stored / (time.perf_counter() - began), RATE)

    def memory(self) -> Figure:
        """Of the gateway's own process; Neo4j's is bounded by its settings."""
        return Figure(psutil.Process(self._process.pid).memory_info().rss / 1e6, "MB")

    def stop(self) -> None:
        self._process.stop()

    def disk(self) -> Figure:
        return megabytes_in(self.data)
