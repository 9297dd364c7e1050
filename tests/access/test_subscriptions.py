"""`runTransitions`: what is delivered, to whom, and at what cost."""

import asyncio
import socket as sockets
from contextlib import ExitStack, contextmanager
from pathlib import Path

import gql
import pytest
from gql.transport.httpx import HTTPXTransport
from gql.transport.websockets import WebsocketsTransport

from gateway import transitions
from gateway.openlineage.events import read_event
from graph_store.writing.batch import Batch
from tests.support.events import at, dataset, ref, run
from tests.support.processes import eventually
from tests.support.subscriber import TRANSITIONS, socket_to


def wait_for_subscribers(gateway, count):
    eventually(lambda: gateway.service.feed.subscribers == count)
    if count:
        gateway.call(gateway.service.feed.start(None))


@pytest.fixture(autouse=True)
def _feed_at_rest(gateway):
    """The next test empties the store, which a feed that is still polling would take for a fault."""
    yield
    wait_for_subscribers(gateway, 0)
    gateway.call(gateway.service.feed.close())


@contextmanager
def subscribed(gateway, query=TRANSITIONS, client=None, **variables):
    before = gateway.service.feed.subscribers
    with socket_to(client or gateway) as socket:
        socket.subscribe(query, **variables)
        wait_for_subscribers(gateway, before + 1)
        yield socket
    wait_for_subscribers(gateway, before)


def told(socket, count):
    return [(each["run"]["job"]["name"], each["state"]) for each in socket.transitions(count)]


def event(job, type_="START", time="10:00", **parts):
    return {"eventType": type_, "eventTime": at(time), "job": ref(job), "run": {"runId": job}, **parts}


def test_the_manuals_subscription_tells_of_failures(gateway):
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    with subscribed(gateway, manual.partition("```graphql")[2].partition("```")[0]) as socket:
        gateway.send(run("J", "etl"), run("K").event("FAIL"), run("L", "etl").event("FAIL"))
        assert told(socket, 1) == [("L", "FAILED")]


def test_each_change_of_state_is_told_once_whichever_gateway_stored_it(gateway, start_gateway):
    other = start_gateway()
    other.send(event("before"))
    with subscribed(gateway) as socket:
        other.send(event("J"), event("J", "RUNNING", "10:01"), event("J", "FAIL", "10:02"))
        other.send(event("J"), event("J", "COMPLETE", "10:03"), event("quiet", "OTHER"))
        gateway.send(event("K", "COMPLETE", "11:00"))
        assert [(each["run"]["runId"], each["state"], each["at"]) for each in socket.transitions(3)] == [
            ("J", "RUNNING", at("10:00")),
            ("J", "FAILED", at("10:02")),
            ("K", "COMPLETED", at("11:00")),
        ]


@pytest.mark.parametrize(
    "wanted",
    [
        {"job": ref("J", "team")},
        {"namespace": "team"},
        {"reads": ref("A2")},
        {"writes": ref("B")},
        {"states": ["FAILED"]},
        {"since": at("10:30"), "until": at("11:30")},
    ],
    ids=lambda wanted: next(iter(wanted)),
)
def test_filters(gateway, wanted):
    gateway.send(dataset("A").facet("symlinks", identifiers=[ref("A2") | {"type": "TABLE"}]))
    match = event("J", "FAIL", "11:00", inputs=[ref("A")], outputs=[ref("B")]) | {"job": ref("J", "team")}
    with subscribed(gateway, filter=wanted) as socket:
        gateway.send(
            event("early", inputs=[ref("B")], outputs=[ref("A")]), event("late", time="11:30"), match
        )
        assert told(socket, 1) == [("J", "FAILED")]


def test_resuming_on_another_gateway_misses_nothing_and_hides_what_is_deleted(gateway, start_gateway):
    with subscribed(gateway) as socket:
        gateway.send(event("A"), event("B"))
        cursor = socket.transitions(1)[0]["cursor"]
    gateway.send(event("hidden"), event("C"))
    gateway.query("mutation ($job: Ref!) { deleteJob(job: $job) { id } }", job=ref("hidden"))
    with subscribed(start_gateway(), after=cursor) as socket:
        assert told(socket, 2) == [("B", "RUNNING"), ("C", "RUNNING")]


def test_a_transaction_that_commits_after_a_later_one_is_not_missed(gateway):
    gateway.send(event("slow", "OTHER"), event("quick", "OTHER"))
    written, release = asyncio.Event(), asyncio.Event()

    async def store_slowly(transaction):
        batch = await Batch.load(transaction, [read_event(event("slow"), gateway.service.settings)])
        await batch.store()
        await transaction.run("RETURN 1")
        written.set()
        await release.wait()

    async def begin():
        task = asyncio.create_task(gateway.service.database.write(store_slowly))
        await written.wait()
        return task

    async def commit(task):
        release.set()
        await task

    with subscribed(gateway) as socket:
        task = gateway.call(begin())
        gateway.send(event("quick"))
        (first,) = socket.transitions(1)
        assert first["run"]["runId"] == "quick"
        gateway.call(commit(task))
        assert told(socket, 1) == [("slow", "RUNNING")]
    with subscribed(gateway, after=first["cursor"]) as socket:
        assert told(socket, 1) == [("slow", "RUNNING")]


def test_the_log_is_bounded_and_a_cursor_from_before_it_is_refused(start_gateway, monkeypatch):
    monkeypatch.setattr(transitions, "UPKEEP_EVENTS", 2)
    gateway = start_gateway(kept_transitions=4)
    with subscribed(gateway) as socket:
        gateway.send(event("first"))
        cursor = socket.transitions(1)[0]["cursor"]
    for number in range(8):
        gateway.send(event(f"J{number}"), event(f"K{number}"))
        gateway.call(gateway.service.feed.settle())
    assert (
        gateway.call(gateway.service.database.run("MATCH (t:Transitions|NewTransitions) RETURN count(t)"))
        <= 4
    )
    with socket_to(gateway) as socket:
        for after, fault in [
            (cursor, "GATEWAY_KEPT_TRANSITIONS"),
            (cursor + "999", "`after`"),
            ("0-0", "`after`"),
        ]:
            socket.subscribe(after=after)
            assert fault in socket.receive()["payload"][0]["message"]


def test_subscribers_do_not_multiply_the_statements(gateway):
    def statements_with(count):
        with socket_to(gateway) as socket:
            for number in range(count):
                fields = (
                    f"a{number}: run {{ job {{ runs {{ totalCount }} }} events {{ nodes {{ payload }} }} }}"
                )
                socket.subscribe(f"subscription {{ runTransitions {{ {fields} }} }}", id=str(number))
            wait_for_subscribers(gateway, count)
            before = gateway.statements
            gateway.send(event(f"J{count}"))
            assert len(socket.transitions(count)) == count
        wait_for_subscribers(gateway, 0)
        return gateway.statements - before

    assert statements_with(1) >= statements_with(60)


def test_subscribers_with_other_variables_get_their_own_answers(gateway):
    query = "subscription ($names: [String!]) { runTransitions { run { facets(names: $names) } } }"
    with subscribed(gateway, query, names=["a"]) as one, subscribed(gateway, query, names=["b"]) as other:
        gateway.send(event("J") | {"run": {"runId": "r", "facets": {"a": {}, "b": {}}}})
        assert [each.transitions(1)[0]["run"]["facets"] for each in (one, other)] == [{"a": {}}, {"b": {}}]


def test_a_subscriber_that_does_not_read_is_dropped_and_others_go_on(start_gateway):
    gateway = start_gateway(subscriber_timeout_seconds=0.3)
    aliases = " ".join(f"a{number}: facets" for number in range(5))
    stalled = sockets.socket()
    stalled.setsockopt(sockets.SOL_SOCKET, sockets.SO_RCVBUF, 4096)
    stalled.connect(("127.0.0.1", gateway.http.base_url.port))
    with subscribed(gateway) as prompt, socket_to(gateway, sock=stalled, max_queue=1) as slow:
        slow.subscribe(f"subscription {{ runTransitions {{ run {{ {aliases} }} }} }}")
        wait_for_subscribers(gateway, 2)
        large = {"runId": "r", "facets": {"large": {"text": "x" * 100_000}}}
        gateway.send([event(f"J{number}") | {"run": large} for number in range(40)])
        assert len(prompt.transitions(40)) == 40
        wait_for_subscribers(gateway, 1)


def test_complete_ends_one_subscription_and_their_number_is_limited(start_gateway):
    gateway = start_gateway(max_subscriptions=1)
    with subscribed(gateway) as socket:
        socket.subscribe(id="2")
        assert "GATEWAY_MAX_SUBSCRIPTIONS" in socket.receive()["payload"][0]["message"]
        socket.send("complete", id="1")
        wait_for_subscribers(gateway, 0)
        socket.send("ping")
        assert socket.receive() == {"type": "pong"}


@pytest.mark.parametrize(
    ("messages", "code"),
    [
        (["nonsense"], 4400),
        (["[" * 5000], 4400),
        (['{"type": "subscribe", "id": "2", "payload": 7}'], 4400),
        (['{"type": "subscribe", "id": "\\ud800", "payload": {"query": "{ __typename }"}}'], 4400),
        (['{"type": "subscribe", "id": "1", "payload": {"query": "{ __typename }"}}'], 4409),
        (['{"type": "connection_init"}'], 4429),
        ([" " * 2**20 + "{}"], 1009),
    ],
    ids=["text", "deep", "payload", "surrogate", "same id", "greeting", "large"],
)
def test_a_breach_of_the_protocol_closes_the_connection(gateway, caplog, messages, code):
    with socket_to(gateway) as socket:
        socket.subscribe()
        for message in messages:
            socket.connection.send(message)
        assert (socket.closing() or (1009,))[0] == code
    assert not [record for record in caplog.records if record.exc_info]


def test_nothing_runs_before_a_greeting_with_a_token(gateway, start_gateway):
    gateway.signed_in("reader")
    impatient = start_gateway(body_timeout_seconds=0.2)
    with ExitStack() as stack:
        eager, anonymous, silent = (stack.enter_context(socket_to(impatient, greet=False)) for _ in range(3))
        eager.subscribe()
        anonymous.send("connection_init")
        assert [each.closing()[0] for each in (eager, anonymous, silent)] == [4401, 4401, 4408]


def test_gql_pages_and_subscribes(gateway):
    reader, producer = gateway.signed_in("reader"), gateway.signed_in("producer")
    producer.send(*(run(f"J{number}") for number in range(5)))
    transport = HTTPXTransport(f"{gateway.url}/graphql", headers=reader.headers, trust_env=False)
    page = """query ($after: String) {
      jobs(first: 2, after: $after) { nodes { name } pageInfo { endCursor hasNextPage } }
    }"""
    names, info = [], {"endCursor": None, "hasNextPage": True}
    with gql.Client(transport=transport, fetch_schema_from_transport=True) as session:
        while info["hasNextPage"]:
            jobs = session.execute(gql.GraphQLRequest(page, variable_values={"after": info["endCursor"]}))[
                "jobs"
            ]
            names, info = names + [job["name"] for job in jobs["nodes"]], jobs["pageInfo"]
    assert names == [f"J{number}" for number in range(5)]

    def produce():
        wait_for_subscribers(gateway, 1)
        producer.send(event("K", "FAIL"))

    async def first_transition():
        url = gateway.url.replace("http", "ws", 1) + "/graphql"
        transport = WebsocketsTransport(url, headers=reader.headers, connect_args={"proxy": None})
        async with gql.Client(transport=transport) as session:
            results = session.subscribe(gql.gql(TRANSITIONS))
            result, _ = await asyncio.gather(anext(results), asyncio.to_thread(produce))
            await results.aclose()
            return result["runTransitions"]

    assert asyncio.run(first_transition())["state"] == "FAILED"
