"""Which names are one dataset, and which of them it is shown under."""

import re
from collections import defaultdict
from collections.abc import Mapping

from graph_store.model.facts import DatasetFacts
from graph_store.model.keys import Ref

_SCHEME = re.compile(r"^[^/]*//")


def groups(names: Mapping[str, tuple[Ref, DatasetFacts]]) -> list[list[str]]:
    """Parts the names into datasets, each with its shown name first."""
    neighbours: dict[str, set[str]] = defaultdict(set)
    for key, (_, facts) in names.items():
        reported = [] if facts.unlinked else facts.symlinks
        for other in (*reported, *facts.user_links):
            if other in names and (other in facts.user_links or not names[other][1].unlinked):
                neighbours[key].add(other)
                neighbours[other].add(key)
    found: list[list[str]] = []
    placed: set[str] = set()
    for key in names:
        if key in placed:
            continue
        group = [key]
        placed.add(key)
        for member in group:
            group += neighbours[member] - placed
            placed |= neighbours[member]
        found.append(sorted(group, key=lambda member: _rank(*names[member])))
    return found


def _rank(ref: Ref, facts: DatasetFacts) -> tuple[object, ...]:
    declared = 0 if "TABLE" in facts.declared_as else 2 if "LOCATION" in facts.declared_as else 1
    has_path = "/" in _SCHEME.sub("", ref.namespace).rstrip("/")
    return bool(facts.user_links), declared, has_path, ref.namespace, ref.name
