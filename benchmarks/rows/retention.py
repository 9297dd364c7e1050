"""Sweeps under a steady load, and the hiding of a large namespace.

Beside an estate of 2,000 jobs, each round adds 4,000 runs for a sweep to take, and the namespace has
50,000 datasets.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from itertools import count
from statistics import median

import orjson

from benchmarks import sketch
from benchmarks.connection import Connection, Refused, Request
from benchmarks.row import Part, Phase, Row
from benchmarks.servers.process import megabytes_in
from benchmarks.stage import SINCE, Stage
from benchmarks.timing import Figure, percentiles, timed
from gateway.samples.wire import Json, Name
from graph_store.retention.records import SHARES_KEPT

_SWEPT, _HIDDEN = "swept", "hidden"
_RUNS_A_ROUND = 10
_STEADY_ROUNDS = 25
_DATASETS_A_JOB = 25
_INPUTS_AN_EVENT = 500
_QUIET_EVENTS = 400
_BUSY_SWEEPS = 3
# The private Neo4j writes its files out, and frees their pages for reuse, at a checkpoint.
_CHECKPOINT_SECONDS = 11

_SET = f"""mutation {{
  setRetentionPolicy(scopes: [{{namespace: "{_SWEPT}"}}], policy: {{rule: {{keepLast: 2}}}}) {{ keepLast }}
}}"""
_APPLY = f'mutation {{ applyRetention(scopes: [{{namespace: "{_SWEPT}"}}]) {{ runCount }} }}'


@dataclass(frozen=True)
class _Sweeps:
    rate: Figure
    memory: Figure
    latency: Figure
    growth: Figure


def _run(namespace: str, job: int, minute: int) -> Iterator[Json]:
    source, output = Name(namespace, f"source_{job}"), Name(namespace, f"table_{job}")
    tables = [sketch.table(source, 5)], [sketch.table(output, 5, copy_of=source)]
    return sketch.run(Name(namespace, f"job_{job}"), SINCE + timedelta(minutes=minute), *tables)


def _post_until(stage: Stage, events: Iterator[Json], done: Callable[[int], bool]) -> Figure:
    samples: list[float] = []
    with Connection(stage.gateway.port) as connection:
        while len(samples) < 2 or not done(len(samples)):
            samples.append(timed(connection, Request("/api/v1/lineage", orjson.dumps(next(events))))[0])
    return percentiles(samples)


@cache
def _sweeps(stage: Stage) -> _Sweeps:
    gateway, jobs, minutes = stage.gateway, range(stage.estate.jobs // 5), count()

    def load(runs: int = _RUNS_A_ROUND) -> None:
        times = [next(minutes) for _ in range(runs)]
        stage.load(event for minute in times for job in jobs for event in _run(_SWEPT, job, minute))

    def sweep() -> float:
        began = time.perf_counter()
        if not (removed := gateway.query(_APPLY)["runCount"]):
            raise Refused("The sweep removed nothing.")
        return float(removed / (time.perf_counter() - began))

    def settled_disk() -> float:
        time.sleep(_CHECKPOINT_SECONDS)
        # Neo4j's list of freed ids is a temporary file, which it starts afresh as it fills.
        return gateway.disk().value - megabytes_in(gateway.data, "id-buffer.tmp.*").value

    def slowing() -> float:
        load()
        # To the very jobs that are being swept, so that waits for their locks count.
        events = (event for minute in minutes for job in jobs for event in _run(_SWEPT, job, minute))
        quiet = _post_until(stage, events, lambda sent: sent == _QUIET_EVENTS)
        with ThreadPoolExecutor(1) as pool:
            sweeping = pool.submit(sweep)
            busy = _post_until(stage, events, lambda _: sweeping.done())
            sweeping.result()
        return busy.value / quiet.value

    def steadily(rounds: int) -> float:
        for _ in range(rounds):
            load()
            sweep()
        return settled_disk()

    load()
    gateway.query(_SET)
    sweep()  # its statements are planned
    load()
    sweep()

    load()
    memory = gateway.memory().value
    rate = sweep()
    memory = gateway.memory().value / memory

    slowing()  # single events warm up
    latency = median(slowing() for _ in range(_BUSY_SWEEPS))

    # By then the sweeps' records and the log of transitions have reached their limits.
    before = steadily(SHARES_KEPT)
    growth = 1e6 * max(steadily(_STEADY_ROUNDS) - before, 0) / (_STEADY_ROUNDS * _RUNS_A_ROUND * len(jobs))
    return _Sweeps(
        Figure(rate, "runs/s"), Figure(memory, "×"), Figure(latency, "×"), Figure(growth, "bytes a run")
    )


def _hide(stage: Stage, _: object) -> Figure:
    datasets = [
        Name(_HIDDEN, f"table_{number}").json() for number in range(stage.estate.jobs * _DATASETS_A_JOB)
    ]
    stage.load(
        event
        for start in range(0, len(datasets), _INPUTS_AN_EVENT)
        for event in sketch.run(
            Name(_HIDDEN, f"scan_{start}"), SINCE, datasets[start : start + _INPUTS_AN_EVENT]
        )
    )
    hide = "mutation ($name: String!) { deleteNamespace(name: $name) { deletedAt } }"
    stage.load(_run("small", 0, 0))
    stage.gateway.query(hide, name="small")  # its statements are planned
    began = time.perf_counter()
    stage.gateway.query(hide, name=_HIDDEN)
    seconds = time.perf_counter() - began
    if stage.gateway.query(f'{{ datasets(filter: {{namespace: "{_HIDDEN}"}}) {{ totalCount }} }}')[
        "totalCount"
    ]:
        raise Refused("Some of the namespace's datasets are still listed.")
    return Figure(1000 * seconds, "ms", answer_size=len(datasets))


_row = partial(Row, part=Part.SHAPES, phase=Phase.REMOVES)

ROWS = [
    _row("Retention: a sweep", lambda stage, _: _sweeps(stage).rate, bound=2000),
    _row(
        "Retention: the gateway's memory after a sweep over before", lambda s, _: _sweeps(s).memory, bound=1.1
    ),
    _row(
        "Retention: one event's latency during a sweep over without", lambda s, _: _sweeps(s).latency, bound=2
    ),
    _row("Retention: the store's growth under a steady load", lambda stage, _: _sweeps(stage).growth),
    _row(f"Hiding a namespace of {_DATASETS_A_JOB} datasets for each job of the estate", _hide, bound=1000),
]
