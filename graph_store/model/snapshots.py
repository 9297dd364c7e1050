"""How a snapshot that was imported from a table, and that events may report too, is one version.

The first version that events report for it carries the import. With none, the import is a version by itself.
"""

from collections.abc import Sequence, Set

from msgspec import Struct
from msgspec.structs import replace

from graph_store.model.events import EventType, Field
from graph_store.model.keys import DATASET_VERSION, KEY_WIDTH, encode_time, key_of
from graph_store.model.statistics import Figures
from graph_store.model.versions import Imported, ImportedSnapshot, Version

_ORDINAL_WIDTH = 4


class TableSnapshot(Struct):
    id: str
    at: int
    fields: tuple[Field, ...]
    figures: Figures
    protected: bool  # it is current, a branch's head or tagged


def snapshot_position(snapshot: str, at: int, ordinal: int) -> str:
    """`ordinal` keeps the snapshots of one millisecond, such as the halves of an overwrite, in order."""
    rest = f"{ordinal:0{_ORDINAL_WIDTH}x}{key_of(DATASET_VERSION, snapshot)}"
    return f"{encode_time(at)}{EventType.COMPLETE:d}{rest[:KEY_WIDTH]}"


def settled(
    stored: Sequence[Version],
    unlisted: Set[str],
    imports: Sequence[ImportedSnapshot],
    *,
    protected: bool,
    horizon: int,
) -> list[Version]:
    """What a dataset's versions of one snapshot should be, given its imports under any of its names."""
    reported = [_as_reported(version) for version in stored if not _is_only_imported(version)]
    if not imports:
        return reported
    imports = sorted(imports, key=lambda each: each.name)
    if first := min((v.position for v in reported if v.written and v.key not in unlisted), default=None):
        return [_carrying(v, imports, protected) if v.position == first else v for v in reported]
    source = imports[0]
    alone = Version(_key(source.name, source.id), source.name, source.position, snapshot=source.id)
    if alone.time < horizon and len(reported) == len(stored):
        return reported  # retention has taken it
    return [*reported, _carrying(alone, imports, protected)]


def _key(name: str, snapshot: str | None) -> str:
    return key_of(DATASET_VERSION, name, "imported", snapshot)


def _is_only_imported(version: Version) -> bool:
    return version.key == _key(version.name, version.snapshot)


def _carrying(version: Version, imports: Sequence[ImportedSnapshot], protected: bool) -> Version:
    """The figures of columns are large, so they stay in `imported` alone."""
    own, source = version.figures or Figures(), imports[0]
    return replace(
        version,
        schema=version.schema or source.schema,
        figures=Figures(own.counts | source.figures.counts, own.columns),
        protected=protected,
        imported=Imported(list(imports), version.schema, version.figures),
    )


def _as_reported(version: Version) -> Version:
    if (imported := version.imported) is None:
        return version
    return replace(version, schema=imported.schema, figures=imported.figures, protected=False, imported=None)
