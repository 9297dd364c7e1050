"""What Neo4j alone allows: the writer's statements are recorded, and then replayed with no gateway.

The events are those of the layered estate. Replayed batches may overwrite each other, so this comes last.
"""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any, cast

import orjson

from benchmarks.row import Part, Phase, Row
from benchmarks.stage import Stage
from benchmarks.timing import RATE, Figure, percentiles
from gateway.openlineage.events import read_event
from gateway.samples.wire import Json
from gateway.settings import Settings
from graph_store.database import Database, Transaction
from graph_store.embedded import running_address
from graph_store.writing.batch import Batch
from graph_store.writing.queue import BATCH_EVENTS

_LANES = 4

# Each statement with its parameters, and whether the writer waited for its answer.
Script = list[tuple[str, dict[str, Any], bool]]


class _Recorded(Exception):
    pass


class _Recorder:
    def __init__(self, transaction: Transaction, script: Script) -> None:
        self._transaction = transaction
        self._script = script
        self.send = transaction.send

    async def run(self, statement: str, /, **parameters: Any) -> Any:
        self._script.append((statement, deepcopy(parameters), True))
        return await self._transaction.run(statement, **parameters)

    def defer(self, statement: str, /, **parameters: Any) -> None:
        self._script.append((statement, deepcopy(parameters), False))
        self._transaction.defer(statement, **parameters)


async def _record(database: Database, documents: Iterable[Json], settings: Settings) -> Script:
    events, script = [read_event(document, settings) for document in documents], Script()

    async def work(transaction: Transaction) -> None:
        await (await Batch.load(cast(Transaction, _Recorder(transaction, script)), events)).store()
        raise _Recorded

    with suppress(_Recorded):
        await database.write(work)
    return script


async def _replay(database: Database, script: Script) -> float:
    async def work(transaction: Transaction) -> None:
        for statement, parameters, awaited in script:
            if awaited:
                await transaction.run(statement, **parameters)
            else:
                transaction.defer(statement, **parameters)

    began = time.perf_counter()
    await database.write(work)
    return time.perf_counter() - began


async def _measure(stage: Stage, database: Database) -> dict[str, Figure]:
    settings, jobs, size = Settings(), stage.busy_jobs, BATCH_EVENTS // 2
    batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    figures, own = {}, _LANES
    for name, rounds in ("first", [0]), ("repeat", [1, 2, 3]):
        seconds = 0.0
        for round_ in rounds:
            for batch in batches:
                seconds += await _replay(
                    database, await _record(database, _apart(stage, own, batch, round_), settings)
                )
        figures[name] = Figure(2 * len(jobs) * len(rounds) / seconds, RATE)

    samples = [
        await _replay(database, await _record(database, [event], settings))
        for event in _apart(stage, own, jobs[: len(jobs) // 5], 4)
    ]
    figures["single"] = percentiles(samples[len(samples) // 2 :])

    for lane in range(_LANES):
        await _replay(database, await _record(database, _apart(stage, lane, batches[0], 0), settings))
    lanes = [
        [await _record(database, _apart(stage, lane, batches[0], round_), settings) for round_ in range(1, 5)]
        for lane in range(_LANES)
    ]

    async def drive(scripts: list[Script]) -> None:
        for script in scripts:
            await _replay(database, script)

    began = time.perf_counter()
    await asyncio.gather(*map(drive, lanes))
    figures["lanes"] = Figure(
        sum(map(len, lanes)) * 2 * len(batches[0]) / (time.perf_counter() - began), RATE
    )
    return figures


def _apart(stage: Stage, lane: int, jobs: Sequence[int], round_: int) -> list[Json]:
    """In namespaces of the lane's own, so that it waits for no other's locks."""
    text = orjson.dumps(list(stage.runs(jobs, [round_])))
    return list(orjson.loads(text.replace(b'"namespace":"', b'"namespace":"lane-%d-' % lane)))


@cache
def _figures(stage: Stage) -> dict[str, Figure]:
    async def connected() -> dict[str, Figure]:
        address = running_address(stage.gateway.data)
        assert address
        async with Database(address) as database:
            return await _measure(stage, database)

    return asyncio.run(connected())


def _row(name: str, figure: str) -> Row:
    return Row(
        f"Neo4j alone: {name}", lambda stage, _: _figures(stage)[figure], part=Part.SHAPES, phase=Phase.STOPS
    )


ROWS = [
    _row("first runs, in bulk", "first"),
    _row("repeat runs, in bulk", "repeat"),
    _row(f"repeat runs, from {_LANES} writers", "lanes"),
    _row("one event a transaction", "single"),
]
