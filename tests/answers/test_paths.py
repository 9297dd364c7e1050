from random import Random

import pytest

from tests.support.events import dataset, entry, job, ref, run
from tests.support.questions import as_of, chains

PATH = """query ($source: EntityRef!, $target: EntityRef!, $time: TimeSelector) {
  lineagePath(source: $source, target: $target, time: $time) { name }
}"""


def named(name):
    """Jobs have names in lower case."""
    return {"job" if name.islower() else "dataset": ref(name)}


@pytest.fixture
def path(ask):
    return lambda source, target, **more: " ".join(
        ask(PATH, source=named(source), target=named(target), **more)
    )


def test_the_shortest_way_is_found_through_aliases_and_cycles(gateway, ask, path):
    gateway.send(
        run("a").reads("A").writes("B"),
        run("b").reads("B").writes("C"),
        run("c").reads("C").writes(dataset("/D").symlink("D")),
        run("direct").reads("B").writes("D"),
        run("back").reads("D").writes("B"),
    )
    assert path("A", "/D") == "A a B direct D"
    assert path("a", "c") == "a B b C c"
    assert path("D", "C") == "D back B b C"
    assert path("D", "/D") == "D"
    assert path("D", "A") == ""
    ask("mutation ($j: Ref!) { deleteJob(job: $j) { id } }", j=ref("direct"))
    assert path("A", "D") == "A a B b C c D"
    ask("mutation ($d: Ref!) { deleteDataset(dataset: $d) { id } }", d=ref("C"))
    assert path("A", "D") == ""
    assert "'C'" in gateway.error(PATH, source=named("A"), target=named("C"))["message"]


def test_it_keeps_to_flows_and_declared_edges(gateway, path):
    gateway.send(
        job("j").lineage(entry("B1", "A1"), entry("B2", "A2")),
        job("k").writes("C").lineage(entry("k", entry("j", kind="JOB"), kind="JOB")),
        dataset("V").derived_from("C"),
    )
    assert path("A1", "B1") == "A1 j B1"
    assert path("A1", "B2") == ""
    assert path("j", "B2") == "j B2"
    assert path("A1", "V") == "A1 j k C V"


def test_a_past_path(gateway, path):
    gateway.send(run("j").at("10:00").reads("A").writes("B"), run("j").at("11:00").reads("X").writes("B"))
    assert (path("A", "B"), path("A", "B", time=as_of("10:30"))) == ("", "A j B")


@pytest.mark.parametrize("limit", [{"max_walk_depth": 3}, {"max_walk_nodes": 5}])
def test_a_search_that_is_cut_short_does_not_say_that_there_is_no_path(gateway, start_gateway, limit):
    gateway.send(*(run(f"j{n}").reads(f"T{n}").writes(f"T{n + 1}") for n in range(6)))
    error = start_gateway(**limit).error(PATH, source=named("T0"), target=named("T6"))
    assert error["extensions"]["code"] == "LIMIT_EXCEEDED"


def test_paths_agree_with_the_lineage_walk_on_a_tangled_graph(gateway, ask, path):
    random, tables = Random(3), [f"T{n}" for n in range(12)]
    flows = [[entry(random.choice(tables), random.choice(tables)) for _ in range(2)] for _ in range(9)]
    gateway.send(*map(dataset, tables), *(job(f"j{n}").lineage(*each) for n, each in enumerate(flows)))
    for source in tables[:3]:
        walk = ask.lineage(source, direction="DOWNSTREAM")
        for target in tables:
            found = path(source, target).split()
            assert len(found) == (2 * walk.depths[target] + 1 if target in walk.depths else 0)
            assert chains(" ".join(found)) <= walk.edges
