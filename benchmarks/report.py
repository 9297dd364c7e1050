"""The results as Markdown."""

import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import psutil

from benchmarks.row import Row
from benchmarks.timing import Budget, Figure

Figures = Mapping[str, Figure]
"""By the name of the row. One that was not measured, or failed, is absent."""


def method(budget: Budget) -> str:
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    return (
        f"{psutil.cpu_count()} cores ({model[1] if model else platform.machine()}), shared by client and"
        f" servers; {psutil.virtual_memory().total / 2**30:.0f} GB; {platform.system()};"
        f" Python {platform.python_version()}. A query is timed over HTTP {budget.requests} times or for"
        f" {budget.seconds:g} s, after a warm-up of as many requests or {budget.seconds / 2:g} s."
        " Times are medians; p99 is the 99th percentile, and n the number of requests."
        " Size is the median number of nodes or items in an answer."
    )


def beside_peer(rows: Iterable[Row], ours: Figures, theirs: Figures) -> str:
    lines = []
    for row in rows:
        our, their = ours.get(row.name), theirs.get(row.name)
        lead = our.lead_over(their) if our and their else None
        goal = _bound(row, our)
        if row.peer:
            goal = _goal(f"{row.peer:,g}×", None if lead is None else lead >= row.peer)
        lines.append([row.name, _size(our), *_cells(our), *_cells(their), _times(lead), *goal])
    return _table(["Work", "Size", "Gateway", "p99 (n)", "Marquez", "p99 (n)", "Ratio", "Goal", "Met"], lines)


def growth(rows: Iterable[Row], sizes: Mapping[int, Figures]) -> str:
    (few, before), (many, after) = sizes.items()
    lines = []
    for row in rows:
        small, large = before.get(row.name), after.get(row.name)
        cost = small.lead_over(large) if small and large else None
        goal = _bound(row, large)
        if row.growth:
            goal = _goal(f"≤ {_times(row.growth)}", None if cost is None else cost <= row.growth)
        size = " / ".join(dict.fromkeys([_size(small), _size(large)]))
        lines.append([row.name, size, *_cells(small), *_cells(large), _times(cost), *goal])
    return _table(
        ["Work", "Size", f"{few:,} jobs", "p99 (n)", f"{many:,} jobs", "p99 (n)", "Cost", "Goal", "Met"],
        lines,
    )


def alone(rows: Iterable[Row], ours: Figures) -> str:
    figures = ((row, ours.get(row.name)) for row in rows)
    lines = [[row.name, _size(figure), *_cells(figure), *_bound(row, figure)] for row, figure in figures]
    return _table(["Work", "Size", "Gateway", "p99 (n)", "Goal", "Met"], lines)


def quantity(figure: Figure) -> str:
    return _times(figure.value) if figure.unit == "×" else f"{_number(figure.value)} {figure.unit}"


def _number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def _times(ratio: float | None) -> str:
    return "" if ratio is None else f"{_number(ratio)}×"


def _size(figure: Figure | None) -> str:
    return f"{figure.answer_size:,}" if figure and figure.answer_size else ""


def _cells(figure: Figure | None) -> list[str]:
    if figure is None:
        return ["", ""]
    return [quantity(figure), f"{_number(figure.p99)} ({figure.samples})" if figure.p99 else ""]


def _goal(text: str, met: bool | None) -> list[str]:
    return [text, {True: "yes", False: "**no**", None: ""}[met]]


def _bound(row: Row, figure: Figure | None) -> list[str]:
    if row.bound is None or figure is None:
        return ["", ""]
    bound = Figure(row.bound, figure.unit)
    return _goal(f"{'≥' if figure.more_is_better else '≤'} {quantity(bound)}", figure.lead_over(bound) >= 1)


def _table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """Leaves out the columns that are empty, as Marquez's are when it was not run."""
    shown = [column for column in range(len(header)) if any(line[column] for line in lines)]
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(line[column] for column in shown)} |" for line in [header, rule, *lines])
