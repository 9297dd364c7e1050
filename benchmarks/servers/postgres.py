"""A private PostgreSQL for Marquez: the machine's own programs, else conda-forge's."""

import asyncio
import os
import pwd
import secrets
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rattler

from benchmarks.servers.process import Process, free_port
from graph_store.errors import SetupError

USER = "marquez"
DATABASE = "postgres"
# Commits stay durable, as ours are. Without JIT, some of Marquez's reads are four times faster.
TUNING = {
    "shared_buffers": "2GB",
    "work_mem": "64MB",
    "max_wal_size": "4GB",
    "random_page_cost": "1.1",
    "jit": "off",
}


class Postgres:
    """Runs until `stop`; `cleanup` then removes its files."""

    def __init__(self, cleanup: ExitStack) -> None:
        # A folder of its own, as the server may run as another user.
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="benchmark-postgres-")))
        self.port = free_port()
        self.password = secrets.token_hex(16)
        self.data = folder / "data"
        self._programs = _on_machine() or asyncio.run(_install(folder / "programs"))
        self._options = _unprivileged(folder)
        (folder / "password").write_text(self.password)
        (folder / "password").chmod(0o644)
        access = [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", f"--pgdata={self.data}", "--encoding=UTF8", "--locale=C", *access)
        settings = TUNING | {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        command = [self._programs / "postgres", "-D", self.data, *flags]
        self._process = Process(command, folder / "PostgreSQL.log", self._is_ready, **self._options)
        cleanup.callback(self.stop)
        self.version = self.sql("SHOW server_version").split()[0]

    def sql(self, statement: str) -> str:
        address = f"host=127.0.0.1 port={self.port} user={USER} dbname={DATABASE}"
        return self._run("psql", "--no-psqlrc", "--tuples-only", f"--command={statement}", address)

    def stop(self) -> None:
        self._process.stop()

    def _is_ready(self) -> bool:
        try:
            self.sql("SELECT 1")
        except SetupError:
            return False
        return True

    def _run(self, program: str, *arguments: str) -> str:
        environment = os.environ | {"PGPASSWORD": self.password}
        command = [str(self._programs / program), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env=environment, **self._options)
        if done.returncode:
            raise SetupError(f"{program} failed: {done.stderr.strip()}")
        return str(done.stdout)


def _unprivileged(folder: Path) -> dict[str, Any]:
    """`subprocess` options for the folder's owner. PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {"cwd": folder}
    users = {user.pw_name: user for user in pwd.getpwall()}
    user = users.get("postgres") or users["nobody"]
    os.chown(folder, user.pw_uid, user.pw_gid)
    return {"cwd": folder, "user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def _on_machine() -> Path | None:
    # Debian keeps the server's programs off the PATH.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(initdb).resolve().parent if initdb else None


async def _install(prefix: Path) -> Path:
    machine = rattler.VirtualPackage.detect()
    await rattler.install(
        await rattler.solve(["conda-forge"], ["postgresql"], virtual_packages=machine), prefix
    )
    return prefix / "bin"
