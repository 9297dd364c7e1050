"""Registered datasets: what they should be, where they lie, and how jobs disagree."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self

import strawberry

from gateway.api import datasets, registry
from gateway.api.arguments import Ref, about, argument
from gateway.api.context import Context, Info
from gateway.api.declared import checked_dataset, checked_description, checked_name
from gateway.api.execution import Date, DateTime, batched
from gateway.api.fields import FieldChange
from gateway.registry import check_schema_name, drift, publish_path_for, raw_path_for
from graph_store.blobs import schemas
from graph_store.model import events
from graph_store.model import registry as model
from graph_store.model.keys import KEY_WIDTH
from graph_store.reading.entities import Entity, refs
from graph_store.registry.registrations import register_dataset, registrations
from graph_store.registry.schemas import version_fields

if TYPE_CHECKING:
    from gateway.api.datasets import Dataset

ReportDate = Annotated[Date, argument("The day that the data is for.")]
ReportVersion = Annotated[int, argument("Which delivery of that day's data, from 1.")]


@strawberry.type(description="What a dataset was declared to be, as one `registerDataset` left it.")
class Registration:
    version: int = about("From 1. Each `registerDataset` adds one.")
    created_at: DateTime = about("When it was made.")
    created_by: str | None = about("Who made it; null on an open gateway.")
    raw_path: str = about("Where the data arrives.")
    publish_path: str = about("Where the data is published.")
    schema_version_key: strawberry.Private[str]
    written_schema: strawberry.Private[str | None]  # the blob of the dataset's latest version that has one

    @classmethod
    def of(cls, registration: model.Registration, dataset: Entity) -> Self:
        written = dataset.dataset.versioned_schema
        return cls(
            version=registration.number,
            created_at=DateTime(registration.at),
            created_by=registration.author,
            raw_path=registration.raw_path,
            publish_path=registration.publish_path,
            schema_version_key=registration.schema_version,
            written_schema=written[1] if written else None,
        )

    @batched(description="The schema that the dataset should have.")
    @staticmethod
    async def schema_version(
        registrations: Sequence[Registration], context: Context
    ) -> list[registry.SchemaVersion]:
        keys = [each.schema_version_key for each in registrations]
        return await registry.SchemaVersion.existing(context, keys)

    @batched(description="Whether anything is at `rawPath`. Null outside the storage roots.")
    @staticmethod
    async def raw_path_exists(registrations: Sequence[Registration], context: Context) -> list[bool | None]:
        return await _exist(context, [each.raw_path for each in registrations])

    @batched(description="Whether anything is at `publishPath`. Null outside the storage roots.")
    @staticmethod
    async def publish_path_exists(
        registrations: Sequence[Registration], context: Context
    ) -> list[bool | None]:
        return await _exist(context, [each.publish_path for each in registrations])

    @strawberry.field(description="Where one day's data arrives, such as `<rawPath>/2024/03/07/v1`.")
    def raw_path_for(self, report_date: ReportDate, report_version: ReportVersion = 1) -> str:
        return raw_path_for(self.raw_path, report_date, report_version)

    @strawberry.field(description="The partition under `publishPath` in which one day's data is published.")
    def publish_path_for(self, report_date: ReportDate, report_version: ReportVersion = 1) -> str:
        return publish_path_for(self.publish_path, report_date, report_version)

    @batched(
        description="How the schema that the dataset was last written with differs from the registered one. "
        "Empty until a version has a schema."
    )
    @staticmethod
    async def drift(registrations: Sequence[Registration], context: Context) -> list[list[FieldChange]]:
        asked = [(each.schema_version_key, each.written_schema or "") for each in registrations]
        pairs = list({pair for pair in asked if pair[1]})
        registered, written, names = await asyncio.gather(
            context.load(version_fields, [version for version, _ in pairs]),
            context.load(schemas, [blob for _, blob in pairs]),
            # Types are spelt as the store of the name that they were reported with spells them.
            context.load(refs, [blob[:KEY_WIDTH] for _, blob in pairs]),
        )
        found = {
            pair: await asyncio.to_thread(_drift, before or (), after, name.namespace)
            for pair, before, after, name in zip(pairs, registered, written, names, strict=True)
            if after and name
        }
        return [found.get(pair, []) for pair in asked]


def _drift(
    before: Sequence[events.Field], after: Sequence[events.Field], namespace: str
) -> list[FieldChange]:
    changes = drift([(f.name, f.type) for f in before], [(f.name, f.type) for f in after], namespace)
    return list(map(FieldChange.of, changes))


async def _exist(context: Context, paths: list[str]) -> list[bool | None]:
    """One at a time, so that the query's time limit ends the work."""
    found = {path: await context.service.storage.exists(path) for path in set(paths)}
    return [found[path] for path in paths]


async def registrations_of(
    context: Context, owners: Sequence[Entity], number: int | None = None
) -> list[Registration | None]:
    """Each dataset's latest, or that of this number. Names that were registered apart may each have one."""
    slots = [
        [model.registration_slot(name, held[0] if number is None else number) for name in owner.names]
        if (held := owner.dataset.registered)
        else []
        for owner in owners
    ]
    stored = iter(await context.load(registrations, [slot for own in slots for slot in own]))
    found = [list(filter(None, [next(stored) for _ in own])) for own in slots]
    return [
        Registration.of(max(own, key=lambda each: each.at), owner) if own else None
        for own, owner in zip(found, owners, strict=True)
    ]


@strawberry.input(description="What a dataset should be.")
class RegistrationInput:
    dataset: Ref = about("A new dataset, or any name of one that jobs have reported.")
    description: str | None = about("Sets the dataset's description; left out, that stays.", default=None)
    schema_name: str = about("The schema that it should have.")
    schema_version: int | None = about("Which version of that schema; the latest if left out.", default=None)
    raw_path: str = about("Where the data arrives. It need not exist.")
    publish_path: str = about("Where the data is published. It need not exist.")
    base_version: int | None = about(
        "If this is given and is not the latest registration (0 for none), it is a CONFLICT.", default=None
    )


@strawberry.type
class RegistrationMutations:
    @strawberry.mutation(description="Binds a dataset to a schema's version and to its paths.")
    async def register_dataset(
        self, info: Info, input: Annotated[RegistrationInput, argument("What to register.")]
    ) -> Annotated[Dataset, strawberry.lazy("gateway.api.datasets")]:
        context, settings = info.context, info.context.settings
        check_schema_name(input.schema_name)
        ref = checked_dataset(input.dataset, settings)
        declared = model.Declaration(
            input.schema_name,
            input.schema_version,
            checked_name("rawPath", input.raw_path.strip(), settings),
            checked_name("publishPath", input.publish_path.strip(), settings),
            checked_description(input.description),
        )
        await register_dataset(context.database, ref, declared, input.base_version, context.viewer.name)
        context.forget()
        return datasets.Dataset.of((await context.entities([ref.key]))[0])
