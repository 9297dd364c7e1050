"""Metrics, logs, health and the path prefix."""

import json
import logging

import httpx
from prometheus_client.parser import text_string_to_metric_families

from gateway import logs, metrics
from tests.support.events import run
from tests.support.gateway import Client
from tests.support.subscriber import socket_to


def samples(response):
    families = text_string_to_metric_families(response.raise_for_status().text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_metrics_count_events_and_queries(gateway):
    event = next(iter(run("private-name")))
    before = samples(gateway.http.get("/metrics"))
    gateway.http.post("/api/v1/lineage/batch", json=[event, event, {}, 7])
    gateway.query("query PrivateName { __typename }")
    gateway.error("{ privateName }")
    gateway.http.post("/api/v1/lineage", content="{")
    after = samples(gateway.http.get("/metrics"))
    grown = {
        key: value - before.get(key, 0)
        for key, value in after.items()
        if value != before.get(key) and not key[0].endswith(("_bucket", "_sum"))
    }
    assert grown == {
        ("gateway_events_total", "accepted"): 1,
        ("gateway_events_total", "duplicate"): 1,
        ("gateway_events_total", "rejected"): 3,
        ("gateway_commit_seconds_count",): 1,
        ("gateway_graphql_seconds_count", "ok"): 1,
        ("gateway_graphql_seconds_count", "error"): 1,
        ("gateway_refusals_total", "BAD_INPUT"): 1,
    }
    assert "private" not in str(after).lower()


def test_metrics_count_sweeps(gateway):
    gateway.send(run("J"), run("J"), run("J"))
    gateway.query(
        "mutation { setRetentionPolicy(scopes: {all: true}, policy: {rule: {keepLast: 1}}) { keepLast } }"
    )
    before = samples(gateway.http.get("/metrics"))
    gateway.query("mutation { applyRetention(scopes: {all: true}) { id } }")
    after = samples(gateway.http.get("/metrics"))
    keys = [("gateway_sweeps_total", "finished"), ("gateway_swept_total", "runs")]
    assert [after[key] - before.get(key, 0) for key in keys] == [1, 2]


def test_a_command_without_a_web_server_serves_the_same_metrics():
    with metrics.served("127.0.0.1", 0) as port:
        assert ("gateway_consumer_lag",) in samples(
            httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False)
        )


def test_a_json_log_entry_is_one_line_with_its_facts_and_traceback():
    record = logging.makeLogRecord({"msg": "two\n%s", "args": ("lines",), "facts": {"caller": "etl"}})
    record.exc_info = (ValueError, ValueError("odd"), None)
    line = logs.JsonLines().format(record)
    assert "\n" not in line
    assert (
        json.loads(line).items()
        >= {"message": "two\nlines", "caller": "etl", "exception": "ValueError: odd"}.items()
    )


def test_everything_is_served_under_a_path_prefix_and_health_also_outside_it(gateway, start_gateway):
    token = gateway.signed_in("editor").token
    root = start_gateway(path_prefix="team/lineage/")
    client = Client(f"{root.url}/team/lineage", token)
    client.send(run("J"))
    assert client.query("{ jobs { totalCount } }") == {"jobs": {"totalCount": 1}}
    with socket_to(client) as socket:
        socket.subscribe("{ viewer { role } }")
        assert socket.receive()["payload"]["data"] == {"viewer": {"role": "EDITOR"}}
    statuses = {
        "/team/lineage": 307,
        "/team/lineage/": 200,
        "/team/lineage/graphql": 200,
        "/team/lineage/static/token.js": 200,
        "/team/lineage/health": 200,
        "/team/lineage/metrics": 401,
        "/health": 200,
        "/health/live": 200,
        "/graphql": 404,
        "/team/lineagemetrics": 404,
    }
    assert {path: root.http.get(path).status_code for path in statuses} == statuses
