"""How the private Neo4j and its JVM are set up."""

import re

from graph_store.embedded.home import HOST, Home
from graph_store.errors import SetupError

JVM_OPTIONS = [
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    "-Dfile.encoding=UTF-8",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:+UseG1GC",
    "-Xms64m",
]

SETTINGS = {
    "server.http.enabled": "false",
    "dbms.usage_report.enabled": "false",
    "server.bolt.telemetry.enabled": "false",
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.retention_policy": "keep_none",
    "db.checkpoint.interval.time": "30s",
    "db.transaction.monitor.check.interval": "200ms",
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}


def size(value: str, setting: str) -> str:
    """An amount of memory, spelt as both the JVM and Neo4j take it."""
    if match := re.fullmatch(r"([0-9]+) ?([mg])(?:i?b)?", value.strip().lower()):
        return match[1] + match[2]
    raise SetupError(f"{setting} is not valid: {value!r} is not a size such as 512m or 2g.")


def configure(home: Home, port: int, page_cache: str) -> None:
    chosen = {"server.bolt.listen_address": f"{HOST}:{port}", "server.memory.pagecache.size": page_cache}
    lines = [f"{name}={value}\n" for name, value in (SETTINGS | chosen).items()]
    (home.conf / "neo4j.conf").write_text("".join(lines))
