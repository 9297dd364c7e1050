"""Users' corrections: tags, descriptions and aliases."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

import strawberry

from gateway.api.arguments import DatasetRef, Ref, argument
from gateway.api.columns import known_columns, parse_column_id
from gateway.api.context import Context, Info
from gateway.api.datasets import Dataset
from gateway.api.declared import checked_description
from gateway.api.entities import Node
from gateway.api.lineage import entity_named
from gateway.api.namespaces import Namespace
from gateway.api.unknown import UnknownColumn
from graph_store import edits
from graph_store.errors import BadInput, LimitExceeded, NotFound
from graph_store.model.keys import COLUMN, DATASET, JOB, NAMESPACE

Tagged = Annotated[strawberry.ID, argument("The id of a job, dataset or column.")]
Key = Annotated[str, argument("The tag's name.")]


def _absent(id_: str) -> NotFound:
    return NotFound(f"Nothing has the id {id_!r}, or it is soft-deleted and must be restored first.")


async def _edited(context: Context, id_: str, edit: Callable[[str, str | None], Awaitable[bool]]) -> Node:
    """Makes an edit, given the key of a job or dataset and perhaps a column's name."""
    if id_[:1] not in (JOB, DATASET, COLUMN):
        raise BadInput(
            f"{id_!r} is not the id of a job, dataset or column. A namespace takes only a description."
        )
    key, column = (parse_column_id(id_) or ("", None)) if id_[0] == COLUMN else (id_, None)
    (found,) = await context.visible([key])
    if found is None or (column is not None and key[0] != DATASET):
        raise _absent(id_)
    node: Node = entity_named(found.ref)
    if column is not None:
        (known,) = await known_columns(context, [Dataset.of(found)], column)
        if known is None:
            raise UnknownColumn(found.ref, column)
        node = known
    if not await edit(key, column):
        raise _absent(id_)
    context.forget()
    return node


def _check_tag(context: Context, key: str, value: str | None) -> None:
    if not key.strip():
        raise BadInput("A tag's `key` must not be blank.")
    if max(len(key), len(value or "")) > (most := context.settings.max_name_length):
        raise LimitExceeded(
            f"A tag's key and value take up to {most:,} characters each (GATEWAY_MAX_NAME_LENGTH)."
        )


async def _dataset(context: Context, ref: Ref) -> Dataset:
    (found,) = await context.visible([ref.dataset_key])
    if found is None:
        raise ref.missing("dataset")
    return Dataset.of(found)


@strawberry.type
class EditMutations:
    @strawberry.mutation(
        description="Tags a job, dataset or column. It overrides a reported tag of that key."
    )
    async def add_tag(
        self, info: Info, id: Tagged, key: Key, value: Annotated[str | None, argument("Its value.")] = None
    ) -> Node:
        _check_tag(info.context, key, value)
        return await _edited(
            info.context, id, partial(edits.add_tag, info.context.database, tag=key, value=value)
        )

    @strawberry.mutation(description="Removes a tag, which stays away even if events report it again.")
    async def remove_tag(self, info: Info, id: Tagged, key: Key) -> Node:
        return await _edited(info.context, id, partial(edits.remove_tag, info.context.database, tag=key))

    @strawberry.mutation(description="Overrides the reported description.")
    async def set_description(
        self,
        info: Info,
        id: Annotated[strawberry.ID, argument("The id of a namespace, job, dataset or column.")],
        description: Annotated[str | None, argument("Null removes the override.")] = None,
    ) -> Node:
        context = info.context
        description = checked_description(description)
        if not id.startswith(NAMESPACE):
            return await _edited(
                context, id, partial(edits.describe, context.database, description=description)
            )
        context.forget()
        described = await edits.describe_namespace(context.database, id, description)
        if described and (found := await Namespace.find(context, id)):
            return found
        raise _absent(id)

    @strawberry.mutation(description="Makes two datasets one, with the lineage and history of both.")
    async def link_alias(
        self,
        info: Info,
        dataset: DatasetRef,
        alias: Annotated[
            Ref, argument("A name that events have given, which becomes one of its other names.")
        ],
    ) -> Dataset:
        context = info.context
        if dataset.dataset_key == alias.dataset_key:
            raise BadInput("`dataset` and `alias` are the same name.")
        await _dataset(context, dataset)
        if not await edits.link_alias(context.database, dataset.dataset_key, alias.dataset_key):
            raise alias.missing("dataset")
        context.forget()
        return await _dataset(context, dataset)

    @strawberry.mutation(description="Makes the name a dataset of its own again, whatever later events say.")
    async def unlink_alias(
        self, info: Info, alias: Annotated[Ref, argument("Any of a dataset's names, the shown one included.")]
    ) -> Dataset:
        context = info.context
        await _dataset(context, alias)
        if not await edits.unlink_alias(context.database, alias.dataset_key):
            raise alias.missing("dataset")
        context.forget()
        return Dataset.of((await context.entities([alias.dataset_key]))[0])
