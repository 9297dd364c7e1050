"""The lookups, filters and counts that no other row covers."""

from benchmarks.fields import requests
from benchmarks.row import QUERY_GROWTH, Part, Row
from benchmarks.timing import latency

_RUNS = "nodes { runId state job { name } }"
_EVENTS = "nodes { eventTime eventType }"
_NAMES = "nodes { namespace name }"

_QUERIES = {
    "Namespaces": "namespaces { totalCount nodes { name } }",
    "A namespace's first jobs": f"namespace(name: $jobNamespace) {{ jobs(first: 20) {{ {_NAMES} }} }}",
    "A node by its id": "node(id: $tableId) { id }",
    "A run by its id, with its events": "run(runId: $runId) { state events { nodes { payload } } }",
    "The latest runs": f"runs {{ {_RUNS} }}",
    "Failed runs": f"runs(filter: {{states: [FAILED]}}) {{ {_RUNS} }}",
    "A namespace's failed runs": (
        f"runs(filter: {{namespace: $jobNamespace, states: [FAILED]}}, first: 10) {{ {_RUNS} }}"
    ),
    "A namespace's aborted runs (none)": (
        f"runs(filter: {{namespace: $jobNamespace, states: [ABORTED]}}) {{ {_RUNS} }}"
    ),
    "The runs that wrote a table": f"runs(filter: {{writes: $table}}) {{ {_RUNS} }}",
    "A job's events": f"events(filter: {{job: $job}}) {{ {_EVENTS} }}",
    "A namespace's events": f"events(filter: {{namespace: $jobNamespace}}) {{ {_EVENTS} }}",
    "Jobs whose latest run failed": f"jobs(filter: {{latestRunStates: [FAILED]}}, first: 20) {{ {_NAMES} }}",
    "Jobs whose latest run aborted (none)": f"jobs(filter: {{latestRunStates: [ABORTED]}}) {{ {_NAMES} }}",
    "Jobs that have no parent": f"jobs(filter: {{hasParent: false}}, first: 20) {{ {_NAMES} }}",
    "Tables that have been inactive (none)": f"datasets(filter: {{inactiveSince: $since}}) {{ {_NAMES} }}",
    "A job's versions": (
        "job(namespace: $jobNamespace, name: $jobName) { versions { nodes { id inputs { name } } } }"
    ),
    "A table's statistics, schema changes and readers": (
        f"""dataset(namespace: $tableNamespace, name: $tableName) {{ versions {{ nodes {{
          statistics {{ addedRecords }} schemaChanges {{ name }} readBy(first: 5) {{ {_RUNS} }}
        }} }} }}"""
    ),
    "Lineage as Mermaid": "lineage(of: {dataset: $table}, direction: UPSTREAM, depth: 1) { mermaid }",
    "Tags, with their counts": "tags { key count }",
    "Schemas": "schemas { totalCount nodes { name } }",
    "Retention policies": "retentionPolicies { nodes { keepLast } }",
    "Retention sweeps": "retentionSweeps { nodes { runCount } }",
    "A preview of a job's and its table's retention": (
        """retentionPreview(scopes: [{job: $job}, {dataset: $table}], policy: {rule: {keepLast: 1}}) {
          eventCount runs { totalCount } versions { totalCount }
        }"""
    ),
    "Who is calling": "viewer { name role }",
}


def _row(name: str, field: str) -> Row:
    return Row(
        name,
        lambda stage, server: latency(server.port, requests(stage, "query", field), stage.budget)[0],
        growth=QUERY_GROWTH,
        part=Part.GROWTH,
    )


ROWS = [_row(name, field) for name, field in _QUERIES.items()]
