"""Walks of tables and of columns."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from benchmarks.connection import graphql, rest
from benchmarks.row import QUERY_GROWTH, Part, Question, Row, asking, each
from benchmarks.stage import SINCE, UNTIL, Stage
from gateway.samples.estate import Job
from gateway.samples.wire import Name

_WALK = """query ($of: EntityRef!, $direction: Direction!, $depth: Int!, $limit: Int!, $time: TimeSelector) {
  lineage(of: $of, direction: $direction, depth: $depth, limit: $limit, time: $time) {
    nodes { entity { __typename id namespace name %s } }
    edges { source target }
  }
}"""
LEAN_WALK = _WALK % ""
FULL_WALK = (
    _WALK
    % "... on Dataset { columns { name type } } ... on Job { latestRun { runId state startedAt endedAt } }"
)
COLUMN_WALK = """query ($dataset: Ref!, $column: String, $depth: Int! = 20) {
  columnLineage(dataset: $dataset, column: $column, direction: UPSTREAM, depth: $depth, limit: 5000) {
    nodes { column { id name type dataset { namespace name } } }
    edges { source target }
  }
}"""
_WALKS = 40
_MARQUEZ_DEFAULT_DEPTH = 20


def entities(graph: Any) -> list[str]:
    """As Marquez spells their ids."""
    found = (node["entity"] for node in graph["nodes"])
    return [f"{entity['__typename'].lower()}:{entity['namespace']}:{entity['name']}" for entity in found]


def columns(graph: Any) -> list[str]:
    found = (node["column"] for node in graph["nodes"])
    return [f"datasetField:{c['dataset']['namespace']}:{c['dataset']['name']}:{c['name']}" for c in found]


@cache
def _neighbours(stage: Stage) -> dict[Name, list[Name]]:
    """The tables of each job, and the jobs of each table."""
    neighbours = defaultdict(list)
    for job in map(stage.estate.job, range(stage.estate.jobs)):
        for table in (*job.inputs, job.output):
            neighbours[job.name].append(table.name)
            neighbours[table.name].append(job.name)
    return neighbours


def _sizes(stage: Stage, job: Job, enough: int) -> Iterator[int]:
    """How many nodes a walk from the job holds at depth 1, 2 and so on."""
    neighbours = _neighbours(stage)
    edge = set(neighbours[job.name])
    seen = {job.name, *edge}
    yield len(seen)
    while edge and len(seen) < enough:
        for _ in ("to jobs", "to their tables"):
            edge = {neighbour for node in edge for neighbour in neighbours[node]} - seen
            seen |= edge
        yield len(seen)


@cache
def walks_of_size(stage: Stage, nodes: int) -> list[tuple[Job, int]]:
    """The starts and depths whose `ANY` walks come nearest to that many nodes."""

    def nearest(job: Job) -> tuple[float, int, Job]:
        sizes = enumerate(_sizes(stage, job, nodes), 1)
        return *min((abs(math.log(size / nodes)), depth) for depth, size in sizes), job

    ranked = sorted(map(nearest, stage.starts), key=lambda walk: walk[0])
    chosen = {job.name: depth for _, depth, job in ranked[:_WALKS]}
    return [(job, chosen[job.name]) for job in stage.starts if job.name in chosen]


def _walk(document: str, job: Job, depth: int, limit: int, **more: Any) -> Question:
    # Marquez counts hops between jobs, so its depth is one less than ours.
    return Question(
        graphql(document, of={"job": job.name.json()}, direction="ANY", depth=depth, limit=limit, **more),
        rest("lineage", nodeId=f"job:{job.name.namespace}:{job.name.name}", depth=depth - 1),
    )


def _sized(document: str, nodes: int, stage: Stage, **more: Any) -> list[Question]:
    return [_walk(document, job, depth, 3 * nodes, **more) for job, depth in walks_of_size(stage, nodes)]


def _whole(document: str, stage: Stage) -> list[Question]:
    limit = min(3 * stage.estate.jobs, 50_000)
    return [_walk(document, job, _MARQUEZ_DEFAULT_DEPTH + 1, limit) for job in stage.starts]


def _far_downstream(stage: Stage) -> list[Job]:
    return [stage.estate.job(number) for number in stage.sample(stage.busy_jobs[len(stage.busy_jobs) // 2 :])]


def _upstream(table: Name, column: str | None) -> Question:
    node = f"datasetField:{table.namespace}:{table.name}:{column}" if column else f"dataset:{':'.join(table)}"
    ours = graphql(COLUMN_WALK, dataset=table.json(), column=column)
    return Question(ours, rest("column-lineage", nodeId=node, depth=_MARQUEZ_DEFAULT_DEPTH))


def _one_column(stage: Stage) -> list[Question]:
    tables = enumerate(job.output for job in _far_downstream(stage))
    return [_upstream(table.name, table.columns[turn % len(table.columns)][0]) for turn, table in tables]


def _all_columns(stage: Stage) -> list[Question]:
    return [_upstream(job.output.name, None) for job in _far_downstream(stage)]


_their_nodes = each("id", "graph")
_graphs = partial(asking, ours=entities, theirs=_their_nodes)
_FULL = "with columns and latest runs"
_MIDWAY = {"asOf": (SINCE + (UNTIL - SINCE) / 2).isoformat()}

ROWS = [
    *(
        Row(
            f"Lineage of about {nodes:,} nodes",
            _graphs(partial(_sized, LEAN_WALK, nodes)),
            goal,
            QUERY_GROWTH,
        )
        for nodes, goal in ((40, 6), (700, 8), (4000, 20))
    ),
    Row("The whole graph at depth 20", _graphs(partial(_whole, LEAN_WALK)), peer=200),
    *(
        Row(
            f"Lineage of about {nodes:,} nodes, {_FULL}",
            _graphs(partial(_sized, FULL_WALK, nodes)),
            2,
            QUERY_GROWTH,
        )
        for nodes in (40, 700, 4000)
    ),
    Row(f"The whole graph, {_FULL}", _graphs(partial(_whole, FULL_WALK)), peer=2),
    Row(
        "Lineage of about 700 nodes, at a past time",
        _graphs(partial(_sized, LEAN_WALK, 700, time=_MIDWAY)),
        growth=QUERY_GROWTH,
        part=Part.GROWTH,
    ),
    Row("Upstream of one column", asking(_one_column, columns, _their_nodes), 80, QUERY_GROWTH),
    Row("Upstream of a table's columns", asking(_all_columns, columns, _their_nodes), 25, QUERY_GROWTH),
]
