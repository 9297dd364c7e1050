"""Runs the chosen parts and rows, and prints their tables."""

import re
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from typer import Option

from benchmarks import report
from benchmarks.row import Part, Row
from benchmarks.rows import all_rows
from benchmarks.servers.process import Server
from benchmarks.stage import RUNS_PER_JOB, Stage, say, staged
from benchmarks.timing import Budget, Figure
from graph_store.errors import BadInput, GatewayError

_GROWTH, _QUICK_GROWTH = 25, 5


class PeerFigures(msgspec.Struct):
    """Marquez's side of a run. Its load takes minutes, so tuning can reuse one."""

    description: str
    jobs: int
    figures: dict[str, Figure]


@dataclass
class Benchmark:
    jobs: int
    budget: Budget
    failures: list[str] = field(default_factory=list)

    def main(self, rows: Sequence[Row], *, marquez: bool, peer_file: Path | None) -> str:
        peer = None
        if peer_file and not marquez:
            peer = msgspec.json.decode(peer_file.read_bytes(), type=PeerFigures)
            peer.description += ", as measured in an earlier run"
            if peer.jobs != self.jobs:
                raise BadInput(f"{peer_file} was measured with --jobs {peer.jobs}.")
        with staged(self.jobs, self.jobs, self.budget, marquez=marquez) as stage:
            servers = [server for server in (stage.gateway, stage.marquez) if server]
            for server in servers:
                stage.load_estate(server)
            ours, *theirs = self._measure(rows, stage, servers)
            if stage.marquez:
                peer = PeerFigures(stage.marquez.description, self.jobs, theirs[0])
                if peer_file:
                    peer_file.write_bytes(msgspec.json.encode(peer))
        return (
            f"## The layered estate\n\n{self.jobs:,} jobs, {stage.estate.columns} columns a table and"
            f" {RUNS_PER_JOB} runs a job: {stage.estate.event_count:,} events."
            f"{f' {peer.description}.' if peer else ''}\n\n"
            + report.beside_peer(rows, ours, peer.figures if peer else {})
        )

    def growth(self, rows: Sequence[Row], grown_jobs: int) -> str:
        sizes: dict[int, dict[str, Figure]] = {self.jobs: {}, grown_jobs: {}}
        with (
            staged(self.jobs, self.jobs, self.budget) as small,
            staged(grown_jobs, self.jobs, self.budget) as grown,
        ):
            for stage in grown, small:
                stage.load_estate(stage.gateway)
            # Each row is taken on both in turn, as a shared machine's speed drifts.
            for row, stage in product(rows, (small, grown)):
                sizes[stage.estate.jobs] |= self._measure([row], stage, [stage.gateway])[0]
        return (
            f"## Growth\n\nIn both estates {self.jobs:,} jobs run {RUNS_PER_JOB} times, and any others once."
            " The hub has a reader for every ten jobs; the wide table a column, and the long history a run,"
            " for every five. Cost is how many times worse the grown estate's figure is.\n\n"
            + report.growth(rows, sizes)
        )

    def shapes(self, rows: Sequence[Row]) -> str:
        with staged(self.jobs, self.jobs, self.budget) as stage:
            [figures] = self._measure(rows, stage, [stage.gateway])
        return f"## An estate of other shapes\n\n{report.alone(rows, figures)}"

    def _measure(
        self, rows: Sequence[Row], stage: Stage, servers: Sequence[Server]
    ) -> list[dict[str, Figure]]:
        """The figures of each server. A row that fails costs only itself."""
        figures: dict[Server, dict[str, Figure]] = {server: {} for server in servers}
        for row in rows:
            for server in servers if row.peer else [stage.gateway]:
                label = f"{row.name} ({type(server).__name__}, {stage.estate.jobs:,} jobs)"
                try:
                    figure = figures[server][row.name] = row.measure(stage, server)
                    say(f"{label}: {report.quantity(figure)}")
                except (GatewayError, OSError) as error:
                    self.failures.append(f"{label}: {error}")
                    say(self.failures[-1])
        return list(figures.values())


def command(
    part: Annotated[list[Part] | None, Option(help="Repeat it for several.", show_default="all")] = None,
    rows: Annotated[str, Option(help="Only the rows whose names match this regular expression.")] = "",
    jobs: Annotated[int, Option(min=100, help="The size of the estate.")] = 2000,
    grown_jobs: Annotated[int | None, Option(help="Its grown size.", show_default=f"{_GROWTH} times")] = None,
    marquez: Annotated[
        bool | None, Option(help="Measure Marquez too.", show_default="unless --quick")
    ] = None,
    marquez_figures: Annotated[
        Path | None, Option(help="A file that a run with Marquez writes, and a run without it compares with.")
    ] = None,
    quick: Annotated[
        bool,
        Option(
            "--quick", help=f"For tuning: the main part, a second a row, growth of {_QUICK_GROWTH} times."
        ),
    ] = False,
) -> None:
    """Measure the gateway, and print Markdown. The exit status is 1 if a row fails or answers disagree."""
    grown_jobs = grown_jobs or jobs * (_QUICK_GROWTH if quick else _GROWTH)
    if grown_jobs <= jobs:
        raise BadInput("--grown-jobs must be more than --jobs.")
    matching = [row for row in all_rows() if re.search(rows, row.name, re.IGNORECASE)]
    parts = part or ([Part.MAIN] if quick else list(Part))
    chosen = {each: in_it for each in parts if (in_it := [row for row in matching if row.is_in(each)])}
    if not chosen:
        raise BadInput(f"No row of {' or '.join(parts)} matches {rows!r}.")
    benchmark = Benchmark(jobs, Budget(200, 0.7) if quick else Budget(500, 4))
    print(report.method(benchmark.budget), flush=True)
    for each, its_rows in chosen.items():
        if each is Part.MAIN:
            with_marquez = not quick if marquez is None else marquez
            section = benchmark.main(its_rows, marquez=with_marquez, peer_file=marquez_figures)
        else:
            section = (
                benchmark.growth(its_rows, grown_jobs) if each is Part.GROWTH else benchmark.shapes(its_rows)
            )
        print(f"\n{section}", flush=True)
    if benchmark.failures:
        print("\n## Failed\n", *(f"- {failure}" for failure in benchmark.failures), sep="\n")
        raise typer.Exit(1)


if __name__ == "__main__":
    # As Ctrl-C does, so that the servers are stopped and their folders removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(command)
    try:
        app(prog_name="python -m benchmarks")
    except (GatewayError, OSError, re.error) as error:
        sys.exit(f"Error: {error}")
