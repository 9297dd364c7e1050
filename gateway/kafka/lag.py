"""How far a consumer is behind. The brokers are asked, so it is right while nothing can be stored too."""

import math
import threading
from collections.abc import Sequence

from confluent_kafka import Consumer, KafkaException, TopicPartition

from gateway.kafka.properties import Properties, make_client

_SECONDS = 2


class Lag:
    """It has a client of its own, which never joins the group: the member's would stop consuming to ask."""

    def __init__(self, properties: Properties) -> None:
        self._client = make_client(Consumer, properties)
        self._asking = threading.Lock()

    def of(self, partitions: Sequence[TopicPartition]) -> float:
        with self._asking:
            try:
                self._client.poll(0)  # hands over what it has logged
                committed = self._client.committed(list(partitions), _SECONDS) if partitions else []
                return sum(map(self._behind, committed))
            except (KafkaException, RuntimeError):
                return math.nan

    def close(self) -> None:
        with self._asking:
            self._client.close()

    def _behind(self, committed: TopicPartition) -> float:
        if ends := self._client.get_watermark_offsets(committed, timeout=_SECONDS):
            return ends[1] - max(ends[0], committed.offset)
        return math.nan
