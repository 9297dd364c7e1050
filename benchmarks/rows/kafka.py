"""Events from Kafka, beside as many by the batch endpoint."""

import os
import re
import signal
import time
from collections.abc import Iterable
from functools import cache
from statistics import median

import orjson

from benchmarks.connection import Connection, Refused, Request
from benchmarks.row import Part, Phase, Row
from benchmarks.servers.gateway import COMMAND
from benchmarks.servers.kafka import Kafka
from benchmarks.servers.process import Process, free_port
from benchmarks.stage import Stage
from benchmarks.timing import RATE, Figure
from gateway.cli.database import cache_of
from gateway.samples.wire import Json
from gateway.settings import load_settings

_TOPIC = "lineage"
_ACCEPTED = re.compile(rb'^gateway_events_total\{outcome="accepted"\} (\S+)', re.MULTILINE)
_PATIENCE_SECONDS = 120
_TURNS, _ROUNDS = 3, 8


class _Consumer:
    def __init__(self, stage: Stage, kafka: Kafka) -> None:
        self._kafka = kafka
        self._port = free_port()
        self._sent = 0
        log = stage.folder / "consume.log"
        flags = ["--bootstrap-servers", kafka.servers, "--topic", _TOPIC, "--metrics-port", self._port]
        command = [*COMMAND, "consume", *flags, "--data-dir", stage.folder / "gateway"]
        self.process = Process(command, log, lambda: "Assigned" in log.read_text())

    def load(self, events: Iterable[Json]) -> Figure:
        """It is held still while the topic fills, so that only consuming is timed."""
        # OpenLineage's transport keys a message by its root job.
        messages = [
            (event["run"]["facets"]["parent"]["job"]["name"], orjson.dumps(event)) for event in events
        ]
        self._sent += len(messages)
        os.kill(self.process.pid, signal.SIGSTOP)
        try:
            self._kafka.produce(_TOPIC, messages)
        finally:
            os.kill(self.process.pid, signal.SIGCONT)
        began = time.perf_counter()
        while self._accepted() < self._sent:
            if time.perf_counter() > began + _PATIENCE_SECONDS:
                raise Refused("Not every event was stored.")
            time.sleep(0.1)
        return Figure(len(messages) / (time.perf_counter() - began), RATE)

    def _accepted(self) -> float:
        with Connection(self._port) as connection:
            return float(_ACCEPTED.findall(connection.send(Request("/metrics")))[0])


@cache
def _rates(stage: Stage) -> tuple[Figure, Figure]:
    """Of repeat runs, by Kafka and by the batch endpoint. They warm up, and then take turns."""
    jobs = stage.busy_jobs[: len(stage.busy_jobs) // 4]
    with Kafka(stage.folder, cache_of(load_settings())) as kafka:
        kafka.create_topic(_TOPIC, partitions=4)
        consumer = _Consumer(stage, kafka)
        try:
            stage.load(stage.runs(jobs, range(2)))
            consumer.load(stage.runs(jobs, range(2, 4)))
            by_batch, by_kafka = [], []
            for start in range(_ROUNDS, _ROUNDS * (1 + 2 * _TURNS), 2 * _ROUNDS):
                middle = start + _ROUNDS
                by_batch.append(stage.load(stage.runs(jobs, range(start, middle))).value)
                by_kafka.append(consumer.load(stage.runs(jobs, range(middle, middle + _ROUNDS))).value)
            return Figure(median(by_kafka), RATE), Figure(median(by_batch), RATE)
        finally:
            consumer.process.stop()


ROWS = [
    Row("Repeat runs from Kafka", lambda stage, _: _rates(stage)[0], part=Part.SHAPES, phase=Phase.ADDS),
    Row(
        "The time that Kafka takes, to that of the batch endpoint",
        lambda stage, _: Figure(_rates(stage)[1].value / _rates(stage)[0].value, "times"),
        bound=1 / 0.9,
        part=Part.SHAPES,
        phase=Phase.ADDS,
    ),
]
