"""The one way in for events, whether by OpenLineage's HTTP API, by GraphQL or from Kafka."""

import asyncio
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from gateway import metrics
from gateway.openlineage.events import read_event
from gateway.service import Service
from graph_store.errors import GatewayError, Unavailable
from graph_store.model.events import Event, Outcome
from graph_store.turns import taking_turns
from graph_store.writing.queue import BATCH_BYTES, BATCH_EVENTS, Result


@dataclass
class Report:
    accepted: int = 0
    duplicates: int = 0
    expired: int = 0
    rejected: dict[int, GatewayError] = field(default_factory=dict)  # by index

    def count(self, index: int, result: Result) -> None:
        if result is Outcome.ACCEPTED:
            self.accepted += 1
        elif result is Outcome.DUPLICATE:
            self.duplicates += 1
        elif result is Outcome.EXPIRED:
            self.expired += 1
        elif isinstance(result, Unavailable):
            raise result
        else:
            self.rejected[index] = result


async def ingest(service: Service, documents: Iterable[object]) -> Report:
    """Stores the good events and reports the bad. After `Unavailable`, it is safe to send them all again.

    A long list goes in batches, and the next is read while Neo4j stores the last.
    """
    report = Report()
    storing: deque[tuple[list[int], asyncio.Future[list[Result]]]] = deque()
    batch: dict[int, Event] = {}
    size = 0

    async def settle(leaving: int) -> None:
        while len(storing) > leaving:
            indexes, results = storing.popleft()
            for index, result in zip(indexes, await results, strict=True):
                report.count(index, result)

    async for index, document in taking_turns(enumerate(documents), only_while=service.writer.lull):
        try:
            batch[index] = event = read_event(document, service.settings)
            size += len(event.payload)
        except GatewayError as error:
            # A copy, as the error's traceback and cause hold on to the event.
            report.count(index, type(error)(*error.args))
            metrics.EVENTS["rejected"].inc()
        if len(batch) == BATCH_EVENTS or size >= BATCH_BYTES:
            storing.append((list(batch), service.submit(list(batch.values()))))
            batch, size = {}, 0
            await settle(leaving=1)
    if batch:
        storing.append((list(batch), service.submit(list(batch.values()))))
    await settle(leaving=0)
    report.rejected = dict(sorted(report.rejected.items()))
    return report
