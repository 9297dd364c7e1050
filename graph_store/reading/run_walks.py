"""Walks from runs to the runs that wrote what they read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from graph_store.database import Runs
from graph_store.model.runs import Run
from graph_store.reading.entities import entities
from graph_store.reading.history import runs
from graph_store.reading.reads import Read, versions_read


@dataclass(slots=True)
class RunWalk:
    nodes: list[tuple[Run, int]]  # with their depths
    truncated: bool

    @classmethod
    def nearest(cls, nodes: list[tuple[Run, int]], limit: int, cut: bool = False) -> Self:
        """Of equally near runs, the newest come first."""
        ordered = sorted(nodes, key=lambda node: (-node[1], node[0].position), reverse=True)
        return cls(ordered[:limit], cut or len(ordered) > limit)


async def upstream_runs(database: Runs, starts: Sequence[Run], depth: int, limit: int) -> list[RunWalk]:
    """One walk from each run, which it does not list. They take each step together."""
    known = {run.key: run for run in starts}
    producers: dict[str, set[str]] = {}
    depths = {key: {key: 0} for key in known}
    frontiers = {key: {key} for key in known}
    for step in range(1, depth + 1):
        if unexplored := {key for frontier in frontiers.values() for key in frontier} - producers.keys():
            for key, found in (await _producers(database, [known[key] for key in unexplored])).items():
                producers[key] = {run.key for run in found}
                known.update((run.key, run) for run in found)
        for start, frontier in frontiers.items():
            reached = {found for key in frontier for found in producers[key]} - depths[start].keys()
            depths[start] |= dict.fromkeys(reached, step)
            frontiers[start] = reached if len(depths[start]) - 1 <= limit else set()
    return [
        RunWalk.nearest([(known[key], steps) for key, steps in depths[run.key].items() if steps], limit)
        for run in starts
    ]


async def _producers(database: Runs, readers: list[Run]) -> dict[str, list[Run]]:
    """The visible runs that wrote the versions that each read of visible datasets."""
    found: dict[str, list[Run]] = {run.key: [] for run in readers}
    names = {name for run in readers for name in run.report.inputs}
    datasets = await entities(database, names) if names else {}
    reads = [
        Read(run, datasets[head].names)
        for run in readers
        for head in {datasets[name].ref.key for name in run.report.inputs if name in datasets}
        if datasets[head].shows()
    ]
    versions = await versions_read(database, reads)
    pairs = [
        (read.run.key, made.run) for read, made in zip(reads, versions, strict=True) if made and made.run
    ]
    if pairs:
        writers = await runs(database, {writer for _, writer in pairs})
        jobs = await entities(database, {run.job for run in writers.values()})
        for reader, key in pairs:
            if (writer := writers.get(key)) and writer.job in jobs and jobs[writer.job].shows():
                found[reader].append(writer)
    return found
