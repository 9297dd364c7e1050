"""What the servers have in common: a process, a port and a folder."""

import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from benchmarks.connection import Connection, Refused, Request
from benchmarks.timing import Figure
from graph_store.errors import SetupError

_START_SECONDS = 600


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def answers(port: int, target: str) -> bool:
    try:
        with Connection(port) as connection:
            connection.send(Request(target))
    except (OSError, Refused):
        return False
    return True


def megabytes_in(folder: Path, names: str = "*") -> Figure:
    return Figure(sum(path.stat().st_size for path in folder.rglob(names) if path.is_file()) / 1e6, "MB")


class Process:
    """A program that has started and is ready. `options` are `subprocess.Popen`'s."""

    def __init__(
        self, command: Sequence[object], log: Path, ready: Callable[[], bool], **options: Any
    ) -> None:
        with log.open("ab") as output:
            self._process = subprocess.Popen([*map(str, command)], stdout=output, stderr=output, **options)
        self.pid = self._process.pid
        deadline = time.monotonic() + _START_SECONDS
        try:
            while not ready():
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise SetupError(f"{log.stem} did not start:\n{log.read_text(errors='replace')[-2000:]}")
                time.sleep(0.2)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self._process.send_signal(signal.SIGTERM)
        self._process.wait()


class Server(ABC):
    """A lineage server. It starts empty."""

    port: int

    @abstractmethod
    def load(self, file: Path) -> Figure:
        """Takes in JSON Lines, two to a run, by the fastest road that it has. Returns the rate."""

    @abstractmethod
    def stop(self) -> None:
        """Stops cleanly, if it is running."""

    @abstractmethod
    def disk(self) -> Figure: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
