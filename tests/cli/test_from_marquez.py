import json
from datetime import datetime, timedelta
from random import Random

import httpx
import pytest

from gateway.seeding import marquez as source
from tests.support.events import at, dataset, job, run


class StandIn:
    """Lists events as Marquez does: run events only, by rounded time, with equal times in any order."""

    def __init__(self):
        self.events = []
        self.requests = []
        self.meanwhile = lambda: None
        self._random = Random(0)

    def __call__(self, request):
        self.requests.append(request)
        self.meanwhile()
        if request.url.path != "/api/v1/events/lineage":
            return httpx.Response(404, text="<html>")
        asked = {"after": "1970-01-01T00:00Z", "before": "2030-01-01T00:00Z", **request.url.params}
        after, before = (datetime.fromisoformat(asked[bound]) for bound in ("after", "before"))
        within = [event for event in self.events if after <= rounded_time(event) < before]
        self._random.shuffle(within)
        listed = sorted((event for event in within if "run" in event), key=rounded_time)
        page = [
            event | {"job": {"facets": {"sql": None}} | event["job"], "outputs": event["outputs"] or None}
            for event in listed[: int(asked["limit"])]
        ]
        return httpx.Response(200, json={"events": page, "totalCount": len(within)})


def rounded_time(event):
    seventh_digit = event["eventTime"][26:27]
    return datetime.fromisoformat(event["eventTime"]) + timedelta(microseconds="5" <= seventh_digit <= "9")


@pytest.fixture
def marquez(serve, monkeypatch):
    monkeypatch.setattr(source, "PAGE_EVENTS", 3)
    stand_in = StandIn()
    stand_in.url = serve(stand_in)
    return stand_in


@pytest.fixture
def copy(cli, gateway, marquez):
    return lambda *options: cli("seed", "--from-marquez", marquez.url, "--url", gateway.url, *options)


def test_events_are_copied_and_a_second_copy_changes_nothing(copy, gateway, marquez):
    first = run("first").reads("A").writes("B").job_facet("sql", query="SELECT 1").at("10:00")
    marquez.events = [*first, *run("first").at("11:00"), *job("declared"), *dataset("D")]

    done = copy()

    assert (done.returncode, done.stderr) == (0, "")
    assert "4 stored, 0 duplicate, 0 rejected" in done.stdout
    assert "holds 2 more events than it lists" in done.stdout
    assert gateway.send(first)["duplicates"] == 2
    assert gateway.query("{ jobs { nodes { sql } } }")["jobs"]["nodes"] == [{"sql": "SELECT 1"}]
    assert "0 stored, 4 duplicate" in copy().stdout
    assert "0 stored, 2 duplicate" in copy("--since", at("11:00")).stdout


@pytest.mark.parametrize("seed", range(3))
def test_every_event_is_read_once_whatever_its_time(marquez, seed):
    times = ["10:00", "10:00:00.0000009", "10:00:00.000001", "10:00:00.0000014", "10:00:01", "11:00"]
    times = [*Random(seed).choices(times, k=30), "0001-01-01T00:00:00Z", "2031-01-01T00:00:00Z"]
    marquez.events = [run(f"J{number}").event(time=time) for number, time in enumerate(times)]
    marquez.events += marquez.events[:3]

    with source.Marquez(marquez.url) as events:
        read = [json.loads(event.json)["job"]["name"] for event in events]

    assert sorted(read) == sorted(event["job"]["name"] for event in marquez.events)


def test_events_that_come_and_go_meanwhile_cost_no_other(copy, gateway, marquez):
    marquez.events = [run(f"J{minute}").event(time=f"10:0{minute}") for minute in range(9)]

    def sweep_and_backfill():
        if len(marquez.requests) == 3:
            marquez.events[:2] = [run("backfill").event(time=f"09:0{minute}") for minute in range(3)]

    marquez.meanwhile = sweep_and_backfill
    done = copy()

    assert "9 stored, 0 duplicate" in done.stdout and "Run it again" in done.stdout
    assert "3 stored, 7 duplicate" in copy().stdout


def test_a_rejected_event_is_named_by_its_job_and_time(copy, marquez):
    marquez.events = [run("odd").event("PAUSE", "10:00"), run("fine").event()]
    done = copy()
    assert done.returncode == 1 and "1 stored" in done.stdout
    assert done.stderr.startswith("'odd' at 2026-01-02T10:00:00+00:00: Expected one of")


def test_marquez_gets_its_own_password_and_never_the_gateways_token(cli, gateway, marquez):
    token = gateway.signed_in("producer").token
    marquez.events = list(run("J"))
    address = marquez.url.replace("//", "//team:hush@")

    done = cli("seed", "--from-marquez", f"{address}/api/v1/", "--url", gateway.url, GATEWAY_TOKEN=token)
    wrong = cli("seed", "--from-marquez", f"{address}/web", "--url", gateway.url, GATEWAY_TOKEN=token)

    assert "2 stored" in done.stdout
    assert {request.headers["Authorization"] for request in marquez.requests} == {"Basic dGVhbTpodXNo"}
    assert "404 Not Found, and no list of events" in wrong.stderr and "hush" not in wrong.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--from-marquez marquez:5000", "must be an address"),
        ("--from-marquez {} --since soon", "--since must be a time"),
        ("--from-marquez {} events.json", "not both"),
        ("--since 2026-01-01 events.json", "goes with --from-marquez"),
    ],
)
def test_a_bad_option_gets_one_line(cli, gateway, marquez, arguments, message):
    done = cli("seed", *arguments.format(marquez.url).split(), "--url", gateway.url)
    assert (done.returncode, done.stderr.count("\n"), marquez.requests) == (1, 1, [])
    assert message in done.stderr
