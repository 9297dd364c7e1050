"""Reads the facets that carry a dataset's statistics."""

from collections.abc import Mapping
from typing import Any

from graph_store.model.statistics import ColumnFigures, Figures

_OUTPUT = {"rowCount": "added_records", "fileCount": "added_files", "size": "added_bytes"}
_QUALITY = {"rowCount": "total_records", "fileCount": "total_files", "bytes": "total_bytes"}
_COMMIT = {
    "totalRecords": "total_records",
    "totalDataFiles": "total_files",
    "totalFilesSizeInBytes": "total_bytes",
    "addedRecords": "added_records",
    "addedDataFiles": "added_files",
    "addedFilesSizeInBytes": "added_bytes",
    "removedRecords": "deleted_records",
    "removedDataFiles": "deleted_files",
    "removedFilesSizeInBytes": "deleted_bytes",
    "addedDeleteFiles": "added_delete_files",
    "removedDeleteFiles": "removed_delete_files",
}


def read_figures(facets: Mapping[str, Any]) -> dict[str, Figures]:
    found = {}
    if isinstance(said := facets.get("outputStatistics"), dict):
        found["outputStatistics"] = Figures(_counts(said, _OUTPUT))
    if isinstance(said := facets.get("icebergCommitReport"), dict):
        found["icebergCommitReport"] = Figures(_counts(said.get("commitMetrics"), _COMMIT))
    if isinstance(said := facets.get("dataQualityMetrics"), dict):
        found["dataQualityMetrics"] = Figures(_counts(said, _QUALITY), _columns(said.get("columnMetrics")))
    return found


def _counts(said: object, names: Mapping[str, str]) -> dict[str, int]:
    if not isinstance(said, dict):
        return {}
    return {ours: count for theirs, ours in names.items() if (count := _count(said.get(theirs))) is not None}


def _columns(said: object) -> list[ColumnFigures]:
    return [
        ColumnFigures(
            name,
            value_count=_count(metrics.get("count")),
            null_count=_count(metrics.get("nullCount")),
            distinct_count=_count(metrics.get("distinctCount")),
            lower_bound=_bound(metrics.get("min")),
            upper_bound=_bound(metrics.get("max")),
        )
        for name, metrics in (sorted(said.items()) if isinstance(said, dict) else ())
        if isinstance(metrics, dict)
    ]


def _count(value: object) -> int | None:
    """The specification types some counts as numbers, and dbt writes -1 for unknown."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if type(value) is int and 0 <= value < 2**63 else None


def _bound(value: object) -> str | None:
    return str(value) if isinstance(value, int | float | str) else None
