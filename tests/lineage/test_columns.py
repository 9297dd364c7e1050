"""Column lineage."""

import pytest

from tests.support.events import dataset, run, source
from tests.support.questions import as_of, chains, during


def copying(job="J", into="B", reading="A", **columns):
    return run(job).reads(reading).writes(dataset(into).column_lineage(**columns))


@pytest.fixture
def pipeline(gateway):
    """A.x→B.y→C.z, with A.x→B.sibling and, apart from them, A.p→B.q."""
    gateway.send(copying(y="A.x", sibling="A.x", q="A.p"), copying("K", "C", "B", z="B.y"))


def test_column_edges_need_no_schema(gateway, ask):
    gateway.send(copying(y="A.x"))
    assert ask.column_lineage("B", "y").edge_details["A.x", "B.y"]["job"] == {"name": "J"}
    assert ask.dataset("A", 'column(name: "x") { name type }') == {"name": "x", "type": None}
    assert ask.dataset("B", 'column(name: "y") { name }') == "y"


def test_fifty_runs_make_one_column_each_and_one_edge(gateway, ask):
    gateway.send(*(copying(y="A.x") for _ in range(50)))
    for time in (None, during("00:00")):
        graph = ask.column_lineage("B", time=time)
        assert (graph.depths, graph.edges) == ({"B.y": 0, "A.x": 1}, chains("A.x B.y"))


def test_a_changed_mapping_supersedes_the_old_one(gateway, ask):
    gateway.send(copying(y="A.x").at("10:00"), copying(y="A.z").at("11:00"))
    assert ask.column_lineage("B", "y").edges == chains("A.z B.y")
    assert ask.column_lineage("B", "y", time=as_of("10:30")).edges == chains("A.x B.y")
    assert ask.column_lineage("B", "y", time=during("10:00")).edges == chains("A.x B.y", "A.z B.y")


def test_a_failed_run_adds_its_column_edges_and_erases_none(gateway, ask):
    gateway.send(copying(y="A.x"), copying(y="A.z").fails())
    assert ask.column_lineage("B", "y").edges == chains("A.x B.y", "A.z B.y")


def test_downstream_of_a_column_are_its_dependants(pipeline, ask):
    graph = ask.column_lineage("A", "x", direction="DOWNSTREAM")
    assert graph.depths == {"A.x": 0, "B.y": 1, "B.sibling": 1, "C.z": 2}
    assert graph.edges == chains("A.x B.y C.z", "A.x B.sibling")


@pytest.mark.parametrize(
    ("direction", "paths"),
    [("UPSTREAM", ["A.x B.y"]), ("BOTH", ["A.x B.y C.z"]), ("ANY", ["A.x B.y C.z", "A.x B.sibling"])],
)
def test_columns_are_walked_in_every_direction(pipeline, ask, direction, paths):
    assert ask.column_lineage("B", "y", direction=direction).edges == chains(*paths)


def test_without_a_column_the_walk_starts_from_all_of_the_datasets(pipeline, ask):
    assert ask.column_lineage("B", direction="UPSTREAM").edges == chains(
        "A.x B.y", "A.x B.sibling", "A.p B.q"
    )


def test_depth_and_limit_keep_the_nearest_columns(pipeline, ask):
    shallow, cut = ask.column_lineage("C", "z", depth=1), ask.column_lineage("C", "z", limit=2)
    assert shallow.depths == cut.depths == {"C.z": 0, "B.y": 1}
    assert shallow.more_upstream == cut.more_upstream == {"B.y"}
    assert (shallow.truncated, cut.truncated) == (False, True)


def test_column_walks_survive_cycles(gateway, ask):
    gateway.send(copying(into="A", x=["A.x", "A.y"], y="A.x"))
    assert ask.column_lineage("A", "x", depth=100).edges == chains("A.x A.x A.y A.x")


def test_an_edge_keeps_each_of_its_transformations(gateway, ask):
    hashed = {"type": "DIRECT", "subtype": "TRANSFORMATION", "description": "sha256", "masking": True}
    gateway.send(copying(y=source("A.x", hashed, "INDIRECT/JOIN")))
    found = ask.column_lineage("B", "y").edge_details["A.x", "B.y"]["transformations"]
    joined = {"type": "INDIRECT", "subtype": "JOIN", "description": None, "masking": False}
    assert sorted(found, key=lambda each: each["type"]) == [hashed, joined]


def test_the_legacy_masked_type_counts_beside_empty_transformations(gateway, ask):
    legacy = {"inputFields": [source("A.x") | {"transformations": []}], "transformationType": "MASKED"}
    gateway.send(run("J").reads("A").writes(dataset("B").facet("columnLineage", fields={"y": legacy})))
    edge = ask.column_lineage("B", "y", includeIndirect=False).edge_details["A.x", "B.y"]
    assert [each["masking"] for each in edge["transformations"]] == [True]


def test_indirect_edges_can_be_left_out_and_an_unlabelled_one_is_direct(gateway, ask):
    sources = [
        "A.bare",
        source("A.key", "INDIRECT/JOIN"),
        source("A.both", "INDIRECT/SORT", "DIRECT/IDENTITY"),
    ]
    gateway.send(copying(y=sources))
    assert set(ask.column_lineage("B", "y").depths) == {"B.y", "A.bare", "A.key", "A.both"}
    assert set(ask.column_lineage("B", "y", includeIndirect=False).depths) == {"B.y", "A.bare", "A.both"}


def test_a_dataset_wide_dependency_reaches_every_column_indirectly(gateway, ask):
    output = (
        dataset("B").schema("only_in_schema").column_lineage(source("A.status", "INDIRECT/FILTER"), y="A.x")
    )
    gateway.send(run("J").reads("A").writes(output))
    graph = ask.column_lineage("A", "status")
    assert graph.edges == chains("A.status B.y", "A.status B.only_in_schema")
    assert {each["type"] for edge in graph.edge_details.values() for each in edge["transformations"]} == {
        "INDIRECT"
    }
    assert ask.column_lineage("B", "only_in_schema").edges == chains("A.status B.only_in_schema")
    assert ask.column_lineage("A", "status", includeIndirect=False).edges == set()


def test_a_dataset_named_only_in_column_lineage_appears_only_in_column_graphs(gateway, ask):
    gateway.send(copying(y="cte.x"))
    assert ask.column_lineage("B", "y").edges == chains("cte.x B.y")
    assert ask("{ datasets { totalCount nodes { name } } }") == {"totalCount": 2, "nodes": ["A", "B"]}
    assert ask.dataset("cte", "name") is None
    assert ask.lineage("B").edges == chains("A J B")


def test_a_column_is_one_node_under_all_the_names_of_its_dataset(gateway, ask):
    gateway.send(copying(into="path", y="A.x"), copying("K", "C", "T", z="T.y"))
    gateway.send(dataset("path").symlink("T"))
    assert (
        ask.column_lineage("A", "x").edges == ask.column_lineage("path", "y").edges == chains("A.x T.y C.z")
    )
