"""A second estate, of other shapes: deep chains, wide jobs, many aliases and tasks without datasets."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache, partial

from benchmarks import sketch
from benchmarks.connection import Request, graphql
from benchmarks.row import Part, Question, Reader, Row, asking, each
from benchmarks.rows.catalog import JOBS, ONE_DATASET, VERSIONS, job_query, names, version_ids
from benchmarks.rows.lineage import COLUMN_WALK, FULL_WALK, LEAN_WALK, columns, entities
from benchmarks.stage import RUNS_PER_JOB, SINCE, Stage
from benchmarks.timing import Figure
from gateway.samples import wire
from gateway.samples.wire import Json, Name

_CHAIN = 100
_FAN_IN, _FAN_OUT = 200, 20
_ALIASES = 4
_TASKS = 50
_COLUMNS = 8

Shape = Callable[[int, datetime], Iterator[Json]]
"""The events of one numbered group of jobs, run once at a time."""


def _link(chain: int, step: int) -> Name:
    return Name("deep", f"chain_{chain}.step_{step}")


def _deep(chain: int, time: datetime) -> Iterator[Json]:
    for step in range(_CHAIN):
        source, target = _link(chain, step), _link(chain, step + 1)
        tables = [sketch.table(source, _COLUMNS)], [sketch.table(target, _COLUMNS, copy_of=source)]
        yield from sketch.run(Name("deep", f"make_{target.name}"), time + timedelta(minutes=step), *tables)


def _shard(number: int) -> Name:
    return Name("wide", f"shard_{number}")


def _wide(group: int, time: datetime) -> Iterator[Json]:
    """Five jobs, each sharing half of its inputs with the next."""
    for number in range(5 * group, 5 * group + 5):
        inputs = [sketch.table(_shard(number * _FAN_IN // 2 + place), _COLUMNS) for place in range(_FAN_IN)]
        outputs = [
            sketch.table(Name("wide", f"merged_{number}_{place}"), _COLUMNS) for place in range(_FAN_OUT)
        ]
        yield from sketch.run(Name("wide", f"merge_{number}"), time, inputs, outputs)


def _alias(group: int, step: int, catalog: int) -> Name:
    return Name(f"hive://catalog-{catalog}", f"group_{group}.table_{step}")


def _aliased(group: int, time: datetime) -> Iterator[Json]:
    """A chain written by path and read by catalog name. Readers report first, so names must be joined."""
    for step in reversed(range(_TASKS)):
        source = _alias(group, step, (step + time.day) % _ALIASES)
        aliases = [_alias(group, step + 1, catalog) for catalog in range(_ALIASES)]
        path = Name("s3://aliased", f"group_{group}/table_{step + 1}")
        output = sketch.table(path, _COLUMNS, copy_of=source, aliases=aliases)
        job = Name("aliased", f"group_{group}.step_{step}")
        yield from sketch.run(job, time + timedelta(minutes=step), [source.json()], [output])


def _dag(number: int) -> Name:
    return Name("airflow", f"dag_{number}")


def _tasks(group: int, time: datetime) -> Iterator[Json]:
    for dag in _dag(2 * group), _dag(2 * group + 1):
        yield from sketch.run(dag, time)
        for task in range(_TASKS):
            airflow = {
                "dagRun": {"run_id": f"scheduled__{time.isoformat()}"},
                "task": {"task_id": f"task_{task}"},
            }
            job = Name(dag.namespace, f"{dag.name}.task_{task}")
            yield from sketch.run(job, time, parent=wire.parent(dag, time), airflow=airflow)


_SHAPES: dict[str, Shape] = {
    f"Chains of {_CHAIN} jobs": _deep,
    f"Jobs of {_FAN_IN} inputs and {_FAN_OUT} outputs": _wide,
    f"Tables read by another of {_ALIASES} aliases each day": _aliased,
    "Tasks without datasets": _tasks,
}


def _groups(stage: Stage) -> range:
    """A group holds 257 jobs of the four shapes, so this estate has about as many as the layered one."""
    return range(max(1, stage.estate.jobs // 250))


@cache
def _load(shape: Shape, stage: Stage) -> dict[str, Figure]:
    def load(days: Iterable[int]) -> Figure:
        times = (SINCE + timedelta(days=day) for day in days)
        return stage.load(event for time in times for group in _groups(stage) for event in shape(group, time))

    return {"first": load([0]), "repeat": load(range(1, RUNS_PER_JOB))}


def _rate(title: str, shape: Shape, runs: str) -> Row:
    return Row(f"{title}: {runs} runs", lambda stage, _: _load(shape, stage)[runs], part=Part.SHAPES)


def _query(name: str, shape: Shape, request: Callable[[int], Request], read: Reader) -> Row:
    def questions(stage: Stage) -> list[Question]:
        _load(shape, stage)
        return [Question(request(group)) for group in _groups(stage)]

    return Row(name, asking(questions, read), part=Part.SHAPES)


def _walk(start: Name, direction: str, depth: int, document: str = LEAN_WALK) -> Request:
    return graphql(document, of={"dataset": start.json()}, direction=direction, depth=depth, limit=5000)


def _column_walk(table: Name, column: str | None) -> Request:
    return graphql(COLUMN_WALK, dataset=table.json(), column=column, depth=_CHAIN)


_chain_end = partial(_link, step=_CHAIN)
_aliased_end = partial(_alias, step=_TASKS, catalog=1)
_CHILDREN = job_query(f"children(first: {_TASKS}) {{ nodes {{ name latestRun {{ state durationMs }} }} }}")
_CHILD_RUNS = job_query(
    f"latestRun {{ children(first: {_TASKS}) {{ nodes {{ runId state job {{ name }} }} }} }}"
)

ROWS = [
    *(_rate(title, shape, runs) for title, shape in _SHAPES.items() for runs in ("first", "repeat")),
    _query("Upstream along a chain", _deep, lambda n: _walk(_chain_end(n), "UPSTREAM", _CHAIN), entities),
    _query(
        "One column along a chain", _deep, lambda n: _column_walk(_chain_end(n), sketch.column(0)), columns
    ),
    _query("All columns along a chain", _deep, lambda n: _column_walk(_chain_end(n), None), columns),
    _query("Around wide jobs", _wide, lambda n: _walk(_shard(n * _FAN_IN), "ANY", 3), entities),
    _query(
        "Around wide jobs, with columns and latest runs",
        _wide,
        lambda n: _walk(_shard(n * _FAN_IN), "ANY", 3, FULL_WALK),
        entities,
    ),
    _query(
        "Five wide jobs with their datasets",
        _wide,
        lambda _: graphql(JOBS, filter={"namespace": "wide"}, first=5),
        names,
    ),
    _query(
        "Upstream through aliases", _aliased, lambda n: _walk(_aliased_end(n), "UPSTREAM", _CHAIN), entities
    ),
    _query(
        "One column through aliases",
        _aliased,
        lambda n: _column_walk(_aliased_end(n), sketch.column(0)),
        columns,
    ),
    _query(
        "A dataset by an alias",
        _aliased,
        lambda n: graphql(ONE_DATASET, **_aliased_end(n).json()),
        each("name", "columns"),
    ),
    _query("Its versions", _aliased, lambda n: graphql(VERSIONS, **_aliased_end(n).json()), version_ids),
    _query(
        "A DAG's tasks",
        _tasks,
        lambda n: graphql(_CHILDREN, **_dag(n).json()),
        each("name", "children", "nodes"),
    ),
    _query(
        "The task runs of a DAG's latest run",
        _tasks,
        lambda n: graphql(_CHILD_RUNS, **_dag(n).json()),
        each("runId", "latestRun", "children", "nodes"),
    ),
    _query(
        "100 jobs that have no parent", _tasks, lambda _: graphql(JOBS, filter={"hasParent": False}), names
    ),
]
