"""What callers are told while Neo4j is slow, silent or gone, and what becomes of their events."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from graph_store.database import Database
from graph_store.errors import LimitExceeded
from soak.relay import BOLT_COMMIT
from tests.support.events import dataset, run
from tests.support.gateway import running_gateway
from tests.support.processes import eventually
from tests.support.subscriber import socket_to

COUNT = "{ events { totalCount } }"
ENDLESS = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b) AS endless"
CLIENTS_TIMEOUT = 5


def post(gateway, name, timeout=CLIENTS_TIMEOUT):
    event = run(name).id("1").event(time="10:00")
    return gateway.http.post("/api/v1/lineage", json=event, timeout=timeout)


def stored(gateway):
    return gateway.query(COUNT)["events"]["totalCount"]


def running(administrator, words):
    listed = administrator.run("SHOW TRANSACTIONS YIELD transactionId, currentQuery")
    return [row["transactionId"] for row in listed if words in (row["currentQuery"] or "")]


def test_while_neo4j_is_silent_callers_are_told_in_time_and_service_returns(distant, relay):
    assert post(distant, "before", timeout=60).status_code == 200
    relay.freeze()
    with ThreadPoolExecutor(8) as pool:
        events = [pool.submit(post, distant, f"J{number}") for number in range(6)]
        query = pool.submit(distant.http.post, "/graphql", json={"query": COUNT}, timeout=CLIENTS_TIMEOUT)
        assert {(each.result().status_code, "retry-after" in each.result().headers) for each in events} == {
            (503, True)
        }
        assert query.result().json()["errors"][0]["extensions"]["code"] == "UNAVAILABLE"
    assert post(distant, "J0").status_code == 503

    relay.thaw()
    assert eventually(lambda: post(distant, "J0").status_code == 200)
    assert stored(distant) == 2


def test_tokens_that_cannot_be_read_afresh_let_nobody_in_and_turn_nobody_away_for_good(distant, relay):
    reader = distant.signed_in("reader")

    def status():
        return reader.http.post("/graphql", json={"query": "{ viewer { name } }"}).status_code

    assert status() == 200
    relay.freeze()
    assert eventually(lambda: {200: None, 503: True}[status()])
    relay.thaw()
    assert eventually(lambda: {200: True, 503: None}[status()])


def test_a_subscriber_outlasts_an_outage_and_misses_nothing(gateway, distant, relay):
    with socket_to(distant) as socket:
        socket.subscribe()
        eventually(lambda: distant.service.feed.subscribers)
        distant.call(distant.service.feed.start(None))
        relay.freeze()
        gateway.send(run("J"))
        assert post(distant, "K").status_code == 503
        relay.cut()
        relay.thaw()
        assert [each["state"] for each in socket.transitions(2)] == ["RUNNING", "COMPLETED"]


def test_a_connection_that_was_cut_while_idle_fails_nobody(distant, relay):
    distant.send(run("J"))
    relay.cut()
    assert post(distant, "K").status_code == 200
    relay.cut()
    assert stored(distant) == 3


def test_an_event_whose_commit_went_unanswered_is_stored_once(distant, relay, gateway):
    relay.cut_after = BOLT_COMMIT
    assert post(distant, "J", timeout=60).status_code == 503
    assert eventually(lambda: stored(gateway) == 1)
    assert post(distant, "J").status_code == 200
    assert stored(gateway) == 1


def test_an_event_waits_for_a_neo4j_that_is_slow_but_alive(gateway, administrator):
    gateway.send(run("J"))
    with ThreadPoolExecutor() as pool:
        with administrator.begin_transaction() as rival:
            rival.run("MATCH (e:Entity) SET e.locked = true").consume()
            answer = pool.submit(post, gateway, "J", timeout=60)
            time.sleep(4.2)
            assert not answer.done()
        assert answer.result().status_code == 200


def test_an_event_whose_transaction_is_terminated_may_be_sent_again(gateway, administrator):
    gateway.send(run("J"))

    async def hold(transaction):
        await transaction.run("MATCH (e:Entity) SET e.locked = true")
        answer = asyncio.create_task(asyncio.to_thread(post, gateway, "J", timeout=60))
        assert await asyncio.to_thread(eventually, lambda: running(administrator, "MERGE (e:Entity"))
        waiting = running(administrator, "MERGE (e:Entity")
        administrator.run("TERMINATE TRANSACTIONS $ids", ids=waiting).consume()
        return await answer

    assert gateway.call(gateway.service.database.write(hold)).status_code == 503
    assert post(gateway, "J").status_code == 200


def test_an_event_that_neo4j_always_refuses_fails_alone(gateway, administrator):
    # No index takes a key of 16 KB, so one that somebody adds for themselves refuses a long name.
    administrator.run("CREATE INDEX strangers FOR (e:Entity) ON (e.card)").consume()
    try:
        administrator.run("CALL db.awaitIndexes()").consume()
        events = [dataset(name).event() for name in ("A", "B", "😀" * 4000, "C")]
        report = gateway.http.post("/api/v1/lineage/batch", json=events).json()
    finally:
        administrator.run("DROP INDEX strangers").consume()
    (failure,) = report["failed_events"]
    assert (failure["index"], failure["retriable"]) == (2, False)
    assert "Neo4j refused the event" in failure["reason"]
    assert stored(gateway) == 3


def test_a_cancelled_statement_ends_in_neo4j(gateway, administrator):
    async def abandon():
        statement = asyncio.create_task(gateway.service.database.run(ENDLESS))
        assert await asyncio.to_thread(eventually, lambda: running(administrator, "AS endless"))
        statement.cancel()

    gateway.call(abandon())
    assert eventually(lambda: not running(administrator, "AS endless"))


def test_a_statement_past_its_time_limit_names_the_setting(neo4j):
    async def overrun():
        async with Database(neo4j, query_timeout=0.2) as database:
            await database.run(ENDLESS)

    with pytest.raises(LimitExceeded, match=r"0\.2 s \(GATEWAY_QUERY_TIMEOUT_SECONDS\)"):
        asyncio.run(overrun())


def test_a_deferred_statement_that_fails_undoes_its_transaction(gateway, administrator):
    async def work(transaction):
        await transaction.run("CREATE (:Note)")
        transaction.defer("RETURN 1 / $zero", zero=0)

    with pytest.raises(Exception, match="by zero"):
        gateway.call(gateway.service.database.write(work))
    assert administrator.run("MATCH (n:Note) RETURN count(n)").value() == [0]


def test_a_routing_address_serves_events_and_queries(gateway, neo4j, cache):
    with running_gateway(replace(neo4j, uri=neo4j.uri.replace("bolt:", "neo4j:")), cache) as routed:
        routed.send(run("J"))
        assert stored(routed) == 2


def test_with_reads_on_replicas_a_write_finds_the_leader(gateway, neo4j):
    async def write_twice_and_read():
        routing = replace(neo4j, uri=neo4j.uri.replace("bolt:", "neo4j:"))
        async with Database(routing, read_from_replicas=True) as database:
            await database.run("CREATE (:Note)")
            await database.run("CREATE (:Note)")
            return await database.run("MATCH (n:Note) RETURN count(n)"), database.statements

    # Even a lone server refuses a write in read mode, so the first is sent twice.
    assert asyncio.run(write_twice_and_read()) == (2, 4)
