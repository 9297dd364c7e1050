"""`python -m soak`."""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.servers.gateway import forget_settings
from benchmarks.stage import say
from gateway.cli.database import cache_of
from gateway.settings import load_settings
from graph_store.embedded import PrivateNeo4j
from soak.deployment import SETTINGS
from soak.trial import run_trial
from tests.support.gateway import running_gateway

_LINES_SHOWN = 50


def main(
    events: Annotated[int, typer.Option(min=200)] = 100_000,
    faults: Annotated[int, typer.Option(min=1)] = 30,
    seed: int = 0,
) -> None:
    """Load two gateways on one Neo4j while all three fail, then compare the store with a fresh one."""
    forget_settings()
    cache = cache_of(load_settings())
    with TemporaryDirectory(prefix="soak-") as name:
        folder = Path(name)
        neo4j = PrivateNeo4j(folder / "soaked", cache)
        with neo4j as address:
            trial = run_trial(folder, address, neo4j, events=events, faults=faults, seed=seed)
        _print(
            "Events",
            Counter(acknowledged=len(trial.record.acknowledged), stored=len(trial.answers["events"])),
        )
        _print("Faults", trial.faults)
        _print("Requests", Counter(trial.record.outcomes))
        _print("Operations", Counter(trial.record.operations))
        if problems := trial.problems():
            for log in folder.glob("gateway-*.log"):
                lines = [line for line in log.read_text().splitlines() if " INFO " not in line]
                say("\n".join([f"The end of {log.name}:", *lines[-_LINES_SHOWN:]]))
        _verdict(problems, "Each event is stored once, and no request hung or was wrongly answered.")
        say("Loading a fresh store in order")
        with (
            PrivateNeo4j(folder / "fresh", cache) as address,
            running_gateway(address, cache, **SETTINGS) as fresh,
        ):
            differences = trial.differences(fresh)
        _verdict(differences, "All answers equal those of the fresh store.")
    sys.exit(bool(problems or differences))


def _verdict(problems: list[str], otherwise: str) -> None:
    lines = [f"FAILED in {len(problems):,} ways:", *problems[:_LINES_SHOWN]] if problems else [otherwise]
    print(*lines, sep="\n", flush=True)


def _print(title: str, counts: Counter[str]) -> None:
    print(f"{title}: " + "; ".join(f"{what} {count:,}" for what, count in counts.most_common()), flush=True)


typer.run(main)
