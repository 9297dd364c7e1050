"""The private Neo4j's place in a data folder: its files, its lock and the address that it publishes."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from graph_store.address import Address
from graph_store.embedded.disk import writing_to
from graph_store.errors import SetupError

HOST = "127.0.0.1"
# Long enough to outlast another process that takes the lock only to see whether it is free.
LOCK_WAIT_SECONDS = 0.5


class Home:
    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir.expanduser().resolve()
        self.folder = self.data_dir / "neo4j"
        self.conf = self.folder / "conf"
        self.data = self.folder / "data"
        self.store = self.data / "databases" / "neo4j"
        self.log = self.folder / "logs" / "neo4j.log"
        self.debug_log = self.folder / "logs" / "debug.log"
        self.console = self.folder / "logs" / "console.log"
        self.password_file = self.folder / "password"
        self.port_file = self.folder / "port"
        self.last_port_file = self.folder / "last-port"
        self._lock = FileLock(self.folder / "gateway.lock", thread_local=False)

    def writing(self) -> AbstractContextManager[None]:
        return writing_to(self.data_dir, "--data-dir (or GATEWAY_DATA_DIR)")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Sole use of the folder. It nests, and the system frees it however its holder ends."""
        with self.writing():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._try_lock(LOCK_WAIT_SECONDS):
                raise SetupError(
                    f"Another lineage-gateway is using {self.data_dir}. "
                    "Stop it first, or name another folder with --data-dir."
                )
        try:
            with self.writing():
                self.folder.chmod(0o700)
                self.port_file.unlink(missing_ok=True)
                self.conf.mkdir(exist_ok=True)
                self.log.parent.mkdir(exist_ok=True)
            yield
        finally:
            self._lock.release()

    def is_locked(self) -> bool:
        if not self._try_lock(0):
            return True
        self._lock.release()
        return False

    def has_started(self) -> bool:
        return self.log.exists() and b" Started." in self.log.read_bytes()

    def address(self, port: int) -> Address:
        return Address(f"bolt://{HOST}:{port}", "neo4j", self.password_file.read_text().strip())

    def _try_lock(self, seconds: float) -> bool:
        try:
            self._lock.acquire(timeout=seconds)
        except Timeout:
            return False
        return True


def write_privately(file: Path, text: str) -> None:
    """Writes a file that only its owner can read, whole or not at all."""
    part = file.with_suffix(".part")
    with open(part, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    part.replace(file)


def running_address(data_dir: Path) -> Address | None:
    """The address of the private Neo4j that a running gateway holds on this data folder."""
    home = Home(data_dir)
    with home.writing():
        try:
            port = int(home.port_file.read_text())
        except FileNotFoundError:
            return None
        return home.address(port) if home.is_locked() else None
