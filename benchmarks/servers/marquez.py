"""The peer, on a PostgreSQL that is tuned for it."""

import json
from contextlib import ExitStack
from pathlib import Path

from benchmarks.servers import postgres
from benchmarks.servers.process import Process, Server, answers, free_port, megabytes_in
from benchmarks.timing import Figure, post_singly
from gateway.cli.database import cache_of
from gateway.settings import load_settings
from graph_store.embedded.pins import Pins

_PINS = Pins.read("Marquez", Path(__file__).with_name("marquez.pins"))
# It has no batch endpoint, so its bulk load is enough clients to keep the cores busy.
_LOAD_CLIENTS = 4


class Marquez(Server):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        cache = cache_of(load_settings())
        [jar] = cache.jars(_PINS)
        self._database = database = postgres.Postgres(cleanup)
        self.port = free_port()
        self.description = (
            f"Marquez {_PINS.artifacts[0].version} with a 2 GB heap, on PostgreSQL {database.version} with "
            + ", ".join(f"`{name}={value}`" for name, value in postgres.TUNING.items())
        )
        configuration = {
            "server": {
                "applicationConnectors": [{"type": "http", "bindHost": "127.0.0.1", "port": self.port}],
                "adminConnectors": [{"type": "http", "bindHost": "127.0.0.1", "port": 0}],
                "requestLog": {"appenders": []},
            },
            "db": {
                "driverClass": "org.postgresql.Driver",
                "url": f"jdbc:postgresql://127.0.0.1:{database.port}/{postgres.DATABASE}",
                "user": postgres.USER,
                "password": database.password,
            },
            "migrateOnStartup": True,
            "search": {"enabled": False},
            "logging": {"level": "ERROR"},
        }
        file = folder / "marquez.yml"
        file.write_text(json.dumps(configuration))
        command = [cache.java(), "-Xmx2g", "-jar", jar, "server", file]
        log = folder / "Marquez.log"
        self._process = Process(command, log, lambda: answers(self.port, "/api/v1/namespaces"), cwd=folder)

    def load(self, file: Path) -> Figure:
        events = file.read_bytes().splitlines()
        rate, _ = post_singly(self.port, list(zip(events[::2], events[1::2], strict=True)), _LOAD_CLIENTS)
        self.tidy()
        return rate

    def tidy(self) -> None:
        """Untimed upkeep: fresh statistics for the planner, and no work left for the background."""
        self._database.sql("VACUUM ANALYZE")
        self._database.sql("CHECKPOINT")

    def stop(self) -> None:
        self._process.stop()
        self._database.stop()

    def disk(self) -> Figure:
        """Tables and indexes only: the size of the write-ahead log follows from our tuning."""
        return megabytes_in(self._database.data / "base")
