"""Figures, and the loops that take them. Both servers go through the same ones."""

import math
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle, islice
from queue import Empty, SimpleQueue

from benchmarks.connection import Connection, Request, decode

RATE = "events/s"


@dataclass(frozen=True)
class Figure:
    value: float
    """Of a latency, the median."""
    unit: str
    """More is better in a unit that ends in `/s`, and less in any other."""
    p99: float | None = None
    samples: int | None = None
    answer_size: int | None = None

    @property
    def more_is_better(self) -> bool:
        return self.unit.endswith("/s")

    def lead_over(self, other: "Figure") -> float:
        """How many times better than the other it is."""
        return self.value / other.value if self.more_is_better else other.value / self.value


@dataclass(frozen=True)
class Budget:
    """A row ends at the count or the time, whichever comes first. Its warm-up gets half the time again."""

    requests: int
    seconds: float


def percentiles(seconds: Sequence[float]) -> Figure:
    p99 = sorted(seconds)[math.ceil(0.99 * len(seconds)) - 1]
    return Figure(1000 * statistics.median(seconds), "ms", 1000 * p99, len(seconds))


def timed(connection: Connection, request: Request) -> tuple[float, bytes]:
    began = time.perf_counter()
    answer = connection.send(request)
    return time.perf_counter() - began, answer


def latency(port: int, requests: Sequence[Request], budget: Budget) -> tuple[Figure, dict[Request, bytes]]:
    """Asks the requests in turn. Returns, too, the answer to each one that there was time for."""
    answers: dict[Request, bytes] = {}
    turns = cycle(requests)
    with Connection(port) as connection:
        for at_least, seconds in (1, budget.seconds / 2), (2, budget.seconds):
            samples: list[float] = []
            deadline = time.monotonic() + seconds
            for request in islice(turns, budget.requests):
                sample, answers[request] = timed(connection, request)
                if b'"errors"' in answers[request]:
                    decode(answers[request])
                samples.append(sample)
                if len(samples) >= at_least and time.monotonic() > deadline:
                    break
    return percentiles(samples), answers


def post_singly(port: int, runs: Sequence[Sequence[bytes]], clients: int) -> tuple[Figure, list[float]]:
    """The rate and the latencies of one event a request. A client sends a whole run, in order."""
    waiting: SimpleQueue[Sequence[bytes]] = SimpleQueue()
    for run in runs:
        waiting.put(run)

    def client(_: int) -> list[float]:
        samples: list[float] = []
        with Connection(port) as connection:
            while True:
                try:
                    run = waiting.get_nowait()
                except Empty:
                    return samples
                samples += (timed(connection, Request("/api/v1/lineage", event))[0] for event in run)

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        samples = [sample for own in pool.map(client, range(clients)) for sample in own]
    return Figure(len(samples) / (time.perf_counter() - began), RATE), samples
