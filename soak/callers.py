"""Producers and GraphQL clients, each a thread, and the record of how they were answered."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from random import Random

import httpx
import orjson

from soak.workload import Json, Operation

# Those of OpenLineage's Python client.
TIMEOUT_SECONDS = 5
_PAUSES_BEFORE_ATTEMPTS = (0, 0, 0.6, 1.2, 2.4, 4.8)
_OPERATION_PAUSE_SECONDS = 0.25
# A fault can lose the answer to the step before, or the step itself.
_EXPECTED_CODES = {"NOT_FOUND", "CONFLICT"}


@dataclass
class Record:
    """Lists, as threads may append to one without a lock."""

    acknowledged: list[Json] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)  # the root field of each that succeeded
    timeouts: list[tuple[str, float]] = field(default_factory=list)  # the gateway, and when
    wrong_answers: list[str] = field(default_factory=list)


class Callers:
    def __init__(self, urls: Sequence[str], seed: int) -> None:
        self.record = Record()
        self._urls = urls
        self._random = Random(seed)
        self._requests: SimpleQueue[list[Json]] = SimpleQueue()
        self._http = httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False)
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self, producers: int, *operations: Iterator[Operation]) -> None:
        self._threads += [threading.Thread(target=self._produce) for _ in range(producers)]
        self._threads += [threading.Thread(target=self._operate, args=[each]) for each in operations]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._http.close()

    def send(self, events: list[Json]) -> None:
        """Most requests carry one event, and most events go in batches."""
        start = 0
        while start < len(events):
            size = 1 if self._random.random() < 0.7 else self._random.randint(2, 2 + len(events) // 15)
            self._requests.put(events[start : start + size])
            start += size

    def _produce(self) -> None:
        while not self._stopping.is_set():
            try:
                events = self._requests.get(timeout=0.1)
            except Empty:
                continue
            if self._deliver(events):
                self.record.acknowledged.extend(events)
            else:
                self.record.outcomes.append("given up, and sent again later")
                self._requests.put(events)

    def _deliver(self, events: list[Json]) -> bool:
        path, body = ("/api/v1/lineage/batch", events) if events[1:] else ("/api/v1/lineage", events[0])
        for pause in _PAUSES_BEFORE_ATTEMPTS:
            if self._stopping.wait(pause):
                break
            if (response := self._post(path, body)) is None:
                continue
            if response.status_code != 200 or (events[1:] and response.json()["failed_events"]):
                self.record.wrong_answers.append(f"{response.status_code} {response.text:.300}")
                continue
            self.record.outcomes.append("answered")
            return True
        return False

    def _operate(self, operations: Iterator[Operation]) -> None:
        while not self._stopping.wait(_OPERATION_PAUSE_SECONDS):
            query, variables = next(operations)
            if (response := self._post("/graphql", {"query": query, "variables": variables})) is None:
                continue
            body = response.json()
            codes = {error["extensions"]["code"] for error in body.get("errors", ())}
            if codes - _EXPECTED_CODES - {"UNAVAILABLE"}:
                self.record.wrong_answers.append(f"{query:.100}: {response.text:.300}")
            elif not codes:
                self.record.operations.extend(body["data"])
            self.record.outcomes.append("told to retry" if "UNAVAILABLE" in codes else "answered")

    def _post(self, path: str, body: object) -> httpx.Response | None:
        """To either gateway, as through a load balancer. None is a failure that real clients retry."""
        url = self._random.choice(self._urls)
        try:
            headers = {"Content-Type": "application/json"}
            response = self._http.post(url + path, content=orjson.dumps(body), headers=headers)
        except httpx.TimeoutException:
            self.record.timeouts.append((url, time.monotonic()))
            self.record.outcomes.append("timed out")
            return None
        except httpx.TransportError:
            self.record.outcomes.append("gateway down")
            return None
        if response.status_code == 503:
            self.record.outcomes.append("told to retry")
            return None
        return response
