"""Raw events: sending them, and reading them back."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Annotated, Self

import orjson
import strawberry

from gateway.api import jobs, runs
from gateway.api.arguments import After, First, Ref, about, argument
from gateway.api.context import Context, Info
from gateway.api.entities import Node
from gateway.api.execution import JSON, DateTime, batched
from gateway.api.paging import Connection, connection
from gateway.ingest import ingest
from graph_store.errors import NotFound
from graph_store.model.events import EventType
from graph_store.model.keys import ALL_EVENTS, EVENT, JOB, TIME_WIDTH, ListOf, namespace_key, time_of
from graph_store.reading import history

_TYPES = {str(type_): type_.name for type_ in EventType}


@strawberry.enum(description="Oldest first, or newest first.")
class SortOrder(Enum):
    ASC = "ASC"
    DESC = "DESC"


@strawberry.type(description="An OpenLineage event, as it was stored.")
class Event(Node):
    event_time: DateTime = about("When it happened, by its producer's clock.")
    event_type: str | None = about(
        "START, RUNNING, COMPLETE, ABORT, FAIL or OTHER; null unless it is of a run."
    )
    received_at: DateTime = about("When it was first stored.")
    stored: strawberry.Private[history.StoredEvent]

    @classmethod
    def of(cls, event: history.StoredEvent) -> Self:
        return cls(
            id=strawberry.ID(EVENT + event.stamp),
            event_time=DateTime(time_of(event.stamp)),
            event_type=_TYPES[event.stamp[TIME_WIDTH]] if event.run else None,
            received_at=DateTime(event.received_at),
            stored=event,
        )

    @batched(description="Its job; null for a dataset event.")
    @staticmethod
    async def job(events: Sequence[Event], context: Context) -> list[jobs.Job | None]:
        owners = [event.stored.owner for event in events]
        return await jobs.Job.visible(context, [owner if owner[0] == JOB else None for owner in owners])

    @batched(description="Its run; null for a job or dataset event.")
    @staticmethod
    async def run(events: Sequence[Event], context: Context) -> list[runs.Run | None]:
        return await runs.Run.visible(context, [event.stored.run for event in events])

    @batched(description="The whole event, with its secrets masked and its keys sorted.")
    @staticmethod
    async def payload(events: Sequence[Event], context: Context) -> list[JSON | Exception]:
        texts = await context.load(history.payloads, [event.stored.stamp for event in events])
        gone = NotFound("The event expired or was purged while the query ran.")
        return [JSON(orjson.Fragment(text)) if text else gone for text in texts]


@strawberry.input(description="Narrows a list of events. Every condition that is given must hold.")
class EventFilter:
    namespace: str | None = about("The job's namespace, or that of any dataset in the event.", default=None)
    job: Ref | None = about("It is an event of this job.", default=None)
    run_id: str | None = about("It is an event of a run with this id.", default=None)
    since: DateTime | None = about("Its time is at or after this.", default=None)
    until: DateTime | None = about("Its time is before this.", default=None)

    async def listing(self, context: Context, order: SortOrder) -> history.EventList:
        job, oldest_first = self.job.job_key if self.job else None, order is SortOrder.ASC
        groups = []
        if self.namespace is not None:
            groups.append([ListOf.NAMESPACE_EVENTS.of(namespace_key(self.namespace))])
        if self.run_id is not None:
            found = await history.runs_with_id(context.database, self.run_id, job)
            return history.EventList.of_runs(found, groups, self.since, self.until, oldest_first=oldest_first)
        if job:
            groups.insert(0, [ListOf.OWN_EVENTS.of(job)])
        return history.EventList.within(
            groups or [[ALL_EVENTS]], self.since, self.until, oldest_first=oldest_first
        )


@strawberry.type(description="An event that was not stored.")
class RejectedEvent:
    index: int = about("Its place in the list that was sent, from 0.")
    message: str = about("What is wrong with it, and where.")


@strawberry.type(description="What became of the events that were sent.")
class IngestReport:
    accepted: int = about("How many were new, and are now stored.")
    duplicates: int = about("How many were stored already.")
    expired: int = about("How many were older than what retention has swept.")
    rejected: list[RejectedEvent] = about("Those that were not stored, and why.")


@strawberry.type
class EventQueries:
    @strawberry.field(description="Raw events, by event time.")
    async def events(
        self,
        info: Info,
        filter: Annotated[EventFilter | None, argument("Which events to list.")] = None,
        order: Annotated[SortOrder, argument("The order of the list.")] = SortOrder.DESC,
        first: First = 50,
        after: After = None,
    ) -> Connection[Event]:
        listing = await (filter or EventFilter()).listing(info.context, order)
        return await connection(info.context, listing, first, after, Event.of)


@strawberry.type
class EventMutations:
    @strawberry.mutation(description="Stores events. Good ones are stored even when others are rejected.")
    async def ingest_events(
        self, info: Info, events: Annotated[list[JSON], argument("OpenLineage run, job and dataset events.")]
    ) -> IngestReport:
        report = await ingest(info.context.service, events)
        info.context.forget()
        return IngestReport(
            accepted=report.accepted,
            duplicates=report.duplicates,
            expired=report.expired,
            rejected=[
                RejectedEvent(index=index, message=str(error)) for index, error in report.rejected.items()
            ],
        )
