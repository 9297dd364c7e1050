"""Small forms of hostile requests: each is refused by name, and the gateway goes on serving."""

import gzip
import json
import select
from contextlib import suppress

import pytest

from gateway.http import connections
from graph_store.reading import history
from tests.support.events import ref, run
from tests.support.processes import eventually
from tests.support.raw_http import answer_on, begin_post, connection_to

ONE, BATCH = "/api/v1/lineage", "/api/v1/lineage/batch"
INGEST = "mutation ($events: [JSON!]!) { ingestEvents(events: $events) { accepted rejected { index } } }"


def event(job="J", **facets):
    start = next(iter(run(job)))
    return start | {"run": start["run"] | {"facets": facets}}


def code_and_message(error):
    return error["extensions"]["code"], error["message"]


def test_a_body_that_is_too_large_in_any_way_is_413(start_gateway):
    gateway = start_gateway(max_body_bytes=50_000, max_json_values=2000, max_batch_events=100)
    for paths, request, setting in [
        ([ONE, "/graphql"], {"content": b" " * 50_001}, "MAX_BODY_BYTES"),
        ([BATCH], {"content": iter([b" " * 30_000] * 2)}, "MAX_BODY_BYTES"),
        (
            [ONE, "/graphql"],
            {"content": gzip.compress(b" " * 10**7), "headers": {"Content-Encoding": "gzip"}},
            "MAX_BODY_BYTES",
        ),
        ([ONE, BATCH, "/graphql"], {"json": [[]] * 1001}, "MAX_JSON_VALUES"),
        ([BATCH], {"json": [1] * 101}, "MAX_BATCH_EVENTS"),
    ]:
        for path in paths:
            response = gateway.http.post(path, **request)
            assert (response.status_code, f"GATEWAY_{setting}" in response.text) == (413, True)
    assert gateway.http.post(BATCH, json=[1] * 99 + [event()]).json()["summary"]["successful"] == 1


def test_gzip_is_taken_whole_or_not_at_all(gateway):
    packed = gzip.compress(json.dumps(event(large={"text": "x" * 3 * 2**20})).encode())
    bodies = [packed, packed[:-4], packed + b"x", packed[1:]]
    answers = [gateway.http.post(ONE, content=body, headers={"Content-Encoding": "gzip"}) for body in bodies]
    assert [answer.status_code for answer in answers] == [200, 400, 400, 400]


@pytest.mark.parametrize("drip", [b"", b" "], ids=["silent", "trickling"])
def test_a_body_that_never_ends_is_given_up(start_gateway, drip):
    with begin_post(start_gateway(body_timeout_seconds=0.2).url, ONE, 100_000) as connection:
        while not select.select([connection], [], [], 0.02)[0]:
            connection.sendall(drip)
        status, text = answer_on(connection)
    assert (status, "GATEWAY_BODY_TIMEOUT_SECONDS" in text) == (503, True)


def test_a_head_that_never_ends_is_hung_up_on(gateway, monkeypatch):
    with connection_to(gateway.url) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nCookie: " + b"x" * connections.MAX_HEAD_BYTES)
        assert answer_on(connection) == (400, "The request's head is larger than 65,536 bytes.")
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.2)
    for sent in (b"", b"GET /health HTTP/1.1\r\nHost: local"):
        with connection_to(gateway.url) as connection, suppress(ConnectionResetError):
            connection.sendall(sent)
            assert connection.recv(100) == b""


def test_large_bodies_at_once_share_a_budget_and_small_ones_still_pass(start_gateway):
    gateway = start_gateway(max_buffered_bytes=5 * 2**19, body_timeout_seconds=60)
    large = b"[]".ljust(2 * 2**20)
    one, other = (begin_post(gateway.url, BATCH, len(large) + 1) for _ in range(2))
    with one, other:
        one.sendall(large)
        other.sendall(large)
        (refused,) = select.select([one, other], [], [], 30)[0]
        status, text = answer_on(refused)
        assert (status, "GATEWAY_MAX_BUFFERED_BYTES" in text) == (503, True)
        assert gateway.http.post(BATCH, content=b"[]".ljust(2**20)).is_success
    eventually(lambda: gateway.http.post(BATCH, content=large).is_success)


def test_an_answer_is_bounded_in_bytes(start_gateway):
    gateway = start_gateway(max_answer_bytes=100_000)
    gateway.send(event(large={"text": "x" * 30_000}), run("K" * 4000).reads("A"))

    def aliases(field, count):
        return " ".join(f"a{number}: {field}" for number in range(count))

    assert gateway.query(f"{{ events {{ nodes {{ {aliases('payload', 2)} }} }} }}")
    for document in [
        f"{{ events {{ nodes {{ {aliases('payload', 4)} }} }} }}",
        f"{{ runs {{ nodes {{ {aliases('facets', 4)} }} }} }}",
        f"{{ jobs {{ nodes {{ {aliases('name', 30)} }} }} }}",
        f"{{ jobs {{ nodes {{ {'k' * 60_000}: id }} }} }}",
        f'{{ lineage(of: {{dataset: {{namespace: "ns", name: "A"}}}}) {{ {aliases("mermaid", 900)} }} }}',
    ]:
        code, message = code_and_message(gateway.error(document))
        assert (code, "GATEWAY_MAX_ANSWER_BYTES" in message) == ("LIMIT_EXCEEDED", True), message


def test_raw_events_are_measured_before_they_are_unpacked(start_gateway):
    gateway = start_gateway(max_answer_bytes=100_000)
    gateway.send(event(small={}, large={"text": "x" * 200_000}))
    assert (
        "GATEWAY_MAX_ANSWER_BYTES"
        in gateway.error('{ runs { nodes { facets(names: ["small"]) } } }')["message"]
    )


def test_fields_beside_one_that_passed_the_bound_do_not_run(start_gateway):
    gateway = start_gateway(max_answer_bytes=1_000_000)
    gateway.send(event(large={"text": "x" * 300_000}))
    aliases = " ".join(f"a{number}: run {{ facets }}" for number in range(100))
    assert len(gateway.post(f"{{ events {{ nodes {{ {aliases} }} }} }}")["errors"]) == 1


def test_odd_values_in_variables_are_bad_input_but_within_events(gateway):
    odd = "\ud800"
    for document, value in [
        ("query ($v: String!) { namespace(name: $v) { id } }", odd),
        ("query ($v: JobFilter) { jobs(filter: $v) { totalCount } }", {"tag": odd}),
        ("query ($v: JobFilter) { jobs(filter: $v) { totalCount } }", {odd: "x"}),
        ("mutation ($v: Ref!) { deleteJob(job: $v) { id } }", ref(odd)),
        (
            "mutation ($v: String!) { ingestEvents(events: []) { expired } deleteSchema(name: $v) { id } }",
            odd,
        ),
    ]:
        assert code_and_message(gateway.error(document, v=value)) == (
            "BAD_INPUT",
            "The variable `$v` holds a lone surrogate.",
        )
    report = gateway.query(
        INGEST, events=[event(odd={"text": odd, "number": 10**30}), event() | {"job": ref(odd)}]
    )
    assert report["ingestEvents"] == {"accepted": 1, "rejected": [{"index": 1}]}


@pytest.mark.parametrize("depth", [201, 100_000])
def test_deep_json_is_refused_by_name(gateway, depth):
    deep = "[" * depth + "]" * depth
    asked = f'{{"query": "query ($v: ID!) {{ node(id: $v) {{ id }} }}", "variables": {{"v": {deep}}}}}'
    assert "GATEWAY_MAX_JSON_DEPTH" in gateway.http.post("/graphql", content=asked).text


def test_a_client_that_hangs_up_ends_its_query_in_neo4j(gateway, monkeypatch):
    endless = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b WITH a WHERE a = -b RETURN collect(a)"
    monkeypatch.setattr(history, "_RUNS_WITH_ID", endless)

    def running():
        shown = "SHOW TRANSACTIONS YIELD currentQuery RETURN collect(currentQuery)"
        return any("99999" in (each or "") for each in gateway.call(gateway.service.database.run(shown)))

    body = json.dumps({"query": '{ run(runId: "r") { id } }'}).encode()
    with begin_post(gateway.url, "/graphql", len(body)) as connection:
        connection.sendall(body)
        eventually(running)
    # Well before the time limit, which would end it too.
    eventually(lambda: not running(), seconds=15)
