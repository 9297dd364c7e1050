"""Hiding jobs, datasets and namespaces, and what brings them back."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.events import dataset, job, ref, run
from tests.support.questions import as_of, chains

J = run("J").at("10:00").reads("A").writes(dataset("B").column_lineage(x="A.x"))
K = run("K").at("11:00").reads("B").writes(dataset("C").column_lineage(x="B.x"))


@pytest.fixture(autouse=True)
def pipeline(gateway):
    gateway.send(J, K)


@pytest.fixture
def change(ask):
    """Runs a mutation such as `deleteJob`, and returns `deletedAt`."""

    def mutate(mutation, name, namespace="ns"):
        if mutation.endswith("Namespace"):
            return ask(f"mutation ($it: String!) {{ {mutation}(name: $it) {{ deletedAt }} }}", it=name)
        argument = "job" if mutation.endswith("Job") else "dataset"
        document = f"mutation ($it: Ref!) {{ {mutation}({argument}: $it) {{ deletedAt }} }}"
        return ask(document, it=ref(name, namespace))

    return mutate


def listed(ask, field, deleted="EXCLUDE"):
    found = ask(f"{{ {field}(filter: {{deleted: {deleted}}}) {{ totalCount nodes {{ name }} }} }}")
    assert found["totalCount"] == len(found["nodes"])
    return "".join(sorted(found["nodes"]))


def test_a_walk_stops_at_a_deleted_job_and_counts_agree_with_lists(ask, change):
    change("deleteJob", "K")
    graph = ask.lineage("A")
    assert (graph.edges, graph.more_downstream) == (chains("A J B"), set())
    assert ask.lineage("A", time=as_of("12:00")).edges == chains("A J B")
    assert ask.column_lineage("A", "x").edges == chains("A.x B.x")
    assert [listed(ask, "jobs", each) for each in ("EXCLUDE", "INCLUDE", "ONLY")] == ["J", "JK", "K"]
    assert ask.dataset("B", "consumers { totalCount nodes { name } }") == {"totalCount": 0, "nodes": []}
    assert ask('{ namespace(name: "ns") { jobs { totalCount } } }') == 1


def test_a_walk_stops_at_a_deleted_dataset(ask, change):
    change("deleteDataset", "B")
    assert ask.lineage("A", direction="ANY").edges == chains("A J")
    assert ask.column_lineage("A", "x").depths == {"A.x": 0}
    assert [listed(ask, "datasets", each) for each in ("EXCLUDE", "INCLUDE", "ONLY")] == ["AC", "ABC", "B"]
    assert ask.run(J, "outputs { dataset { name } }") == ask.job("K", "inputs { name }") == []


def test_deleting_a_job_hides_its_runs_and_events(ask, change):
    change("deleteJob", "J")
    assert ask.run(J, "id") is None
    assert ask("{ runs { totalCount } events { totalCount } }") == {"runs": 1, "events": 2}
    assert ask.versions("B", "producedBy { id }") == [None]


def test_a_visible_jobs_raw_events_still_name_a_hidden_dataset(gateway, change):
    change("deleteDataset", "C")
    latest = gateway.query("{ events(first: 1) { nodes { payload } } }")["events"]["nodes"][0]
    assert latest["payload"]["outputs"][0]["name"] == "C"


def test_a_deleted_thing_is_found_only_when_asked_for(gateway, ask, change):
    node_id = ask.dataset("B", "id")
    deleted_at = change("deleteDataset", "B")
    assert deleted_at is not None
    assert ask.dataset("B", "id") is None
    assert ask('{ dataset(namespace: "ns", name: "B", includeDeleted: true) { deletedAt } }') == deleted_at
    assert ask.node(node_id, "... on Dataset { deletedAt }") == deleted_at
    assert ask.lineage("A", includeDeleted=True).edges == chains("A J B K C")
    assert ask.column_lineage("B", "x", includeDeleted=True).edges == chains("A.x B.x C.x")
    error = gateway.error("query ($id: ID!) { lineage(of: {id: $id}) { truncated } }", id=node_id)
    assert error["extensions"]["code"] == "NOT_FOUND"


@pytest.mark.parametrize(("kind", "name"), [("Job", "K"), ("Dataset", "B"), ("Namespace", "ns")])
def test_deleting_twice_is_harmless_and_one_restore_undoes_it(ask, change, kind, name):
    assert change(f"delete{kind}", name) == change(f"delete{kind}", name)
    assert change(f"restore{kind}", name) is None
    assert ask.lineage("A").edges == chains("A J B K C")
    assert ask("{ runs { totalCount } events { totalCount } }") == {"runs": 2, "events": 4}


def test_replays_reads_and_backfills_do_not_revive_a_dataset(gateway, ask, change):
    change("deleteDataset", "B")
    gateway.send(J, K, run("L").reads("B"), run("J").at("09:00").writes("B"), dataset("B").at("09:30"))
    assert listed(ask, "datasets") == "AC"


@pytest.mark.parametrize("update", [run("J").writes("B"), dataset("B")], ids=["a write", "a dataset event"])
def test_a_new_update_revives_a_dataset_with_its_history(gateway, ask, change, update):
    change("deleteDataset", "B")
    gateway.send(update)
    assert ask.dataset("B", "deletedAt name") == {"deletedAt": None, "name": "B"}
    assert J.run_id in ask.versions("B", "producedBy { runId }")


def test_replays_backfills_and_children_do_not_revive_a_job(gateway, ask, change):
    change("deleteJob", "K")
    gateway.send(K, run("K").at("09:00"), run("L").under(run("K")))
    assert listed(ask, "jobs") == "JL"


@pytest.mark.parametrize(
    "update",
    [run("K"), job("K"), K.event("OTHER", "11:00:30")],
    ids=["a run", "a job event", "an event as old as its latest"],
)
def test_its_own_new_event_revives_a_job_with_its_runs(gateway, ask, change, update):
    change("deleteJob", "K")
    gateway.send(update)
    assert listed(ask, "jobs") == "JK"
    assert ask.run(K, "state") == "COMPLETED"


def test_an_event_dated_ahead_does_not_block_a_revival(gateway, ask, change):
    gateway.send(job("K").at(datetime.now(UTC) + timedelta(hours=10)))
    change("deleteJob", "K")
    gateway.send(job("K").at(datetime.now(UTC) + timedelta(minutes=1)))
    assert listed(ask, "jobs") == "JK"


def test_a_dataset_is_hidden_and_revived_under_all_its_names(gateway, ask, change):
    gateway.send(dataset("B").symlink("/b", "file", "LOCATION"))
    change("deleteDataset", "/b", "file")
    assert ask.dataset("B", "id") is ask.dataset("/b", "id", "file") is None
    gateway.send(run("L").writes("B"))
    assert ask.dataset("/b", "name", "file") == "B"


def test_deleting_a_namespace_hides_all_in_it(gateway, ask, change):
    gateway.send(run("L", "other").reads("C").writes(dataset("D", "other")))
    change("deleteNamespace", "ns")
    assert (listed(ask, "jobs"), listed(ask, "datasets"), listed(ask, "datasets", "ONLY")) == (
        "L",
        "D",
        "ABC",
    )
    assert ask("{ namespaces { totalCount nodes { name } } }") == {"totalCount": 1, "nodes": ["other"]}
    assert ask("{ namespaces(includeDeleted: true) { totalCount } runs { totalCount } }") == {
        "namespaces": 2,
        "runs": 1,
    }
    assert ask('{ namespace(name: "ns") { id } }') is None
    assert ask.lineage("D", namespace="other").edges == chains("L D")


def test_restoring_a_namespace_leaves_out_what_was_deleted_separately(ask, change):
    change("deleteJob", "K")
    change("deleteNamespace", "ns")
    change("restoreNamespace", "ns")
    assert (listed(ask, "jobs"), listed(ask, "datasets")) == ("J", "ABC")


def test_an_update_revives_the_namespace_and_only_what_it_updates(gateway, ask, change):
    change("deleteNamespace", "ns")
    gateway.send(J, run("K").at("09:00"))
    assert ask("{ namespaces { totalCount } }") == 0
    gateway.send(run("J").reads("A").writes("B"))
    assert ask("{ namespaces { nodes { name } } }") == ["ns"]
    assert (listed(ask, "jobs"), listed(ask, "datasets")) == ("J", "B")


def test_what_an_update_left_hidden_keeps_its_date_when_the_namespace_is_deleted_again(gateway, ask, change):
    def dates():
        return ask("{ jobs(filter: {deleted: ONLY}) { nodes { deletedAt } } }")

    change("deleteNamespace", "ns")
    first, _ = dates()
    gateway.send(run("J").reads("A").writes("B"))
    assert dates() == [first]
    change("deleteNamespace", "ns")
    assert dates() == [ask('{ namespace(name: "ns", includeDeleted: true) { deletedAt } }'), first]
    assert dates()[0] > first
    change("restoreNamespace", "ns")
    assert dates() == []
