"""Breadth-first walks over flows and over column links, given the part of the graph that they can reach."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from graph_store.model.claims import Flow
from graph_store.model.keys import JOB, Ref, sort_key


class Direction(StrEnum):
    UPSTREAM = "UPSTREAM"
    DOWNSTREAM = "DOWNSTREAM"
    BOTH = "BOTH"
    ANY = "ANY"

    @property
    def parts(self) -> list["Direction"]:
        return [Direction.UPSTREAM, Direction.DOWNSTREAM] if self is Direction.BOTH else [self]


@dataclass(slots=True)
class Walk:
    """Edges point the way the data flows. Both are in an order that the graph alone decides."""

    depths: dict[str, int]
    edges: dict[tuple[str, str], None] = field(default_factory=dict)
    truncated: bool = False
    # Jobs with explicit job-to-job edges that it went on from, having come to them through a flow.
    linked_jobs: set[str] = field(default_factory=set)

    @classmethod
    def joined(cls, walks: list[Self], limit: int, refs: Mapping[str, Ref] | None = None) -> Self:
        """The walks as one, nearest first and within the limit.

        Given `refs`, it has only those nodes, and of its last step keeps jobs before datasets, by name.
        """
        depths, edges = walks[0].depths, walks[0].edges
        for walk in walks[1:]:
            edges |= walk.edges
            for key, depth in walk.depths.items():
                depths[key] = min(depth, depths.get(key, depth))
        keys = sorted(depths if refs is None else filter(refs.__contains__, depths))
        if refs and len(keys) > limit:
            keys.sort(key=lambda key: key[0] + sort_key(refs[key]))
        kept = {key: depths[key] for key in sorted(keys, key=depths.__getitem__)[:limit]}
        if len(kept) < len(depths):
            edges = {edge: None for edge in edges if edge[0] in kept and edge[1] in kept}
        return cls(kept, edges, len(keys) > limit)


@dataclass(slots=True)
class Reach:
    """Flows that a walk may cross, and what it must know of the jobs and datasets in them."""

    flows: list[Flow] = field(default_factory=list)
    hidden: set[str] = field(default_factory=set)
    linked: set[str] = field(default_factory=set)


def walk_flows(reach: Reach, start: str, direction: Direction, depth: int, limit: int) -> Walk:
    """Stops after the step that passes the limit, so that `Walk.joined` can choose among all its nodes."""
    walker = _FlowWalker(reach, start, direction)
    frontier = [start]
    for step in range(1, depth + 1):
        if not frontier or len(walker.walk.depths) > limit:
            break
        frontier = walker.advance(frontier, step)
    return walker.walk


class _FlowWalker:
    def __init__(self, reach: Reach, start: str, direction: Direction) -> None:
        self.walk = Walk({start: 0})
        self._reach = reach
        self._down = direction is not Direction.UPSTREAM
        self._up = direction is not Direction.DOWNSTREAM
        self._of_job: dict[str, list[Flow]] = defaultdict(list)
        self._reading: dict[str, list[Flow]] = defaultdict(list)
        self._writing: dict[str, list[Flow]] = defaultdict(list)
        self._whole = {start}  # jobs to go on from in full, and not only along one of their flows
        self._crossed: set[object] = set()
        self._next: list[str] = []
        for flow in reach.flows:
            if flow.job not in reach.hidden:
                self._of_job[flow.job].append(flow)
                for key in flow.inputs if self._down else ():
                    self._reading[key].append(flow)
                for key in flow.outputs if self._up else ():
                    self._writing[key].append(flow)

    def advance(self, frontier: list[str], step: int) -> list[str]:
        self._next = []
        edges = self.walk.edges
        for node in frontier:
            for flow in self._reading.get(node, ()):
                if flow.job:
                    edges[node, flow.job] = None
                    self._cross(flow, step)
                else:
                    self._leave(node, (), flow.outputs, step)
            for flow in self._writing.get(node, ()):
                if flow.job:
                    edges[flow.job, node] = None
                    self._cross(flow, step)
                else:
                    self._leave(node, flow.inputs, (), step)
            if node[0] == JOB:
                if node in self._whole:
                    self._leave_job(node, self._of_job.get(node, ()), step)
                else:
                    self.walk.linked_jobs.add(node)
        return self._next

    def _cross(self, flow: Flow, step: int) -> None:
        job, whole = flow.job, self._down and self._up
        crossing = job if whole else id(flow)
        if crossing in self._crossed:
            return
        self._crossed.add(crossing)
        if job not in self.walk.depths:
            self.walk.depths[job] = step
            if job in self._reach.linked:
                self._next.append(job)
        self._leave_job(job, self._of_job[job] if whole else (flow,), step)

    def _leave_job(self, job: str, flows: Iterable[Flow], step: int) -> None:
        for flow in flows:
            self._leave(job, flow.inputs if self._up else (), flow.outputs if self._down else (), step)

    def _leave(self, node: str, inputs: Iterable[str], outputs: Iterable[str], step: int) -> None:
        depths, edges, hidden = self.walk.depths, self.walk.edges, self._reach.hidden
        for key in inputs:
            if key not in hidden:
                edges[key, node] = None
                if key not in depths or key[0] == JOB:
                    self._arrive(key, step)
        for key in outputs:
            if key not in hidden:
                edges[node, key] = None
                if key not in depths or key[0] == JOB:
                    self._arrive(key, step)

    def _arrive(self, key: str, step: int) -> None:
        if key[0] == JOB:
            if key in self._whole:
                return
            self._whole.add(key)
        self.walk.depths.setdefault(key, step)
        self._next.append(key)
