"""No field of the served schema shows a soft-deleted thing.

The fields come from introspection. Each field of `Query` is asked, then each field of every node that
an answer names, and so on, so a new field is covered as soon as the story below gives it something to say.
"""

import itertools
import json

from graphql import (
    build_client_schema,
    get_introspection_query,
    get_named_type,
    is_abstract_type,
    is_leaf_type,
    is_required_argument,
)

from tests.support.events import dataset, entry, run
from tests.support.retention import Keeper, of_dataset, of_job

MARK = "secret"
JOBS = [("ns", "open-job"), ("ns", "open-reader"), ("ns", "secret-job"), ("secret-ns", "secret-tenant")]
DATASETS = [("ns", "open-in"), ("ns", "open-out"), ("ns", "secret-table"), ("ns", "secret-alias")]
DATASETS += [("secret-ns", "secret-file")]


def quoted(texts):
    return [json.dumps(text) for text in dict.fromkeys(texts)]


def refs(names):
    return [f'{{namespace: "{namespace}", name: "{name}"}}' for namespace, name in names]


# GraphQL literals to try, by an argument's name or else its type's.
REQUIRED = {
    "namespace": quoted(["ns", "secret-ns"]),
    "name": quoted(["ns", "secret-ns", "x", *(name for _, name in JOBS + DATASETS)]),
    "runId": quoted(["open-run", "secret-run", "secret-parent"]),
    "text": quoted(["open", "secret", "x"]),
    "number": ["1"],
    "Ref": refs(DATASETS),
    "EntityRef": [f"{{job: {each}}}" for each in refs(JOBS)]
    + [f"{{dataset: {each}}}" for each in refs(DATASETS)],
    "RetentionScope": ["{all: true}", '{namespace: "secret-ns"}', f"{{job: {refs(JOBS)[2]}}}"],
    "DateTime": quoted(["2026-01-01T00:00:00Z"]),
    "Date": quoted(["2026-01-01"]),
    "Duration": quoted(["P365D"]),
}
# Optional arguments that widen an answer are tried too, beside their defaults.
OPTIONAL = {
    "Direction": ["ANY"],
    "TimeSelector": ['{during: {since: "2026-01-01T00:00:00Z"}}'],
    "RetentionPolicyInput": ["{rule: {keepLast: 1}}"],
}


def story():
    """Hidden things on every side of visible ones. Each has the mark in its name."""
    checks = [{"assertion": "unique", "success": False}]
    table = dataset("secret-table").schema("x", "secret_column").symlink("secret-alias", type="LOCATION")
    file = dataset("secret-file", "secret-ns").schema("x")
    out = dataset("open-out").schema("x")
    visible = run("open-job").id("open-run").under(run("secret-job").id("secret-parent"))
    hidden = run("secret-job").id("secret-run").under(visible)
    return [
        table,
        run("secret-tenant", "secret-ns").at("09:00").reads("open-in").writes(file, "open-in"),
        run("secret-tenant", "secret-ns").at("09:30").reads("open-in").writes("open-in").fails(),
        visible.reads("open-in", "secret-alias", file).writes(
            out.column_lineage(x=["open-in.x", "secret-alias.x", "secret-table.secret_column"]),
            table.column_lineage(x="open-in.x"),
        ),
        hidden.reads(out.input_facet("dataQualityAssertions", assertions=checks)).writes(
            dataset("open-in").column_lineage(x="open-out.x")
        ),
        run("open-reader").reads("open-in", "open-out", table),
        run("open-follower").lineage(entry("open-follower", entry("secret-job", kind="JOB"), kind="JOB")),
        dataset("open-view").derived_from("secret-table", "open-out"),
    ]


REGISTER = """mutation {
  createSchema(name: "x") { id }
  registerDataset(input: {
    dataset: {namespace: "ns", name: "secret-table"}, schemaName: "x", rawPath: "/raw", publishPath: "/secret"
  }) { id }
}"""

HIDE = """mutation {
  deleteJob(job: {namespace: "ns", name: "secret-job"}) { id }
  deleteDataset(dataset: {namespace: "ns", name: "secret-table"}) { id }
  deleteNamespace(name: "secret-ns") { id }
}"""

TO_BE_HIDDEN = """{
  namespace(name: "secret-ns") { id }
  jobs(filter: {nameContains: "secret"}, first: 5) { nodes {
    id versions { nodes { id } } runs { nodes { id events { nodes { id } } } }
  } }
  datasets(filter: {nameContains: "secret"}, first: 5) { nodes {
    id aliases { id } columns { id } versions { nodes { id } }
  } }
}"""


def calls(name, field):
    """The field with each combination of arguments."""
    choices = []
    for argument_name, argument in field.args.items():
        type_name = get_named_type(argument.type).name
        if is_required_argument(argument):
            values = REQUIRED.get(argument_name) or REQUIRED.get(type_name)
            assert values, f"Add values for `{name}({argument_name}: {argument.type})` to REQUIRED"
            choices.append([f"{argument_name}: {value}" for value in values])
        elif type_name in OPTIONAL:
            choices.append(["", *(f"{argument_name}: {value}" for value in OPTIONAL[type_name])])
    combinations = (", ".join(filter(None, each)) for each in itertools.product(*choices))
    return [f"{name}({arguments})" if arguments else name for arguments in combinations]


def selections(schema, parent, path=()):
    """Every field of a type, down to the nodes that it names. Raw JSON may name anything."""
    for name, field in parent.fields.items():
        returned = get_named_type(field.type)
        if returned.name == "JSON" or returned.name in path or (parent, name) == (schema.query_type, "node"):
            continue
        below = selection_set(schema, returned, path)
        for number, call in enumerate(calls(name, field)):
            yield f"{parent.name}_{name}_{number}: {call} {below}"


def selection_set(schema, returned, path):
    if is_leaf_type(returned):
        return ""
    parts = [
        "... on Node { nodeId: id kind: __typename }"
        if schema.type_map["Node"] in each.interfaces
        else f"... on {each.name} {{ {' '.join(selections(schema, each, (*path, each.name)))} }}"
        for each in (schema.get_possible_types(returned) if is_abstract_type(returned) else [returned])
    ]
    return f"{{ {' '.join(dict.fromkeys(parts))} }}"


def objects(answer):
    if isinstance(answer, dict):
        yield answer
        answer = list(answer.values())
    if isinstance(answer, list):
        for each in answer:
            yield from objects(each)


def answer_to(gateway, selection):
    body = gateway.http.post("/graphql", json={"query": f"{{ {selection} }}"}).json()
    codes = {error.get("extensions", {}).get("code") for error in body.get("errors", [])}
    about_something_visible = selection.startswith("node(")
    assert codes <= (set() if about_something_visible else {"NOT_FOUND"}), (selection, body["errors"])
    return body.get("data")


def crawl(gateway, schema, hidden_ids):
    """The kinds of node reached, and the fields whose answers show something hidden."""
    pending = list(selections(schema, schema.query_type))
    kinds, leaks = {}, set()
    while pending:
        selection = pending.pop()
        answer = answer_to(gateway, selection) or {}
        for field, value in (answer.get("node") or answer).items():
            text = json.dumps(value)
            if MARK in text or any(json.dumps(each) in text for each in hidden_ids):
                leaks.add(field.rpartition("_")[0].replace("_", ".", 1))
        for found in objects(answer):
            node_id = found.get("nodeId")
            if node_id and node_id not in kinds and node_id not in hidden_ids:
                kind = kinds[node_id] = found["kind"]
                fields = " ".join(selections(schema, schema.type_map[kind]))
                pending.append(f"node(id: {json.dumps(node_id)}) {{ ... on {kind} {{ {fields} }} }}")
    return set(kinds.values()), leaks


def test_no_field_shows_a_hidden_thing(start_gateway, tmp_path):
    gateway = start_gateway(storage_roots=[tmp_path])
    gateway.send(*story())
    gateway.query(REGISTER)
    keeper = Keeper(gateway)
    keeper.set({"namespace": "secret-ns"}, of_job("secret-job"), of_dataset("secret-alias"), olderThan="P99Y")
    keeper.sweep(olderThan="P99Y")
    schema = build_client_schema(gateway.query(get_introspection_query()))
    hidden_ids = {each["id"] for each in objects(gateway.query(TO_BE_HIDDEN)) if "id" in each}
    events = gateway.query("{ events { nodes { id payload } } }")["events"]["nodes"]
    hidden_ids |= {e["id"] for e in events if MARK in e["payload"].get("dataset", {}).get("name", "")}

    _, shown_before = crawl(gateway, schema, hidden_ids)
    assert shown_before >= {
        *("Query.jobs", "Query.events", "Query.lineage", "Query.columnLineage", "Namespace.datasets"),
        *("Job.parent", "Job.children", "JobVersion.inputs", "Run.parent", "Run.children", "Run.outputs"),
        *("Dataset.producers", "Dataset.assertions", "DatasetVersion.producedBy", "DatasetVersion.readBy"),
        *("Query.retentionPolicies", "Query.retentionPreview", "Schema.usedIn"),
    }, "the crawl must be able to see a leak"

    gateway.query(HIDE)
    kinds, leaks = crawl(gateway, schema, hidden_ids)
    assert leaks == set()
    assert kinds >= {"Namespace", "Job", "JobVersion", "Run", "Dataset", "DatasetVersion", "Column", "Event"}
