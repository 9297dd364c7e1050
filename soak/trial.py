"""One soak, from the first event to the verdict."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

import orjson

from benchmarks.stage import say
from graph_store.address import Address
from graph_store.embedded import PrivateNeo4j
from soak import workload
from soak.callers import TIMEOUT_SECONDS, Callers, Record
from soak.deployment import Deployment, Silence, deployed
from soak.workload import Json
from tests.support import answers
from tests.support.gateway import Client
from tests.support.histories import moments
from tests.support.processes import eventually

_STALL_SECONDS = 600
_PRODUCERS = 8
_PAGE_SIZE = 500


@dataclass
class Trial:
    events: list[Json]
    faults: Counter[str]
    record: Record
    hangs: int
    answers: Json
    tracebacks: int

    def problems(self) -> list[str]:
        found = [f"Wrong answer: {answer}" for answer in self.record.wrong_answers]
        acknowledged = Counter(map(_text, self.record.acknowledged))
        stored = Counter(_text(event["payload"]) for event in self.answers["events"])
        counts = {
            "acknowledged events are lost": len(acknowledged.keys() - stored.keys()),
            "stored events were never sent": len(stored.keys() - acknowledged.keys()),
            "events are stored twice": stored.total() - len(stored),
            "requests hung while Neo4j was silent": self.hangs,
            "tracebacks are in the gateways' logs": self.tracebacks,
        }
        return found + [f"{count:,} {what}" for what, count in counts.items() if count]

    def differences(self, fresh: Client) -> list[str]:
        """From the answers of a gateway on an empty store, once it is sent the same events in order."""
        fresh.http.timeout = _STALL_SECONDS
        in_order = sorted(self.events, key=lambda event: event["eventTime"])
        for start in range(0, len(in_order), _PAGE_SIZE):
            fresh.send(in_order[start : start + _PAGE_SIZE])
        return answers.differences(_answers(fresh, self.events), self.answers)


def run_trial(
    folder: Path, address: Address, neo4j: PrivateNeo4j | None, *, events: int, faults: int, seed: int
) -> Trial:
    """On the empty store at `address`. `neo4j` is its server, if that may be harmed too."""
    sent = workload.kept_events(events, seed)
    with deployed(folder, address) as deployment:
        chosen = list(islice(cycle(deployment.faults(neo4j).items()), faults))
        callers = Callers([gateway.url for gateway in deployment.gateways], seed)
        callers.start(_PRODUCERS, workload.queries(), workload.removals())
        try:
            # Otherwise a short run's faults can come before there is anything to delete or sweep.
            eventually(lambda: "applyRetention" in callers.record.operations, _STALL_SECONDS)
            _load_under_faults(deployment, callers, sent, chosen, Random(seed))
        finally:
            callers.stop()
        say("Reading every answer")
        for gateway in deployment.gateways:
            gateway.relay.cut_after = None
        client = Client(deployment.gateways[0].url)
        with client.http:
            client.http.timeout = _STALL_SECONDS
            document, _ = workload.HIDE_DOOMED
            client.query(document)
            found = _answers(client, sent)
    hangs = sum(_is_hang(deployment.silences, *timeout) for timeout in callers.record.timeouts)
    tracebacks = sum(gateway.log.read_text().count("Traceback") for gateway in deployment.gateways)
    return Trial(sent, Counter(name for name, _ in chosen), callers.record, hangs, found, tracebacks)


def _load_under_faults(
    deployment: Deployment,
    callers: Callers,
    events: list[Json],
    chosen: list[tuple[str, Callable[[], None]]],
    random: Random,
) -> None:
    """Each fault strikes while its own share of the events is on the way."""
    faults = len(chosen)
    for number, (name, inflict) in enumerate(chosen):
        start, end = len(events) * number // faults, len(events) * (number + 1) // faults
        callers.send(events[start:end])
        _await_acknowledged(callers.record, start + int((end - start) * random.uniform(0.05, 0.4)))
        say(f"Fault {number + 1} of {faults}, after {len(callers.record.acknowledged):,} events: {name}")
        inflict()
        deployment.await_service()
        _await_acknowledged(callers.record, end)


def _await_acknowledged(record: Record, count: int) -> None:
    deadline = time.monotonic() + _STALL_SECONDS
    while len(record.acknowledged) < count:
        if time.monotonic() > deadline:
            raise TimeoutError(f"Events are no longer stored. Wrong answers: {record.wrong_answers[:3]}")
        time.sleep(0.005)


def _is_hang(silences: list[Silence], url: str, timed_out: float) -> bool:
    """A request may outlast its client on a Neo4j that is slow, but not on one that is silent."""
    waiting_since = timed_out - TIMEOUT_SECONDS * 0.9
    return any(
        each.url == url and each.since <= waiting_since and timed_out <= each.until for each in silences
    )


def _answers(gateway: Client, events: list[Json]) -> Json:
    return answers.catalog(gateway, _PAGE_SIZE) | answers.lineage(gateway, moments(events, 2))


def _text(event: Json) -> bytes:
    return orjson.dumps(event, option=orjson.OPT_SORT_KEYS)
