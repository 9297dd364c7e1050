"""When a run's lineage holds, and what ends it."""

from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from tests.support.events import dataset, job, ref, run
from tests.support.questions import as_of, chains, during

FIRST = run("J").at("10:00", "10:10").reads("A").writes("B")
SECOND = run("J").at("11:00", "11:10").reads("C").writes("B")


def inputs(ask, time=None):
    return "".join(sorted(set(ask.lineage(job="J", direction="UPSTREAM", time=time).depths) - {"J"}))


def test_a_changed_job_drops_its_old_edges(gateway, ask):
    gateway.send(run("J").at("10:00").reads("A1").writes("B1"), run("J").at("11:00").reads("A2").writes("B2"))
    assert ask.lineage(job="J").edges == chains("A2 J B2")
    assert ask.job("J", "inputs { name } outputs { name }") == {"inputs": ["A2"], "outputs": ["B2"]}
    assert ask.dataset("A1", "consumers { totalCount }") == ask.dataset("B1", "producers { totalCount }") == 0
    assert ask.lineage(job="J", time=during("09:00")).edges == chains("A1 J B1", "A2 J B2")
    assert ask.lineage("A1", direction="DOWNSTREAM", time=during("09:00")).edges == chains("A1 J B1")


@pytest.mark.parametrize(
    "later",
    [run("J"), run("J").writes("B"), run("J").reads("A"), run("J").writes(dataset("B").lifecycle("DROP"))],
    ids=["no dataset", "only the output", "only the input", "only a drop"],
)
def test_a_half_reported_run_erases_nothing(gateway, ask, later):
    gateway.send(FIRST, later)
    assert ask.lineage("A").edges == chains("A J B")


@pytest.mark.parametrize(
    "later",
    [SECOND.fails(), SECOND.aborts(), SECOND.unfinished(), [*SECOND, SECOND.event("FAIL", "11:09:59.995")]],
    ids=["failed", "aborted", "running", "failed and then completed 5 ms later"],
)
def test_a_run_that_did_not_complete_shows_at_once_and_erases_nothing(gateway, ask, later):
    gateway.send(FIRST, later)
    assert sorted(ask.job("J", "inputs { name }")) == ["A", "C"]
    assert ask.dataset("B", "versions { totalCount }") == 1


def test_the_edges_of_a_run_with_no_end_show(gateway, ask):
    gateway.send(FIRST.event("START"), FIRST.event("RUNNING", "10:05"))
    assert ask.lineage("A").edges == chains("A J B")
    assert ask.run(FIRST, "state") == "RUNNING"


def test_a_stream_that_fails_keeps_its_edges(gateway, ask):
    stream = run("J")
    gateway.send(
        stream.streaming().reads("A").writes("B").event("START", "10:00"), stream.event("FAIL", "11:00")
    )
    assert ask.lineage("A").edges == chains("A J B")


def test_a_run_that_died_silently_is_retired_by_its_successor(gateway, ask):
    gateway.send(FIRST.unfinished(), SECOND)
    assert inputs(ask) == "C"


def test_a_run_with_only_inputs_supersedes_one_like_it(gateway, ask):
    gateway.send(run("J").reads("A"), run("J").reads("C"))
    assert inputs(ask) == "C"


@pytest.mark.parametrize("start", ["10:05", "10:10"], ids=["during", "at its very end"])
def test_a_run_supersedes_only_what_ended_before_it_began(gateway, ask, start):
    gateway.send(FIRST, SECOND.at(start, "10:20"))
    assert inputs(ask) == "AC"


def test_runs_under_one_parent_are_one_execution(gateway, ask):
    parent = run("P")
    gateway.send(FIRST.under(parent), SECOND.under(parent))
    assert inputs(ask) == "AC"
    gateway.send(run("J").reads("D").writes("B").under(run("P")))
    assert inputs(ask) == "D"


def test_rerunning_one_mapped_task_keeps_its_sibling(gateway, ask):
    def task(output, parent, dag_run):
        return run("J").reads("A").writes(output).under(parent).facet("airflow", dagRun={"run_id": dag_run})

    dag = run("dag")
    gateway.send(task("B", dag, "monday"), task("C", dag, "monday"), task("C", run("dag"), "monday"))
    assert ask.lineage("A").edges == chains("A J B", "A J C")
    gateway.send(task("C", run("dag"), "tuesday"))
    assert ask.lineage("A").edges == chains("A J C")


def test_lineage_holds_from_the_first_event_until_the_successors_end(gateway, ask):
    gateway.send(FIRST, SECOND)
    held = {"09:59:59.999999": "", "10:00": "A", "11:00": "AC", "11:09:59.999999": "AC", "11:10": "C"}
    assert {time: inputs(ask, as_of(time)) for time in held} == held


def test_a_window_includes_its_start_and_not_its_end(gateway, ask):
    gateway.send(FIRST, SECOND)
    held = {("09:00", "10:00"): "", ("10:30", "11:00"): "A", ("11:09", "12:00"): "AC", ("11:10", None): "C"}
    assert {window: inputs(ask, during(*window)) for window in held} == held


def test_a_stream_supersedes_from_its_first_event(gateway, ask):
    gateway.send(FIRST, SECOND.streaming())
    assert [inputs(ask, time) for time in (as_of("10:59"), as_of("11:00"), None)] == ["A", "C", "C"]


def test_a_late_run_opens_a_gap_in_a_flow_that_had_always_held(gateway, ask):
    gateway.send(FIRST, FIRST.id("again").at("12:00", "12:10"))
    assert inputs(ask, as_of("11:30")) == "A"
    gateway.send(SECOND)
    assert [inputs(ask, time) for time in (as_of("10:30"), as_of("11:30"), as_of("12:05"), None)] == [
        "A",
        "C",
        "AC",
        "A",
    ]


def test_a_backfilled_run_changes_only_the_past(gateway, ask):
    gateway.send(SECOND)
    gateway.send(FIRST)
    assert (inputs(ask, as_of("10:30")), inputs(ask)) == ("A", "C")


@pytest.mark.parametrize(
    "late",
    [
        [SECOND.event("FAIL", "11:05")],
        [SECOND.event("START", "10:00")],
        [FIRST.event("RUNNING", "11:30")],
        [each.under(run("P").id("shared")).event("OTHER") for each in (FIRST, SECOND)],
    ],
    ids=["the successor failed", "it began earlier", "the first was still alive", "they share a parent"],
)
def test_a_late_event_undoes_a_supersession(gateway, ask, late):
    gateway.send(FIRST.unfinished(), SECOND)
    assert inputs(ask) == "C"
    gateway.send(late)
    assert inputs(ask) == inputs(ask, as_of("12:00")) == "AC"


def test_a_declaration_holds_until_the_next_that_has_a_flow(gateway, ask):
    gateway.send(job("J").at("11:00").reads("C").writes("B"), job("J").at("12:00"))
    gateway.send(job("J").at("10:00").reads("A").writes("B"))
    assert [inputs(ask, time) for time in (as_of("10:59"), as_of("11:00"), None)] == ["A", "C", "C"]


def test_declarations_and_runs_hold_alongside_each_other(gateway, ask):
    gateway.send(job("J").at("09:00").reads("D").writes("B"), FIRST)
    assert inputs(ask) == "AD"
    gateway.send(job("J").at("12:00").reads("E").writes("B"))
    assert inputs(ask) == "AE"


def test_a_long_history_sent_in_any_order_has_the_wiring_of_each_day(gateway, ask):
    days = [datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=day) for day in range(40)]
    events = [
        {
            "eventType": "COMPLETE",
            "eventTime": day.isoformat(),
            "run": {"runId": str(number)},
            "job": ref("J"),
            "inputs": [ref("ABC"[number // 5 % 3])],
            "outputs": [ref("T")],
        }
        for number, day in enumerate(days)
    ]
    for event in Random(0).sample(events, len(events)):
        gateway.send(event)
    for number in range(0, len(days), 3):
        graph = ask.lineage("T", time={"asOf": days[number].isoformat()})
        assert graph.edges == chains(f"{'ABC'[number // 5 % 3]} J T")
    assert ask.lineage("T").edges == chains("B J T")
