"""How a row of the benchmark is declared. Each module of `benchmarks.rows` lists its own in `ROWS`."""

import statistics
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from functools import cache
from typing import Any

from benchmarks.connection import Connection, Refused, Request, decode
from benchmarks.servers.process import Server
from benchmarks.stage import Stage
from benchmarks.timing import Figure, latency

QUERY_GROWTH = 1.5
INGEST_GROWTH = 1 / 0.7
_ANSWERS_READ = 20


class Part(StrEnum):
    MAIN = "main"
    """The layered estate, beside Marquez."""
    GROWTH = "growth"
    """The gateway alone, with that estate and with a grown one."""
    SHAPES = "shapes"
    """The gateway alone, empty until a row loads something."""


class Phase(IntEnum):
    """Rows run in this order, so that none sees what another has done to the store."""

    READS = 0
    ADDS = 1
    REMOVES = 2
    STOPS = 3


@dataclass(frozen=True)
class Row:
    name: str
    measure: Callable[[Stage, Server], Figure]
    peer: float | None = None
    """The goal, in times better than Marquez. Without one, Marquez is not measured."""
    growth: float | None = None
    """How many times worse it may be in the grown estate. With this, the row is in that part too."""
    bound: float | None = None
    """A goal in the figure's own unit."""
    part: Part = Part.MAIN
    phase: Phase = Phase.READS

    def is_in(self, part: Part) -> bool:
        return part is self.part or (part is Part.GROWTH and self.growth is not None)


@dataclass(frozen=True)
class Question:
    ours: Request
    theirs: Request | None = None


Reader = Callable[[Any], Collection[Hashable]]
"""Names the things in an answer. Ours is given the value of the operation's root field."""


def asking(
    questions: Callable[[Stage], Sequence[Question]], ours: Reader, theirs: Reader | None = None
) -> Callable[[Stage, Server], Figure]:
    """Measures the latency of the questions, and refuses a figure whose answers are empty or disagree."""

    def measure(stage: Stage, server: Server) -> Figure:
        asked = {q.ours if server is stage.gateway else q.theirs: q for q in questions(stage)}
        requests = tuple(request for request in asked if request)
        figure, answers = _latency(server, requests, stage)
        read = ours if server is stage.gateway or theirs is None else theirs
        found = {
            request: read(decode(answers[request]))
            for request in requests[:_ANSWERS_READ]
            if request in answers
        }
        if not any(found.values()):
            raise Refused("The answers are empty.")
        if server is not stage.gateway:
            with Connection(stage.gateway.port) as connection:
                for request, things in found.items():
                    if odd := set(things) ^ set(ours(decode(connection.send(asked[request].ours)))):
                        raise Refused(f"Only one server has {odd.pop()} in its answer to {request.target}.")
        return replace(figure, answer_size=statistics.median_low(map(len, found.values())))

    return measure


@cache
def _latency(
    server: Server, requests: tuple[Request, ...], stage: Stage
) -> tuple[Figure, dict[Request, bytes]]:
    """Taken once: Marquez has one request where we have a lean query and a full one."""
    figure, answers = latency(server.port, requests, stage.budget)
    return figure, dict(list(answers.items())[:_ANSWERS_READ])


def each(field: str, *path: str) -> Reader:
    """Reads `field` of each item of the list that `path` leads to."""

    def read(answer: Any) -> list[Hashable]:
        for key in path:
            answer = answer[key]
        return [item[field] for item in answer]

    return read


def counted(reader: Reader) -> Reader:
    """For answers in which the two servers can agree only on how many things there are."""
    return lambda answer: range(len(reader(answer)))
