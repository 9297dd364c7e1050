"""The visible datasets whose latest registration uses a schema."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from graph_store.database import Runs
from graph_store.model.keys import KEY_WIDTH
from graph_store.reading.entities import ENTITY, HEAD, Entity
from graph_store.reading.paging import END, Page
from graph_store.reading.scope import visible

# As in `DatasetFacts.absorb`, the latest under all of a dataset's names has the highest number, then time.
_USERS = f"""
MATCH (r:Registration) USING INDEX r:Registration(schema) WHERE r.schema = schema
WITH r, left(r.slot, {KEY_WIDTH}) AS key, substring(r.slot, {KEY_WIDTH}) AS number
{HEAD}
WHERE {visible("e")} AND NOT EXISTS {{
  UNWIND coalesce(e.names, [e.key]) AS alias
  MATCH (later:Registration) USING INDEX later:Registration(slot)
  WHERE later.slot >= alias + number AND later.slot < alias + '{END}'
    AND (later.slot > alias + number OR later.at > r.at)
}}
"""
_PAGES = f"""
UNWIND $schemas AS schema
RETURN collect(COLLECT {{
  {_USERS}
  WITH e WHERE e.sort > $after
  RETURN [e.sort, {ENTITY}] ORDER BY e.sort LIMIT $limit
}})
"""
_COUNTS = f"UNWIND $schemas AS schema RETURN collect(COUNT {{ {_USERS} RETURN e }})"


@dataclass(frozen=True)
class UserList:
    schema: str
    order = "schemaUser"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[Entity]]:
        schemas = [each.schema for each in listings]
        answers = await database.run(_PAGES, schemas=schemas, after=after or "", limit=first + 1)
        return [Page.of(rows, first, Entity.of) for rows in answers]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return list(await database.run(_COUNTS, schemas=[each.schema for each in listings]))
