"""Facets of jobs and datasets, each stored once for its owner: the raw JSON, and what it means."""

from collections.abc import Iterable
from typing import TypeVar

from graph_store import codec
from graph_store.allowance import inflated
from graph_store.database import Runs
from graph_store.model.events import Field

T = TypeVar("T")

_RAW = "UNWIND $keys AS key MATCH (b:Blob {key: key}) RETURN collect([key, b.raw])"
_MEANINGS = """
UNWIND $keys AS key MATCH (b:Blob {key: key}) WHERE b.meaning IS NOT NULL
RETURN collect([key, b.meaning])
"""


async def raw_facets(database: Runs, keys: Iterable[str]) -> dict[str, bytes]:
    wanted = list(set(keys))
    rows = await database.run(_RAW, keys=wanted) if wanted else []
    return inflated(rows)


async def meanings(database: Runs, keys: Iterable[str], type_: type[T]) -> dict[str, T]:
    wanted = list(set(keys))
    rows = await database.run(_MEANINGS, keys=wanted) if wanted else []
    return {key: codec.unpack(meaning, type_) for key, meaning in rows}


async def schemas(database: Runs, keys: Iterable[str]) -> dict[str, list[Field]]:
    return await meanings(database, keys, list[Field])


async def texts(database: Runs, keys: Iterable[str]) -> dict[str, str]:
    return await meanings(database, keys, str)
