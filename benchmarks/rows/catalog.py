"""Lists and lookups. Our queries ask for what Marquez's answers hold, as far as both models have it."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from benchmarks.connection import graphql, rest
from benchmarks.row import QUERY_GROWTH, Part, Phase, Question, Row, asking, counted, each
from benchmarks.stage import SINCE, UNTIL, Stage
from gateway.samples import wire
from gateway.samples.wire import Name

PAGE = 100
_PAGES = 15
_RUN = "id runId state startedAt endedAt durationMs nominalStartTime"
_JOB = f"""id namespace name description createdAt updatedAt
  latestRun {{ {_RUN} }} inputs {{ namespace name }} outputs {{ namespace name }}"""
_DATASET = "id namespace name description createdAt updatedAt columns { name type description }"
_ONE = "query ($namespace: String!, $name: String!) { %s(namespace: $namespace, name: $name) { %s } }"

JOBS = f"""query ($filter: JobFilter, $order: EntityOrder! = NAME, $after: String, $first: Int! = {PAGE}) {{
  jobs(filter: $filter, orderBy: $order, first: $first, after: $after) {{ nodes {{ {_JOB} }} }}
}}"""
DATASETS = f"""query ($filter: DatasetFilter, $after: String) {{
  datasets(filter: $filter, first: {PAGE}, after: $after) {{ nodes {{ {_DATASET} }} }}
}}"""
_EVENTS = f"""query ($until: DateTime) {{
  events(filter: {{until: $until}}, first: {PAGE}) {{ nodes {{ payload }} }}
}}"""


def job_query(selection: str) -> str:
    return _ONE % ("job", selection)


def dataset_query(selection: str) -> str:
    return _ONE % ("dataset", selection)


ONE_DATASET = dataset_query(f"{_DATASET} facets")
JOB_RUNS = job_query(f"runs(first: {PAGE}) {{ nodes {{ {_RUN} facets }} }}")
VERSIONS = dataset_query(
    f"versions(first: {PAGE}) {{ nodes {{ id createdAt fields {{ name type }} producedBy {{ {_RUN} }} }} }}"
)
names = each("name", "nodes")
run_ids = each("runId", "runs", "nodes")
version_ids = each("id", "versions", "nodes")


def cursors(page_after: Callable[[str | None], Any], pages: int | None = None) -> list[str | None]:
    """Where each page of a connection starts, but for the last, which may be short."""
    found: list[str | None] = [None]
    while len(found) != (pages and pages + 1):
        page_info = page_after(found[-1])["pageInfo"]
        if not page_info["hasNextPage"]:
            break
        found.append(page_info["endCursor"])
    return found[:-1] or found


@cache
def _cursors(stage: Stage, field: str, order: str, pages: int | None) -> list[str | None]:
    document = f"""query ($after: String) {{
      {field}(orderBy: {order}, first: {PAGE}, after: $after) {{ pageInfo {{ hasNextPage endCursor }} }}
    }}"""
    return cursors(lambda after: stage.gateway.query(document, after=after), pages)


def _job_pages(stage: Stage) -> list[Question]:
    return [
        Question(
            graphql(JOBS, order="RECENTLY_UPDATED", after=after), rest("jobs", limit=PAGE, offset=page * PAGE)
        )
        for page, after in enumerate(_cursors(stage, "jobs", "RECENTLY_UPDATED", _PAGES))
    ]


def _dataset_pages(stage: Stage) -> list[Question]:
    lake = stage.starts[0].output.name.namespace
    return [
        Question(
            graphql(DATASETS, after=after),
            rest("namespaces", lake, "datasets", limit=PAGE, offset=page * PAGE),
        )
        for page, after in enumerate(_cursors(stage, "datasets", "NAME", _PAGES))
    ]


def _last_pages(document: str, field: str, stage: Stage) -> list[Question]:
    return [Question(graphql(document, after=after)) for after in _cursors(stage, field, "NAME", None)[-5:]]


def _lookup(document: str, name: Name, collection: str, *path: str) -> Question:
    theirs = rest("namespaces", name.namespace, collection, name.name, *path)
    return Question(graphql(document, **name.json()), theirs)


def _of_jobs(document: str, *path: str) -> Callable[[Stage], list[Question]]:
    return lambda stage: [_lookup(document, job.name, "jobs", *path) for job in stage.starts]


def one_dataset(stage: Stage) -> list[Question]:
    return [_lookup(ONE_DATASET, job.output.name, "datasets") for job in stage.starts]


def _versions(stage: Stage) -> list[Question]:
    return [_lookup(VERSIONS, job.output.name, "datasets", "versions") for job in stage.starts]


def _completed_runs(versions: list[Any], field: str, run_id: str) -> list[str]:
    """Marquez also makes versions for a failed run, and for a read of a table that it has not seen."""
    runs = (version.get(field) for version in versions)
    return [run[run_id] for run in runs if run and run["state"] == "COMPLETED"]


def _raw_events(stage: Stage) -> list[Question]:
    times = [(UNTIL - (UNTIL - SINCE) * step / 401).isoformat() for step in range(300)]
    return [
        Question(graphql(_EVENTS, until=time), rest("events", "lineage", limit=PAGE, before=time))
        for time in times
    ]


def _event_names(events: list[Any]) -> list[tuple[str, str]]:
    return [(event["run"]["runId"], event["eventType"]) for event in events]


@cache
def _rare_namespaces(stage: Stage) -> list[Question]:
    """Namespaces of five jobs, which sort among the others and were updated before any of them."""
    namespaces = [f"{letter}-rare" for letter in "cmz"]
    jobs = [Name(namespace, f"job_{number}") for namespace in namespaces for number in range(5)]
    stage.load(
        wire.run_event("COMPLETE", SINCE, {"runId": wire.run_id(job, SINCE)}, job.json()) for job in jobs
    )
    return [
        Question(graphql(JOBS, filter={"namespace": namespace}, order=order))
        for namespace in namespaces
        for order in ("NAME", "RECENTLY_UPDATED")
    ]


_compared = partial(Row, growth=QUERY_GROWTH)
_grown = partial(Row, growth=QUERY_GROWTH, part=Part.GROWTH)

ROWS = [
    # Marquez orders jobs by when their events arrived, so only the pages' lengths can agree.
    _compared(
        "100 jobs with latest run, inputs and outputs",
        asking(_job_pages, counted(names), counted(each("name", "jobs"))),
        peer=2000,
    ),
    _compared(
        "One job",
        asking(_of_jobs(job_query(f"{_JOB} facets")), each("name", "inputs"), each("name", "inputs")),
        peer=100,
    ),
    _compared("100 datasets with columns", asking(_dataset_pages, names, each("name", "datasets")), peer=10),
    _compared("One dataset", asking(one_dataset, each("name", "columns"), each("name", "fields")), peer=2),
    _compared("A job's runs", asking(_of_jobs(JOB_RUNS, "runs"), run_ids, each("id", "runs")), peer=2),
    _compared(
        "A dataset's versions",
        asking(
            _versions,
            lambda ours: _completed_runs(ours["versions"]["nodes"], "producedBy", "runId"),
            lambda theirs: _completed_runs(theirs["versions"], "createdByRun", "id"),
        ),
        peer=2,
    ),
    _compared(
        "100 raw events",
        asking(
            _raw_events,
            lambda ours: _event_names([node["payload"] for node in ours["nodes"]]),
            lambda theirs: _event_names(theirs["events"]),
        ),
        peer=2,
    ),
    _grown("The last pages of jobs", asking(partial(_last_pages, JOBS, "jobs"), names)),
    _grown("The last pages of datasets", asking(partial(_last_pages, DATASETS, "datasets"), names)),
    _grown("The jobs of a namespace that has five", asking(_rare_namespaces, names), phase=Phase.ADDS),
]
