"""Purging erases one thing, and leaves its neighbours whole."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from graph_store.purging import belongings, neighbours, purge, resume_purges
from tests.support.answers import catalog, differences, everything, lineage
from tests.support.events import dataset, entry, job, run
from tests.support.histories import history, moments, seeds
from tests.support.questions import as_of, chains
from tests.support.retention import PURGE, of_dataset

J = run("J").at("10:00").reads("A").writes(dataset("B").schema("x").column_lineage(x="A.x"))
K = run("K").at("11:00").reads("B", "D").writes(dataset("C").column_lineage(x=["B.x", "D.x"]))


@pytest.fixture
def pipeline(gateway):
    gateway.send(J, K)


@pytest.fixture
def small_batches(monkeypatch):
    for module, size in (
        (belongings, "BATCH"),
        (belongings, "_NODES"),
        (neighbours, "BATCH"),
        (neighbours, "_CLAIM_BATCH"),
        (purge, "_NAMES"),
    ):
        monkeypatch.setattr(module, size, 3)


@pytest.mark.parametrize(("kind", "name"), [("job", "J"), ("dataset", "B"), ("namespace", "ns")])
def test_only_what_is_deleted_and_named_rightly_is_purged(gateway, ask, keeper, pipeline, kind, name):
    node_id = keeper.hide(kind, name)

    def refusal(node_id, name):
        return gateway.error(PURGE, id=node_id, name=name)["extensions"]["code"]

    assert refusal(node_id, name.swapcase()) == "BAD_INPUT"
    assert refusal(node_id[:-3] + "xyz", name) == refusal("", name) == "NOT_FOUND"
    gateway.send(run("J").writes("B"))
    assert refusal(node_id, name) == "CONFLICT"
    keeper.purge(kind, name)
    assert ask.node(node_id, "id") is None
    assert refusal(node_id, name) == "NOT_FOUND"


def test_a_purged_jobs_versions_stay_with_no_producer(gateway, ask, keeper, pipeline):
    keeper.purge("job", "J")
    assert ask.lineage("C", includeDeleted=True, time=as_of("12:00")).edges == chains("B K C", "D K")
    assert ask.versions("B", "producedBy { id } fields { name }") == [{"producedBy": None, "fields": ["x"]}]
    assert ask("{ runs { totalCount } events { totalCount } }") == {"runs": 1, "events": 2}


def test_a_purged_jobs_events_can_be_sent_again(gateway, keeper, pipeline):
    before, stored = everything(gateway, []), keeper.stored()
    keeper.purge("job", "J")
    gateway.send(J)
    assert not differences(before, everything(gateway, []))
    assert keeper.stored()["Version"] == stored["Version"]


def test_a_purged_datasets_history_does_not_come_back_with_its_name(gateway, ask, keeper, pipeline):
    keeper.set(of_dataset("B"), keepLast=1)
    keeper.purge("dataset", "B")
    gateway.send(J, K, dataset("B").at("12:00"))
    assert ask.dataset("B", "columns { name } versions { totalCount } retentionPolicy { keepLast }") == {
        "columns": [],
        "versions": 0,
        "retentionPolicy": None,
    }
    assert ask.lineage("B", time=as_of("11:30")).edges == set()
    assert ask.lineage("C").edges == chains("D K C")
    assert ask.column_lineage("C", "x").edges == chains("D.x C.x")
    assert ask.run(K, "inputs { dataset { name } } jobVersion { inputs { name } }") == {
        "inputs": ["D"],
        "jobVersion": ["D"],
    }
    gateway.send(K.id("later").at("13:00"))
    assert ask.lineage("B").edges == chains("B K C")
    assert ask.column_lineage("B", "x").edges == chains("B.x C.x")
    assert ask.lineage("B", time=as_of("11:30")).edges == set()


def test_a_dataset_is_purged_under_all_its_names_with_its_own_events(gateway, ask, keeper, pipeline):
    gateway.send(dataset("B").symlink("/b", "file", "LOCATION"), run("L").writes(dataset("/b", "file")))
    keeper.purge("dataset", "/b", "file")
    assert ask("{ datasets(filter: {deleted: INCLUDE}) { nodes { name } } }") == ["A", "C", "D"]
    assert ask("{ events { totalCount } }") == 6


def test_a_late_event_of_a_run_whose_explicit_lineage_names_a_purged_job_is_stored(
    gateway, ask, keeper, pipeline
):
    told = run("L").at("12:00")
    gateway.send(told.lineage(entry("J", "A", kind="JOB"), entry("E", "A")).event())
    keeper.purge("job", "J")
    gateway.send(told.event("COMPLETE", "12:05"))
    assert ask.lineage("A", includeDeleted=True).edges == chains("A L E")


def test_a_namespace_is_purged_and_its_neighbours_stay(gateway, ask, keeper, pipeline):
    gateway.send(run("L", "other").reads("C").writes(dataset("E", "other")))
    keeper.purge("namespace", "ns")
    assert ask("{ namespaces(includeDeleted: true) { nodes { name } } }") == ["other"]
    assert ask.lineage("E", namespace="other", includeDeleted=True).edges == chains("L E")


def test_a_namespace_takes_its_datasets_under_their_other_names_too(gateway, ask, keeper, pipeline):
    gateway.send(dataset("B").symlink("/b", "file", "LOCATION"))
    listed = "{ datasets { nodes { name } } }"
    keeper.hide("namespace", "file")
    assert ask(listed) == ["A", "C", "D"]
    ask('mutation { restoreNamespace(name: "file") { id } }')
    assert ask(listed) == ["A", "B", "C", "D"]
    keeper.purge("namespace", "file")
    assert ask('{ dataset(namespace: "ns", name: "B", includeDeleted: true) { id } }') is None


def test_a_namespace_with_a_dataset_that_came_back_under_another_name_is_refused(
    gateway, ask, keeper, pipeline
):
    gateway.send(dataset("B").symlink("/b", "file", "LOCATION"))
    node_id = keeper.hide("namespace", "file")
    gateway.send(run("J").writes("B"))
    assert gateway.error(PURGE, id=node_id, name="file")["extensions"]["code"] == "CONFLICT"
    assert len(ask.versions("B", "id")) == 2


def test_a_purge_that_was_cut_short_is_finished_and_takes_nothing_else(
    gateway, ask, keeper, pipeline, monkeypatch
):
    async def die(*_):
        pass

    with monkeypatch.context() as patch:
        patch.setattr(purge, "_erase", die)
        keeper.purge("dataset", "B")
    restore = 'mutation { restoreDataset(dataset: {namespace: "ns", name: "B"}) { id } }'
    assert gateway.error(restore)["extensions"]["code"] == "CONFLICT"
    gateway.send(run("J").writes("B"), dataset("C").symlink("B"))
    gateway.call(resume_purges(gateway.service.database))
    assert ask("{ datasets(filter: {deleted: INCLUDE}) { nodes { name deletedAt } } }") == [
        {"name": name, "deletedAt": None} for name in "ACD"
    ]


def test_readers_lose_no_event_while_a_dataset_is_purged(gateway, ask, keeper, pipeline, small_batches):
    readers = [run(f"R{number % 4}").reads("B", "D") for number in range(40)]
    gateway.send(*readers[:15])
    with ThreadPoolExecutor(4) as pool:
        purging = pool.submit(keeper.purge, "dataset", "B")
        list(pool.map(gateway.send, readers[15:]))
    purging.result()
    assert ask('{ runs(filter: {reads: {namespace: "ns", name: "D"}}) { totalCount } }') == 41


def linked(walks):
    """Without impact, and the columns that have no edge: only what is purged may have told of them."""
    for walk in (walk for walk in walks.values() if "columnLineage" in walk):
        walk.pop("impact", None)
        graph = walk["columnLineage"]
        ends = {edge[end] for edge in graph["edges"] for end in ("source", "target")}
        graph["nodes"] = [node for node in graph["nodes"] if node["column"]["id"] in ends]
    return walks


@pytest.mark.parametrize("seed", seeds(1))
def test_purging_shows_what_hiding_did_and_purging_all_leaves_nothing(gateway, keeper, small_batches, seed):
    events, random = history(seed, runs=16), Random(seed)
    past = moments(events, 1)
    gateway.send(events, job("tagged").job_facet("tags", tags=[{"key": "gold", "value": "yes"}]))
    stored = catalog(gateway)
    doomed = [(kind, random.choice(stored[f"{kind}s"])) for kind in ("job", "dataset")]
    for kind, each in doomed:
        keeper.hide(kind, each["name"], each["namespace"])
    walks, hidden = lineage(gateway, past), catalog(gateway)
    for kind, each in doomed:
        keeper.purge(kind, each["name"], each["namespace"])
    after = catalog(gateway)
    assert not differences(linked(walks), linked(lineage(gateway, past)))
    assert not differences(*([each[name] for name in ("datasets", "events")] for each in (hidden, after)))
    for namespace in stored["namespaces"]:
        keeper.purge("namespace", namespace["name"])
    assert keeper.stored() == {}
