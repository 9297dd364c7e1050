"""Runs and raw events: by key, and in the lists that their marks put them in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar, Generic, Self, TypeVar

from graph_store import codec
from graph_store.allowance import inflated
from graph_store.database import Runs
from graph_store.model.keys import ALL_EVENTS, KEY_WIDTH, ListOf, run_id_prefix, run_key
from graph_store.model.runs import Run
from graph_store.reading.paging import END, Page, around, bounds
from graph_store.reading.scope import HIDDEN, owner_visible, visible

T = TypeVar("T")

_EVENT = "t.slot, t.owner, t.run, t.receivedAt"
_RUNS = "UNWIND $keys AS key MATCH (r:Run {key: key}) RETURN collect(r.state)"
_VISIBLE_RUNS = f"""
UNWIND $keys AS key MATCH (r:Run {{key: key}}) MATCH (job:Entity {{key: r.owner}}) WHERE {visible("job")}
RETURN collect(r.state)
"""
_EVENTS = (
    f"UNWIND $stamps AS stamp MATCH (t:Mark {{slot: '{ALL_EVENTS}' + stamp}}) RETURN collect([{_EVENT}])"
)
_PAYLOADS = f"""
UNWIND $stamps AS stamp MATCH (t:Mark {{slot: '{ALL_EVENTS}' + stamp}})
WITH t.owner AS key, collect([stamp, t.payload]) AS payloads
MATCH (e:Entity {{key: key}})
RETURN collect([e.sample, payloads])
"""
_RUNS_WITH_ID = "MATCH (r:Run) USING INDEX r:Run(key) WHERE r.key STARTS WITH $prefix RETURN collect(r.state)"


@dataclass(slots=True)
class StoredEvent:
    stamp: str
    owner: str
    run: str | None
    received_at: int

    @classmethod
    def of(cls, slot: str, owner: str, run: str | None, received_at: int) -> Self:
        return cls(slot[KEY_WIDTH:], owner, run, received_at)


def _run(state: bytes) -> Run:
    return codec.unpack(state, Run)


async def runs(database: Runs, keys: Iterable[str]) -> dict[str, Run]:
    return {run.key: run for run in map(_run, await database.run(_RUNS, keys=list(keys)))}


async def visible_runs(database: Runs, keys: Iterable[str]) -> dict[str, Run]:
    """A deleted job's runs are hidden with it."""
    return {run.key: run for run in map(_run, await database.run(_VISIBLE_RUNS, keys=list(keys)))}


async def runs_with_id(database: Runs, run_id: str, job: str | None = None) -> list[Run]:
    prefix = run_key(job, run_id) if job else run_id_prefix(run_id)
    found = map(_run, await database.run(_RUNS_WITH_ID, prefix=prefix))
    return [run for run in found if run.run_id == run_id]


async def events(database: Runs, stamps: Iterable[str]) -> dict[str, StoredEvent]:
    found = [StoredEvent.of(*row) for row in await database.run(_EVENTS, stamps=list(stamps))]
    return {event.stamp: event for event in found}


async def payloads(database: Runs, stamps: Iterable[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for sample, rows in await database.run(_PAYLOADS, stamps=list(stamps)):
        found |= inflated(rows, codec.decompressor_like(codec.decompress(sample)))
    return found


_IN_THE_OTHER_LISTS = """
all(others IN list.also WHERE any(other IN others WHERE EXISTS { MATCH (:Mark {slot: other + position}) }))
"""
_SIZES = """
UNWIND $groups AS lists
CALL (lists) {
  UNWIND lists AS list
  MATCH (m:Mark) USING INDEX m:Mark(slot) WHERE m.slot > list + $low AND m.slot < list + $high
  WITH m LIMIT 1000
  RETURN count(m) AS size
}
RETURN collect(size)
"""
_ANY_HIDDEN = f"EXISTS {{ {HIDDEN} }}"


@cache
def _statement(target: str, item: str | None, order: str, narrowed: bool, own_history: bool) -> str:
    """Pages of `item`, or with none, counts. Each part of a statement has its cost, so has to be needed."""
    shown = (
        f"CASE WHEN anyHidden THEN EXISTS {{ MATCH {target} WHERE {owner_visible('t.owner')} }} ELSE true END"
    )
    conditions = [_IN_THE_OTHER_LISTS] * narrowed + [shown] * (not own_history)
    scan = f"""
    MATCH (m:Mark) USING INDEX m:Mark(slot)
    WHERE m.slot > range[0] + range[1] AND m.slot < range[0] + range[2]
    WITH m ORDER BY m.slot {order}
    WITH substring(m.slot, {KEY_WIDTH}) AS position WHERE {" AND ".join(conditions) or "true"}
    RETURN position
    """
    page = f"""
      CALL (list, range, anyHidden) {{ {scan} LIMIT $limit }}
      WITH DISTINCT position ORDER BY position {order} LIMIT $limit
      MATCH {target}
      RETURN collect([position, {item}])
    """
    count = f"CALL (list, range, anyHidden) {{ {scan} }} RETURN count(DISTINCT position)"
    return f"""
    WITH {"false" if own_history else _ANY_HIDDEN} AS anyHidden
    UNWIND $lists AS list
    CALL (list, anyHidden) {{
      UNWIND list.ranges AS range
      {page if item else count} AS answer
    }}
    RETURN collect(answer)
    """


async def smallest_first(
    database: Runs, groups: list[list[str]], since: int | None, until: int | None
) -> list[list[str]]:
    """For `within`. Groups that are all large keep their order."""
    if len(groups) < 2:
        return groups
    low, high = bounds(since, until)
    sizes = await database.run(_SIZES, groups=groups, low=low, high=high)
    return [group for _, group in sorted(zip(sizes, groups, strict=True), key=lambda sized: sized[0])]


@dataclass(frozen=True)
class _MarkedList(Generic[T]):
    """What is in one of the `ranges` (a list, and two bounds), and in one list of each group in `also`."""

    ranges: list[tuple[str, str, str]]
    also: list[list[str]] = field(default_factory=list)
    # It all belongs to one job or run that the caller already has, so nothing in it is hidden from them.
    own_history: bool = False
    oldest_first: bool = False

    target: ClassVar[str]
    columns: ClassVar[str]

    @classmethod
    def within(
        cls,
        groups: list[list[str]],
        since: int | None = None,
        until: int | None = None,
        *,
        own_history: bool = False,
        oldest_first: bool = False,
    ) -> Self:
        """What is in a list of every group. The first group is the one read, so should be the smallest."""
        low, high = bounds(since, until)
        return cls([(list_id, low, high) for list_id in groups[0]], groups[1:], own_history, oldest_first)

    @property
    def order(self) -> str:
        return type(self).__name__ + "+" * self.oldest_first

    @staticmethod
    def item(*row: object) -> T:
        raise NotImplementedError

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[T]]:
        statement = listings[0]._statement(cls.columns)
        answers = await database.run(
            statement, lists=[each._row(after) for each in listings], limit=first + 1
        )
        return [Page.of(rows, first, cls.item) for rows in answers]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        lists = [each._row(None) for each in listings]
        return list(await database.run(listings[0]._statement(None), lists=lists))

    def _statement(self, item: str | None) -> str:
        order = "DESC" if item and not self.oldest_first else ""
        return _statement(self.target, item, order, bool(self.also), self.own_history)

    def _row(self, after: str | None) -> dict[str, object]:
        floor, ceiling = (after or "", END) if self.oldest_first else ("", after or END)
        ranges = [[list_id, max(low, floor), min(high, ceiling)] for list_id, low, high in self.ranges]
        return {"ranges": ranges, "also": self.also}


class RunList(_MarkedList[Run]):
    target = f"(t:Run {{key: right(position, {KEY_WIDTH})}})"
    columns = "t.state"
    item = staticmethod(_run)  # type: ignore[assignment]


class EventList(_MarkedList[StoredEvent]):
    target = f"(t:Mark {{slot: '{ALL_EVENTS}' + position}})"
    columns = _EVENT
    item = StoredEvent.of  # type: ignore[assignment]

    @classmethod
    def of_runs(
        cls,
        runs: Sequence[Run],
        also: Sequence[list[str]] = (),
        since: int | None = None,
        until: int | None = None,
        *,
        own_history: bool = False,
        oldest_first: bool = False,
    ) -> Self:
        low, high = bounds(since, until)
        ranges = [(ListOf.RUN_EVENTS.of(run.key), low, high) for run in runs if run.may_have_marked_events]
        held = [stamp for run in runs for stamp in run.held_events if low < stamp < high]
        ranges += [(ALL_EVENTS, *around(stamp)) for stamp in held]
        return cls(ranges, list(also), own_history, oldest_first)
