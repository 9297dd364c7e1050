"""Soft deletion, its undoing, and purging."""

from typing import Annotated, TypeVar

import strawberry

from gateway.api.arguments import DatasetRef, JobRef, NamespaceName, Ref, argument
from gateway.api.context import Context, Info
from gateway.api.datasets import Dataset
from gateway.api.jobs import Job
from gateway.api.namespaces import Namespace
from graph_store.deletion import set_hidden, set_namespace_hidden
from graph_store.errors import NotFound
from graph_store.model.keys import DATASET, JOB, KEY_WIDTH, NAMESPACE, namespace_key
from graph_store.purging import purge_entity, purge_namespace

E = TypeVar("E", Job, Dataset)


async def _set_hidden(context: Context, kind: type[E], ref: Ref, hidden: bool) -> E:
    key = ref.job_key if kind is Job else ref.dataset_key
    if not await set_hidden(context.database, key, hidden=hidden):
        raise ref.missing(kind.__name__.lower())
    context.forget()
    return kind.of((await context.entities([key]))[0])


async def _set_namespace_hidden(context: Context, name: str, hidden: bool) -> Namespace:
    await set_namespace_hidden(context.database, namespace_key(name), hidden=hidden)
    context.forget()
    if found := await Namespace.find(context, namespace_key(name)):
        return found
    raise NotFound(f"There is no namespace named {name!r}.")


@strawberry.type
class DeletionMutations:
    @strawberry.mutation(description="Hides a job and its runs, until it is restored or reports again.")
    async def delete_job(self, info: Info, job: JobRef) -> Job:
        return await _set_hidden(info.context, Job, job, True)

    @strawberry.mutation(
        description="Hides a dataset under all its names, until it is restored or written again."
    )
    async def delete_dataset(self, info: Info, dataset: DatasetRef) -> Dataset:
        return await _set_hidden(info.context, Dataset, dataset, True)

    @strawberry.mutation(description="Hides a namespace and all that is in it.")
    async def delete_namespace(self, info: Info, name: NamespaceName) -> Namespace:
        return await _set_namespace_hidden(info.context, name, True)

    @strawberry.mutation(description="Brings back a soft-deleted job, and its namespace.")
    async def restore_job(self, info: Info, job: JobRef) -> Job:
        return await _set_hidden(info.context, Job, job, False)

    @strawberry.mutation(description="Brings back a soft-deleted dataset, and its namespace.")
    async def restore_dataset(self, info: Info, dataset: DatasetRef) -> Dataset:
        return await _set_hidden(info.context, Dataset, dataset, False)

    @strawberry.mutation(
        description="Brings back what deleting the namespace hid; not what was deleted separately."
    )
    async def restore_namespace(self, info: Info, name: NamespaceName) -> Namespace:
        return await _set_namespace_hidden(info.context, name, False)

    @strawberry.mutation(
        description="Erases a job, dataset or namespace for good. It must be soft-deleted first."
    )
    async def purge(
        self,
        info: Info,
        id: Annotated[strawberry.ID, argument("The id of the job, dataset or namespace.")],
        confirm_name: Annotated[str, argument("Its name, to show that it is the one meant.")],
    ) -> bool:
        if len(id) != KEY_WIDTH or id[0] not in (JOB, DATASET, NAMESPACE):
            raise NotFound(f"There is no job, dataset or namespace with the id {id!r:.80}.")
        erase = purge_namespace if id[0] == NAMESPACE else purge_entity
        await erase(info.context.database, id, confirm_name)
        info.context.forget()
        return True
