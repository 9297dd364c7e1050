"""What jobs and datasets have in common."""

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Annotated, Self

import strawberry

from gateway.api.arguments import FacetNames, about, argument
from gateway.api.context import Context
from gateway.api.execution import JSON, DateTime, batched
from gateway.api.facets import from_blobs
from graph_store.model.facts import Facts
from graph_store.model.keys import Ref
from graph_store.model.runs import RunState
from graph_store.reading import entities as stored
from graph_store.reading.entity_lists import Deleted, EntityList

strawberry.enum(RunState, description="A run's state. It is UNKNOWN until it reports a start or an end.")
strawberry.enum(Deleted, name="DeletedFilter", description="Whether a list has what is soft-deleted.")


@strawberry.enum(description="The order of a list of jobs or datasets.")
class EntityOrder(Enum):
    NAME = strawberry.enum_value("NAME", description="By name, then namespace.")
    RECENTLY_UPDATED = strawberry.enum_value("RECENTLY_UPDATED", description="By latest event, newest first.")


OrderBy = Annotated[EntityOrder, argument("The order of the list.")]


def date_time(microseconds: int | None) -> DateTime | None:
    return None if microseconds is None else DateTime(microseconds)


@strawberry.interface(description="Anything that `node` can find by its id.")
class Node:
    id: strawberry.ID = about("Opaque, and the same in every installation.")


@strawberry.type(description="A person or team, from the `ownership` facet.")
class Owner:
    name: str = about("Who it is, such as `team:growth`.")
    type: str | None = about("Their role, such as MAINTAINER.")


@strawberry.type(description="A label, reported in the `tags` facet or set by a user.")
class Tag:
    key: str = about("Its name.")
    value: str | None = about("Its value.")


def tags_of(facts: Facts) -> dict[str | None, list[Tag]]:
    """By column; the entity's own are under None."""
    tags: dict[str | None, list[Tag]] = {}
    for tag in facts.tags:
        tags.setdefault(tag.column, []).append(Tag(key=tag.key, value=tag.value))
    return tags


@strawberry.interface(description="A job or a dataset.")
class Entity(Node):
    namespace: str = about("Its namespace, exactly as it was reported.")
    name: str = about("Its name, exactly as it was reported.")

    @classmethod
    def named(cls, ref: Ref) -> Self:
        return cls(id=ref.key, namespace=ref.namespace, name=ref.name)  # type: ignore[arg-type]

    @classmethod
    def of(cls, entity: stored.Entity) -> Self:
        return cls.named(entity.ref)

    @classmethod
    async def visible(cls, context: Context, keys: Iterable[str | None]) -> list[Self | None]:
        return [cls.of(entity) if entity else None for entity in await context.visible(keys)]

    @batched(description="The one that a user set, else that of the `documentation` facet.")
    @staticmethod
    async def description(entities: Sequence["Entity"], context: Context) -> list[str | None]:
        return [entity.facts.description for entity in await loaded(context, entities)]

    @batched(description="From the `ownership` facet.")
    @staticmethod
    async def owners(entities: Sequence["Entity"], context: Context) -> list[list[Owner]]:
        return [
            [Owner(name=owner.key, type=owner.value) for owner in entity.facts.owners]
            for entity in await loaded(context, entities)
        ]

    @batched(description="Those of the `tags` facet, as users have changed them.")
    @staticmethod
    async def tags(entities: Sequence["Entity"], context: Context) -> list[list[Tag]]:
        return [tags_of(entity.facts).get(None, []) for entity in await loaded(context, entities)]

    @batched(description="The time of its first event.")
    @staticmethod
    async def created_at(entities: Sequence["Entity"], context: Context) -> list[DateTime]:
        return [DateTime(entity.facts.period[0]) for entity in await loaded(context, entities)]

    @batched(description="The time of its latest event.")
    @staticmethod
    async def updated_at(entities: Sequence["Entity"], context: Context) -> list[DateTime]:
        return [DateTime(entity.facts.period[1]) for entity in await loaded(context, entities)]

    @batched(description="When it was soft-deleted, if it is.")
    @staticmethod
    async def deleted_at(entities: Sequence["Entity"], context: Context) -> list[DateTime | None]:
        return [date_time(entity.deleted_at) for entity in await loaded(context, entities)]

    @batched(description="The latest facet of each name, as it was reported.")
    @staticmethod
    async def facets(
        entities: Sequence["Entity"],
        context: Context,
        names: FacetNames = None,
    ) -> list[JSON]:
        found = await loaded(context, entities)
        return await from_blobs(
            context, [{n: f.blob for n, f in each.facts.facets.items()} for each in found], names
        )


async def loaded(context: Context, entities: Sequence[Entity]) -> list[stored.Entity]:
    return await context.entities([entity.id for entity in entities])


@strawberry.input(description="Narrows a list of datasets. Every condition that is given must hold.")
class DatasetFilter:
    namespace: str | None = about("It has a name in this namespace.", default=None)
    name_contains: str | None = about("One of its names has this text, in any letter case.", default=None)
    tag: str | None = about("It has a tag with this key.", default=None)
    owner: str | None = about("It has an owner of this name.", default=None)
    inactive_since: DateTime | None = about("No event has named it since.", default=None)
    deleted: Deleted = about("Whether to list what is soft-deleted.", default=Deleted.EXCLUDE)

    def listing(self, kind: str, order: EntityOrder) -> EntityList:
        return EntityList(kind, order is EntityOrder.RECENTLY_UPDATED, **vars(self))
