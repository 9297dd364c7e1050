"""Reads the ordered lists of many jobs or datasets together, newest first and a bounded page at a time."""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from typing import Any

from graph_store.database import Runs
from graph_store.model.keys import KEY_WIDTH, ListOf

# The names of a job or a dataset, and the position below which its list is read.
Stretch = tuple[Sequence[str], str]


class Lists(Enum):
    """A kind of list, and the label of the nodes that are in it."""

    VERSIONS = ListOf.VERSIONS, "Version"
    RUNS = ListOf.JOB_RUNS, "Mark"
    READERS = ListOf.READING_RUNS, "Mark"
    WRITERS = ListOf.WRITING_RUNS, "Mark"
    MEASUREMENTS = ListOf.MEASUREMENTS, "Mark"
    # The events that a run does not hold; or those of a job or a dataset name that belong to no run.
    EVENTS = ListOf.RUN_EVENTS, "Mark"

    async def page(self, database: Runs, stretches: Sequence[Stretch], limit: int) -> list[tuple[int, str]]:
        """The first positions, each with the index of its stretch. One stretch follows another."""
        rows = await self._run(database, _page, stretches, limit)
        return [(index, position) for index, position in rows]

    async def reach(self, database: Runs, stretches: Sequence[Stretch], limit: int) -> list[tuple[int, str]]:
        """Of the newest `limit` items of each stretch: how many there are, and the oldest one's position."""
        return [(count, oldest) for count, oldest in await self._run(database, _reach, stretches, limit)]

    async def _run(
        self, database: Runs, statement: Callable[[str], str], stretches: Sequence[Stretch], limit: int
    ) -> Any:
        lists, label = self.value
        rows = [[[lists.of(name) for name in names], high] for names, high in stretches]
        return await database.run(statement(label), stretches=rows, limit=limit) if rows else []


def _newest(label: str) -> str:
    return f"""
    UNWIND stretch[0] AS list
    CALL (stretch, list) {{
      MATCH (n:{label}) USING INDEX n:{label}(slot) WHERE n.slot > list AND n.slot < list + stretch[1]
      RETURN n.slot AS slot ORDER BY slot DESC LIMIT $limit
    }}
    WITH DISTINCT substring(slot, {KEY_WIDTH}) AS position ORDER BY position DESC LIMIT $limit
    """


@cache
def _page(label: str) -> str:
    return f"""
    UNWIND range(0, size($stretches) - 1) AS index
    WITH index, $stretches[index] AS stretch
    CALL (stretch) {{ {_newest(label)} RETURN position }}
    WITH index, position LIMIT $limit
    RETURN collect([index, position])
    """


@cache
def _reach(label: str) -> str:
    return f"""
    UNWIND $stretches AS stretch
    CALL (stretch) {{ {_newest(label)} RETURN [count(*), coalesce(min(position), '')] AS reach }}
    RETURN collect(reach)
    """
