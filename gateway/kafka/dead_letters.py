"""Copies rejected messages to a topic, unchanged but for headers that say where from and why."""

import logging
from collections.abc import Sequence
from functools import partial

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from gateway.kafka.properties import Properties, make_client
from gateway.kafka.source import CONNECT_SECONDS
from graph_store.errors import GatewayError, SetupError

log = logging.getLogger(__name__)

_DEFAULTS = {"enable.idempotence": True, "delivery.timeout.ms": 60_000, "message.max.bytes": 100_000_000}


def place_of(message: Message) -> str:
    return f"{message.topic()}[{message.partition()}]@{message.offset()}"


class DeadLetters:
    def __init__(self, properties: Properties, topic: str) -> None:
        self._topic = topic
        self._producer = make_client(Producer, _DEFAULTS | properties)
        try:
            problem = self._producer.list_topics(topic, CONNECT_SECONDS).topics[topic].error
        except KafkaException as error:
            problem = error.args[0]
        if problem and problem.code() != KafkaError.LEADER_NOT_AVAILABLE:  # as while it is being made
            raise SetupError(f"Cannot use the dead-letter topic {topic}: {problem.str()}. Create it first.")

    def send(self, rejected: Sequence[tuple[Message, GatewayError]]) -> None:
        """Blocks until each is delivered or has failed. One that fails is still in its own topic."""
        for message, reason in rejected:
            headers = [
                *(message.headers() or ()),
                ("gateway.source", place_of(message)),
                ("gateway.reason", str(reason).encode(errors="replace")),
            ]
            report = partial(self._report, place_of(message))
            try:
                self._producer.produce(
                    self._topic, message.value(), message.key(), headers=headers, on_delivery=report
                )
            except KafkaException as error:
                report(error.args[0], message)
        self._producer.flush()

    def _report(self, place: str, error: KafkaError | None, _: Message) -> None:
        if error:
            log.error("%s could not be copied to %s: %s", place, self._topic, error.str())
