"""What has the gateway look at a table's files: importing Iceberg snapshots, and cleaning Parquet files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Self

import strawberry

from gateway.api import datasets, registrations
from gateway.api.arguments import DatasetRef, Ref, about, argument
from gateway.api.context import Context, Info
from gateway.api.declared import checked_dataset, checked_name
from gateway.api.entities import date_time
from gateway.api.execution import DateTime, Long
from gateway.tables import results
from gateway.tables.locations import file_location, folder_named
from gateway.tables.results import InvalidReason
from graph_store.errors import BadInput, NotFound
from graph_store.imports import import_snapshots
from graph_store.model.keys import dataset_ref, now
from graph_store.reading.entities import Entity, refs
from graph_store.registry.registrations import publish_paths

if TYPE_CHECKING:
    from gateway.api.datasets import Dataset

strawberry.enum(
    InvalidReason,
    description="Why a file is invalid. A CORRUPT_COMMITTED one is never moved: the table still lists it.",
)


@strawberry.enum(description="What a cleanup does with the invalid files.")
class CleanMode(Enum):
    DRY_RUN = strawberry.enum_value("DRY_RUN", description="Lists them, and changes nothing.")
    REPAIR = strawberry.enum_value("REPAIR", description="Moves them to a backup.")


@strawberry.type(description="A Parquet file that is corrupt, or that no commit lists.")
class InvalidFile:
    path: str = about("Relative to the table's folder.")
    size_bytes: Long = about("Its size.")
    reason: InvalidReason = about("Why it is invalid.")
    moved: bool = about("Whether it is in the backup now.")
    kept_because: str | None = about("Why it was, or would be, left in place.")


@strawberry.type(description="What a dry run found, or what a repair moved.")
class FileCleanup:
    backup: strawberry.ID | None = about("Null for a dry run, and for a repair that had nothing to move.")
    table_path: str = about("The table's folder, with links resolved.")
    backup_path: str | None = about("The backup's folder.")
    at: DateTime = about("When the table was scanned.")
    undone_at: DateTime | None = about("When the last of its files was put back.")
    found: strawberry.Private[Sequence[results.InvalidFile]]

    @classmethod
    def of(cls, cleanup: results.FileCleanup) -> Self:
        return cls(
            backup=strawberry.ID(cleanup.backup) if cleanup.backup else None,
            table_path=cleanup.table_path,
            backup_path=cleanup.backup_path,
            at=DateTime(cleanup.at),
            undone_at=date_time(cleanup.undone_at),
            found=cleanup.files,
        )

    @strawberry.field(description="The invalid files, by path.")
    def files(self) -> list[InvalidFile]:
        return [InvalidFile(**asdict(file)) for file in self.found]


async def backups_of(context: Context, owners: Sequence[Entity], first: int) -> list[list[FileCleanup]]:
    """One dataset at a time, so that the query's time limit ends the work."""
    storage = context.service.storage
    storage.roots.require_any()
    places = await _places(context, owners)
    found = {each: await storage.backups(each, first) for each in set(places) if each}
    return [list(map(FileCleanup.of, found.get(each, ()))) for each in places]


async def _places(context: Context, owners: Sequence[Entity]) -> list[frozenset[str]]:
    """Wherever each dataset may have been cleaned, so that a new publish path strands no backup."""
    names = [name for owner in owners for name in owner.names]
    registered = [name for owner in owners if owner.dataset.registered for name in owner.names]
    files = dict(zip(names, await context.load(refs, names), strict=True))
    published = dict(zip(registered, await context.load(publish_paths, registered), strict=True))
    return [
        frozenset(path for name in owner.names for path in published.get(name) or ())
        | {path for name in owner.names if (ref := files[name]) and (path := file_location(ref))}
        for owner in owners
    ]


async def _table(context: Context, dataset: Ref) -> Entity:
    context.service.storage.roots.require_any()
    (found,) = await context.visible([dataset.dataset_key])
    if found is None:
        raise dataset.missing("dataset")
    return found


async def _folder(context: Context, dataset: Ref) -> str:
    table = await _table(context, dataset)
    (registration,) = await registrations.registrations_of(context, [table])
    if registration:
        return registration.publish_path
    names = list(filter(None, await context.load(refs, table.names)))
    return folder_named(dataset_ref(dataset.namespace, dataset.name), names)


@strawberry.type
class TableMutations:
    @strawberry.mutation(description="Makes each snapshot of an Iceberg table a version of the dataset.")
    async def import_iceberg_snapshots(
        self,
        info: Info,
        dataset: Annotated[Ref, argument("A new dataset, or any name of one that exists.")],
        metadata_path: Annotated[str, argument("A metadata file or the table's folder, in a storage root.")],
    ) -> Annotated[Dataset, strawberry.lazy("gateway.api.datasets")]:
        context, settings = info.context, info.context.settings
        ref = checked_dataset(dataset, settings)
        checked_name("metadataPath", metadata_path, settings)
        snapshots = await context.service.storage.snapshots(metadata_path)
        latest = now() + settings.max_future_hours * 3_600_000_000
        if odd := next((each for each in snapshots if not 0 <= each.at <= latest), None):
            raise BadInput(
                f"The snapshot {odd.id} is dated before 1970, or more than {settings.max_future_hours:g} "
                "hours ahead (GATEWAY_MAX_FUTURE_HOURS). Check the writer's clock."
            )
        await import_snapshots(context.database, ref, snapshots)
        context.forget()
        return datasets.Dataset.of((await context.entities([ref.key]))[0])

    @strawberry.mutation(
        description="Finds the invalid Parquet files under the dataset's registered publish path, "
        "else its `file` location. It never deletes."
    )
    async def clean_files(
        self,
        info: Info,
        dataset: DatasetRef,
        mode: Annotated[CleanMode, argument("Whether to move the files.")] = CleanMode.DRY_RUN,
        since: Annotated[DateTime | None, argument("Only files whose instant is this or later.")] = None,
        until: Annotated[DateTime | None, argument("Only files whose instant is this or earlier.")] = None,
        only: Annotated[list[str] | None, argument("Only these paths, taken from a dry run.")] = None,
    ) -> FileCleanup:
        folder, repair = await _folder(info.context, dataset), mode is CleanMode.REPAIR
        storage = info.context.service.storage
        return FileCleanup.of(await storage.clean(folder, repair=repair, since=since, until=until, only=only))

    @strawberry.mutation(description="Puts a backup's files back. It never overwrites, and can be repeated.")
    async def undo_clean_files(
        self,
        info: Info,
        dataset: DatasetRef,
        backup: Annotated[strawberry.ID, argument("From the repair, or from `Dataset.fileBackups`.")],
    ) -> FileCleanup:
        context = info.context
        (places,) = await _places(context, [await _table(context, dataset)])
        if undone := await context.service.storage.undo(sorted(places), backup):
            return FileCleanup.of(undone)
        raise NotFound(
            f"The dataset {dataset.name!r} has no backup {backup[:100]!r} inside the storage roots. "
            "`fileBackups` lists those that it has."
        )
