"""A hub, a wide table and a long history, each sized in proportion to the estate.

Beside 50,000 jobs the hub has 5,000 readers, the table 10,000 columns and the job 10,000 runs.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

from benchmarks import sketch
from benchmarks.connection import Request, graphql
from benchmarks.row import INGEST_GROWTH, QUERY_GROWTH, Part, Phase, Question, Reader, Row, asking, each
from benchmarks.rows.catalog import cursors, dataset_query, job_query, run_ids, version_ids
from benchmarks.rows.lineage import COLUMN_WALK, LEAN_WALK, columns, entities
from benchmarks.stage import SINCE, Stage
from benchmarks.timing import Figure
from gateway.samples.wire import Json, Name

_name = partial(Name, "extremes")
_HUB, _WIDE, _LONG_JOB, _LONG_TABLE = map(_name, ("hub", "wide", "every_minute", "every_minute_output"))
_LONG_COLUMNS = 500
_TIMED_RUNS = 200
_PAGE = 20
_RUNS = f"""query ($after: String) {{
  job(namespace: "{_LONG_JOB.namespace}", name: "{_LONG_JOB.name}") {{
    runs(first: {_PAGE}, after: $after) {{
      nodes {{ runId state startedAt }}
      pageInfo {{ hasNextPage endCursor }}
    }}
  }}
}}"""


def _minute(number: int) -> datetime:
    return SINCE + timedelta(minutes=number)


def _hub_readers(stage: Stage) -> int:
    return stage.estate.jobs // 10


def _read_hub(readers: Iterable[int], minute: int) -> Iterator[Json]:
    hub = sketch.table(_HUB, 20)
    for reader in readers:
        output = sketch.table(_name(f"hub_copy_{reader}"), 20, copy_of=_HUB)
        yield from sketch.run(_name(f"hub_reader_{reader}"), _minute(minute), [hub], [output])


@cache
def _hub(stage: Stage) -> Figure:
    readers = range(_hub_readers(stage))
    stage.load(_read_hub(readers, 0))
    return stage.load(event for minute in range(1, 6) for event in _read_hub(readers[:_TIMED_RUNS], minute))


def _wide_columns(stage: Stage) -> int:
    return stage.estate.jobs // 5


@cache
def _wide(stage: Stage) -> Figure:
    source, width = _name("wide_source"), _wide_columns(stage)
    tables = [sketch.table(source, width)], [sketch.table(_WIDE, width, copy_of=source)]
    return stage.load(
        event for minute in range(3) for event in sketch.run(_name("widen"), _minute(minute), *tables)
    )


def _long_runs(stage: Stage) -> int:
    return stage.estate.jobs // 5


def _long_events(minutes: Iterable[int]) -> Iterator[Json]:
    """Every hundred runs the job turns to the other of two sources, so its lineage has a history too."""
    sources = _name("every_minute_blue"), _name("every_minute_green")
    wirings = [
        ([sketch.table(source, _LONG_COLUMNS)], [sketch.table(_LONG_TABLE, _LONG_COLUMNS, copy_of=source)])
        for source in sources
    ]
    for minute in minutes:
        yield from sketch.run(_LONG_JOB, _minute(minute), *wirings[minute // 100 % 2])


@cache
def _long(stage: Stage) -> Figure:
    minutes = range(_long_runs(stage))
    timed = min(_TIMED_RUNS, len(minutes) // 2)
    stage.load(_long_events(minutes[:-timed]))
    return stage.load(_long_events(minutes[-timed:]))


@cache
def _backfill(stage: Stage) -> Figure:
    _long(stage)
    return stage.load(reversed(list(_long_events(range(-_TIMED_RUNS, 0)))))


def _walk(start: Name, direction: str, **more: Any) -> Request:
    return graphql(LEAN_WALK, of={"dataset": start.json()}, direction=direction, depth=1, limit=_PAGE, **more)


def _hub_copies(stage: Stage) -> list[Name]:
    return [_name(f"hub_copy_{reader}") for reader in stage.sample(range(_hub_readers(stage)))]


def _column_walks(table: Name, width: int, stage: Stage) -> list[Request]:
    chosen = map(sketch.column, stage.sample(range(width)))
    return [graphql(COLUMN_WALK, dataset=table.json(), column=column) for column in chosen]


def _oldest_runs(stage: Stage) -> list[Request]:
    starts = cursors(lambda after: stage.gateway.query(_RUNS, after=after)["runs"])
    return [graphql(_RUNS, after=after) for after in starts[-5:]]


def _past_times(stage: Stage) -> list[Json]:
    return [{"asOf": _minute(minute + 1).isoformat()} for minute in stage.sample(range(_long_runs(stage)))]


def _rate(name: str, load: Callable[[Stage], Figure]) -> Row:
    return Row(name, lambda stage, _: load(stage), growth=INGEST_GROWTH, part=Part.GROWTH, phase=Phase.ADDS)


def _query(
    name: str, load: Callable[[Stage], Figure], requests: Callable[[Stage], Iterable[Request]], read: Reader
) -> Row:
    def questions(stage: Stage) -> list[Question]:
        load(stage)
        return [Question(request) for request in requests(stage)]

    return Row(name, asking(questions, read), growth=QUERY_GROWTH, part=Part.GROWTH, phase=Phase.ADDS)


_CONSUMERS = dataset_query(f"consumers(first: {_PAGE}) {{ nodes {{ name }} }}")
_LATEST_VERSIONS = dataset_query(
    f"versions(first: {_PAGE}) {{ nodes {{ id createdAt producedBy {{ runId }} }} }}"
)
_CURRENT = dataset_query("lastReadAt lastWrittenAt currentVersion { id } columns { name type }")
_LATEST_RUN = job_query("latestRun { runId state } inputs { name } outputs { name }")
_columns = each("name", "columns")

ROWS = [
    _rate("Hub: its readers' repeat runs", _hub),
    _query("Hub: the table", _hub, lambda _: [graphql(_CURRENT, **_HUB.json())], _columns),
    _query(
        "Hub: a page of its readers",
        _hub,
        lambda _: [graphql(_CONSUMERS, **_HUB.json())],
        each("name", "consumers", "nodes"),
    ),
    _query("Hub: downstream, cut short by a limit", _hub, lambda _: [_walk(_HUB, "DOWNSTREAM")], entities),
    _query(
        "Hub: upstream of a reader's output",
        _hub,
        lambda stage: [_walk(copy, "UPSTREAM") for copy in _hub_copies(stage)],
        entities,
    ),
    _query(
        "Wide table: upstream of one column",
        _wide,
        lambda stage: _column_walks(_WIDE, _wide_columns(stage), stage),
        columns,
    ),
    _query("Wide table: its lineage", _wide, lambda _: [_walk(_WIDE, "UPSTREAM")], entities),
    _rate("Long history: further runs of 500 columns", _long),
    _query(
        "Long history: the job",
        _long,
        lambda _: [graphql(_LATEST_RUN, **_LONG_JOB.json())],
        each("name", "inputs"),
    ),
    _query("Long history: the table", _long, lambda _: [graphql(_CURRENT, **_LONG_TABLE.json())], _columns),
    _query("Long history: the latest runs", _long, lambda _: [graphql(_RUNS)], run_ids),
    _query("Long history: the oldest runs", _long, _oldest_runs, run_ids),
    _query(
        "Long history: the latest versions",
        _long,
        lambda _: [graphql(_LATEST_VERSIONS, **_LONG_TABLE.json())],
        version_ids,
    ),
    _query(
        "Long history: upstream of one column",
        _long,
        partial(_column_walks, _LONG_TABLE, _LONG_COLUMNS),
        columns,
    ),
    _query(
        "Long history: lineage at a past time",
        _long,
        lambda stage: [_walk(_LONG_TABLE, "UPSTREAM", time=time) for time in _past_times(stage)],
        entities,
    ),
    _rate("Long history: a backfill, newest first", _backfill),
    Row(
        "Long history: that backfill's time over the time in order",
        lambda stage, _: Figure(_long(stage).lead_over(_backfill(stage)), "×"),
        bound=INGEST_GROWTH,
        part=Part.GROWTH,
        phase=Phase.ADDS,
    ),
]
