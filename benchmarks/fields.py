"""Makes requests of a bare root field, such as `runs(filter: {writes: $table}) { totalCount }`."""

import re
from collections.abc import Callable

from benchmarks.connection import Request, graphql
from benchmarks.stage import SINCE, Stage

_STARTS = 40
_ID = "query ($namespace: String!, $name: String!) { dataset(namespace: $namespace, name: $name) { id } }"


def requests(stage: Stage, kind: str, field: str) -> list[Request]:
    """A query or mutation about each of some busy jobs."""
    return [_request(stage, number, kind, field) for number in stage.sample(stage.busy_jobs)[:_STARTS]]


def _request(stage: Stage, number: int, kind: str, field: str) -> Request:
    job = stage.estate.job(number)
    table = job.output.name
    known: dict[str, tuple[str, Callable[[], object]]] = {
        "job": ("Ref!", job.name.json),
        "jobNamespace": ("String!", lambda: job.name.namespace),
        "jobName": ("String!", lambda: job.name.name),
        "table": ("Ref!", table.json),
        "tableNamespace": ("String!", lambda: table.namespace),
        "tableName": ("String!", lambda: table.name),
        "tableId": ("ID!", lambda: stage.gateway.query(_ID, **table.json())["id"]),
        "runId": ("String!", lambda: stage.estate.run(number, 0)[0]["run"]["runId"]),
        "laterRun": ("[JSON!]!", lambda: stage.estate.run(number, 100)),
        "since": ("DateTime!", SINCE.isoformat),
    }
    used = {name: known[name] for name in re.findall(r"\$(\w+)", field)}
    declared = ", ".join(f"${name}: {type_}" for name, (type_, _) in used.items())
    document = f"{kind} {f'({declared})' if used else ''} {{ {field} }}"
    return graphql(document, **{name: value() for name, (_, value) in used.items()})
