"""A one-node Kafka on loopback. The tests of `consume` use it too."""

import os
import signal
import subprocess
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from benchmarks.servers.process import Process, free_port
from graph_store.embedded import Cache, Pins

_PINS = Pins.read("Kafka", Path(__file__).with_name("kafka.pins"))
_CLUSTER_ID = "7PNXMz80TECfzCHmDbPRUw"
_JVM_OPTIONS = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
USERNAME, PASSWORD = "lineage", "only-on-loopback"


class Kafka:
    """`servers` is open, and `secured_servers` wants USERNAME and PASSWORD by SASL/PLAIN."""

    def __init__(self, folder: Path, cache: Cache) -> None:
        self.servers, self.secured_servers, controller = (f"127.0.0.1:{free_port()}" for _ in range(3))
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"PLAINTEXT://{self.servers},SASL_PLAINTEXT://{self.secured_servers},"
            f"CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,"
            "CONTROLLER:PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
                "org.apache.kafka.common.security.plain.PlainLoginModule required "
                f'user_{USERNAME}="{PASSWORD}";'
            ),
            "log.dirs": (folder / "kafka").as_posix(),
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
        }
        file = folder / "kafka.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        java = [str(cache.java()), *_JVM_OPTIONS, "-cp", os.pathsep.join(map(str, cache.jars(_PINS)))]
        formatting = [*java, "kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", str(file)]
        subprocess.run(formatting, check=True, capture_output=True)
        self._client: dict[str, Any] = {
            "bootstrap.servers": self.servers,
            "log_level": 0,
            "reconnect.backoff.max.ms": 200,
        }
        self._admin = AdminClient(self._client)
        self._process = Process([*java, "kafka.Kafka", file], folder / "Kafka.log", self._answers)

    def _answers(self) -> bool:
        """The groups' coordinator starts only when it is first asked for, and refuses all until it has."""
        try:
            self._admin.list_topics(timeout=1)
            with closing(Consumer({**self._client, "group.id": "none"})) as consumer:
                consumer.committed([TopicPartition("none", 0)], timeout=30)
        except KafkaException:
            return False
        return True

    def create_topic(self, name: str, partitions: int = 1) -> None:
        self._admin.create_topics([NewTopic(name, partitions)])[name].result()

    def produce(self, topic: str, messages: Iterable[tuple[str, bytes | None]]) -> None:
        """Each is a key and a value."""
        producer = Producer({**self._client, "enable.idempotence": True})
        for key, value in messages:
            producer.produce(topic, value, key)
        producer.flush()

    def committed(self, topic: str) -> int:
        """The sum of the offsets of the group that is named after the topic."""
        with closing(Consumer({**self._client, "group.id": topic})) as consumer:
            numbers = consumer.list_topics(topic, timeout=30).topics[topic].partitions
            offsets = consumer.committed([TopicPartition(topic, each) for each in numbers], timeout=30)
        return sum(max(0, each.offset) for each in offsets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.kill(self._process.pid, signal.SIGKILL)  # nothing of it is kept, and a clean stop takes seconds
        self._process.stop()
