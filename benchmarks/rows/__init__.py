"""The rows. A module here is found by being here, and lists its rows in `ROWS`."""

import importlib
import pkgutil

from benchmarks.row import Row

_FIRST = ["ingest", "lineage", "catalog"]


def all_rows() -> list[Row]:
    names = dict.fromkeys([*_FIRST, *(module.name for module in pkgutil.iter_modules(__path__))])
    rows = [row for name in names for row in importlib.import_module(f"{__name__}.{name}").ROWS]
    return sorted(rows, key=lambda row: row.phase)
