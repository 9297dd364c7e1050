"""Lists of jobs, datasets and namespaces, read from the index that narrows them most."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Self

from graph_store.database import Runs
from graph_store.model.keys import JOB, KEY_WIDTH, MOMENT_WIDTH, encode_time, label_list, namespace_key
from graph_store.model.runs import RunState
from graph_store.reading.entities import ENTITY, NAMESPACE, Entity, Namespace
from graph_store.reading.paging import END, Page
from graph_store.reading.scope import HIDDEN, undeleted, visible
from graph_store.reading.search import named_like

# What matches more than this is met soon enough by reading the list in its order.
_MOST_CANDIDATES = 1000
_CANDIDATES = f"WITH e LIMIT {_MOST_CANDIDATES + 1} RETURN collect(e.key)"
_IN_STATES = f"""
MATCH (e:Entity) USING INDEX e:Entity(latestState) WHERE e.latestState IN $states {_CANDIDATES}
"""
_INACTIVE = f"""
MATCH (e:Entity) USING INDEX e:Entity(recent) WHERE e.recent > $kind AND e.recent < $before {_CANDIDATES}
"""


class Deleted(StrEnum):
    EXCLUDE = "EXCLUDE"
    INCLUDE = "INCLUDE"
    ONLY = "ONLY"


def _scan(index: str, order: str = "") -> str:
    return f"""
    MATCH (n:Entity) USING INDEX n:Entity({index}) WHERE n.{index} > list.low AND n.{index} < list.high
    WITH n, n.{index} AS place ORDER BY place {order}
    """


def _sorted(index: str, order: str = "") -> str:
    return f"""
    WITH e, e.{index} AS place WHERE place > list.low AND place < list.high
    WITH e, place ORDER BY place {order}
    """


_AS_HEAD = "MATCH (e:Entity {key: coalesce(n.shown, n.key)})"
_LABELLED = f"""
MATCH (m:Mark) USING INDEX m:Mark(slot) WHERE m.slot STARTS WITH list.labels[0]
MATCH (e:Entity {{key: right(m.slot, {KEY_WIDTH})}})
"""
_FEW = "UNWIND list.candidates AS key MATCH (e:Entity {key: key}) "
# Each binds `e` and its `place`, in order. Keyed by what narrows the list, and whether newest is first.
_SOURCES = {
    ("all", False): _scan("sort") + "WITH n AS e, place",
    ("all", True): _scan("recent", "DESC") + "WITH n AS e, place",
    ("namespace", False): _scan("inNamespace") + _AS_HEAD,
    ("namespace", True): _scan("recentHere", "DESC") + _AS_HEAD,
    ("few", False): _FEW + _sorted("sort"),
    ("few", True): _FEW + _sorted("recent", "DESC"),
    ("label", False): _LABELLED + _sorted("sort"),
    ("label", True): _LABELLED + _sorted("recent", "DESC"),
    ("hidden", False): HIDDEN + _sorted("sort"),
    ("hidden", True): HIDDEN + _sorted("recent", "DESC"),
    ("parent", False): _scan("underParent") + "WITH n AS e, place",
    ("dataset", False): f"""
    MATCH ()-[r:EDGE]->() USING INDEX r:EDGE(listing) WHERE r.listing > list.low AND r.listing < list.high
    WITH r.listing AS place ORDER BY place
    WITH DISTINCT place
    MATCH (e:Entity {{key: right(place, {KEY_WIDTH})}})
    """,
}
_CONDITIONS = f"""
CASE list.deleted WHEN 'EXCLUDE' THEN {visible("e")} WHEN 'ONLY' THEN NOT {visible("e")} ELSE true END
AND (list.contains IS NULL OR any(name IN e.foldedNames WHERE name CONTAINS list.contains))
AND all(label IN list.labels WHERE label + '{"0" * MOMENT_WIDTH}' + e.key IN e.labels)
AND (list.inactive IS NULL OR e.recent < list.inactive)
AND (list.states IS NULL OR e.current IS NOT NULL AND coalesce(e.latestState, 'COMPLETED') IN list.states)
AND CASE WHEN list.elsewhere THEN EXISTS {{
  MATCH (:Entity {{inNamespace: list.namespace + e.sort}})
}} ELSE true END
AND CASE WHEN list.hasParent IS NULL THEN true ELSE list.hasParent = EXISTS {{
  MATCH (parent:Entity {{key: left(e.underParent, {KEY_WIDTH})}}) WHERE {visible("parent")}
}} END
"""
_COUNT_ALL = """
CALL () {{ MATCH (e:{label}) RETURN count(e) AS stored }}
CALL () {{ {hidden} WHERE e:{label} RETURN count(e) AS hidden }}
RETURN stored - hidden
"""


@cache
def _statement(source: tuple[str, bool], counting: bool) -> str:
    rows = f"WITH e, place LIMIT $limit RETURN collect([substring(place, size(list.prefix)), {ENTITY}])"
    return f"""
    UNWIND $lists AS list
    CALL (list) {{
      {_SOURCES[source]}
      WITH e, place WHERE {_CONDITIONS}
      {"RETURN count(e)" if counting else rows} AS answer
    }}
    RETURN collect(answer)
    """


@dataclass(frozen=True)
class EntityList:
    kind: str
    newest_first: bool = False
    namespace: str | None = None
    name_contains: str | None = None
    tag: str | None = None
    owner: str | None = None
    inactive_since: int | None = None
    latest_run_states: Sequence[RunState] | None = None
    has_parent: bool | None = None
    deleted: Deleted = Deleted.EXCLUDE
    # Jobs in relation to the job or dataset that has this key.
    children_of: str | None = None
    producers_of: str | None = None
    consumers_of: str | None = None
    # The keys of all that may match, where an index has shown them to be few.
    candidates: Sequence[str] | None = None

    @property
    def order(self) -> str:
        return self.kind + ("recent" if self.newest_first else "name")

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[Entity]]:
        narrowed = [await each._narrowed(database) for each in listings]
        statement = _statement(narrowed[0]._source, counting=False)
        answers = await database.run(
            statement, lists=[each._row(after) for each in narrowed], limit=first + 1
        )
        return [Page.of(rows, first, Entity.of) for rows in answers]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        model = listings[0]
        if listings == [cls(model.kind, model.newest_first)]:
            label = "Job" if model.kind == JOB else "Dataset"
            return [await database.run(_COUNT_ALL.format(label=label, hidden=HIDDEN))]
        narrowed = [await each._narrowed(database) for each in listings]
        statement = _statement(narrowed[0]._source, counting=True)
        return list(await database.run(statement, lists=[each._row(None) for each in narrowed]))

    async def _narrowed(self, database: Runs) -> Self:
        """Only a root field has these filters, so their statements are for the request's one list."""
        async for keys in self._offers(database):
            if keys is not None and len(keys) <= _MOST_CANDIDATES:
                return replace(self, candidates=keys)
        return self

    async def _offers(self, database: Runs) -> AsyncIterator[Sequence[str] | None]:
        if self.name_contains:
            yield await named_like(database, self.kind, self.name_contains, self.namespace, _MOST_CANDIDATES)
        if (states := self.latest_run_states) is not None and RunState.COMPLETED not in states:
            yield await database.run(_IN_STATES, states=[state.value for state in states])
        if self.inactive_since is not None:
            yield await database.run(_INACTIVE, kind=self.kind, before=self._inactive)

    @property
    def _inactive(self) -> str | None:
        return None if self.inactive_since is None else self.kind + encode_time(self.inactive_since)

    @property
    def _labels(self) -> list[str]:
        wanted = {"tag": self.tag, "owner": self.owner}
        return [label_list(self.kind, label, text) for label, text in wanted.items() if text is not None]

    @property
    def _source(self) -> tuple[str, bool]:
        narrowing = {
            "parent": self.children_of,
            "dataset": self.producers_of or self.consumers_of,
            "few": self.candidates is not None,
            "label": self._labels,
            "namespace": self.namespace is not None,
            "hidden": self.deleted is Deleted.ONLY,
        }
        return next((name for name, given in narrowing.items() if given), "all"), self.newest_first

    def _row(self, after: str | None) -> dict[str, object]:
        source = self._source[0]
        namespace = None if self.namespace is None else namespace_key(self.namespace)
        if self.newest_first:
            prefix = f"{namespace}{self.kind}" if source == "namespace" else self.kind
            low, high = prefix, prefix + (after or END)
        else:
            subject = {
                "parent": self.children_of,
                "dataset": f"{self.producers_of}p" if self.producers_of else f"{self.consumers_of}c",
                "namespace": f"{namespace}{self.kind}",
            }.get(source, self.kind)
            prefix = f"{subject}:"
            low, high = prefix + (after or ""), f"{subject};"  # a semicolon sorts right after a colon
        states = self.latest_run_states
        return {
            "candidates": self.candidates,
            "prefix": prefix,
            "low": low,
            "high": high,
            "namespace": namespace,
            "elsewhere": namespace is not None and source != "namespace",
            "labels": self._labels,
            "contains": self.name_contains.casefold() if self.name_contains else None,
            "inactive": self._inactive,
            "states": None if states is None else [state.value for state in states],
            "hasParent": self.has_parent,
            "deleted": self.deleted.value,
        }


_NAMESPACES = f"""
MATCH (n:Namespace) USING INDEX n:Namespace(sort)
WHERE n.sort > $after AND ($includeDeleted OR {undeleted("n")})
"""
_NAMESPACE_PAGE = f"{_NAMESPACES} WITH n ORDER BY n.sort LIMIT $limit RETURN collect([n.sort, {NAMESPACE}])"
_NAMESPACE_COUNT = f"{_NAMESPACES} RETURN count(n)"


@dataclass(frozen=True)
class NamespaceList:
    include_deleted: bool = False
    order = "namespace"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[Namespace]]:
        (only,) = listings
        rows = await database.run(
            _NAMESPACE_PAGE, after=after or "", includeDeleted=only.include_deleted, limit=first + 1
        )
        return [Page.of(rows, first, Namespace)]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        (only,) = listings
        return [await database.run(_NAMESPACE_COUNT, after="", includeDeleted=only.include_deleted)]
