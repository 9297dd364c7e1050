"""A run's state, times, datasets and parent; a job's versions."""

import pytest

from tests.support.events import at, dataset, job, run


def test_a_start_that_arrives_after_the_complete_still_gives_both_times(gateway, ask):
    start, complete = run("J").at("10:00", "10:10")
    gateway.send(complete)
    gateway.send(start)
    assert ask.job("J", "latestRun { state startedAt endedAt }") == {
        "state": "COMPLETED",
        "startedAt": at("10:00"),
        "endedAt": at("10:10"),
    }


def test_a_run_lasts_from_its_earliest_start(gateway, ask):
    j = run("J")
    gateway.send(j.event("OTHER", "09:00"), j.event("START", "10:00"), j.event("START", "10:05"))
    gateway.send(j.event("RUNNING", "10:07"), j.event("COMPLETE", "10:10"))
    assert ask.run(j, "startedAt durationMs") == {"startedAt": at("10:00"), "durationMs": 600_000}


@pytest.mark.parametrize(
    ("types", "state", "ended"),
    [
        ("OTHER", "UNKNOWN", None),
        ("START", "RUNNING", None),
        ("RUNNING OTHER", "RUNNING", None),
        ("START ABORT", "ABORTED", "10:01"),
        ("START COMPLETE RUNNING OTHER", "COMPLETED", "10:01"),
        ("START COMPLETE FAIL", "FAILED", "10:02"),
        ("START FAIL COMPLETE", "FAILED", "10:01"),
        ("START ABORT RUNNING COMPLETE", "ABORTED", "10:01"),
        ("START FAIL START COMPLETE", "COMPLETED", "10:03"),
    ],
)
def test_the_state_is_that_of_the_latest_terminal_event(gateway, ask, types, state, ended):
    j = run("J")
    for event in reversed([j.event(each, f"10:0{n}") for n, each in enumerate(types.split())]):
        gateway.send(event)
    assert ask.run(j, "state endedAt") == {"state": state, "endedAt": ended and at(ended)}


def test_events_of_one_instant_are_ordered_by_type(gateway, ask):
    j = run("J")
    gateway.send(*(j.event(each) for each in ("FAIL", "OTHER", "COMPLETE", "START", "ABORT", "RUNNING")))
    in_order = ask("{ events(order: ASC) { nodes { eventType } } }")
    assert in_order == ["START", "RUNNING", "OTHER", "COMPLETE", "ABORT", "FAIL"]
    assert ask.run(j, "state durationMs") == {"state": "FAILED", "durationMs": 0}


def test_a_lone_complete_has_no_start(gateway, ask):
    gateway.send(run("J").event("COMPLETE"))
    assert ask.job("J", "latestRun { startedAt durationMs }") == {"startedAt": None, "durationMs": None}


def test_what_only_the_start_said_is_kept(gateway, ask):
    j = run("J")
    nominal = {"nominalStartTime": at("08:00"), "nominalEndTime": at("09:00")}
    gateway.send(j.facet("nominalTime", **nominal).under(run("P")).event("START", "10:00"))
    gateway.send(j.event("COMPLETE", "10:10"))
    found = ask.run(j, "state nominalStartTime nominalEndTime parent { job { name } }")
    assert found == {"state": "COMPLETED", "parent": "P", **nominal}


@pytest.mark.parametrize("facet", ["errorMessage", "spark.exception"])
def test_a_failed_run_shows_its_error(gateway, ask, facet):
    gateway.send(run("J").fails().facet(facet, message="Division by zero"))
    assert ask.job("J", "latestRun { errorMessage }") == "Division by zero"


def test_a_runs_datasets_are_the_union_over_its_events(gateway, ask):
    j = run("J")
    gateway.send(j.reads("A").event("START", "10:00"), j.reads("C").writes("B").event("RUNNING", "10:01"))
    gateway.send(j.event("COMPLETE", "10:02"))
    assert sorted(ask.run(j, "inputs { dataset { name } }")) == ["A", "C"]
    assert ask.versions("B", "createdAt") == [at("10:02")]


def test_the_outputs_of_a_test_job_do_not_exist(gateway, ask):
    gateway.send(run("J").job_type("TEST").reads("A").writes("audit"))
    assert ask("{ datasets { nodes { name } } }") == ["A"]
    assert ask.job("J", "latestRun { outputs { dataset { name } } }") == []


def test_runs_are_ordered_by_their_first_event(gateway, ask):
    slow, quick = run("J").id("slow").at("10:00", "12:00"), run("J").id("quick").at("11:00")
    gateway.send(quick, slow.event("COMPLETE", "12:00"))
    assert ask.job("J", "latestRun { runId }") == "slow"
    gateway.send(slow)
    assert ask.job("J", "latestRun { runId } runs { nodes { runId } } createdAt updatedAt") == {
        "latestRun": "quick",
        "runs": ["quick", "slow"],
        "createdAt": at("10:00"),
        "updatedAt": at("12:00"),
    }


def test_a_job_is_batch_unless_it_says_otherwise(gateway, ask):
    gateway.send(run("J"), run("K").streaming(), run("L").job_type(processing="SERVICE"))
    assert ask("{ jobs { nodes { processingType } } }") == ["BATCH", "STREAMING", "SERVICE"]


@pytest.mark.parametrize("key", ["parent", "parentRun"])
def test_a_parent_that_never_reports_is_unknown(gateway, ask, key):
    parent = run("P", "elsewhere")
    gateway.send(run("J").at("10:00").under(parent, key))
    assert ask.run(parent, "state children { nodes { job { name } } }") == {
        "state": "UNKNOWN",
        "children": ["J"],
    }
    assert ask.job("P", "createdAt children { nodes { name } }", "elsewhere") == {
        "createdAt": at("10:00"),
        "children": ["J"],
    }


def test_a_parent_may_report_after_its_child(gateway, ask):
    parent = run("P")
    gateway.send(run("J").under(parent))
    gateway.send(parent)
    assert ask.job("P", "runs { nodes { state children { totalCount } } }") == [
        {"state": "COMPLETED", "children": 1}
    ]


def test_one_run_id_in_two_namespaces_is_two_runs(gateway, ask):
    east, west = (run("dag", namespace).id("same") for namespace in ("east", "west"))
    gateway.send(east, west.fails(), run("a", "east").under(east), run("b", "west").under(west))
    selection = "state children { nodes { job { name } } }"
    assert ask.run(east, selection) == {"state": "COMPLETED", "children": ["a"]}
    assert ask.run(west, selection) == {"state": "FAILED", "children": ["b"]}


def test_a_jobs_parent_is_that_of_its_latest_run_that_has_one(gateway, ask):
    oldest, newer, orphan = run("J").under(run("P")), run("J").under(run("Q")), run("J")
    gateway.send(orphan, newer)
    gateway.send(oldest)
    assert ask.job("J", "parent { name }") == "Q"
    assert ask.job("P", "children { totalCount }") == 0


def test_a_job_is_never_its_own_parent(gateway, ask):
    outer = run("J")
    inner = run("J").under(outer)
    gateway.send(outer, inner)
    assert ask.run(inner, "parent { runId }") == outer.run_id
    assert ask.job("J", "parent { name } children { totalCount }") == {"parent": None, "children": 0}


def test_parent_links_may_form_a_cycle(gateway, ask):
    j, k = run("J"), run("K")
    gateway.send(j.under(k), k.under(j))
    assert ask.job("J", "parent { parent { name } }") == "J"
    assert ask.run(j, "parent { parent { runId } }") == j.run_id


def test_a_job_has_one_version_for_each_distinct_shape(gateway, ask):
    first, changed, back = (run("J").reads(name).writes("B") for name in "ACA")
    gateway.send(first, changed, back, run("J").reads("D").writes("B").fails())
    assert sorted(ask.job("J", "versions { nodes { inputs { name } } }")) == [["A"], ["C"]]
    ids = [ask.run(each, "jobVersion { id }") for each in (first, changed, back)]
    assert ids[0] == ids[2] != ids[1]


def test_a_new_code_location_is_a_new_job_version(gateway, ask):
    urls = [f"https://example.com/etl/{commit}" for commit in ("abc", "def")]
    gateway.send(*(run("J").writes("B").job_facet("sourceCodeLocation", type="git", url=url) for url in urls))
    assert ask.job("J", "sourceCodeUrl versions { nodes { sourceCodeUrl } }") == {
        "sourceCodeUrl": urls[1],
        "versions": urls[::-1],
    }


def test_streaming_runs_and_declarations_make_job_versions(gateway, ask):
    gateway.send(job("J").writes("A"), run("J").writes("B").streaming(), run("J").writes("C").unfinished())
    assert ask.job("J", "versions { nodes { outputs { name } } }") == [["B"], ["A"]]


def test_a_late_failure_takes_back_the_job_version(gateway, ask):
    j = run("J").at("10:00").writes(dataset("B"))
    gateway.send(j)
    gateway.send(j.event("FAIL", "10:05"))
    assert ask.job("J", "versions { totalCount }") == 0
