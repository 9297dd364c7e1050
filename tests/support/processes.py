"""`lineage-gateway` as a process of its own, deaf to the settings of whoever runs the tests."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

_KEPT_SETTINGS = ("GATEWAY_CACHE_DIR", "GATEWAY_MAVEN_URL")


def environment(**variables):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in _KEPT_SETTINGS or not name.upper().startswith(("GATEWAY_", "NEO4J_"))
    }
    return inherited | {name: str(value) for name, value in variables.items()}


def _line(arguments):
    return [sys.executable, "-m", "gateway", *map(str, arguments)]


def finished(*arguments, **variables):
    return subprocess.run(_line(arguments), env=environment(**variables), capture_output=True, text=True)


def typed(script, folder, **variables):
    """What a shell prints for these lines, none of which may fail."""
    prelude = f'set -e -o pipefail; function lineage-gateway {{ "{sys.executable}" -m gateway "$@"; }}\n'
    return subprocess.check_output(
        ["bash", "-c", prelude + script], cwd=folder, env=environment(**variables), text=True
    )


def eventually(condition, seconds=60):
    """The condition's value, once something in the background has made it true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.05)
    return value


@contextmanager
def started(log, *arguments, **variables):
    with (
        log.open("wb") as output,
        subprocess.Popen(
            _line(arguments), env=environment(**variables), stdout=output, stderr=output
        ) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(data_dir, log, **variables):
    """The process and its URL."""
    with started(log, "serve", "--port", 0, "--data-dir", data_dir, **variables) as process:

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r"OPENLINEAGE_URL=(\S+)\)", log.read_text())

        yield process, eventually(announced, 170)[1]
