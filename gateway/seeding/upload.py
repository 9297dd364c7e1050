"""Sends events in batches, a few at once, and tells what became of each batch in the order of the file."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Any

from gateway.seeding.splitter import Event, Fault
from graph_store.errors import BadInput, LimitExceeded

_BATCH_EVENTS = 500
_BATCH_BYTES = 8 * 2**20
# One being parsed, one being written and one on its way keep the gateway and Neo4j both busy.
_BATCHES_IN_FLIGHT = 3

PostBatch = Callable[[bytes], dict[str, Any]]
"""Sends a JSON array of events, and returns OpenLineage's batch report."""


@dataclass
class Outcome:
    stored: int = 0
    duplicates: int = 0
    expired: int = 0
    faults: list[Fault] = field(default_factory=list)


def upload(items: Iterable[Event | Fault], post: PostBatch) -> Iterator[Outcome]:
    # Its threads are daemons, unlike an executor's, so Ctrl-C does not wait for a busy gateway.
    with ThreadPool(_BATCHES_IN_FLIGHT) as pool:
        pending: deque[AsyncResult[Outcome]] = deque()
        for batch in _batches(items):
            if len(pending) == _BATCHES_IN_FLIGHT:
                yield pending.popleft().get()
            pending.append(pool.apply_async(_send, (batch, post)))
        while pending:
            yield pending.popleft().get()


def _batches(items: Iterable[Event | Fault]) -> Iterator[list[Event | Fault]]:
    batch: list[Event | Fault] = []
    size = 0
    for item in items:
        item_size = len(item.json) if isinstance(item, Event) else 0
        if batch and (len(batch) == _BATCH_EVENTS or size + item_size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item_size
    if batch:
        yield batch


def _send(batch: Sequence[Event | Fault], post: PostBatch) -> Outcome:
    outcome = Outcome(faults=[item for item in batch if isinstance(item, Fault)])
    if events := [item for item in batch if isinstance(item, Event)]:
        _post(events, post, outcome)
    order = {item.place: position for position, item in enumerate(batch)}
    outcome.faults.sort(key=lambda fault: order[fault.place])
    return outcome


def _post(events: Sequence[Event], post: PostBatch, outcome: Outcome) -> None:
    try:
        report = post(b"[%b]" % b",".join([event.json for event in events]))
    except (BadInput, LimitExceeded) as error:
        # The body was refused whole, as for its size. Halving it finds the events that are to blame.
        if len(events) == 1:
            outcome.faults.append(Fault(events[0].place, str(error)))
        else:
            _post(events[: len(events) // 2], post, outcome)
            _post(events[len(events) // 2 :], post, outcome)
        return
    summary = report["summary"]
    outcome.stored += summary["successful"] - summary["duplicates"] - summary["expired"]
    outcome.duplicates += summary["duplicates"]
    outcome.expired += summary["expired"]
    for failed in report.get("failed_events", ()):
        outcome.faults.append(Fault(events[failed["index"]].place, failed["reason"]))
