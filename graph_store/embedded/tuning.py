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
    # Verifying bytecode slows each start, and the jars have been checked by SHA-256 already.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    # Neo4j's calls are deep. Inlining less cuts the compiler's work to a third, and the code is as fast.
    "-XX:MaxInlineLevel=5",
    "-XX:InlineSmallCode=600",
    "-XX:FreqInlineSize=100",
    # Of the collectors, only G1 gives memory back while the server is idle.
    "-XX:+UseG1GC",
    "-Xms64m",
    "-XX:GCTimeRatio=49",  # under load, grow the heap rather than spend over 2% of the time collecting
    "-XX:G1PeriodicGCInterval=30000",
    "-XX:MinHeapFreeRatio=20",
    "-XX:MaxHeapFreeRatio=40",
]

SETTINGS = {
    # Bolt on loopback is the only way in, and nothing goes out.
    "server.http.enabled": "false",
    "dbms.usage_report.enabled": "false",
    "server.bolt.telemetry.enabled": "false",
    # Keep-alives make the driver time every read, which is slow. `Liveness` notices silence sooner.
    "server.bolt.connection_keep_alive_for_requests": "OFF",
    # Wrong guesses by another local program must not lock the gateway out; the password is unguessable.
    "dbms.security.auth_max_failed_attempts": "0",
    # Recovery replays what came after the last checkpoint, and only that is kept.
    "db.checkpoint.interval.time": "10s",
    "db.tx_log.rotation.retention_policy": "keep_none",
    "db.tx_log.rotation.size": "2m",
    "db.tx_log.preallocate": "false",
    "db.store.files.preallocate": "false",
    "db.transaction.monitor.check.interval": "100ms",
    "db.logs.query.enabled": "OFF",
    "internal.dbms.dump_diagnostics": "false",
    "internal.vm_pause_monitor.enabled": "false",
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}

# Neo4j's own defaults keep up to 160 MB of each of several logs.
LOG = """<Configuration status="ERROR">
  <Appenders>
    <RollingRandomAccessFile name="File" fileName="${config:server.directories.logs}/NAME"
                             filePattern="$${config:server.directories.logs}/NAME.%i">
      <PatternLayout pattern="%d{ISO8601}{UTC} %-5p %m%n"/>
      <SizeBasedTriggeringPolicy size="2 MB"/>
      <DefaultRolloverStrategy max="1"/>
    </RollingRandomAccessFile>
  </Appenders>
  <Loggers><Root level="LEVEL"><AppenderRef ref="File"/></Root></Loggers>
</Configuration>
"""


def size(value: str, setting: str) -> str:
    """An amount of memory, spelt as both the JVM and Neo4j take it."""
    if match := re.fullmatch(r"([0-9]+) ?([mg])(?:i?b)?", value.strip().lower()):
        return match[1] + match[2]
    raise SetupError(f"{setting} is not valid: {value!r} is not a size such as 512m or 2g.")


def configure(home: Home, port: int, page_cache: str) -> None:
    chosen = {
        "server.bolt.listen_address": f"{HOST}:{port}",
        "server.bolt.advertised_address": f"{HOST}:{port}",
        "server.memory.pagecache.size": page_cache,
    }
    lines = [f"{name}={value}\n" for name, value in (SETTINGS | chosen).items()]
    (home.conf / "neo4j.conf").write_text("".join(lines))
    for file, log, level in (
        ("user-logs.xml", home.log, "INFO"),
        ("server-logs.xml", home.debug_log, "WARN"),
    ):
        (home.conf / file).write_text(LOG.replace("NAME", log.name).replace("LEVEL", level))
