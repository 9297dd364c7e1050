"""What breaks if a dataset changes."""

from collections.abc import Sequence
from enum import Enum
from typing import Annotated

import strawberry

from gateway.api.arguments import DatasetRef, about, argument
from gateway.api.context import Context, Info
from gateway.api.entities import Entity, Owner
from gateway.api.lineage import entity_named
from gateway.api.unknown import UnknownColumn
from gateway.api.walks import Depth, Limit, Time, check_size, scope_of
from graph_store.blobs import schemas
from graph_store.errors import BadInput
from graph_store.model.impact import Path
from graph_store.model.keys import Ref
from graph_store.reading import entities as stored
from graph_store.reading.column_lineage import known_from_lineage
from graph_store.reading.impact import impact


@strawberry.enum(description="How sure it is that a change reaches something.")
class Certainty(Enum):
    CERTAIN = strawberry.enum_value("CERTAIN", description="Column lineage links it to a changed column.")
    POSSIBLE = strawberry.enum_value(
        "POSSIBLE",
        description="The chain crosses a job that reads the dataset and reports no column lineage.",
    )


@strawberry.type(description="A job or dataset that a change reaches.")
class Affected:
    entity: Entity = about("The job or dataset.")
    columns: list[str] = about(
        "The dataset's columns that column lineage leads to. Others may be affected too, if a job writes "
        "it without column lineage. A job has none."
    )
    depth: int = about("How many steps `path` takes.")
    certainty: Certainty = about("CERTAIN if any chain to it is.")
    keys: strawberry.Private[Path]
    refs: strawberry.Private[dict[str, Ref]]

    @strawberry.field(
        description="The shortest chain of that certainty, from the changed dataset to this entity."
    )
    def path(self) -> list[Entity]:
        return [entity_named(self.refs[key]) for key in self.keys]


@strawberry.type(description="What a change reaches, not counting the dataset that it is made to.")
class Impact:
    affected: list[Affected] = about("Nearest first.")
    truncated: bool = about("True when `limit` cut the walk short.")

    @strawberry.field(description="Whom to tell: the owners of all that is affected, by name.")
    async def owners(self, info: Info) -> list[Owner]:
        found = await info.context.entities([each.entity.id for each in self.affected])
        owners = {(owner.key, owner.value) for entity in found for owner in entity.facts.owners}
        return [
            Owner(name=name, type=role) for name, role in sorted(owners, key=lambda o: (o[0], o[1] or ""))
        ]


async def _check_columns(context: Context, dataset: stored.Entity, columns: Sequence[str]) -> None:
    key = dataset.ref.key
    linked = await known_from_lineage(context.database, {key + name for name in columns})
    if others := [name for name in columns if key + name not in linked]:
        (schema,) = await context.load(schemas, [dataset.dataset.schema])
        if unknown := set(others).difference(field.name for field in schema or ()):
            raise UnknownColumn(dataset.ref, min(unknown))


@strawberry.type
class ImpactQueries:
    @strawberry.field(description="What breaks if these columns, or the whole dataset, change.")
    async def impact(
        self,
        info: Info,
        dataset: DatasetRef,
        columns: Annotated[
            list[str] | None, argument("The columns that change; left out, all. An unknown one is NOT_FOUND.")
        ] = None,
        time: Time = None,
        depth: Depth = 20,
        limit: Limit = 2000,
    ) -> Impact:
        context, scope = info.context, scope_of(time)
        check_size(context, depth, limit)
        if columns == []:
            raise BadInput("`columns` is empty. Name some, or leave it out to mean the whole dataset.")
        (start,) = await context.visible([dataset.dataset_key])
        if start is None:
            raise dataset.missing("dataset")
        found = await impact(context.database, start.ref, columns, depth, limit, scope)
        if found.unused:
            await _check_columns(context, start, found.unused)
        affected = [
            Affected(
                entity=entity_named(found.refs[key]),
                columns=sorted(effect.columns),
                depth=effect.depth,
                certainty=Certainty.CERTAIN if effect.certain else Certainty.POSSIBLE,
                keys=effect.path,
                refs=found.refs,
            )
            for key, effect in found.effects.items()
        ]
        return Impact(affected=affected, truncated=found.truncated)
