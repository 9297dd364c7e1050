"""How much is stored, and how runs have fared over time."""

from datetime import UTC, datetime, time, timedelta
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

import isodate
import strawberry

from gateway.api.arguments import about, argument
from gateway.api.context import Info
from gateway.api.execution import DateTime, Duration, Long
from graph_store.errors import BadInput, LimitExceeded
from graph_store.model.keys import DATASET, JOB, now
from graph_store.model.runs import RunState
from graph_store.reading import counts
from graph_store.reading.entity_lists import EntityList, NamespaceList
from graph_store.registry.schemas import SchemaList

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def _microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


@strawberry.type(description="How many runs are in one state.")
class RunCount:
    state: RunState = about("The state that they are in now.")
    count: Long = about("How many there are.")


def _run_counts(found: dict[RunState, int]) -> list[RunCount]:
    return [RunCount(state=state, count=Long(count)) for state, count in found.items()]


@strawberry.type(description="The runs whose first event falls in one period.")
class ActivityBucket:
    start: DateTime = about("When the period begins.")
    runs: list[RunCount] = about("One count for each state.")


@strawberry.type(description="Totals, without what is soft-deleted. Each is counted only if it is asked for.")
class Overview:
    zone: strawberry.Private[ZoneInfo]

    @strawberry.field(description="How many namespaces there are.")
    async def namespace_count(self, info: Info) -> Long:
        return Long((await NamespaceList.counts(info.context.database, [NamespaceList()]))[0])

    @strawberry.field(description="How many jobs there are.")
    async def job_count(self, info: Info) -> Long:
        return Long((await EntityList.counts(info.context.database, [EntityList(JOB)]))[0])

    @strawberry.field(description="How many datasets there are. One with several names counts once.")
    async def dataset_count(self, info: Info) -> Long:
        return Long((await EntityList.counts(info.context.database, [EntityList(DATASET)]))[0])

    @strawberry.field(description="How many schemas the registry has.")
    async def schema_count(self, info: Info) -> Long:
        return Long((await SchemaList.counts(info.context.database, [SchemaList()]))[0])

    @strawberry.field(description="How many runs are kept.")
    async def run_count(self, info: Info) -> Long:
        return Long(await counts.run_count(info.context.database))

    @strawberry.field(description="How many raw events are kept.")
    async def event_count(self, info: Info) -> Long:
        return Long(await counts.event_count(info.context.database))

    @strawberry.field(
        description="The runs whose first event is today in `timeZone`; one count for each state."
    )
    async def runs_today(self, info: Info) -> list[RunCount]:
        today = datetime.now(self.zone).date()
        midnights = [datetime.combine(day, time(), self.zone) for day in (today, today + timedelta(days=1))]
        (found,) = await counts.activity(info.context.database, list(map(_microseconds, midnights)))
        return _run_counts(found)


@cache
def _zone_names() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones()}


def _zone(name: str) -> ZoneInfo:
    if known := _zone_names().get(name.strip().casefold()):
        return ZoneInfo(known)
    raise BadInput(f"{name[:100]!r} is not a time zone. Give an IANA name, such as Europe/London or UTC.")


def _starts(since: int, until: int, step: Duration, most: int) -> list[int]:
    """Each is counted from `since`, so that a monthly step returns to the 31st after a short month."""
    length, origin = isodate.parse_duration(step), _EPOCH + since * _MICROSECOND
    starts = [since]
    while len(starts) <= most:
        try:
            start = _microseconds(origin + length * len(starts))
        except ValueError as error:
            if "fractional" in str(error):
                raise BadInput("`step` must have whole years and months.") from None
            return starts
        except OverflowError:
            return starts
        if start <= starts[-1]:
            raise BadInput("`step` must be longer than zero.")
        if start >= until:
            return starts
        starts.append(start)
    raise LimitExceeded(
        f"That makes more than {most:,} buckets (GATEWAY_MAX_PAGE_SIZE). Take a longer `step`."
    )


@strawberry.type
class OverviewQueries:
    @strawberry.field(description="How much is stored, and how today's runs have fared.")
    def overview(
        self,
        time_zone: Annotated[str, argument("Where it is today: an IANA name, such as Asia/Tokyo.")] = "UTC",
    ) -> Overview:
        return Overview(zone=_zone(time_zone))

    @strawberry.field(description="Runs by state, in buckets of their first event's time; oldest first.")
    async def activity(
        self,
        info: Info,
        *,
        since: Annotated[DateTime, argument("Where the first bucket begins.")],
        until: Annotated[DateTime | None, argument("Where the last one is cut off. Left out, now.")] = None,
        step: Annotated[Duration, argument("The length of a bucket.")],
        namespace: Annotated[str | None, argument("Only the runs of jobs in this namespace.")] = None,
    ) -> list[ActivityBucket]:
        end = now() if until is None else until
        if end <= since:
            raise BadInput("`since` must be earlier than `until`, which is now if it is left out.")
        starts = _starts(since, end, step, info.context.settings.max_page_size)
        found = await counts.activity(info.context.database, [*starts, end], namespace)
        return [
            ActivityBucket(start=DateTime(start), runs=_run_counts(runs))
            for start, runs in zip(starts, found, strict=True)
        ]
