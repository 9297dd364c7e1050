"""What a change to a dataset's columns reaches.

Column lineage that names an input is trusted: only the columns that it derives from changed ones
are affected. Where a flow has none for an input and an output, all of the output may be.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from graph_store.model.claims import Flow
from graph_store.model.keys import DATASET, JOB, KEY_WIDTH
from graph_store.model.trails import Surroundings

Path = tuple[str, ...]

# Follows the key of a job that an explicit edge leads to, so that all its flows are affected.
_WHOLE_JOB = "*"


@dataclass(slots=True)
class Uses:
    """What is known so far of how columns and datasets are used. A column is known by its card."""

    around: Surroundings = field(default_factory=lambda: Surroundings(downstream=True))
    # Of each column: for each link from it, the key of the link's owner and then the card that it leads to.
    links: dict[str, list[str]] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)  # all of a dataset's that lineage names
    nested: dict[str, list[str]] = field(default_factory=dict)  # those of them with a dot in their name
    # A flow's job, one of its inputs and an output, where column lineage tells how the one feeds the other.
    # For a flow with no outputs, the output is empty and stands for any of the job's.
    traced: set[tuple[str, str, str]] = field(default_factory=set)
    linked: set[str] = field(default_factory=set)  # jobs with explicit edges to others

    def relatives(self, card: str) -> list[str]:
        """The column, the fields inside it and the structures that it is in. They all change together."""
        nested = self.nested.get(card[:KEY_WIDTH])
        inner = [other for other in nested if other.startswith(card + ".")] if nested else []
        outer = (
            [card[:at] for at in range(KEY_WIDTH + 1, len(card)) if card[at] == "."] if "." in card else []
        )
        return [card, *inner, *outer]


class Wanted(NamedTuple):
    """What must be added to `Uses` before the next step."""

    keys: set[str]  # jobs and datasets
    wholes: set[str]  # datasets, with all their columns
    cards: set[str]


@dataclass(slots=True)
class Effect:
    """On one job or dataset. Its chain is the shortest certain one, or with none the shortest."""

    depth: int
    certain: bool
    path: Path
    columns: set[str] = field(default_factory=set)


class ImpactWalk:
    """Breadth-first over *places*: a column's card, or the key of a job or of a whole dataset."""

    def __init__(self, dataset: str, columns: Iterable[str] | None) -> None:
        self.uses = Uses()
        self.effects: dict[str, Effect] = {}
        self.steps = 0
        self._start = dataset
        places = [dataset] if columns is None else sorted(dataset + name for name in columns)
        self._certain = dict.fromkeys(places, True)
        self._frontier: dict[str, Path] = dict.fromkeys(places, (dataset,))
        self._entered: set[str] = set()
        self._unreached: dict[int, list[str]] = {}  # the outputs of each flow that no guess has come to

    @property
    def is_over(self) -> bool:
        return not self._frontier

    def wanted(self) -> Wanted:
        uses, wanted = self.uses, Wanted(set(), set(), set())
        for place in self._frontier:
            key = place[:KEY_WIDTH]
            if key not in uses.around.entered:
                wanted.keys.add(key)
            if key[0] == DATASET and place == key and key not in uses.columns:
                wanted.wholes.add(key)
            elif key[0] == DATASET and place != key:
                wanted.cards.update(card for card in uses.relatives(place) if card not in uses.links)
        return wanted

    def advance(self) -> None:
        self.steps += 1
        frontier, self._frontier = self._frontier, {}
        self._unreached.clear()
        around = self.uses.around
        for place, certain in [(place, self._certain[place]) for place in sorted(frontier)]:
            key, path = place[:KEY_WIDTH], frontier[place]
            if key[0] == DATASET:
                self._follow_columns(place, certain, path)
            elif place != key:
                for output in (output for flow in around.own[key] for output in around.beyond(flow)):
                    self._reach(output, False, (*path, output))
            if key not in self._entered:
                self._entered.add(key)
                for flow in around.entered[key]:
                    self._guess(key, flow, path)

    def _follow_columns(self, place: str, certain: bool, path: Path) -> None:
        uses, refs = self.uses, self.uses.around.refs
        for card in uses.columns[place] if len(place) == KEY_WIDTH else uses.relatives(place):
            for link in uses.links[card]:
                owner, target = link[:KEY_WIDTH], link[KEY_WIDTH:]
                if owner not in refs:
                    continue
                through = (*path, owner) if owner[0] == JOB else path
                if owner[0] == JOB:
                    self._reach(owner, certain, through)
                if (dataset := target[:KEY_WIDTH]) in refs:
                    self._reach(target, certain, (*through, dataset))

    def _guess(self, key: str, flow: Flow, path: Path) -> None:
        """Takes in whatever the flow feeds from this input without saying how."""
        traced, job = self.uses.traced, flow.job
        outputs = self._unreached.get(id(flow), flow.outputs or ("",))
        self._unreached[id(flow)] = [output for output in outputs if (job, key, output) in traced]
        through = (*path, job) if job else path
        for output in outputs:
            if (job, key, output) not in traced:
                if job:
                    self._reach(job, False, through)
                if output in self.uses.around.refs:
                    self._reach(output + _WHOLE_JOB * (output[0] == JOB), False, (*through, output))

    def _reach(self, place: str, certain: bool, path: Path) -> None:
        known = self._certain.get(place)
        if known or known is certain:
            return
        self._certain[place] = certain
        key = place[:KEY_WIDTH]
        if key[0] == DATASET or key in self.uses.linked:
            self._frontier[place] = path
        if key == self._start:
            return
        effect = self.effects.get(key)
        if effect is None:
            effect = self.effects[key] = Effect(self.steps, certain, path)
        elif certain and not effect.certain:
            effect.depth, effect.certain, effect.path = self.steps, True, path
        if key[0] == DATASET and place != key:
            effect.columns.add(place[KEY_WIDTH:])
