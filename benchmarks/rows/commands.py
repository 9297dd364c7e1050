"""Whole commands, from the start of the interpreter to its end."""

import subprocess
import time
from collections.abc import Callable

from benchmarks.connection import Refused
from benchmarks.row import QUERY_GROWTH, Part, Phase, Row
from benchmarks.servers.gateway import COMMAND
from benchmarks.servers.process import Server
from benchmarks.stage import Stage
from benchmarks.timing import Figure


def _seconds(*arguments: object) -> Figure:
    began = time.perf_counter()
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise Refused(done.stderr.strip())
    return Figure(time.perf_counter() - began, "s")


def _impact(stage: Stage, _: Server) -> Figure:
    return _seconds(
        "impact", *stage.estate.job(stage.busy_jobs[-1]).inputs[0].name, "--url", stage.gateway.url
    )


def _push(stage: Stage, _: Server) -> Figure:
    (file := stage.folder / "pushed.cpy").write_text("01 ROW.\n  05 ID PIC 9(9).\n")
    return _seconds("schema", "push", "pushed", file, "--url", stage.gateway.url)


def _generate(stage: Stage, _: Server) -> Figure:
    return _seconds(
        "generate", "--jobs", 1000, "--runs-per-job", 5, "--output", stage.folder / "generated.json"
    )


def _token(*arguments: str) -> Callable[[Stage, Server], Figure]:
    return lambda stage, _: _seconds("token", *arguments, "--data-dir", stage.gateway.data)


def _backup(stage: Stage, server: Server) -> Figure:
    server.stop()
    return _seconds("backup", stage.folder / "store.dump", "--data-dir", stage.gateway.data)


def _restore(stage: Stage, _: Server) -> Figure:
    return _seconds("restore", stage.folder / "store.dump", "--data-dir", stage.folder / "restored")


def _row(
    command: str, measure: Callable[[Stage, Server], Figure], phase: Phase, *, whole: bool = False
) -> Row:
    """One that takes the whole store may grow with it."""
    return Row(f"`{command}`", measure, growth=None if whole else QUERY_GROWTH, part=Part.GROWTH, phase=phase)


ROWS = [
    _row("impact", _impact, Phase.READS),
    _row("generate --jobs 1000", _generate, Phase.READS),
    _row("schema push", _push, Phase.ADDS),
    # A token ends the open gateway, which the rows before need.
    _row("token create", _token("create", "etl", "--role", "producer"), Phase.STOPS),
    _row("token list", _token("list"), Phase.STOPS),
    _row("token revoke", _token("revoke", "etl"), Phase.STOPS),
    _row("backup", _backup, Phase.STOPS, whole=True),
    _row("restore", _restore, Phase.STOPS, whole=True),
]
