from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.events import at, dataset, ref, run

TOTALS = "{ overview { namespaceCount jobCount datasetCount runCount eventCount } }"
TODAY = "query ($zone: String!) { overview(timeZone: $zone) { runsToday { state count } } }"
ACTIVITY = """query ($since: DateTime!, $until: DateTime, $step: Duration!, $namespace: String) {
  activity(since: $since, until: $until, step: $step, namespace: $namespace) { start runs { state count } }
}"""


def by_state(counts):
    assert len(counts) == 5
    return {each["state"]: each["count"] for each in counts if each["count"]}


def delete_job(gateway, name):
    gateway.query("mutation ($job: Ref!) { deleteJob(job: $job) { id } }", job=ref(name))


def test_totals_leave_out_aliases_and_what_is_deleted(gateway, ask):
    assert list(ask(TOTALS).values()) == [0, 0, 0, 0, 0]
    gateway.send(
        run("J").writes(dataset("/a", "s3").symlink("A")), run("J"), run("K").unfinished(), dataset("B")
    )
    assert list(ask(TOTALS).values()) == [2, 2, 2, 3, 6]
    delete_job(gateway, "J")
    gateway.query("mutation ($d: Ref!) { deleteDataset(dataset: $d) { id } }", d=ref("B"))
    assert list(ask(TOTALS).values()) == [2, 1, 1, 1, 1]


def test_today_begins_at_the_callers_midnight(gateway, ask):
    # Of two zones half a day apart, one is not about to change its date.
    zones = [ZoneInfo("Asia/Kolkata"), ZoneInfo("America/Regina")]
    zone = min(zones, key=lambda each: datetime.now(each).hour)
    midnight = datetime.combine(datetime.now(zone).date(), time(), zone)
    gateway.send(run("J").at(midnight - timedelta(seconds=1)), run("K").fails().at(midnight))
    assert by_state(ask(TODAY, zone=zone.key.lower())) == {"FAILED": 1}
    for wrong in ("Mars/Olympus", "../UTC", ""):
        assert gateway.error(TODAY, zone=wrong)["extensions"]["code"] == "BAD_INPUT"


def test_activity_counts_each_run_where_it_began(gateway, ask):
    def buckets(**options):
        found = ask(ACTIVITY, since=at("10:00"), until=at("12:30"), step="PT1H", **options)
        assert [bucket["start"] for bucket in found] == [at("10:00"), at("11:00"), at("12:00")]
        return [by_state(bucket["runs"]) for bucket in found]

    gateway.send(
        run("J").at("09:59", "10:10"),
        run("J").at("10:00"),
        run("K").at("10:59", "11:30").fails(),
        run("L", "other").at("10:30"),
        run("J").at("12:00").unfinished(),
        run("K").at("12:30"),
    )
    assert buckets() == [{"COMPLETED": 2, "FAILED": 1}, {}, {"RUNNING": 1}]
    assert buckets(namespace="ns") == [{"COMPLETED": 1, "FAILED": 1}, {}, {"RUNNING": 1}]
    delete_job(gateway, "J")
    assert buckets() == [{"COMPLETED": 1, "FAILED": 1}, {}, {}]
    assert buckets(namespace="ns") == [{"FAILED": 1}, {}, {}]
    assert buckets(namespace="other") == [{"COMPLETED": 1}, {}, {}]


@pytest.mark.parametrize(
    ("step", "days"), [("P1M", ["01-31", "02-28", "03-31"]), ("P9000Y", ["01-31"]), ("P9999999D", ["01-31"])]
)
def test_steps_follow_the_calendar(ask, step, days):
    found = ask(ACTIVITY, since="2026-01-31", until="2026-04-01", step=step)
    assert [bucket["start"][5:10] for bucket in found] == days


@pytest.mark.parametrize(
    ("until", "step", "code"),
    [
        ("11:00", "PT0S", "BAD_INPUT"),
        ("11:00", "P0.5M", "BAD_INPUT"),
        ("09:00", "PT1H", "BAD_INPUT"),
        ("11:00", "PT1S", "LIMIT_EXCEEDED"),
    ],
)
def test_a_period_that_cannot_be_cut_up_is_refused(gateway, until, step, code):
    assert (
        gateway.error(ACTIVITY, since=at("10:00"), until=at(until), step=step)["extensions"]["code"] == code
    )
