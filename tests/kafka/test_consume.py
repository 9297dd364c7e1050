"""`lineage-gateway consume`, on a real broker."""

import json
import re
import signal
from contextlib import ExitStack

import httpx
import pytest
from confluent_kafka import Consumer, TopicPartition
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState

from benchmarks.servers.kafka import PASSWORD, USERNAME, Kafka
from benchmarks.servers.process import free_port
from soak.relay import Relay
from tests.support.events import at, run
from tests.support.processes import eventually, started

QUICK_REBALANCE = "session.timeout.ms=2000\nheartbeat.interval.ms=200\nauto.commit.interval.ms=100\n"


@pytest.fixture(scope="module")
def kafka(tmp_path_factory, cache):
    with Kafka(tmp_path_factory.mktemp("kafka"), cache) as kafka:
        yield kafka


@pytest.fixture
def consume(gateway, neo4j, tmp_path):
    """Starts a consumer of a topic, in the group of the same name, and gives its process and its log."""

    def start(name, servers, topic, properties, *flags, uri=neo4j.uri):
        log, config = tmp_path / f"{name}.log", tmp_path / f"{name}.properties"
        config.write_bytes(properties.encode())
        flags = [
            "--bootstrap-servers",
            servers,
            "--topic",
            topic,
            "--group",
            topic,
            "--config",
            config,
            *flags,
        ]
        store = {"NEO4J_URI": uri, "NEO4J_PASSWORD": neo4j.password}
        return stack.enter_context(started(log, "consume", *flags, **store)), log

    with ExitStack() as stack:
        yield start


def messages(numbers):
    stories = [run(f"J{number % 16}").id(f"{number}") for number in numbers]
    return [(story.name, json.dumps(event).encode()) for story in stories for event in story]


def stored(gateway):
    return gateway.query("{ events { totalCount } }")["events"]["totalCount"]


def partitions(log):
    assignments = re.findall(r"Assigned (.*)", log.read_text())
    return re.findall(r"\[(\d)\]", assignments[-1]) if assignments else []


def metric(port, name):
    text = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    return float(re.search(rf"^{re.escape(name)} (\S+)", text, re.MULTILINE)[1])


def test_the_python_clients_events_are_stored_and_bad_messages_are_set_aside(kafka, consume, gateway):
    for topic in ("lineage", "rejects"):
        kafka.create_topic(topic)
    bad = [("a", b"not json"), ("b", None), ("c", b'{"job": {"namespace": "ns", "name": "timeless"}}')]
    kafka.produce("lineage", bad)
    transport = {"type": "kafka", "topic": "lineage", "config": {"bootstrap.servers": kafka.servers}}
    client = OpenLineageClient(config={"transport": transport})
    for state, time in ((RunState.START, "10:00"), (RunState.COMPLETE, "10:05")):
        started_run = Run("0196f2d4-6c1e-7c3a-9a4b-5d6e7f801234")
        client.emit(RunEvent(eventType=state, eventTime=at(time), run=started_run, job=Job("ns", "J")))
    client.close()

    # As Notepad saves it.
    sign_in = (
        "\ufeff# The platform team's\r\nsecurity.protocol = SASL_PLAINTEXT\r\n\r\nsasl.mechanism=PLAIN\r\n"
        f"sasl.username={USERNAME}\r\nsasl.password={PASSWORD}\r\n"
    )
    port = free_port()
    flags = ["--dead-letter-topic", "rejects", "--metrics-port", port]
    process, log = consume("only", kafka.secured_servers, "lineage", sign_in, *flags)
    assert eventually(lambda: kafka.committed("lineage") == 5), log.read_text()
    assert gateway.query("{ runs { nodes { state } } }")["runs"]["nodes"] == [{"state": "COMPLETED"}]
    assert metric(port, 'gateway_events_total{outcome="rejected"}') == 3

    reader = Consumer({"bootstrap.servers": kafka.servers, "group.id": "reader"})
    reader.assign([TopicPartition("rejects", 0, 0)])
    letters = reader.consume(3, timeout=30)
    reader.close()
    assert [(each.key().decode(), each.value()) for each in letters] == bad
    assert dict(letters[2].headers())["gateway.source"] == b"lineage[0]@2"
    assert b"eventTime" in dict(letters[2].headers())["gateway.reason"]

    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0
    assert "Rejected lineage[0]@0: " in log.read_text()
    assert "2 stored, 0 duplicate, 0 expired, 3 rejected" in log.read_text()
    assert PASSWORD not in log.read_text()


def test_what_a_killed_consumer_had_not_stored_falls_to_the_other(kafka, consume, gateway, neo4j):
    kafka.create_topic("shared", partitions=4)
    port = free_port()
    with Relay.to(neo4j) as relay:
        uri = f"bolt://127.0.0.1:{relay.port}"
        doomed, doomed_log = consume(
            "doomed", kafka.servers, "shared", QUICK_REBALANCE, "--metrics-port", port, uri=uri
        )
        _, heir_log = consume("heir", kafka.servers, "shared", QUICK_REBALANCE)
        assert eventually(lambda: len(partitions(doomed_log)) == len(partitions(heir_log)) == 2)
        kafka.produce("shared", messages(range(50)))
        assert eventually(lambda: kafka.committed("shared") == 100)

        # It reads its share of the next messages, and is stuck in the middle of storing them.
        relay.freeze()
        kafka.produce("shared", messages(range(50, 150)))
        assert eventually(lambda: "Waiting to store" in doomed_log.read_text())
        assert eventually(lambda: metric(port, "gateway_consumer_lag") == 300 - stored(gateway) > 0)
        assert eventually(lambda: kafka.committed("shared") == stored(gateway))
        doomed.kill()

    assert eventually(lambda: kafka.committed("shared") == 300)
    assert stored(gateway) == 300
    assert len(partitions(heir_log)) == 4
