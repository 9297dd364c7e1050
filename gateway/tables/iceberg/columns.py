"""Adds up the per-column metrics of data files. A figure that any file lacks is unknown."""

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from pyiceberg.conversions import from_bytes
from pyiceberg.manifest import DataFile
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import (
    DoubleType,
    FloatType,
    GeographyType,
    GeometryType,
    IcebergType,
    PrimitiveType,
    TimestampNanoType,
    TimestamptzNanoType,
    UUIDType,
)
from pyiceberg.utils.datetime import micros_to_timestamp

from gateway.tables.iceberg.fields import Column
from graph_store.model.statistics import ColumnFigures


class Metrics(NamedTuple):
    """One column over some files. None is unknown; a bound is `()` if no value has one, else `(value,)`."""

    values: int | None = 0
    nulls: int | None = 0
    nans: int | None = 0
    size: int | None = 0
    lower: tuple[Any, ...] | None = ()
    upper: tuple[Any, ...] | None = ()


def metrics_of(file: DataFile, column: Column, highest_field_id: int | None) -> Metrics:
    """`highest_field_id` is that of the table's schema when the file was added."""
    key, kind = column.source.field_id, column.source.field_type
    values, nulls, nans, size, lower, upper = (
        _get(metric, key)
        for metric in (
            file.value_counts,
            file.null_value_counts,
            file.nan_value_counts,
            file.column_sizes,
            file.lower_bounds,
            file.upper_bounds,
        )
    )
    if not file.record_count:
        return Metrics(size=size or 0)
    if values is None and highest_field_id is not None and key > highest_field_id:
        if column.null_in_older_files:
            return Metrics(file.record_count, file.record_count)
        if column.source.initial_default is None:
            return Metrics(None, None)
    if values is not None and values == (nulls or 0) + (nans or 0):
        return Metrics(values, nulls, nans or 0, size)
    return Metrics(values, nulls, nans, size, _decode(kind, lower), _decode(kind, upper))


def combine(parts: Sequence[Metrics]) -> Metrics:
    if not parts:
        return Metrics()
    values, nulls, nans, sizes, lowers, uppers = zip(*parts, strict=True)
    return Metrics(
        _sum(values), _sum(nulls), _sum(nans), _sum(sizes), _extreme(min, lowers), _extreme(max, uppers)
    )


def column_statistics(column: Column, metrics: Metrics, distinct: int | None) -> ColumnFigures:
    kind = column.source.field_type
    return ColumnFigures(
        name=column.field.name,
        type=column.field.type,
        value_count=metrics.values,
        null_count=metrics.nulls,
        nan_count=metrics.nans if isinstance(kind, FloatType | DoubleType) else None,
        distinct_count=distinct,
        size_bytes=metrics.size,
        lower_bound=_text(kind, metrics.lower[0]) if metrics.lower else None,
        upper_bound=_text(kind, metrics.upper[0]) if metrics.upper else None,
    )


def _get(metric: Mapping[int, Any] | None, key: int) -> Any:
    return None if metric is None else metric.get(key)


def _sum(counts: Sequence[Any]) -> int | None:
    return None if None in counts else sum(counts)


def _extreme(pick: Callable[..., Any], bounds: Iterable[Any]) -> Any:
    return None if None in bounds else pick(filter(None, bounds), default=())


def _decode(kind: IcebergType, bound: bytes | None) -> tuple[Any] | None:
    if bound is None or not isinstance(kind, PrimitiveType):
        return None
    if isinstance(kind, GeometryType | GeographyType):  # The corners of a box have no order.
        return None
    try:
        value: Any = from_bytes(kind, bound)
    except (struct.error, ValueError):
        return None
    return None if value is None or value != value else (value,)  # Early writers let NaN into bounds.


def _text(kind: IcebergType, value: Any) -> str | None:
    try:
        if isinstance(kind, UUIDType):
            return str(UUID(bytes=value))
        if isinstance(kind, TimestampNanoType | TimestamptzNanoType):
            moment = micros_to_timestamp(value // 1000).isoformat(timespec="microseconds")
            return f"{moment}{value % 1000:03}{'+00:00' if isinstance(kind, TimestamptzNanoType) else ''}"
        return IdentityTransform().to_human_string(kind, value)
    except (OverflowError, ValueError):  # Such as a date beyond the year 9999.
        return None
