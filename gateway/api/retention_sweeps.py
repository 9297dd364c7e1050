"""What a sweep would remove, and what sweeps have removed."""

import asyncio
from typing import Self

import strawberry

from gateway.api.arguments import After, First, about
from gateway.api.context import Context, Info
from gateway.api.entities import Node, date_time
from gateway.api.execution import DateTime, Long
from gateway.api.paging import Connection, connection
from gateway.api.runs import Run
from gateway.api.versions import DatasetVersion
from graph_store.model.keys import KEY_WIDTH
from graph_store.reading.entities import entities
from graph_store.retention import preview
from graph_store.retention.records import Sweep, shares_of, sweeps
from graph_store.retention.subjects import Terms
from graph_store.retention.tally import Tally

_RECORDS = "The records that the expiring versions had added, where known. The data itself is not touched."
_BYTES = "The bytes that the expiring versions had added, where known. The data itself is not touched."


def _long(count: int | None) -> Long | None:
    return None if count is None else Long(count)


@strawberry.type(description="What applying retention would remove now.")
class RetentionPreview:
    terms: strawberry.Private[Terms]
    adding: strawberry.Private[asyncio.Lock]
    tally: strawberry.Private[Tally | None] = None

    @classmethod
    def of(cls, terms: Terms) -> Self:
        return cls(terms=terms, adding=asyncio.Lock())

    @strawberry.field(description="By the name of their dataset, and of each, newest first.")
    async def versions(
        self, info: Info, first: First = 50, after: After = None
    ) -> Connection[DatasetVersion]:
        return await connection(
            info.context, preview.ExpiringVersions(self.terms), first, after, DatasetVersion.of
        )

    @strawberry.field(description="By the name of their job, and of each, newest first.")
    async def runs(self, info: Info, first: First = 50, after: After = None) -> Connection[Run]:
        return await connection(info.context, preview.ExpiringRuns(self.terms), first, after, Run.of)

    @strawberry.field(description="The events of those runs, and old job and dataset events.")
    async def event_count(self, info: Info) -> Long:
        return Long(await preview.event_count(info.context.database, self.terms))

    @strawberry.field(description=_RECORDS)
    async def described_records(self, info: Info) -> Long | None:
        return _long((await self._described(info.context)).records)

    @strawberry.field(description=_BYTES)
    async def described_bytes(self, info: Info) -> Long | None:
        return _long((await self._described(info.context)).bytes)

    async def _described(self, context: Context) -> Tally:
        async with self.adding:
            self.tally = self.tally or await preview.described(context.database, self.terms)
        return self.tally


@strawberry.type(description="One sweep. In the history of a dataset, the counts are that dataset's share.")
class RetentionSweep(Node):
    started_at: DateTime = about("When it began. Ages are reckoned from then.")
    finished_at: DateTime | None = about("Null while it is under way, or waits to be resumed.")
    started_by: str | None = about("Null for a scheduled sweep, and on an open gateway.")
    version_count: Long = about("The dataset versions that it removed.")
    run_count: Long = about("The runs that it removed; of a dataset, those that had it as an output.")
    event_count: Long = about("The raw events that it removed.")
    described_records: Long | None = about(_RECORDS)
    described_bytes: Long | None = about(_BYTES)

    @classmethod
    def of(cls, sweep: Sweep) -> Self:
        tally = sweep.tally
        return cls(
            id=strawberry.ID(sweep.key + sweep.dataset),
            started_at=DateTime(sweep.started_at),
            finished_at=date_time(sweep.finished_at),
            started_by=sweep.started_by,
            version_count=Long(tally.versions),
            run_count=Long(tally.runs),
            event_count=Long(tally.events),
            described_records=_long(tally.records),
            described_bytes=_long(tally.bytes),
        )

    @classmethod
    async def find(cls, context: Context, id_: str) -> Self | None:
        key, name = id_[:KEY_WIDTH], id_[KEY_WIDTH:]
        if name:
            (dataset,) = await context.load(entities, [name])
            shares = await shares_of(context.database, dataset.names) if dataset else []
            found = next((share for share in shares if share.key == key), None)
        else:
            (found,) = await context.load(sweeps, [key])
        return cls.of(found) if found else None
