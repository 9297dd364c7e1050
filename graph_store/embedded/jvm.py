"""Neo4j's two programs, the server and the admin tool, as processes."""

import os
import subprocess
import time
from contextlib import suppress
from typing import BinaryIO

import psutil

from graph_store.embedded.cache import Cache
from graph_store.embedded.diagnosis import failure
from graph_store.embedded.home import Home
from graph_store.embedded.pins import NEO4J
from graph_store.embedded.tuning import JVM_OPTIONS

SERVER = "org.neo4j.server.CommunityEntryPoint"
ADMIN_TOOL = "org.neo4j.cli.AdminTool"
STOP_SECONDS = 60


class Jvm:
    def __init__(self, home: Home, cache: Cache) -> None:
        self._home = home
        self._java = cache.java()
        self._environment = os.environ | {
            "CLASSPATH": os.pathsep.join(map(str, cache.jars(NEO4J))),
            # glibc otherwise keeps freed memory in a pool for each of many threads.
            "MALLOC_ARENA_MAX": "2",
            "NEO4J_HOME": str(home.folder),
            "NEO4J_CONF": str(home.conf),
        }

    def start_server(self, heap: str) -> psutil.Popen:
        arguments = [f"-Xmx{heap}", SERVER, _home_flag(self._home), f"--config-dir={self._home.conf}"]
        # What the logs hold is then this start's alone, and the last one's is still there to read.
        for log in (self._home.log, self._home.debug_log, self._home.console):
            with suppress(FileNotFoundError):
                log.replace(log.with_suffix(".previous.log"))
        with self._home.console.open("wb") as console:
            # A session of its own keeps the terminal's Ctrl-C from it until the gateway has finished.
            return psutil.Popen(
                [self._java, *JVM_OPTIONS, *arguments],
                env=self._environment,
                cwd=self._home.folder,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )

    def admin(
        self, task: str, *arguments: str, stdin: BinaryIO | None = None, remedy: str = "Try again."
    ) -> None:
        result = subprocess.run(
            [self._java, *JVM_OPTIONS, "-XX:TieredStopAtLevel=1", ADMIN_TOOL, *arguments, "--verbose"],
            env=self._environment,
            cwd=self._home.folder,
            stdin=stdin or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if result.returncode:
            raise failure(self._home, task, result.stdout.decode(errors="replace"), remedy)


def stop(process: psutil.Process) -> None:
    """Asks a server to stop cleanly, and kills one that will not."""
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        process.resume()
        deadline = time.monotonic() + STOP_SECONDS
        # Not `wait`: a leftover is no child of ours, and in a container nothing may ever reap it.
        while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.02)
    if isinstance(process, psutil.Popen):
        process.wait()


def stop_leftovers(home: Home) -> None:
    """Stops a server that outlived its gateway. It is known by its command line: a pid may be reused."""
    for process in psutil.process_iter(["cmdline"]):
        if {SERVER, _home_flag(home)} <= set(process.info["cmdline"] or ()):
            stop(process)


def _home_flag(home: Home) -> str:
    return f"--home-dir={home.folder}"
