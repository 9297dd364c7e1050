"""Identity: verbatim names, ids, and aliases."""

import pytest

from tests.support.events import dataset, job, ref, run
from tests.support.questions import chains


@pytest.mark.parametrize(
    ("namespace", "name"),
    [
        ("jdbc:mysql://db:3306?ssl=true", "2024:q1 résumé"),
        ("ns", "x" * 3000),
        ("界" * 4096, "🙂" * 4096),
        (" ns ", '`a`\'}) $name \\u0041 "b"\n'),
    ],
    ids=["colons", "3,000 characters", "the longest", "punctuation"],
)
def test_names_are_stored_and_found_verbatim(gateway, ask, namespace, name):
    gateway.send(
        run(name, namespace).writes(dataset(name, namespace)), run("K").reads(dataset(name, namespace))
    )
    assert ask.job(name, "namespace name", namespace) == ref(name, namespace)
    assert ask.dataset(name, "namespace name", namespace) == ref(name, namespace)
    downstream = ask.lineage(of={"nodeId": f"dataset:{namespace}:{name}"}, direction="DOWNSTREAM")
    assert downstream.edges == {(name, "K")}


def test_names_that_are_nearly_alike_are_different_things(gateway, ask):
    alike = [("ns", "a"), ("ns", "A"), ("ns", "é"), ("ns", "e\u0301"), ("a:b", "c"), ("a", "b:c")]
    alike += [("ns", "x" * 4000 + "1"), ("ns", "x" * 4000 + "2")]
    gateway.send(*(kind(name, namespace) for namespace, name in alike for kind in (job, dataset)))
    ids = ask("{ jobs { nodes { id } } datasets { nodes { id } } }")
    assert len({*ids["jobs"], *ids["datasets"]}) == 2 * len(alike)


def test_ids_depend_on_identity_alone(gateway, ask):
    ids = "{ jobs { nodes { id } } datasets { nodes { id } } runs { nodes { id } } }"
    gateway.send(run("J").id("1").writes("A"))
    before = ask(ids)
    gateway.clear()
    gateway.send(run("J").id("1").reads("A").fails())
    assert ask(ids) == before


def test_a_late_symlink_joins_two_datasets(gateway, ask):
    gateway.send(run("J").reads("A"), run("K").reads("B"))
    earlier_ids = ask("{ datasets { nodes { id } } }")
    gateway.send(dataset("A").symlink("B"))
    assert ask("{ datasets { totalCount nodes { name } } }") == {"totalCount": 1, "nodes": ["B"]}
    for name, earlier_id in zip("AB", earlier_ids, strict=True):
        assert sorted(ask.dataset(name, "consumers { nodes { name } }")) == ["J", "K"]
        assert ask.node(earlier_id, "... on Dataset { name }") == "B"
        assert ask.lineage(of={"id": earlier_id}).edges == chains("B J", "B K")
        assert ask("query ($it: Ref) { runs(filter: {reads: $it}) { totalCount } }", it=ref(name)) == 2


def test_aliases_are_transitive_and_share_one_history(gateway, ask):
    gateway.send(*(run(f"write{name}").writes(name) for name in "ABCD"))
    for link in (dataset("A").symlink("B"), dataset("C").symlink("D"), dataset("D").symlink("A")):
        gateway.send(link)
    assert ask.dataset("C", "name") == "A"
    assert sorted(ask.dataset("C", "aliases { name }")) == ["B", "C", "D"]
    assert ask.versions("B", "producedBy { job { name } }") == ["writeD", "writeC", "writeB", "writeA"]
    assert ask.dataset("B", "producers { totalCount }") == 4


def test_a_walk_passes_through_an_alias(gateway, ask):
    gateway.send(
        run("J").reads("A").writes(dataset("/t", "file").symlink("T")), run("K").reads("T").writes("C")
    )
    assert ask.lineage("A").edges == chains("A J T K C")


def test_a_run_that_names_a_dataset_twice_reads_and_writes_it_once(gateway, ask):
    both = run("J").reads("A", "B").writes("C", "D")
    gateway.send(both, dataset("B").symlink("A"), dataset("D").symlink("C"))
    assert ask.job("J", "inputs { name } outputs { name }") == {"inputs": ["A"], "outputs": ["C"]}
    assert ask.dataset("A", "consumers { totalCount }") == 1
    assert ask.versions("C", "producedBy { runId }") == [both.run_id]


def test_symlinks_accumulate(gateway, ask):
    gateway.send(
        dataset("A").symlink("B"), dataset("A").symlink("C"), dataset("A").facet("symlinks", identifiers=[])
    )
    assert sorted(ask.dataset("A", "aliases { name }")) == ["A", "C"]


@pytest.mark.parametrize(
    ("linked", "shown"),
    [
        (dataset("a", "a").symlink("z", "z"), ref("z", "z")),
        (dataset("z", "z").symlink("a", "a", "LOCATION"), ref("z", "z")),
        (
            dataset("/t", "file").symlink("t", "hdfs://host/warehouse").symlink("t", "hive://host:9083"),
            ref("t", "hive://host:9083"),
        ),
        (dataset("/t", "file").symlink("a", "z").symlink("z", "y").symlink("m", "y"), ref("m", "y")),
    ],
    ids=["a table", "not a location", "a namespace without a path", "the smallest"],
)
def test_the_name_shown(gateway, ask, linked, shown):
    gateway.send(linked)
    assert ask("{ datasets { nodes { namespace name } } }") == [shown]


def test_a_dataset_is_filtered_by_any_of_its_names(gateway, ask):
    gateway.send(dataset("/data/raw", "file").symlink("orders", "hive"))
    for criterion in ('namespace: "file"', 'namespace: "hive"', 'nameContains: "raw"', 'nameContains: "r"'):
        found = ask(f"{{ datasets(filter: {{{criterion}}}) {{ totalCount nodes {{ name }} }} }}")
        assert found == {"totalCount": 1, "nodes": ["orders"]}, criterion


def test_flinks_local_names_join_nothing(gateway, ask):
    gateway.send(*(dataset(topic).symlink("default_catalog.default_database.input") for topic in "AB"))
    assert ask("{ datasets { nodes { name } } }") == ["A", "B"]


def test_a_rename_makes_no_alias_but_reads_the_old_name(gateway, ask):
    gateway.send(run("J").writes(dataset("New").lifecycle("RENAME", previousIdentifier=ref("Old"))))
    assert ask.dataset("New", "aliases { name }") == []
    assert ask.lineage("Old").edges == chains("Old J New")
    assert ask.job("J", "latestRun { inputs { dataset { name } } }") == ["Old"]
