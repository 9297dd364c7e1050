"""A version's statistics, and how those of several sources combine. None means unknown."""

from collections.abc import Iterable

from msgspec import Struct


class ColumnFigures(Struct, omit_defaults=True):
    name: str
    type: str | None = None
    value_count: int | None = None
    null_count: int | None = None
    nan_count: int | None = None
    distinct_count: int | None = None
    size_bytes: int | None = None
    lower_bound: str | None = None
    upper_bound: str | None = None


class Figures(Struct, array_like=True):
    """`counts` is keyed like `total_records`, `added_files` or `deleted_bytes`."""

    counts: dict[str, int] = {}
    columns: list[ColumnFigures] = []


def combined(sources: Iterable[Figures]) -> Figures:
    """Each figure from the first source that knows it. Nothing is summed."""
    counts: dict[str, int] = {}
    columns: dict[str, ColumnFigures] = {}
    for source in sources:
        counts = source.counts | counts
        for column in source.columns:
            known = columns.setdefault(column.name, ColumnFigures(column.name))
            for figure in column.__struct_fields__:
                if getattr(known, figure) is None:
                    setattr(known, figure, getattr(column, figure))
    return Figures(counts, list(columns.values()))


def with_differences(figures: Figures, before: Figures) -> Figures:
    """Where only totals are known, what was added or deleted since the version before."""
    counts = dict(figures.counts)
    for unit in ("records", "files", "bytes"):
        total, added, deleted = f"total_{unit}", f"added_{unit}", f"deleted_{unit}"
        if total in counts and total in before.counts and added not in counts and deleted not in counts:
            change = counts[total] - before.counts[total]
            counts[added if change >= 0 else deleted] = abs(change)
    return Figures(counts, figures.columns)
