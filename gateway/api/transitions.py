"""The subscription to runs' changes of state. Subscribers share each page of them, and its reads."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, cast

import strawberry

from gateway.access.viewer import Role, Viewer
from gateway.api.arguments import about, argument
from gateway.api.context import Context, Info
from gateway.api.execution import Broadcast, DateTime
from gateway.api.runs import Run, RunFilter
from gateway.service import Service
from gateway.transitions import cursor_of
from graph_store import codec
from graph_store.database import Database
from graph_store.errors import NotFound
from graph_store.model.keys import time_of
from graph_store.model.runs import RunState
from graph_store.transitions import Head, transitions_after

T = TypeVar("T")

# How long a page is kept for other subscribers, and so how stale what they see of its runs can be.
_PAGE_SECONDS = 2


@strawberry.type(description="A run's change of state.")
class RunTransition:
    cursor: str = about("Pass it as `after` to resume from here.")
    state: RunState = about("The state that the run reached.")
    at: DateTime = about("When it reached it, by its producer's clock.")
    run: Run = about("The run as it is now, which may be in a later state.")


@dataclass(slots=True)
class _Notice:
    """A transition, and all that a filter can ask of it: each condition as a pair of its name and value."""

    broadcast: Broadcast
    traits: set[tuple[str, str]]
    state: RunState
    began: int


def _test_of(wanted: RunFilter) -> Callable[[_Notice], bool]:
    conditions = {
        "namespace": wanted.namespace,
        "job": wanted.job and wanted.job.job_key,
        "inputs": wanted.reads and wanted.reads.dataset_key,
        "outputs": wanted.writes and wanted.writes.dataset_key,
    }
    traits = {(name, value) for name, value in conditions.items() if value is not None}
    return lambda notice: (
        traits <= notice.traits
        and (wanted.states is None or notice.state in wanted.states)
        and (wanted.since is None or notice.began >= wanted.since)
        and (wanted.until is None or notice.began < wanted.until)
    )


class _SharedReads:
    """Stands in for the database, and runs each distinct statement once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._answers: dict[Hashable, asyncio.Task[bytes]] = {}

    async def run(self, statement: str, /, **parameters: Any) -> Any:
        async def read() -> bytes:
            # Packed, so that each reader has a copy of its own to change.
            return codec.encode(await self._database.run(statement, **parameters))

        return codec.decode(await _once(self._answers, (statement, codec.encode(parameters)), read), object)


async def _once(tasks: dict[Hashable, asyncio.Task[T]], key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
    if key not in tasks:
        tasks[key] = asyncio.ensure_future(work())
    return await asyncio.shield(tasks[key])


async def _read_page(service: Service, place: Head) -> tuple[list[_Notice], Head]:
    transitions = await transitions_after(service.database, place.position)
    if not transitions:
        raise NotFound(
            "The transitions after that cursor are no longer kept (GATEWAY_KEPT_TRANSITIONS). "
            "Catch up with `runs`, and subscribe again without `after`."
        )
    # Each subscriber's own selection has been authorised already, and no answer depends on who asks.
    context = Context(service, Viewer(None, Role.READER))
    context.database = cast(Database, _SharedReads(service.database))
    runs = await Run.visible(context, [transition.run for transition in transitions])
    reports = [run.stored.report for run in runs if run]
    keys = [run.stored.job for run in runs if run]
    keys += [name for report in reports for name in (*report.inputs, *report.outputs)]
    entities = {key: entity for key, entity in zip(keys, await context.visible(keys), strict=True) if entity}
    notices = []
    for transition, run in zip(transitions, runs, strict=True):
        if run is None:
            continue  # its job is deleted, or it has expired
        traits = {("job", run.stored.job), ("namespace", entities[run.stored.job].ref.namespace)}
        for side in ("inputs", "outputs"):
            datasets = [entities[key] for key in getattr(run.stored.report, side) if key in entities]
            traits.update((side, name) for dataset in datasets for name in dataset.names)
        cursor = cursor_of(Head(place.log, transition.position))
        value = RunTransition(cursor=cursor, state=transition.state, at=DateTime(transition.at), run=run)
        notices.append(_Notice(Broadcast(value, context), traits, value.state, time_of(run.stored.position)))
    return notices, Head(place.log, transitions[-1].position)


async def _page_after(service: Service, place: Head) -> tuple[list[_Notice], Head]:
    pages = service.feed.pages
    if place not in pages:
        asyncio.get_running_loop().call_later(_PAGE_SECONDS, pages.pop, place)
    return await _once(pages, place, lambda: _read_page(service, place))


@strawberry.type(description="What can be followed as it happens, over graphql-transport-ws.")
class Subscription:
    @strawberry.subscription(
        description="Runs' changes of state, as they are stored. "
        "Pass the last cursor seen to resume: nothing is missed, some may repeat.",
        graphql_type=RunTransition,
    )
    async def run_transitions(
        self,
        info: Info,
        filter: Annotated[
            RunFilter | None, argument("Which runs; `states` are those that they reach.")
        ] = None,
        after: Annotated[str | None, argument("The `cursor` of the last transition that was seen.")] = None,
    ) -> AsyncGenerator[Broadcast, None]:
        service, passes = info.context.service, _test_of(filter or RunFilter())
        with service.feed.subscribed():
            place = await service.feed.start(after)
            while True:
                await service.feed.wait_past(place)
                notices, place = await _page_after(service, place)
                for notice in notices:
                    if passes(notice):
                        yield notice.broadcast
