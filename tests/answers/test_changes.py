"""What changed between two times, in lineage and in schemas."""

import pytest

from tests.support.events import at, dataset, entry, job, ref, run
from tests.support.questions import chains

DIFF = """
query ($of: Ref!, $since: DateTime!, $until: DateTime, $direction: Direction! = BOTH, $limit: Int! = 99) {
  lineageDiff(of: {dataset: $of}, since: $since, until: $until, direction: $direction, limit: $limit) {
    added { source { name } target { name } } removed { source { name } target { name } } truncated
  }
}"""


@pytest.fixture
def diff(ask):
    def sides(name, since, until=None, **options):
        found = ask(DIFF, of=ref(name), since=at(since), until=until and at(until), **options)
        return [{(edge["source"], edge["target"]) for edge in found[side]} for side in ("added", "removed")]

    return sides


def test_only_edges_that_came_or_went_are_changes(gateway, ask, diff):
    gateway.send(
        run("fetch").at("09:00").reads("bank").writes("feed"),
        run("type").at("09:00").writes("sheet"),
        run("J").at("10:00").reads("A", "sheet").writes("B"),
        run("J").at("11:00").reads("A", "feed").writes("B"),
        run("K").at("12:00").reads("/b").writes("C"),
        dataset("/b").symlink("B"),
    )
    # What feeds `feed` and `sheet` has come into view or left it, and has not changed.
    assert diff("B", "10:30") == [chains("feed J", "B K C"), chains("sheet J")]
    assert diff("B", "10:30", "11:30") == diff("B", "10:30", direction="UPSTREAM")
    assert diff("B", "10:30", "11:30") == [chains("feed J"), chains("sheet J")]
    assert diff("B", "12:30") == diff("B", "10:30", "10:30") == [set(), set()]
    assert ask(DIFF, of=ref("B"), since=at("10:30"), limit=2)["truncated"]
    ask("mutation ($j: Ref!) { deleteJob(job: $j) { id } }", j=ref("J"))
    assert diff("B", "10:30") == [chains("B K C"), set()]
    assert (
        gateway.error(DIFF, of=ref("B"), since=at("11:00"), until=at("10:00"))["extensions"]["code"]
        == "BAD_INPUT"
    )
    assert gateway.error(DIFF, of=ref("Z"), since=at("11:00"))["extensions"]["code"] == "NOT_FOUND"


def test_declared_edges_change_too(gateway, diff):
    gateway.send(
        dataset("B").at("09:00").derived_from("A"),
        job("K").at("09:00").writes("A").lineage(entry("K", entry("J", kind="JOB"), kind="JOB")),
        dataset("view").at("10:00").derived_from("old"),
        dataset("view").at("11:00").derived_from("B"),
    )
    assert diff("view", "10:30") == [chains("B view"), chains("old view")]


def test_schema_changes_reach_into_nested_fields_and_across_names(gateway, ask):
    def home(**types):
        return {
            "name": "home",
            "type": "struct",
            "fields": [{"name": n, "type": t} for n, t in types.items()],
        }

    gateway.send(
        run("J")
        .at("10:00")
        .writes(dataset("/t").schema(home(city="string", zip="int"), id="int", note="text")),
        run("J").at("11:00").writes("T"),
        run("J").at("12:00").writes(dataset("T").schema(home(zip="string", land="string"), "note", id="INT")),
        run("J").at("13:00").writes(dataset("T").schema("note", home(land="string", zip="string"), id="INT")),
        dataset("/t").symlink("T"),
    )
    reordered, changed, silent, first = ask.versions("T", "schemaChanges { name kind before after }")
    assert reordered == silent == first == []
    assert [tuple(change.values()) for change in changed] == [
        ("home.zip", "RETYPED", "int", "string"),
        ("home.land", "ADDED", None, "string"),
        ("home.city", "REMOVED", "string", None),
    ]
