"""What the resolvers of one request share: the service, and all that they have loaded so far."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence, Set
from typing import Any, TypeAlias, TypeVar

import strawberry

from gateway.access.audit import log_mutation
from gateway.access.permissions import check_operation
from gateway.access.viewer import Viewer
from gateway.api.execution import OperationType
from gateway.service import Service
from graph_store.database import Runs
from graph_store.errors import NotFound
from graph_store.model.keys import DATASET, JOB
from graph_store.reading.ahead import Ahead, entities_ahead
from graph_store.reading.entities import Entity, entities

V = TypeVar("V")
Fetch: TypeAlias = Callable[[Runs, Iterable[str]], Awaitable[Mapping[str, V]]]

_ALWAYS_AHEAD = [
    ("columns", DATASET, Ahead.SCHEMA),
    ("column", DATASET, Ahead.SCHEMA),
    ("latestRun", JOB, Ahead.LATEST_RUN),
]
# Other types have fields of these names too. A wrong guess is cheap only for a single job or dataset.
_AHEAD_OF_ONE = [
    ("fields", DATASET, Ahead.SCHEMA),
    ("facets", DATASET, Ahead.FACETS),
    ("facets", JOB, Ahead.FACETS),
    ("inputs", JOB, Ahead.SIDES),
    ("outputs", JOB, Ahead.SIDES),
]


class Context:
    def __init__(self, service: Service, viewer: Viewer) -> None:
        self.service = service
        self.viewer = viewer
        self.settings = service.settings
        self.database = service.database
        # The name of each field in the operation, whatever its type. It tells what to read ahead.
        self.selected: Set[str] = frozenset()
        self._loaded: dict[Fetch[Any], dict[str, Any]] = defaultdict(dict)
        self._loading: dict[Fetch[Any], asyncio.Lock] = defaultdict(asyncio.Lock)

    def authorize(self, kind: OperationType, root_fields: Set[str], inner_fields: Set[str], /) -> None:
        check_operation(self.viewer, kind.value, root_fields, inner_fields)
        self.selected = inner_fields

    def audit(self, field: str, arguments: Callable[[], dict[str, Any]], outcome: str, /) -> None:
        log_mutation(self.viewer, field, arguments, outcome)

    async def load(self, fetch: Fetch[V], keys: Iterable[str | None]) -> list[V | None]:
        """A value or None for each key, fetched in one go and only once for the request."""
        keys = list(keys)
        loaded = self._loaded[fetch]
        if any(key and key not in loaded for key in keys):
            # Sibling fields often want the same things. All but the first find them loaded.
            async with self._loading[fetch]:
                if missing := {key for key in keys if key and key not in loaded}:
                    found = await self._fetch(fetch, missing)
                    loaded.update(dict.fromkeys(missing), **found)
        return [loaded[key] if key else None for key in keys]

    async def _fetch(self, fetch: Fetch[Any], keys: set[str]) -> Mapping[str, Any]:
        if fetch is not entities or not (ahead := self._ahead(keys)):
            return await fetch(self.database, keys)
        fetched = await entities_ahead(self.database, keys, ahead)
        for other, values in fetched.items():
            self.remember(other, values)
        return fetched[entities]

    def _ahead(self, keys: set[str]) -> Ahead:
        kinds, ahead = {key[0] for key in keys}, Ahead(0)
        for name, kind, part in _ALWAYS_AHEAD if len(keys) > 1 else _ALWAYS_AHEAD + _AHEAD_OF_ONE:
            if name in self.selected and kind in kinds:
                ahead |= part
        return ahead

    def remember(self, fetch: Fetch[V], values: Mapping[str, V]) -> None:
        self._loaded[fetch].update(values)

    def forget(self) -> None:
        """To be called once something has changed the store."""
        self._loaded.clear()

    async def entities(self, keys: Iterable[str]) -> list[Entity]:
        """The jobs and datasets that an answer already holds, hidden or not."""
        found = await self.load(entities, keys)
        if None in found:
            raise NotFound("A job or dataset was purged while the query ran. Ask again.")
        return found  # type: ignore[return-value]

    async def visible(self, keys: Iterable[str | None], include_deleted: bool = False) -> list[Entity | None]:
        """What lookups and links lead to, by the key of any name."""
        return [
            found if found and found.shows(include_deleted) else None
            for found in await self.load(entities, keys)
        ]

    async def visible_groups(self, groups: Sequence[Iterable[str]]) -> list[list[Entity]]:
        """For each group of names its visible datasets, each once and by name."""
        keys = list({key for group in groups for key in group})
        found = dict(zip(keys, await self.visible(keys), strict=True))
        heads = [{entity.ref.key: entity for key in group if (entity := found[key])} for group in groups]
        return [
            sorted(each.values(), key=lambda entity: (entity.ref.name, entity.ref.namespace))
            for each in heads
        ]


Info: TypeAlias = strawberry.Info[Context, None]
