"""The servers that rows are measured on, and the loading of the estate into them."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import orjson

from benchmarks.servers.gateway import Gateway
from benchmarks.servers.marquez import Marquez
from benchmarks.servers.process import Server
from benchmarks.timing import Budget, Figure, percentiles, post_singly
from gateway.samples.estate import Estate, Job
from gateway.samples.wire import Json

RUNS_PER_JOB = 5
CLIENTS = 32
SINCE, UNTIL = datetime(2025, 3, 1, tzinfo=UTC), datetime(2025, 3, 6, tzinfo=UTC)
_STARTS = 300


def say(message: str) -> None:
    """Progress goes to standard error, and the tables alone to standard output."""
    print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Ingest:
    """What was measured while a server took in the estate."""

    first_runs: Figure
    repeat_runs: Figure
    many_clients: Figure
    one_client: Figure


@dataclass(eq=False)
class Stage:
    estate: Estate
    busy_jobs: Sequence[int]
    """The numbers of the jobs that run five times. In a grown estate, the others run once."""
    budget: Budget
    folder: Path
    gateway: Gateway
    marquez: Marquez | None
    ingest: dict[Server, Ingest] = field(default_factory=dict)

    @cached_property
    def starts(self) -> list[Job]:
        """Busy jobs in a seeded random order, for questions to start from."""
        return [self.estate.job(number) for number in self.sample(self.busy_jobs)]

    def sample(self, numbers: Sequence[int]) -> list[int]:
        return Random(0).sample(numbers, min(len(numbers), _STARTS))

    def runs(self, jobs: Sequence[int], rounds: Iterable[int]) -> Iterator[Json]:
        return (event for round_ in rounds for job in jobs for event in self.estate.run(job, round_))

    @contextmanager
    def file_of(self, events: Iterable[Json]) -> Iterator[Path]:
        """Events are written out first, so that making them is never timed."""
        with TemporaryDirectory(dir=self.folder) as folder:
            path = Path(folder, "events.jsonl")
            with path.open("wb") as file:
                file.writelines(orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE) for event in events)
            yield path

    def load(self, events: Iterable[Json], server: Server | None = None) -> Figure:
        """Loads the gateway, unless another server is named, and returns the rate."""
        with self.file_of(events) as file:
            return (server or self.gateway).load(file)

    def load_estate(self, server: Server) -> None:
        """Every event is sent once, and the way that each round is sent gives one of the ingest figures."""
        jobs, busy = range(self.estate.jobs), self.busy_jobs
        say(f"Loading {len(jobs):,} jobs into {type(server).__name__}")
        untimed = len(jobs) - len(busy) * 9 // 10
        self.load(self.runs(jobs[:untimed], [0]), server)
        first_runs = self.load(self.runs(jobs[untimed:], [0]), server)
        repeat_runs = self.load(self.runs(busy, range(1, RUNS_PER_JOB - 1)), server)
        last = [[orjson.dumps(event) for event in self.estate.run(job, RUNS_PER_JOB - 1)] for job in busy]
        tenth = len(last) // 10
        post_singly(server.port, last[:tenth], 1)  # a warm-up
        many_clients, _ = post_singly(server.port, last[tenth:-tenth], CLIENTS)
        _, latencies = post_singly(server.port, last[-tenth:], 1)
        self.ingest[server] = Ingest(first_runs, repeat_runs, many_clients, percentiles(latencies))
        if isinstance(server, Marquez):
            server.tidy()


@contextmanager
def staged(jobs: int, busy_jobs: int, budget: Budget, *, marquez: bool = False) -> Iterator[Stage]:
    """Empty servers, which are stopped and erased afterwards."""
    estate = Estate(jobs=jobs, runs_per_job=RUNS_PER_JOB, since=SINCE, until=UNTIL)
    busy = [number * jobs // busy_jobs for number in range(busy_jobs)]
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="benchmark-")))
        gateway = cleanup.enter_context(Gateway(folder))
        peer = cleanup.enter_context(Marquez(folder, cleanup)) if marquez else None
        yield Stage(estate, busy, budget, folder, gateway, peer)
