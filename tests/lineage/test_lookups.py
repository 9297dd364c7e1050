"""Finding one thing, and the errors that a query can meet."""

import pytest

from tests.support.events import dataset, run

A = '{namespace: "ns", name: "A"}'
ABSENT = '{namespace: "ns", name: "absent"}'


@pytest.fixture
def one_run(gateway):
    gateway.send(run("J").id("1").writes(dataset("A").schema("x")).event("COMPLETE"))


def test_node_finds_each_kind_of_thing_by_its_id(one_run, ask):
    ids = {
        "Namespace": ask('{ namespace(name: "ns") { id } }'),
        "Job": ask.job("J", "id"),
        "JobVersion": ask.job("J", "latestRun { jobVersion { id } }"),
        "Run": ask('{ run(runId: "1") { id } }'),
        "Dataset": ask.dataset("A", "id"),
        "DatasetVersion": ask.dataset("A", "currentVersion { id }"),
        "Column": ask.dataset("A", 'column(name: "x") { id }'),
        "Event": ask("{ events { nodes { id } } }")[0],
    }
    for kind, node_id in ids.items():
        assert ask.node(node_id, "__typename id") == {"__typename": kind, "id": node_id}
    assert ask.node(ids["Column"], "... on Column { name dataset { name } }") == {"name": "x", "dataset": "A"}
    assert ask.node(ids["DatasetVersion"], "... on DatasetVersion { producedBy { runId } }") == "1"
    assert ask.node(ids["JobVersion"], "... on JobVersion { outputs { name } }") == ["A"]


def test_a_lookup_of_something_absent_is_null(one_run, gateway, ask):
    assert ask.dataset("A", 'column(name: "absent") { id }') is None
    assert ask.job("A", "id") is ask.dataset("J", "id") is None
    assert ask('{ namespace(name: "absent") { id } run(runId: "2") { id } }') == {
        "namespace": None,
        "run": None,
    }
    former_id = ask.job("J", "id")
    gateway.clear()
    assert ask.node(former_id, "id") is None


def test_a_run_id_that_two_jobs_share_needs_the_job(gateway):
    gateway.send(run("J").id("1"), run("K").id("1"))
    error = gateway.error('{ run(runId: "1") { id } }')
    assert error["extensions"]["code"] in {"BAD_INPUT", "CONFLICT"}
    assert "job" in error["message"]


@pytest.mark.parametrize(
    "document",
    [
        f"{{ lineage(of: {{dataset: {ABSENT}}}) {{ truncated }} }}",
        f"{{ lineage(of: {{job: {ABSENT}}}) {{ truncated }} }}",
        '{ lineage(of: {nodeId: "dataset:ns:absent"}) { truncated } }',
        f"{{ columnLineage(dataset: {ABSENT}) {{ truncated }} }}",
        f'{{ columnLineage(dataset: {A}, column: "absent") {{ truncated }} }}',
        f"mutation {{ deleteJob(job: {ABSENT}) {{ id }} }}",
        f"mutation {{ restoreDataset(dataset: {ABSENT}) {{ id }} }}",
        'mutation { deleteNamespace(name: "absent") { id } }',
    ],
)
def test_acting_on_something_absent_is_not_found_and_names_it(one_run, gateway, document):
    error = gateway.error(document)
    assert error["extensions"]["code"] == "NOT_FOUND"
    assert "absent" in error["message"]


@pytest.mark.parametrize(
    "document",
    [
        "{ jobs(first: -1) { nodes { id } } }",
        '{ jobs(after: "nonsense") { nodes { id } } }',
        '{ runs(after: "e30=") { nodes { id } } }',
        '{ runs(filter: {since: "yesterday"}) { nodes { id } } }',
        f"{{ lineage(of: {{dataset: {A}}}, depth: -1) {{ truncated }} }}",
        f"{{ lineage(of: {{dataset: {A}}}, limit: -1) {{ truncated }} }}",
    ],
)
def test_a_senseless_argument_is_bad_input(one_run, gateway, document):
    assert gateway.error(document)["extensions"]["code"] == "BAD_INPUT"


@pytest.mark.parametrize(
    "document",
    [
        "{ jobs(first: 1001) { nodes { id } } }",
        f"{{ lineage(of: {{dataset: {A}}}, depth: 101) {{ truncated }} }}",
        f"{{ lineage(of: {{dataset: {A}}}, limit: 50001) {{ truncated }} }}",
        f"{{ columnLineage(dataset: {A}, depth: 101) {{ truncated }} }}",
    ],
)
def test_an_argument_past_its_limit_is_refused(one_run, gateway, document):
    assert gateway.error(document)["extensions"]["code"] == "LIMIT_EXCEEDED"


def test_arguments_at_their_limits_are_served(one_run, ask):
    assert ask("{ jobs(first: 1000) { nodes { name } } }") == ["J"]
    assert ask(f"{{ lineage(of: {{dataset: {A}}}, depth: 100, limit: 50000) {{ truncated }} }}") is False
