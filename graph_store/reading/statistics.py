"""A version's statistics: its table's, its writer's, what readers measured, and last, differences."""

from collections.abc import Sequence

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.keys import KEY_WIDTH, TIME_WIDTH, ListOf
from graph_store.model.statistics import Figures, combined, with_differences
from graph_store.model.versions import Version
from graph_store.reading.paging import END
from graph_store.reading.reads import following
from graph_store.reading.versions import VersionList

# The latest measurement in each window, but for one by the version's own run, which read the one before.
_MEASUREMENTS = f"""
UNWIND $windows AS window
RETURN collect(COLLECT {{
  UNWIND window.lists AS list
  CALL (window, list) {{
    MATCH (m:Mark) USING INDEX m:Mark(slot)
    WHERE m.slot > list + window.low AND m.slot < list + window.high AND NOT m.slot ENDS WITH window.run
    RETURN m ORDER BY m.slot DESC LIMIT 1
  }}
  RETURN m.figures ORDER BY substring(m.slot, {KEY_WIDTH}) DESC, m.slot LIMIT 1
}})
"""


async def statistics(database: Runs, histories: Sequence[tuple[Version, Sequence[str]]]) -> list[Figures]:
    """Of each version, given its dataset's names."""
    earlier = [VersionList(names, high=version.position) for version, names in histories]
    befores, afters = await VersionList.firsts(database, earlier), await following(database, histories)
    windows: dict[str, tuple[Version, dict[str, object]]] = {}
    for (version, names), before, after in zip(histories, befores, afters, strict=True):
        windows[version.key] = version, _window(version, after, names)
        if before:
            windows[before.key] = before, _window(before, version, names)
    measured = await database.run(_MEASUREMENTS, windows=[window for _, window in windows.values()])
    figures = {
        version.key: combined([*_written(version), *(codec.unpack(row, Figures) for row in rows)])
        for (version, _), rows in zip(windows.values(), measured, strict=True)
    }
    return [
        with_differences(figures[version.key], figures[before.key] if before else Figures())
        for (version, _), before in zip(histories, befores, strict=True)
    ]


def _written(version: Version) -> list[Figures]:
    imports = version.imported.snapshots if version.imported else []
    return [*(each.figures for each in imports[:1]), version.figures or Figures()]


def _window(version: Version, successor: Version | None, names: Sequence[str]) -> dict[str, object]:
    return {
        "lists": [ListOf.MEASUREMENTS.of(name) for name in names],
        "low": version.position[:TIME_WIDTH],
        "high": successor.position[:TIME_WIDTH] if successor else END,
        "run": version.run or END,
    }
