"""Impact, causes, paths, changes, search and counts."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache, partial
from typing import Any

from benchmarks.connection import Refused, Request, graphql, rest
from benchmarks.row import QUERY_GROWTH, Part, Phase, Question, Row, asking, counted, each
from benchmarks.rows.catalog import JOBS, dataset_query, job_query, names
from benchmarks.rows.lineage import LEAN_WALK
from benchmarks.servers.process import Server
from benchmarks.stage import SINCE, UNTIL, Stage
from benchmarks.timing import Budget, Figure, latency
from gateway.samples.estate import Job

_SEARCH_GROWTH = 2
_IMPACT_OVER_LINEAGE = 3
_STARTS = 20

IMPACT = """query ($dataset: Ref!, $columns: [String!]) {
  impact(dataset: $dataset, columns: $columns, limit: 20000) {
    affected { entity { __typename id namespace name } columns depth certainty }
  }
}"""
_PATH = """query ($source: Ref!, $target: Ref!) {
  lineagePath(source: {dataset: $source}, target: {dataset: $target}) { id name }
}"""
_DIFF = """query ($of: Ref!, $since: DateTime!) {
  lineageDiff(of: {dataset: $of}, since: $since, direction: UPSTREAM) {
    added { source { id name } target { id name } } removed { source { id name } target { id name } }
  }
}"""
_RUNS = "nodes { depth run { runId state job { name } } }"
SEARCH = """query ($text: String!, $kinds: [SearchKind!], $first: Int! = 20) {
  search(text: $text, kinds: $kinds, first: $first) {
    ... on Entity { namespace name } ... on Column { name dataset { namespace name } }
  }
}"""
_OVERVIEW = """{
  overview { namespaceCount jobCount datasetCount runCount eventCount runsToday { state count } }
}"""
_ACTIVITY = """query ($since: DateTime!, $until: DateTime) {
  activity(since: $since, until: $until, step: "PT1H") { start runs { state count } }
}"""
_TAG = 'mutation ($id: ID!) { addTag(id: $id, key: "tier", value: "gold") { id } }'


def _in_layers(stage: Stage, layers: range) -> list[Job]:
    """Busy jobs of some of the estate's ten layers."""
    numbers = [number for number in stage.busy_jobs if number * 10 // stage.estate.jobs in layers]
    return [stage.estate.job(number) for number in stage.sample(numbers)[:_STARTS]]


def _late(stage: Stage) -> list[Job]:
    return _in_layers(stage, range(6, 10))


@cache
def _impacts(stage: Stage, one_column: bool) -> list[tuple[Request, Request]]:
    """Each impact, with the downstream walk from the same table that comes nearest to its size."""
    pairs = []
    for job in _in_layers(stage, range(4)):
        table = job.output.name.json()
        asked = {"dataset": table, "columns": [job.output.columns[0][0]] if one_column else None}
        size = len(stage.gateway.query(IMPACT, **asked)["affected"])
        if not size:
            continue
        walks: dict[int, Request] = {}
        for depth in range(1, 11):
            walk = {"of": {"dataset": table}, "direction": "DOWNSTREAM", "depth": depth, "limit": 20_000}
            walks.setdefault(len(stage.gateway.query(LEAN_WALK, **walk)["nodes"]), graphql(LEAN_WALK, **walk))
            if max(walks) > size:
                break
        pairs.append((graphql(IMPACT, **asked), walks[min(walks, key=lambda nodes: abs(nodes - size))]))
    if not pairs:
        raise Refused("Nothing is affected.")
    return pairs


def _impact_over_lineage(one_column: bool, stage: Stage, server: Server) -> Figure:
    half = Budget(stage.budget.requests, stage.budget.seconds / 2)
    sides = zip(*_impacts(stage, one_column), strict=True)
    impact, lineage = (latency(server.port, requests, half)[0] for requests in sides)
    return Figure(impact.value / lineage.value, "times")


def _paths(stage: Stage) -> list[Question]:
    """To a table from one that is five jobs upstream."""
    questions = []
    for job in _late(stage):
        target = job.output.name.json()
        walk = stage.gateway.query(
            LEAN_WALK, of={"dataset": target}, direction="UPSTREAM", depth=5, limit=2000
        )
        farthest = walk["nodes"][-1]["entity"]
        source = {"namespace": farthest["namespace"], "name": farthest["name"]}
        questions.append(Question(graphql(_PATH, source=source, target=target)))
    return questions


def _diffs(stage: Stage) -> list[Question]:
    before = (SINCE - timedelta(days=1)).isoformat()
    return [Question(graphql(_DIFF, of=job.output.name.json(), since=before)) for job in _late(stage)]


def _upstream_runs(stage: Stage) -> list[Question]:
    document = job_query(f"latestRun {{ upstreamRuns {{ {_RUNS} }} }}")
    return [Question(graphql(document, **job.name.json())) for job in _late(stage)]


def _upstream_failures(stage: Stage) -> list[Question]:
    document = dataset_query(f"upstreamFailures(depth: 5) {{ {_RUNS} }}")
    return [Question(graphql(document, **job.output.name.json())) for job in _late(stage)]


def _names_like_marquez(text: Callable[[Job], str], stage: Stage) -> list[Question]:
    """Marquez searches the names of jobs and datasets only, and gives ten."""
    return [
        Question(
            graphql(SEARCH, text=each, kinds=["JOB", "DATASET"], first=10), rest("search", q=each, limit=10)
        )
        for each in dict.fromkeys(map(text, stage.starts))
    ]


def _table_name(job: Job) -> str:
    return job.output.name.name.partition(".")[2]


def _subject(job: Job) -> str:
    return _table_name(job).partition("_")[0]


def _starts(stage: Stage) -> list[Question]:
    return [Question(graphql(SEARCH, text=_subject(job)[:3])) for job in stage.starts]


def _columns(stage: Stage) -> list[Question]:
    return [Question(graphql(SEARCH, text=job.output.columns[0][0])) for job in stage.starts]


def _containing(stage: Stage) -> list[Question]:
    return [Question(graphql(JOBS, filter={"nameContains": _table_name(job)})) for job in stage.starts]


def _recent(stage: Stage) -> list[Question]:
    namespaces = {job.name.namespace for job in stage.starts}
    return [
        Question(graphql(JOBS, filter={"namespace": namespace}, order="RECENTLY_UPDATED", first=20))
        for namespace in sorted(namespaces)
    ]


def _last_day(stage: Stage) -> list[Question]:
    """Only the busy jobs run on it, so it has as many runs in a grown estate."""
    return [
        Question(graphql(_ACTIVITY, since=(UNTIL - timedelta(days=1)).isoformat(), until=UNTIL.isoformat()))
    ]


def _tags(stage: Stage) -> list[Question]:
    found = (stage.gateway.query(dataset_query("id"), **job.output.name.json()) for job in _late(stage))
    return [Question(graphql(_TAG, id=table["id"])) for table in found]


def _any_match(answer: Any) -> range:
    """The servers rank differently, and we match a name's words in any order, so only this can agree."""
    return range(bool(answer["results"] if isinstance(answer, dict) else answer))


def _state_counts(buckets: Any) -> range:
    return range(sum(count["count"] for bucket in buckets for count in bucket["runs"]))


_grown = partial(Row, growth=QUERY_GROWTH, part=Part.GROWTH)

ROWS = [
    *(
        Row(
            f"Impact of {what}, in times a lineage walk of its size",
            partial(_impact_over_lineage, one_column),
            bound=_IMPACT_OVER_LINEAGE,
            part=Part.GROWTH,
        )
        for what, one_column in (("a table", False), ("a column", True))
    ),
    _grown("A path across five jobs", asking(_paths, each("id"))),
    _grown("What changed in three steps upstream", asking(_diffs, counted(each("source", "added")))),
    _grown(
        "A run's upstream runs", asking(_upstream_runs, each("depth", "latestRun", "upstreamRuns", "nodes"))
    ),
    _grown(
        "A table's upstream failures", asking(_upstream_failures, each("depth", "upstreamFailures", "nodes"))
    ),
    *(
        Row(f"Search for {what}", asking(partial(_names_like_marquez, text), _any_match), 1, _SEARCH_GROWTH)
        for what, text in (("a table's name", _table_name), ("a word in a ninth of all names", _subject))
    ),
    _grown("Search for three letters of that word", asking(_starts, each("name")), growth=_SEARCH_GROWTH),
    _grown(
        "Search for a column of a quarter of all tables",
        asking(_columns, each("name")),
        growth=_SEARCH_GROWTH,
    ),
    _grown("Jobs whose name has some text", asking(_containing, names), growth=_SEARCH_GROWTH),
    _grown("A large namespace's recently updated jobs", asking(_recent, names)),
    _grown("The overview", asking(lambda _: [Question(graphql(_OVERVIEW))], list)),
    _grown("A day's activity by the hour", asking(_last_day, _state_counts)),
    _grown("Tagging a table", asking(_tags, list), phase=Phase.ADDS),
]
