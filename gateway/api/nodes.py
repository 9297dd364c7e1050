"""Finds anything by its id, whose first character tells its kind."""

from collections.abc import Awaitable, Callable
from typing import Annotated

import strawberry

from gateway.api.arguments import argument
from gateway.api.columns import known_columns, parse_column_id
from gateway.api.context import Context, Info
from gateway.api.datasets import Dataset
from gateway.api.entities import Node
from gateway.api.events import Event
from gateway.api.jobs import JobVersion
from gateway.api.lineage import entity_named
from gateway.api.namespaces import Namespace
from gateway.api.registry import Schema, SchemaVersion
from gateway.api.retention_sweeps import RetentionSweep
from gateway.api.runs import Run
from gateway.api.versions import DatasetVersion
from graph_store.model import keys
from graph_store.reading import history
from graph_store.reading.entities import entities
from graph_store.reading.versions import job_versions, versions


async def _entity(context: Context, id_: str) -> Node | None:
    (found,) = await context.load(entities, [id_])
    return entity_named(found.ref) if found else None


async def _column(context: Context, id_: str) -> Node | None:
    dataset, name = parse_column_id(id_) or ("", "")
    found = await _entity(context, dataset)
    return (await known_columns(context, [found], name))[0] if isinstance(found, Dataset) else None


async def _run(context: Context, id_: str) -> Node | None:
    (found,) = await context.load(history.runs, [id_])
    return Run.of(found) if found else None


async def _event(context: Context, id_: str) -> Node | None:
    (found,) = await context.load(history.events, [id_[1:]])
    return Event.of(found) if found else None


async def _job_version(context: Context, id_: str) -> Node | None:
    (found,) = await context.load(job_versions, [id_])
    return JobVersion.of(found) if found else None


async def _dataset_version(context: Context, id_: str) -> Node | None:
    (found,) = await context.load(versions, [id_])
    return DatasetVersion.of(found) if found else None


_FINDERS: dict[str, Callable[[Context, str], Awaitable[Node | None]]] = {
    keys.NAMESPACE: Namespace.find,
    keys.JOB: _entity,
    keys.DATASET: _entity,
    keys.COLUMN: _column,
    keys.RUN: _run,
    keys.SWEEP: RetentionSweep.find,
    keys.EVENT: _event,
    keys.JOB_VERSION: _job_version,
    keys.DATASET_VERSION: _dataset_version,
    keys.SCHEMA: Schema.find,
    keys.SCHEMA_VERSION: SchemaVersion.find,
}


async def find_node(context: Context, id_: str) -> Node | None:
    find = _FINDERS.get(id_[:1])
    return await find(context, id_) if find else None


@strawberry.type
class NodeQueries:
    @strawberry.field(description="Anything, by its id. It finds soft-deleted things too.")
    async def node(self, info: Info, id: Annotated[strawberry.ID, argument("Its id.")]) -> Node | None:
        return await find_node(info.context, id)
