"""Walking the graph: directions, depth, limits and cycles."""

import pytest

from tests.support.events import run
from tests.support.questions import chains


@pytest.fixture
def pipeline(gateway):
    """A→J→B→K→C→L→D, where K also reads X and a sibling S reads A."""
    gateway.send(
        run("J").reads("A").writes("B"),
        run("K").reads("B", "X").writes("C"),
        run("L").reads("C").writes("D"),
        run("S").reads("A").writes("T"),
    )


def test_crossing_a_flow_is_one_step_downstream(pipeline, ask):
    graph = ask.lineage("B", direction="DOWNSTREAM")
    assert graph.depths == {"B": 0, "K": 1, "C": 1, "L": 2, "D": 2}
    assert graph.edges == chains("B K C L D")
    assert not graph.truncated


def test_upstream_edges_still_point_the_way_the_data_flows(pipeline, ask):
    graph = ask.lineage("C", direction="UPSTREAM")
    assert graph.depths == {"C": 0, "K": 1, "B": 1, "X": 1, "J": 2, "A": 2}
    assert graph.edges == chains("A J B K C", "X K")


def test_both_is_the_two_walks_and_finds_no_sibling(pipeline, ask):
    assert ask.lineage("B", direction="BOTH").edges == chains("A J B K C L D")


def test_any_ignores_direction_and_finds_siblings(pipeline, ask):
    graph = ask.lineage("B", direction="ANY")
    assert graph.edges == chains("A J B K C L D", "X K", "A S T")
    assert (graph.depths["X"], graph.depths["T"]) == (1, 2)
    assert graph.more_upstream == graph.more_downstream == set()


def test_a_walk_from_a_job_starts_at_its_datasets(pipeline, ask):
    assert ask.lineage(job="K", direction="DOWNSTREAM").depths == {"K": 0, "C": 1, "L": 2, "D": 2}
    assert ask.lineage(job="K", direction="UPSTREAM", depth=1).depths == {"K": 0, "B": 1, "X": 1}


def test_nodes_say_on_which_side_the_graph_leaves_neighbours_out(pipeline, ask):
    graph = ask.lineage("B", direction="DOWNSTREAM", depth=1)
    assert graph.edges == chains("B K C")
    assert (graph.more_upstream, graph.more_downstream) == ({"B", "K"}, {"C"})
    assert not graph.truncated


def test_depth_zero_is_the_start_alone(pipeline, ask):
    graph = ask.lineage("A", depth=0)
    assert (graph.depths, graph.more_upstream, graph.more_downstream) == ({"A": 0}, set(), {"A"})


def test_a_limit_keeps_the_nearest_nodes(pipeline, ask):
    graph = ask.lineage("B", direction="DOWNSTREAM", limit=3)
    assert (graph.edges, graph.truncated, graph.more_downstream) == (chains("B K C"), True, {"C"})
    assert not ask.lineage("B", direction="DOWNSTREAM", limit=5).truncated


def test_a_limit_keeps_the_nearest_nodes_of_both_directions(pipeline, ask):
    graph = ask.lineage("B", direction="BOTH", limit=5)
    assert (graph.edges, graph.truncated) == (chains("A J B K C"), True)


def test_a_limit_may_fall_inside_a_wide_step(gateway, ask):
    gateway.send(run("J").reads("A").writes(*(f"B{n}" for n in range(30))))
    graph = ask.lineage("A", limit=10)
    assert (len(graph.depths), len(graph.edges), graph.truncated) == (10, 9, True)
    assert graph.more_downstream == {"J"}


def test_each_node_reports_its_smallest_depth(gateway, ask):
    gateway.send(
        run("J").reads("A").writes("B"), run("K").reads("B").writes("C"), run("L").reads("A").writes("C")
    )
    graph = ask.lineage("A")
    assert graph.depths == {"A": 0, "J": 1, "B": 1, "L": 1, "C": 1, "K": 2}
    assert graph.edges == chains("A J B K C", "A L C")


def test_a_walk_follows_flows_and_only_any_crosses_whole_jobs(gateway, ask):
    parent = run("P")
    gateway.send(*(run("J").under(parent).reads(f"A{n}").writes(f"B{n}") for n in (1, 2)))
    assert ask.lineage("A1", direction="DOWNSTREAM").edges == chains("A1 J B1")
    assert ask.lineage("A1", direction="ANY").edges == chains("A1 J B1", "A2 J B2")


def test_a_walk_may_cross_one_job_twice_by_different_flows(gateway, ask):
    parent = run("P")
    gateway.send(run("J").under(parent).reads("A").writes("B"), run("J").under(parent).reads("B").writes("C"))
    assert ask.lineage("A", direction="DOWNSTREAM").depths == {"A": 0, "J": 1, "B": 1, "C": 2}


@pytest.mark.parametrize("direction", ["UPSTREAM", "DOWNSTREAM", "BOTH", "ANY"])
def test_walks_survive_cycles(gateway, ask, direction):
    gateway.send(
        run("M").reads("T").writes("T"), run("J").reads("A").writes("B"), run("K").reads("B").writes("A")
    )
    loop = ask.lineage("T", direction=direction, depth=100)
    assert (loop.depths, loop.edges) == ({"T": 0, "M": 1}, chains("T M T"))
    assert ask.lineage("A", direction=direction, depth=100).edges == chains("A J B K A")


def test_a_walk_starts_from_a_name_an_id_or_a_marquez_node_id(pipeline, ask):
    expected = ask.lineage(job="K")
    assert ask.lineage(of={"id": ask.job("K", "id")}) == ask.lineage(of={"nodeId": "job:ns:K"}) == expected


@pytest.mark.parametrize("direction", ["DOWNSTREAM", "ANY"])
@pytest.mark.parametrize("start", ["hub", "source"])
def test_a_walk_cut_short_at_a_hub_keeps_its_first_readers_by_name(gateway, ask, direction, start):
    readers = [f"reader{number:02}" for number in range(40)]
    gateway.send(
        run("write").reads("source").writes("hub"),
        *(run(name).reads("hub").writes(f"copy of {name}") for name in reversed(readers)),
    )
    gateway.query('mutation { deleteJob(job: {namespace: "ns", name: "reader01"}) { id } }')
    graph = ask.lineage(start, direction=direction, limit=6)
    before = {"source", "write", "hub"} if start == "source" else {"hub"}
    assert set(graph.depths) == before | set([readers[0], *readers[2:]][: 6 - len(before)])
    assert {("hub", name) for name in graph.depths if name in readers} <= graph.edges
    assert graph.truncated
