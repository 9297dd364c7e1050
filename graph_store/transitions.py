"""The log of runs' changes of state, which subscriptions read.

A transaction that stores events leaves its transitions in one `NewTransitions` node, and locks nothing for
it. They get their positions later, under the log's lock, so only once they are committed. A reader that
has seen a position has therefore seen all before it, in whatever order the transactions committed.
"""

import secrets
from dataclasses import dataclass
from typing import NamedTuple, Self

from graph_store.database import Database, Runs, Transaction
from graph_store.model.keys import FOREVER, KEY_WIDTH, TIME_WIDTH, encode_time, time_of
from graph_store.model.runs import Run, RunState

PAGE_SIZE = 500
_NODES_AT_ONCE = 500
_STATES = list(RunState)
_WIDTH = KEY_WIDTH + 1 + TIME_WIDTH

# Its time is taken while the runs' jobs are locked, and by one clock, so orders each run's transitions.
NOTE = """
CALL () {
  WITH $transitions AS rows WHERE size(rows) > 0
  CREATE (:NewTransitions {rows: rows, at: timestamp()})
}
"""
_HEAD = """
OPTIONAL MATCH (log:TransitionLog {key: 'runs'})
RETURN [log.id, log.last, EXISTS { MATCH (:NewTransitions) }]
"""
_TAKE_NEW = f"""
MERGE (log:TransitionLog {{key: 'runs'}})
ON CREATE SET log.id = $id, log.last = 0
SET log.locked = true
WITH log
CALL (log) {{
  MATCH (new:NewTransitions) WHERE new.at < $before
  WITH new, new.rows AS rows ORDER BY new.at LIMIT {_NODES_AT_ONCE}
  WITH collect(new) AS nodes, collect(rows) AS taken
  FOREACH (node IN nodes | DELETE node)
  RETURN taken
}}
RETURN [log.id, log.last, taken]
"""
_APPEND = """
MATCH (log:TransitionLog {key: 'runs'})
SET log.last = $last
WITH log
CALL () {
  MATCH (old:Transitions) USING INDEX old:Transitions(last) WHERE old.last <= $last - $kept
  DELETE old
}
UNWIND $pages AS page
CREATE (:Transitions {last: page[0], rows: page[1]})
"""
_AFTER = f"""
MATCH (page:Transitions) USING INDEX page:Transitions(last)
WHERE page.last > $position AND page.last <= $position + {PAGE_SIZE}
WITH page ORDER BY page.last
RETURN collect([page.last, page.rows])
"""


class Head(NamedTuple):
    log: str  # tells this store's log from another's
    position: int


@dataclass(frozen=True, slots=True)
class Transition:
    position: int
    run: str
    state: RunState
    at: int

    @classmethod
    def of(cls, position: int, row: str) -> Self:
        return cls(position, row[:KEY_WIDTH], _STATES[int(row[KEY_WIDTH])], time_of(row[KEY_WIDTH + 1 :]))


def row_of(run: Run) -> str:
    """That the run has reached the state that it is in, for `NOTE`."""
    ended_at = run.ended_at
    at = run.started_at if ended_at is None else ended_at
    assert at is not None
    return f"{run.key}{_STATES.index(run.state)}{encode_time(at)}"


async def advance(database: Database, kept: int, before: int = FOREVER) -> Head:
    """Numbers what was noted before that time, and forgets all but about the last `kept` transitions."""
    log, position, more = await database.run(_HEAD)
    head = Head(log, position)
    while more or head.log is None:
        head, more = await database.write(lambda transaction: _number(transaction, kept, before))
    return head


async def _number(transaction: Transaction, kept: int, before: int) -> tuple[Head, bool]:
    log, last, taken = await transaction.run(_TAKE_NEW, id=secrets.token_hex(4), before=before // 1000)
    rows = [row for each in taken for row in each]
    pages = []
    for start in range(0, len(rows), PAGE_SIZE):
        page = rows[start : start + PAGE_SIZE]
        last += len(page)
        pages.append([last, "".join(page)])
    if pages:
        await transaction.run(_APPEND, pages=pages, last=last, kept=kept)
    return Head(log, last), len(taken) == _NODES_AT_ONCE


async def transitions_after(database: Runs, position: int) -> list[Transition]:
    """Up to a page of those that directly follow the position. None if they are no longer kept."""
    pages = await database.run(_AFTER, position=position)
    rows = "".join(rows for _, rows in pages)
    first = pages[-1][0] - len(rows) // _WIDTH + 1 if pages else position + 2
    if first > position + 1:
        return []
    starts = range((position + 1 - first) * _WIDTH, len(rows), _WIDTH)
    return [Transition.of(first + start // _WIDTH, rows[start : start + _WIDTH]) for start in starts]
