import json
import subprocess
import sys

import pytest

from tests.support.events import dataset, entry, job, ref, run, source
from tests.support.questions import as_of

IMPACT = """
query ($dataset: Ref!, $columns: [String!], $time: TimeSelector, $depth: Int! = 20, $limit: Int! = 99) {
  impact(dataset: $dataset, columns: $columns, time: $time, depth: $depth, limit: $limit) {
    affected { entity { name } columns depth certainty path { name } } owners { name } truncated
  }
}"""


@pytest.fixture
def impact(ask):
    """Each affected entity as its chain, then `?` if it is only possible, then its columns."""

    def chains(name, *columns, **options):
        affected = ask(IMPACT, dataset=ref(name), columns=list(columns) or None, **options)["affected"]
        assert all(each["path"][-1] == each["entity"] for each in affected)
        return [
            " ".join(each["path"])
            + "?" * (each["certainty"] == "POSSIBLE")
            + "".join(f" .{c}" for c in each["columns"])
            for each in affected
        ]

    return chains


def owned(name, team):
    return dataset(name).facet("ownership", owners=[{"name": team}])


def shop():
    return [
        owned("A", "source").schema("x", "y", "unused"),
        run("J").reads("A").writes(owned("B", "red").column_lineage(p="A.x", q="A.y")),
        run("K").reads("B").writes(owned("C", "blue").column_lineage(r="B.q")),
        run("L").reads("B").writes("D"),
        run("M").reads("D").writes(owned("E", "red").column_lineage(s="D.any", t=[])),
    ]


def test_column_lineage_spares_jobs_and_its_absence_makes_them_possible(gateway, ask, impact):
    gateway.send(*shop())
    beyond = ["A J B L?", "A J B L D?", "A J B L D M?", "A J B L D M E? .s"]
    assert impact("A", "x") == ["A J", "A J B .p", *beyond]
    assert impact("A", "unused") == []
    assert impact("A") == impact("A", "x", "y")
    assert impact("A", depth=2) == ["A J", "A J B .p .q", "A J B K", beyond[0], "A J B K C .r", beyond[1]]
    assert impact("A", depth=0) == []
    answer = ask(IMPACT, dataset=ref("A"))
    assert [each["depth"] for each in answer["affected"]] == [1, 1, 2, 2, 2, 2, 3, 3]
    assert (answer["owners"], answer["truncated"]) == (["blue", "red"], False)
    assert [ask(IMPACT, dataset=ref("A"), limit=limit)["truncated"] for limit in (2, 7, 8)] == [
        True,
        True,
        False,
    ]
    assert impact("A", limit=3) == ["A J", "A J B .p .q", "A J B K"]


def test_trust_goes_only_as_far_as_the_inputs_that_lineage_names(gateway, impact):
    tables = [dataset(name).schema("x", "k", "z") for name in ("A", "lookup", "extra")]
    joined = dataset("B").column_lineage(source("A.k", "INDIRECT/JOIN"), x="A.x", y="extra.x")
    gateway.send(
        run("J").reads(*tables).writes(joined),
        run("half").reads("A").writes(dataset("told").column_lineage(x="A.x"), "untold"),
        run("check").reads("A"),
        run("view").writes(dataset("V").column_lineage(v="lookup.z")),
    )
    assert impact("A", "z") == ["A check?", "A half?", "A half untold?"]
    assert "A J B .x .y" in impact("A", "k")
    assert impact("lookup", "x") == ["lookup J?", "lookup J B?"]
    assert impact("lookup", "z") == ["lookup J?", "lookup view", "lookup J B?", "lookup view V .v"]
    assert impact("extra", "z") == []


def test_a_certain_chain_is_shown_before_a_shorter_guess(gateway, impact):
    gateway.send(
        run("J").reads("A").writes(dataset("B").column_lineage(x="A.x")),
        run("K").reads("B").writes(dataset("C").column_lineage(x="B.x")),
        run("shortcut").reads("A").writes("C"),
        run("L").reads("C").writes(dataset("D").column_lineage(x="C.x", y="C.y")),
    )
    assert impact("A", "x")[-2:] == ["A J B K C L", "A J B K C L D .x .y"]


def test_a_nested_field_changes_with_its_structure(gateway, impact):
    def field(name):
        return {**ref("A"), "field": name}

    fields = [{"name": "home", "fields": [{"name": "city"}, {"name": "zip"}]}, "homepage"]
    derived = dataset("B").column_lineage(all=field("home"), city=field("home.city"), page=field("homepage"))
    gateway.send(run("J").reads(dataset("A").schema(*fields)).writes(derived))
    assert impact("A", "home")[1] == impact("A", "home.city")[1] == "A J B .all .city"
    assert impact("A", "home.zip")[1] == "A J B .all"


def test_it_survives_cycles_follows_aliases_and_stops_at_what_is_deleted(gateway, ask, impact):
    gateway.send(
        run("J").reads("/a").writes(dataset("B").column_lineage(x="/a.x")),
        run("back").reads("B").writes(dataset("A").column_lineage(y="B.x")),
        run("K").reads("A").writes(dataset("C").column_lineage(y="A.y")),
        dataset("/a").symlink("A"),
    )
    assert impact("/a", "x") == ["A J", "A J B .x", "A J B back", "A J B back A K", "A J B back A K C .y"]
    ask("mutation ($j: Ref!) { deleteJob(job: $j) { id } }", j=ref("back"))
    assert impact("A", "x") == ["A J", "A J B .x"]
    ask("mutation ($d: Ref!) { deleteDataset(dataset: $d) { id } }", d=ref("B"))
    assert impact("A", "x") == ["A J"]
    assert gateway.error(IMPACT, dataset=ref("B"))["extensions"]["code"] == "NOT_FOUND"


def test_it_follows_declared_edges_and_only_the_flows_that_it_enters(gateway, impact):
    gateway.send(
        dataset("view").derived_from("A"),
        job("J").lineage(entry("B", "view"), entry("other out", "other in")),
        job("K").writes("C").lineage(entry("K", entry("J", kind="JOB"), kind="JOB")),
    )
    assert impact("A") == ["A view?", "A view J?", "A view J B?", "A view J K?", "A view J K C?"]


def test_it_can_be_asked_of_the_past(gateway, impact):
    gateway.send(
        run("J").at("10:00").reads("A").writes("B"),
        run("J").at("11:00").reads("A").writes(dataset("B").column_lineage(x="A.x")),
        run("J").at("12:00").reads("A").writes(dataset("B").column_lineage(x="A.y")),
    )
    assert impact("A", "x", time=as_of("10:30")) == ["A J?", "A J B?"]
    assert impact("A", "x", time=as_of("11:30")) == ["A J", "A J B .x"]
    assert impact("A", "x") == []


def test_a_long_chain_is_followed_to_its_end(gateway, impact):
    links = [dataset(f"T{n + 1}").column_lineage(x=f"T{n}.x") for n in range(12)]
    gateway.send(*(run(f"J{n}").reads(f"T{n}").writes(table) for n, table in enumerate(links)))
    chains = impact("T0", "x")
    assert len(chains) == 24
    assert chains[-1].endswith("T11 J11 T12 .x")


def test_columns_must_exist(gateway):
    gateway.send(dataset("A").schema("amount"))
    error = gateway.error(IMPACT, dataset=ref("A"), columns=["amount", "amuont"])
    assert error["message"] == "The dataset 'A' has no column named 'amuont'. Did you mean 'amount'?"
    assert gateway.error(IMPACT, dataset=ref("A"), columns=[])["extensions"]["code"] == "BAD_INPUT"


def test_the_command_prints_a_tree_and_gates_a_change(gateway):
    def command(*arguments):
        line = [sys.executable, "-m", "gateway", "impact", "ns", *arguments, "--url", gateway.url]
        return subprocess.run(line, capture_output=True, encoding="utf-8")

    gateway.send(*shop(), run("two\nlines").reads("C"))
    found = command("A", "--column", "y", "--fail-if-affected")
    assert found.returncode == 3
    assert found.stdout.splitlines() == [
        "A (ns): y",
        "└─ job J (ns)",
        "   └─ dataset B (ns): q - red",
        "      ├─ job K (ns)",
        "      │  └─ dataset C (ns): r - blue",
        "      │     └─ job two\\nlines (ns) [possible]",
        "      └─ job L (ns) [possible]",
        "         └─ dataset D (ns) [possible]",
        "            └─ job M (ns) [possible]",
        "               └─ dataset E (ns): s [possible] - red",
        "",
        "Affected: 5 jobs and 4 datasets; 5 only possibly, for want of column lineage.",
        "Owners: blue, red.",
    ]
    safe = command("A", "--column", "unused", "--fail-if-affected", "--json")
    assert (safe.returncode, json.loads(safe.stdout)) == (
        0,
        {"affected": [], "owners": [], "truncated": False},
    )
    typo = command("a", "--fail-if-affected")
    assert typo.returncode == 1
    assert "Did you mean 'A'?" in typo.stderr
