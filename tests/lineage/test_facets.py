"""How facets merge, and the fields that are read from them."""

import pytest

from tests.support.events import at, dataset, job, run
from tests.support.questions import chains


def facets(gateway, kind, name):
    found = gateway.query(f'{{ {kind}(namespace: "ns", name: "{name}") {{ facets }} }}')[kind]["facets"]
    return {key: {k: v for k, v in body.items() if not k.startswith("_")} for key, body in found.items()}


@pytest.fixture(params=["job", "dataset"])
def kind(request):
    return request.param


def saying(kind, name, **body):
    """An event that gives X one facet."""
    return job("X").job_facet(name, **body) if kind == "job" else dataset("X").facet(name, **body)


def test_a_newer_facet_replaces_the_older_whole_and_leaves_others_alone(gateway, kind):
    older, other, newer = saying(kind, "a.b", x=1, y=2), saying(kind, "other", z=3), saying(kind, "a.b", x=9)
    gateway.send(newer)
    gateway.send(older, other)
    assert facets(gateway, kind, "X") == {"a.b": {"x": 9}, "other": {"z": 3}}


def test_a_deleted_facet_stays_gone_until_a_newer_one(gateway, kind):
    older, deletion, newer = saying(kind, "f", x=1), saying(kind, "f", _deleted=True), saying(kind, "f", x=2)
    gateway.send(deletion)
    gateway.send(older)
    assert facets(gateway, kind, "X") == {}
    gateway.send(newer)
    assert facets(gateway, kind, "X") == {"f": {"x": 2}}


def test_description_owners_and_tags_come_from_facets(gateway, ask, kind):
    gateway.send(
        saying(kind, "documentation", description="Daily orders"),
        saying(kind, "ownership", owners=[{"name": "team:sales", "type": "MAINTAINER"}]),
        saying(kind, "tags", tags=[{"key": "tier", "value": "gold"}]),
    )
    about = getattr(ask, kind)
    assert about("X", "description owners { name type } tags { key value }") == {
        "description": "Daily orders",
        "owners": [{"name": "team:sales", "type": "MAINTAINER"}],
        "tags": [{"key": "tier", "value": "gold"}],
    }
    gateway.send(*(saying(kind, name, _deleted=True) for name in ("documentation", "ownership", "tags")))
    assert about("X", "description owners { name } tags { key }") == {
        "description": None,
        "owners": [],
        "tags": [],
    }


def test_job_and_dataset_facets_outlast_runs_that_omit_them(gateway):
    gateway.send(run("J").job_facet("f", x=1).writes(dataset("B").facet("g", y=2)), run("J").writes("B"))
    assert (facets(gateway, "job", "J"), facets(gateway, "dataset", "B")) == (
        {"f": {"x": 1}},
        {"g": {"y": 2}},
    )


def test_run_input_and_output_facets_belong_to_one_run(gateway):
    first = run("J").facet("r", n=1).reads(dataset("A").input_facet("i", n=2))
    first = first.writes(dataset("B").output_facet("o", n=3))
    gateway.send(first, run("J").reads("A").writes("B"))
    runs = gateway.query("{ runs { nodes { facets inputs { facets } outputs { facets } } } }")["runs"][
        "nodes"
    ]
    keys = [[list(part["facets"]) for part in (each, *each["inputs"], *each["outputs"])] for each in runs]
    assert keys == [[[], [], []], [["r"], ["i"], ["o"]]]


def test_facets_are_served_verbatim_and_can_be_chosen_by_name(gateway):
    event = (
        job("J").job_facet("spark.logicalPlan", plan=[{"a": None}, 1.5, "é"]).job_facet("other", x=1).event()
    )
    gateway.send(event)
    served = gateway.query(
        '{ job(namespace: "ns", name: "J") { facets(names: ["spark.logicalPlan", "no"]) } }'
    )
    assert served["job"]["facets"] == {"spark.logicalPlan": event["job"]["facets"]["spark.logicalPlan"]}


def test_a_malformed_facet_is_kept_raw_and_not_interpreted(gateway, ask):
    output = dataset("B").facet("schema", fields="x, y").facet("symlinks", identifiers=[7])
    output = output.facet("columnLineage", fields=["y"]).facet("ownership", owners=3)
    malformed = run("J").reads("A").writes(output).facet("parent", run="P").job_facet("lineage", entries=1)
    gateway.send(malformed.facet("nominalTime", nominalStartTime="soon"))
    assert ask.run(malformed, "state parent { id } nominalStartTime") == {
        "state": "COMPLETED",
        "parent": None,
        "nominalStartTime": None,
    }
    assert ask.dataset("B", "columns { name } aliases { name }") == {"columns": [], "aliases": []}
    assert facets(gateway, "dataset", "B")["ownership"] == {"owners": 3}
    assert ask.lineage("A").edges == chains("A J B")


@pytest.mark.parametrize("body", [None, "text", [1], 7])
def test_a_facet_that_is_no_object_never_costs_the_event(gateway, ask, body):
    event = run("J").writes("B").event("COMPLETE")
    event["run"]["facets"] = {"parent": body}
    event["job"]["facets"] = {"jobType": body, "sql": body}
    event["outputs"][0]["facets"] = {"schema": body, "symlinks": body}
    gateway.send(event)
    assert ask.job("J", "sql facets latestRun { state }")["latestRun"] == "COMPLETED"


def test_a_run_keeps_the_sql_that_it_reported_and_the_job_has_the_latest(gateway, ask):
    first = run("J").job_facet("sql", query="SELECT 1")
    gateway.send(first, run("J").job_facet("sql", query="SELECT 2"))
    assert (ask.run(first, "sql"), ask.job("J", "sql")) == ("SELECT 1", "SELECT 2")


def test_a_tag_that_names_a_field_is_on_the_column(gateway, ask):
    gateway.send(
        dataset("A").schema("x", "y").facet("tags", tags=[{"key": "pii", "value": "yes", "field": "x"}])
    )
    assert ask.dataset("A", "columns { tags { key } }") == [["pii"], []]


@pytest.mark.parametrize("places", [["facet"], ["input_facet"], ["facet", "input_facet"]], ids=" and ".join)
def test_a_dataset_shows_the_latest_result_of_each_check(gateway, ask, places):
    def checking(time, **successes):
        results = [{"assertion": "not_null", "column": c, "success": s} for c, s in successes.items()]
        checked = dataset("A")
        for place in places:
            checked = getattr(checked, place)("dataQualityAssertions", assertions=results)
        return run("check").id(time).reads(checked).event("COMPLETE", time)

    gateway.send(checking("11:00", x=True))
    gateway.send(checking("10:00", x=False, y=False))
    found = ask.dataset("A", "assertions { name column success at run { runId } }")
    assert sorted(found, key=lambda each: each["column"]) == [
        {"name": "not_null", "column": "x", "success": True, "at": at("11:00"), "run": "11:00"},
        {"name": "not_null", "column": "y", "success": False, "at": at("10:00"), "run": "10:00"},
    ]
