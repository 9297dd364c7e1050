"""Finds a Java that Neo4j 5.26 supports, or installs one from conda-forge."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from graph_store.errors import SetupError

SUPPORTED = re.compile(r'version "(17|21)\b')


def on_machine() -> Path | None:
    home = os.environ.get("JAVA_HOME")
    commands = [home and shutil.which("java", path=Path(home, "bin")), shutil.which("java")]
    return next((Path(command) for command in commands if command and _is_supported(Path(command))), None)


def installed_in(prefix: Path) -> Path | None:
    command = _command(prefix)
    return command if _marker(prefix).exists() and _is_supported(command) else None


def install(prefix: Path) -> Path:
    print("This machine has no Java 17 or 21. Fetching one from conda-forge.", file=sys.stderr)
    packages = prefix.with_name(f"{prefix.name}-packages")
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        # A thread of its own, since the caller's may be running an event loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, _install(prefix, packages)).result()
    except Exception as error:  # rattler's errors share no narrower base class
        cause = " ".join(str(error).split()).rstrip(".")
        raise SetupError(
            f"Cannot fetch Java from conda-forge: {cause}. "
            "Check the network and the free disk space, or install Java 17 or 21."
        ) from None
    finally:
        shutil.rmtree(packages, ignore_errors=True)
    _marker(prefix).touch()
    if not _is_supported(_command(prefix)):
        raise SetupError("The Java from conda-forge does not run on this machine. Install Java 17 or 21.")
    return _command(prefix)


async def _install(prefix: Path, packages: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        ["openjdk=21"],
        gateway=rattler.Gateway(cache_dir=packages / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=packages)


def _command(prefix: Path) -> Path:
    return prefix / "lib" / "jvm" / "bin" / "java"


def _marker(prefix: Path) -> Path:
    """Written last, so that an interrupted installation is made again."""
    return prefix / "complete"


def _is_supported(command: Path) -> bool:
    try:
        answer = subprocess.run([command, "-version"], capture_output=True, text=True, errors="replace")
    except OSError:
        return False
    return answer.returncode == 0 and SUPPORTED.search(answer.stderr) is not None
