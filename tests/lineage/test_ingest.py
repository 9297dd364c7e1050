"""What is accepted and refused, over each of the three ways in."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.events import at, dataset, job, run
from tests.support.questions import chains

ONE = "/api/v1/lineage"
BATCH = "/api/v1/lineage/batch"
JSON = {"Content-Type": "application/json"}
INGEST = """mutation ($events: [JSON!]!) {
  ingestEvents(events: $events) { accepted duplicates expired rejected { index message } }
}"""
ODD_VALUES = {"NUL": "a\0b", "lone surrogate": "a\ud800b", "30 digits": 10**29 + 1, "NaN": float("nan")}


def post(gateway, path, body):
    return gateway.http.post(path, content=json.dumps(body), headers=JSON)


def test_an_acknowledged_event_is_seen_by_the_next_query(gateway, ask):
    event = run("J").reads("A").writes("B").event("START")
    assert post(gateway, ONE, event).status_code == 200
    assert ask.lineage("A").edges == chains("A J B")
    assert gateway.query("{ events { nodes { payload } } }")["events"]["nodes"] == [{"payload": event}]


def test_the_kind_of_an_event_comes_from_its_shape(gateway, ask):
    misleading = {"eventType": "COMPLETE", "schemaURL": run("any").event()["schemaURL"]}
    gateway.send(job("J").event() | misleading, dataset("A").event() | misleading)
    assert ask("{ jobs { nodes { name } } datasets { nodes { name } } runs { totalCount } }") == {
        "jobs": ["J"],
        "datasets": ["A"],
        "runs": 0,
    }


def test_only_the_time_and_the_names_are_required(gateway, ask):
    gateway.send({"eventTime": at("10:00"), "run": {"runId": "№ 1"}, "job": {"namespace": "ns", "name": "J"}})
    assert ask.job("J", "latestRun { runId state }") == {"runId": "№ 1", "state": "UNKNOWN"}
    assert ask("{ events { nodes { eventType } } }") == ["OTHER"]


def test_the_type_is_case_insensitive(gateway, ask):
    gateway.send(run("J").event("complete"))
    assert ask.job("J", "latestRun { state }") == "COMPLETED"


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("2026-01-02T10:00:00", "2026-01-02T10:00:00Z"),
        ("2026-01-02T20:00:00+10:00", "2026-01-02T10:00:00Z"),
        ("2026-07-02T11:00:00+01:00[Europe/London]", "2026-07-02T10:00:00Z"),
        ("2026-01-02T10:00:00.123456Z", "2026-01-02T10:00:00.123456Z"),
        ("2026-01-02T10:00:00.123456123Z", "2026-01-02T10:00:00.123456Z"),
    ],
)
def test_times_are_kept_in_utc_to_the_microsecond(gateway, ask, sent, kept):
    gateway.send(run("J").event("START", sent))
    assert ask.job("J", "latestRun { startedAt }") == kept


def test_an_event_may_be_hours_ahead_but_not_days(gateway):
    now = datetime.now(UTC)
    assert post(gateway, ONE, run("J").event("START", now + timedelta(hours=20))).status_code == 200
    refusal = post(gateway, ONE, run("J").event("START", now + timedelta(hours=28)))
    assert refusal.status_code == 400
    assert "eventTime" in refusal.json()["error"]


@pytest.mark.parametrize(
    ("event", "path"),
    [
        (run("J", namespace="").event(), ["job", "namespace"]),
        (run("").event(), ["job", "name"]),
        (run("J").id("").event(), ["run", "runId"]),
        (run("J").reads("A", dataset("B", namespace="")).event(), ["inputs", "1", "namespace"]),
        (run("J").writes("x" * 4097).event(), ["outputs", "0", "name"]),
        (run("J").event("START", "yesterday"), ["eventTime"]),
        (run("J").event() | {"inputs": "A"}, ["inputs"]),
        ({"job": {"namespace": "ns", "name": "J"}}, ["eventTime"]),
        ({"eventTime": at("10:00")}, ["job"]),
    ],
)
def test_a_bad_event_is_rejected_with_the_path_at_fault_and_nothing_is_written(gateway, ask, event, path):
    refusal = post(gateway, ONE, event)
    assert refusal.status_code == 400
    assert all(step in refusal.json()["error"] for step in path), refusal.text
    counts = ask(
        "{ namespaces { totalCount } jobs { totalCount } datasets { totalCount } events { totalCount } }"
    )
    assert set(counts.values()) == {0}


@pytest.mark.parametrize(
    "body", [b"", b"{not json", b"42", b'{"a": ' + b"[" * 5000 + b"]" * 5000 + b"}"], ids=len
)
def test_a_body_that_is_no_event_is_refused(gateway, body):
    refusal = gateway.http.post(ONE, content=body, headers=JSON)
    assert refusal.status_code == 400
    assert refusal.json()["error"]


def test_the_neighbours_of_a_bad_event_are_stored(gateway, ask):
    response = post(
        gateway, BATCH, [run("J").event(), run("K", namespace="").event(), 7, dataset("A").event()]
    )
    report = response.json()
    assert (response.status_code, report["status"]) == (200, "partial_success")
    assert [report["summary"][count] for count in ("received", "successful", "failed")] == [4, 2, 2]
    assert [(each["index"], each["retriable"]) for each in report["failed_events"]] == [
        (1, False),
        (2, False),
    ]
    assert "namespace" in report["failed_events"][0]["reason"]
    assert ask("{ jobs { nodes { name } } datasets { nodes { name } } }") == {
        "jobs": ["J"],
        "datasets": ["A"],
    }


def test_events_sent_twice_are_duplicates_whatever_the_order_of_their_keys(gateway, ask):
    start, complete = run("J").reads("A").writes("B")
    assert gateway.send(start, complete)["duplicates"] == 0
    assert gateway.send(start, dict(reversed(complete.items())))["duplicates"] == 2
    assert ask("{ events { totalCount } runs { totalCount } }") == {"events": 2, "runs": 1}
    assert ask.dataset("B", "versions { totalCount }") == 1


def test_a_repeat_within_one_batch_is_a_duplicate(gateway, ask):
    event = run("J").event()
    assert gateway.send(event, event)["duplicates"] == 1
    assert ask("{ events { totalCount } }") == 1


def test_the_mutation_stores_good_events_and_reports_the_rest(gateway, ask):
    events = [*run("J").reads("A").writes("B"), run("K", namespace="").event(), job("L").event()]
    report = gateway.query(INGEST, events=events)["ingestEvents"]
    assert (report["accepted"], report["duplicates"], report["expired"]) == (3, 0, 0)
    assert [(each["index"], "namespace" in each["message"]) for each in report["rejected"]] == [(2, True)]
    assert ask.lineage("A").edges == chains("A J B")
    assert gateway.query(INGEST, events=events[:1])["ingestEvents"]["duplicates"] == 1
    assert gateway.send(events[:2])["duplicates"] == 2


@pytest.mark.parametrize("path", [ONE, BATCH])
def test_a_gzipped_body_may_come_in_chunks_of_unknown_length(gateway, ask, path):
    event = run("J").event()
    body = gzip.compress(json.dumps(event if path == ONE else [event]).encode())
    chunks = iter([body[:20], body[20:]])
    assert (
        gateway.http.post(path, content=chunks, headers=JSON | {"Content-Encoding": "gzip"}).status_code
        == 200
    )
    assert ask.job("J", "latestRun { state }") == "RUNNING"


@pytest.mark.parametrize(("fault", "status"), [("cut short", 400), ("too large once unpacked", 413)])
def test_a_bad_gzipped_body_is_refused(gateway, fault, status):
    body = gzip.compress(b"{}")[:-9] if fault == "cut short" else gzip.compress(b" " * (70 << 20), 1)
    assert (
        gateway.http.post(ONE, content=body, headers=JSON | {"Content-Encoding": "gzip"}).status_code
        == status
    )


@pytest.mark.parametrize("value", ODD_VALUES.values(), ids=ODD_VALUES)
def test_an_odd_value_in_a_facet_never_costs_the_event(gateway, ask, value):
    output = (
        dataset("B")
        .schema({"name": value, "type": value})
        .facet("documentation", description=value)
        .column_lineage(y={"namespace": "ns", "name": value, "field": value})
        .version(value)
        .output_facet("outputStatistics", rowCount=value)
    )
    odd = run("J").reads("A").writes(output).facet("custom", value=value).job_facet("sql", query=value)
    event = odd.event("COMPLETE")
    assert post(gateway, ONE, event).status_code == 200
    assert post(gateway, BATCH, [event]).json()["summary"]["duplicates"] == 1
    assert ask.lineage("A").edges == chains("A J B")
    served = ask.run(odd, "state sql facets events { nodes { payload } }")
    assert served["state"] == "COMPLETED"
    version = "currentVersion { snapshotId statistics { addedRecords } }"
    assert ask.dataset("B", f"name description facets columns {{ name type }} {version}")["name"] == "B"


@pytest.mark.parametrize("value", ODD_VALUES.values(), ids=ODD_VALUES)
def test_an_odd_value_as_a_name_never_costs_a_neighbour(gateway, ask, value):
    response = post(gateway, BATCH, [run("J").event(), run(value).event(), run("K").id(value).event()])
    assert response.status_code == 200
    assert not any(
        each["index"] == 0 or each["retriable"] for each in response.json().get("failed_events", [])
    )
    assert "J" in ask("{ jobs { nodes { name } } }")


def test_nothing_is_lost_when_many_clients_post_jobs_of_one_namespace(gateway, ask):
    events = [event for n in range(30) for event in run(f"J{n}").reads("A").writes(f"B{n}")]
    with ThreadPoolExecutor(12) as clients:
        assert set(clients.map(lambda event: post(gateway, ONE, event).status_code, events)) == {200}
    assert ask("{ runs(filter: {states: [COMPLETED]}) { totalCount } events { totalCount } }") == {
        "runs": 30,
        "events": 60,
    }
    assert ask.dataset("A", "consumers { totalCount }") == 30
