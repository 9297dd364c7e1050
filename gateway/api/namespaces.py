"""Namespaces."""

from collections.abc import Sequence
from typing import Self

import strawberry

from gateway.api.arguments import After, First, IncludeDeleted, NamespaceName, about
from gateway.api.context import Context, Info
from gateway.api.datasets import Dataset
from gateway.api.entities import Node, date_time
from gateway.api.execution import DateTime, batched
from gateway.api.jobs import Job
from gateway.api.paging import Connection, connection, connections
from graph_store.model.keys import DATASET, JOB, namespace_key
from graph_store.reading import entities as stored
from graph_store.reading.entity_lists import EntityList, NamespaceList


@strawberry.type(description="Where jobs run, or where datasets are kept.")
class Namespace(Node):
    name: str = about("Exactly as it was reported.")
    description: str | None = about("The one that a user set.")
    deleted_at: DateTime | None = about("When it was soft-deleted, if it is.")

    @classmethod
    def of(cls, found: stored.Namespace) -> Self:
        return cls(
            id=strawberry.ID(found.key),
            name=found.name,
            description=found.description,
            deleted_at=date_time(found.deleted_at),
        )

    @classmethod
    async def find(cls, context: Context, key: str) -> Self | None:
        """Hidden or not."""
        (found,) = await context.load(stored.namespaces, [key])
        return cls.of(found) if found else None

    @batched(description="Its jobs, by name.")
    @staticmethod
    async def jobs(
        namespaces: Sequence["Namespace"], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[Job]]:
        listings = [EntityList(JOB, namespace=namespace.name) for namespace in namespaces]
        return await connections(context, listings, first, after, Job.of)

    @batched(description="The datasets that have a name in it, by name.")
    @staticmethod
    async def datasets(
        namespaces: Sequence["Namespace"], context: Context, first: First = 50, after: After = None
    ) -> list[Connection[Dataset]]:
        listings = [EntityList(DATASET, namespace=namespace.name) for namespace in namespaces]
        return await connections(context, listings, first, after, Dataset.of)


@strawberry.type
class NamespaceQueries:
    @strawberry.field(description="One namespace.")
    async def namespace(
        self, info: Info, name: NamespaceName, include_deleted: IncludeDeleted = False
    ) -> Namespace | None:
        found = await Namespace.find(info.context, namespace_key(name))
        return found if found and (include_deleted or found.deleted_at is None) else None

    @strawberry.field(description="All namespaces, by name.")
    async def namespaces(
        self, info: Info, include_deleted: IncludeDeleted = False, first: First = 50, after: After = None
    ) -> Connection[Namespace]:
        return await connection(info.context, NamespaceList(include_deleted), first, after, Namespace.of)
