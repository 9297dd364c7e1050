"""Queries that ask the kept store for every field that the schema has."""

from collections.abc import Iterator
from typing import Any

from graphql import GraphQLSchema, get_named_type, is_leaf_type, is_required_argument, is_union_type

_TABLE = '{namespace: "ns", name: "orders"}'
_REPORT = '{namespace: "ns", name: "report"}'
_PAST = '"2026-01-02T10:30:00Z"'

# For each root field, the arguments that it is asked with. One that is not here is asked with none.
_ASKED = {
    "namespaces": ["includeDeleted: true"],
    "jobs": ["filter: {deleted: INCLUDE}", "orderBy: RECENTLY_UPDATED, filter: {latestRunStates: [FAILED]}"],
    "datasets": ["filter: {deleted: INCLUDE}", 'filter: {tag: "gold"}'],
    "schemas": ["includeDeleted: true"],
    "dataset": ['namespace: "s3://lake", name: "/orders"'],
    "search": ['text: "order"', 'text: "amount"', 'text: "gold"'],
    "activity": ['since: "2026-01-02T00:00:00Z", until: "2026-01-03T00:00:00Z", step: "PT12H"'],
    "lineage": [f"of: {{dataset: {_TABLE}}}", f"of: {{dataset: {_TABLE}}}, time: {{asOf: {_PAST}}}"],
    "columnLineage": [f"dataset: {_TABLE}", f"dataset: {_TABLE}, time: {{asOf: {_PAST}}}"],
    "lineagePath": [f"source: {{dataset: {_TABLE}}}, target: {{dataset: {_REPORT}}}"],
    "lineageDiff": [f"of: {{dataset: {_TABLE}}}, since: {_PAST}"],
    "impact": [f'dataset: {_TABLE}, columns: ["amount"]'],
    "retentionPreview": ["scopes: [{all: true}], policy: {rule: {keepLast: 1}}"],
    "job": ['namespace: "ns", name: "load"'],
    "run": ['runId: "load-3"'],
    "namespace": ['name: "ns"'],
    "schema": ['name: "orders"'],
    "node": [],
}
# These say what is on the gateway's disk, not in its store.
_LEFT_OUT = {"rawPathExists", "publishPathExists", "fileBackups"}
# A node that no root field lists is spelt out wherever its owner is.
_OWNED = {("Dataset", "versions"), ("Dataset", "columns"), ("Job", "versions"), ("Schema", "versions")}
_LISTS = {"namespaces", "jobs", "datasets", "runs", "events", "schemas"}


def questions(schema: GraphQLSchema) -> Iterator[str]:
    assert schema.query_type
    for name, field in schema.query_type.fields.items():
        for number, arguments in enumerate(_ASKED.get(name, [""])):
            kind = get_named_type(field.type)
            whole = number == 0 and (name in _LISTS or name == "retentionSweeps")
            yield f"{{ {name}{f'({arguments})' if arguments else ''} {_selection(kind, whole)} }}"


def _selection(kind: Any, whole: bool) -> str:
    """All of a value's fields, but only the id of a node, unless it is wanted `whole`."""
    if is_leaf_type(kind):
        return ""
    if is_union_type(kind):
        return "{ ... on Node { id } }"
    if "pageInfo" in kind.fields:
        return f"{{ totalCount nodes {_selection(get_named_type(kind.fields['nodes'].type), whole)} }}"
    if "id" in kind.fields and not whole:
        return "{ id }"
    fields = [
        f"{name} {_selection(get_named_type(field.type), (kind.name, name) in _OWNED)}".strip()
        for name, field in kind.fields.items()
        if name not in _LEFT_OUT and not any(map(is_required_argument, field.args.values()))
    ]
    return f"{{ {' '.join(fields)} }}"
