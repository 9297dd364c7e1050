"""Jobs and datasets with what a query is about to ask of them, as a statement costs more than its rows."""

from collections.abc import Callable, Collection, Mapping
from enum import Flag, auto
from functools import cache
from typing import Any

from graph_store import codec
from graph_store.allowance import inflated
from graph_store.blobs import raw_facets, schemas
from graph_store.database import Runs
from graph_store.model.events import Field
from graph_store.model.keys import KEY_WIDTH
from graph_store.model.runs import Run
from graph_store.reading import history
from graph_store.reading.entities import (
    ENTITY,
    HEAD,
    SIDES,
    by_any_key,
    datasets_of_jobs,
    entities,
    sides_by_job,
)

_BLOB_WIDTH = 2 * KEY_WIDTH - 1


class Ahead(Flag):
    SCHEMA = auto()
    LATEST_RUN = auto()
    SIDES = auto()
    FACETS = auto()


# Each is a fetch that is then spared, the statement that stands in for it given `heads`, and its reader.
_PARTS: dict[Ahead, tuple[object, str, Callable[[Any], Mapping[str, object]]]] = {
    Ahead.SCHEMA: (
        schemas,
        "MATCH (b:Blob {key: e.current}) RETURN [b.key, b.meaning]",
        lambda rows: {key: codec.unpack(meaning, list[Field]) for key, meaning in rows},
    ),
    Ahead.LATEST_RUN: (
        history.runs,
        "MATCH (r:Run {key: e.current}) RETURN [r.key, r.state]",
        lambda rows: {key: codec.unpack(state, Run) for key, state in rows},
    ),
    Ahead.SIDES: (datasets_of_jobs, f"WITH e AS job WHERE job:Job RETURN {SIDES}", sides_by_job),
    Ahead.FACETS: (
        raw_facets,
        f"""UNWIND range(0, size(e.blobs) - 1, {_BLOB_WIDTH}) AS at
        MATCH (b:Blob {{key: substring(e.blobs, at, {_BLOB_WIDTH})}}) RETURN [b.key, b.raw]""",
        inflated,
    ),
}


@cache
def _statement(ahead: Ahead) -> str:
    parts = "".join(f", COLLECT {{ UNWIND heads AS e {_PARTS[part][1]} }}" for part in ahead)
    return f"""
    UNWIND $keys AS key {HEAD}
    WITH collect([key, {ENTITY}]) AS rows, collect(e) AS heads
    RETURN [rows{parts}]
    """


async def entities_ahead(database: Runs, keys: Collection[str], ahead: Ahead) -> dict[Any, Mapping[str, Any]]:
    """What `entities` and the other fetches would return, by fetch."""
    rows, *parts = await database.run(_statement(ahead), keys=list(keys))
    found = {_PARTS[part][0]: _PARTS[part][2](each) for part, each in zip(ahead, parts, strict=True)}
    return {entities: by_any_key(rows), **found}
