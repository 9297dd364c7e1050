"""Breadth-first searches over flows that go a step at a time, and remember how they came to each place."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from graph_store.model.claims import Flow
from graph_store.model.keys import JOB, Ref


class Stop(NamedTuple):
    """A job or dataset. A job that was reached through one of its flows is not `whole`: it opens no other."""

    key: str
    whole: bool = True


@dataclass(slots=True)
class Surroundings:
    """What lies one step on from some jobs and datasets, downstream or upstream."""

    downstream: bool
    entered: dict[str, list[Flow]] = field(default_factory=dict)  # the flows that each leads into
    own: dict[str, list[Flow]] = field(default_factory=dict)  # the flows of each job
    refs: dict[str, Ref] = field(default_factory=dict)  # all that is visible in those flows

    def add(self, flows: Iterable[Flow], keys: Collection[str], jobs: Collection[str]) -> None:
        """Takes in all the flows that `keys` lead into, and all those of `jobs`."""
        entered: dict[str, list[Flow]] = {key: [] for key in keys}
        own: dict[str, list[Flow]] = {job: [] for job in jobs}
        for flow in flows:
            if flow.job in own:
                own[flow.job].append(flow)
            if not flow.job or flow.job in self.refs:
                for key in flow.inputs if self.downstream else flow.outputs:
                    if key in entered:
                        entered[key].append(flow)
        self.entered |= entered
        self.own |= own

    def beyond(self, flow: Flow) -> list[str]:
        return [key for key in (flow.outputs if self.downstream else flow.inputs) if key in self.refs]


class Trail:
    def __init__(self, start: str) -> None:
        self.frontier = [Stop(start)]
        self.depths = {Stop(start): 0}
        self.steps = 0
        # The stop before each, and the job between them, if there is one.
        self._came: dict[Stop, tuple[Stop, str]] = {}

    def advance(self, around: Surroundings) -> None:
        self.steps += 1
        frontier, self.frontier = self.frontier, []
        crossed: set[int] = set()
        for stop in frontier:
            for reached, job in _following(stop, around, crossed):
                if reached not in self.depths:
                    self.depths[reached] = self.steps
                    self._came[reached] = stop, job
                    self.frontier.append(reached)

    def way_back(self, stop: Stop) -> list[str]:
        """From there to the start, both included."""
        keys = [stop.key]
        while stop in self._came:
            stop, job = self._came[stop]
            keys += [job, stop.key] if job else [stop.key]
        return keys


def _following(stop: Stop, around: Surroundings, crossed: set[int]) -> Iterator[tuple[Stop, str]]:
    for flow in around.entered[stop.key]:
        if id(flow) not in crossed:
            crossed.add(id(flow))
            if flow.job:
                yield Stop(flow.job, whole=False), ""
            yield from ((Stop(key), flow.job) for key in around.beyond(flow))
    if stop.whole and stop.key[0] == JOB:
        yield from ((Stop(key), "") for flow in around.own[stop.key] for key in around.beyond(flow))


def joined_path(down: Trail, up: Trail) -> list[str] | None:
    """The shortest path on which a trail from its source meets one from its target, if they have met.

    They do not meet in a job that each has only passed through, as those may be different flows of it.
    """
    meetings = [
        (down.depths[ours] + up.depths[theirs], ours, theirs)
        for key in {stop.key for trail in (down, up) for stop in trail.frontier}
        for ours, theirs in (
            (Stop(key), Stop(key)),
            (Stop(key), Stop(key, False)),
            (Stop(key, False), Stop(key)),
        )
        if ours in down.depths and theirs in up.depths
    ]
    if not meetings:
        return None
    _, ours, theirs = min(meetings)
    return down.way_back(ours)[::-1] + up.way_back(theirs)[1:]
