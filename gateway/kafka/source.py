"""One member of a consumer group. Its methods block, and may be called from any thread."""

import logging
from collections.abc import Sequence
from typing import Self

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from gateway.kafka.properties import Properties, make_client
from graph_store.errors import SetupError

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1
_DEFAULTS = {
    "auto.offset.reset": "earliest",
    "auto.commit.interval.ms": 1000,
    # How long a killed consumer's partitions wait, and a topic that does not exist yet.
    "session.timeout.ms": 15_000,
    "topic.metadata.refresh.interval.ms": 10_000,
    # The default of a second lets a full buffer run dry before it is filled again.
    "fetch.queue.backoff.ms": 20,
}
# The client commits the offsets that `acknowledge` stored, and no others: on a timer, before it gives up a
# partition, and when it closes.
_AT_LEAST_ONCE = {"enable.auto.commit": True, "enable.auto.offset.store": False}
_FORBIDDEN = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)


class Source:
    def __init__(self, properties: Properties, topics: Sequence[str]) -> None:
        self._servers = properties["bootstrap.servers"]
        self._topics = list(topics)
        self._last_problem = "it does not answer"
        self.partitions: list[TopicPartition] = []  # its own, as of the last poll
        ours = _AT_LEAST_ONCE | {"error_cb": self._note}
        self._consumer = make_client(Consumer, _DEFAULTS | properties | ours)

    def __enter__(self) -> Self:
        try:
            self._consumer.list_topics(timeout=CONNECT_SECONDS)
        except KafkaException:
            self._consumer.poll(0)  # hands over the cause
            self._consumer.close()
            raise SetupError(
                f"Cannot use Kafka at {self._servers}: {self._last_problem}. "
                "Check --bootstrap-servers and the security settings in --config."
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    def join(self) -> None:
        try:
            self._consumer.subscribe(self._topics, on_assign=_announce)
        except KafkaException as error:
            raise SetupError(f"Cannot subscribe to {self._topics}: {error.args[0].str()}") from None

    def poll(self, most: int) -> list[Message]:
        messages = []
        for message in self._consumer.consume(most, _POLL_SECONDS):
            if (error := message.error()) is None:
                messages.append(message)
            elif error.fatal() or error.code() in _FORBIDDEN:
                raise SetupError(f"Kafka refuses this consumer: {error.str()}")
            else:
                log.warning("Kafka: %s", error.str())
        self.partitions = self._consumer.assignment()
        return messages

    def acknowledge(self, messages: Sequence[Message]) -> None:
        """All that came before them in their partitions must have been acknowledged."""
        for last in {(message.topic(), message.partition()): message for message in messages}.values():
            try:
                self._consumer.store_offsets(last)
            except KafkaException as error:
                # The partition has gone to another consumer, for which these will be duplicates.
                if error.args[0].code() not in (KafkaError._STATE, KafkaError._UNKNOWN_PARTITION):
                    raise

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_problem = error.str()


def _announce(_: Consumer, partitions: list[TopicPartition]) -> None:
    names = ", ".join(f"{each.topic}[{each.partition}]" for each in partitions)
    log.info("Assigned %s.", names or "no partition")
