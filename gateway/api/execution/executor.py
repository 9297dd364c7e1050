"""Executes a plan column by column: each field for all the objects of its level at once.

The answer is that of graphql-core's executor, which goes object by object. Where that one's errors depend on
which resolver finishes first, this one reports them as if all were sync.
"""

import asyncio
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, chain, pairwise, repeat
from types import NoneType
from typing import Any

import orjson
from graphql import GraphQLError, default_type_resolver, get_argument_values
from graphql.execution import Executor
from graphql.pyutils import Path, Undefined, is_iterable
from strawberry.types.cast import TYPE_CAST_ATTRIBUTE
from strawberry.utils.await_maybe import await_maybe

from gateway.api.execution.cost import VALUES_PER_OBJECT, Budget
from gateway.api.execution.failures import FieldFailure, code_of
from gateway.api.execution.plan import Selection, Shape, Step
from gateway.api.execution.resolving import Locate, each, info_for, resolve, settle, together
from gateway.settings import Settings

_OBJECTS_BETWEEN_PAUSES = 20_000
"""A pause lets other requests, and this one's timeout, have their turn."""
_BYTES_PER_OBJECT = 100
_OBJECTS_PER_FAILURE = 5

Audit = Callable[[str, Callable[[], dict[str, Any]], str], None]
"""Is told a mutation's field, a way to get its arguments, and OK or its error's code."""


@dataclass(slots=True)
class _Trouble:
    """The failures at or below one value."""

    failures: list[FieldFailure]
    fatal: bool
    """The value is lost, and so is whatever holds it, up to the nearest place that may be null."""


_Troubles = dict[int, _Trouble]
_Column = tuple[list[Any], _Troubles]
"""Output values, and the trouble of those that have any, by position."""


class Execution:
    """One answer in the making. `stock` holds the request, and does the rare things as it always does."""

    __slots__ = ("_budget", "_next_pause", "_stock")

    def __init__(self, stock: Executor[Any], settings: Settings) -> None:
        self._stock = stock
        self._budget = Budget(settings)
        self._next_pause = _OBJECTS_BETWEEN_PAUSES

    async def run(
        self, root: Selection, audit: Audit | None
    ) -> tuple[dict[str, Any] | None, list[FieldFailure]]:
        """The data and its failures. Raises LimitExceeded if the answer grows too large.

        With `audit`, it is a mutation, and its fields run one after another.
        """
        (data,), troubles = await self._fields(root, [self._stock.root_value], _nowhere, audit)
        if not troubles:
            return data, []
        return None if troubles[0].fatal else data, troubles[0].failures

    async def _fields(
        self, selection: Selection, parents: list[Any], locate: Locate, audit: Audit | None = None
    ) -> _Column:
        done: dict[str, _Column] = {}
        if len(selection.waiting) > 1 and not audit:
            columns = await together(self._field(step, parents, locate) for step in selection.waiting)
            done = {step.key: column for step, column in zip(selection.waiting, columns, strict=True)}
        rows: list[dict[str, Any]] = list(map(dict.copy, repeat(selection.blank, len(parents))))
        troubles: _Troubles = {}
        for step in selection.steps:
            key = step.key
            if audit:
                values, below = await self._mutation(step, parents, audit)
            else:
                values, below = done.get(key) or await self._field(step, parents, locate)
            for row, value in zip(rows, values):  # noqa: B905 (strict doubles the cost of a small column)
                row[key] = value
            if below:
                _absorb(troubles, below.items())
                if audit and troubles[0].fatal:
                    break
            if len(rows) > _OBJECTS_BETWEEN_PAUSES:
                await asyncio.sleep(0)
        return rows, troubles

    async def _mutation(self, step: Step, root: list[Any], audit: Audit) -> _Column:
        node, outcome = step.nodes[0], "UNFINISHED"
        try:
            _, troubles = column = await self._field(step, root, _nowhere)
            # A failure further down is one of reading the result back.
            own = [each.cause for each in troubles[0].failures if not each.path.prev] if troubles else []
            outcome = code_of(own[0]) if own else "OK"
            return column
        finally:
            audit(node.name.value, partial(self._arguments, step), outcome)

    def _arguments(self, step: Step) -> dict[str, Any]:
        try:
            return get_argument_values(step.definition, step.nodes[0], self._stock.variable_values)
        except GraphQLError:
            return {}

    async def _field(self, step: Step, parents: list[Any], locate_parent: Locate) -> _Column:
        def locate(index: int) -> Path:
            return Path(locate_parent(index), step.key, step.parent_type.name)

        if step.function and not step.arguments:
            values = each(step.function, parents)
        else:
            self._budget.check_room()
            values = await resolve(self._stock, step, parents, locate)
            self._budget.check_room()
        classes = set(map(type, values))
        if step.shape.shortcut and (output := step.shape.shortcut(values, classes)) is not None:
            if self._measure(step.shape, output):
                await asyncio.sleep(0)
            return output, {}
        return await self._complete(step, step.shape, values, classes, locate)

    async def _complete(
        self, step: Step, shape: Shape, values: list[Any], classes: set[type], locate: Locate
    ) -> _Column:
        if any(map(_is_awaitable, classes)):
            values = await settle(values)
            classes = set(map(type, values))
        if shape.shortcut and (output := shape.shortcut(values, classes)) is not None:
            self._measure(shape, output)
            return output, {}
        if shape.item and not classes <= {list, tuple, NoneType}:
            values = each(_as_list, values)
            classes = set(map(type, values))
        elif shape.shortcut:
            values = each(partial(_serialize, self._stock, shape), values)
            classes = set(map(type, values))

        troubles: _Troubles
        if absent := set(filter(_is_absent, classes)):
            present = [index for index, value in enumerate(values) if type(value) not in absent]
            output, troubles = [None] * len(values), {}
            if present:
                kept = [values[index] for index in present]
                column = await self._present(step, shape, kept, classes - absent, _among(present, locate))
                _scatter(column, present, output, troubles)
            if not shape.nullable or absent != {NoneType}:
                self._note_absences(step, shape, values, locate, troubles)
        else:
            output, troubles = await self._present(step, shape, values, classes, locate)

        if shape.nullable:
            for index, trouble in troubles.items():
                if trouble.fatal:
                    output[index], trouble.fatal = None, False
        return output, troubles

    def _note_absences(
        self, step: Step, shape: Shape, values: list[Any], locate: Locate, troubles: _Troubles
    ) -> None:
        null = TypeError(f"Null for the non-nullable field {step.parent_type}.{step.nodes[0].name.value}.")
        for index, value in enumerate(values):
            if isinstance(value, Exception):
                troubles[index] = self._trouble(value, step, locate(index))
            elif not shape.nullable and (value is None or value is Undefined):
                troubles[index] = self._trouble(null, step, locate(index))

    def _trouble(self, cause: Exception, step: Step, path: Path) -> _Trouble:
        self._budget.spend(_OBJECTS_PER_FAILURE)
        self._budget.fill(len(str(cause)) + sum(len(str(key)) for key in path.as_list()))
        return _Trouble([FieldFailure(cause, step.nodes, path)], fatal=True)

    async def _present(
        self, step: Step, shape: Shape, values: list[Any], classes: set[type], locate: Locate
    ) -> _Column:
        if shape.shortcut:
            self._measure(shape, values)
            return values, {}
        if shape.item:
            return await self._lists(step, shape.item, values, locate)
        if shape.by_class is None:
            (selection,) = shape.selections.values()
            return await self._objects(selection, values, locate)
        return await self._objects_by_type(step, shape, values, classes, locate)

    async def _lists(self, step: Step, item: Shape, lists: list[Sequence[Any]], locate: Locate) -> _Column:
        starts = [0, *accumulate(map(len, lists))]
        if not starts[-1]:
            return [[] for _ in lists], {}
        # Before flattening: a few long lists that many parents share could fill the memory.
        if not item.selections:
            self._budget.spend(starts[-1] // VALUES_PER_OBJECT)
        elif not item.type.name.startswith("__"):
            self._budget.require(starts[-1])

        def owner(index: int) -> int:
            return bisect_right(starts, index) - 1

        def locate_item(index: int) -> Path:
            position = owner(index)
            return Path(locate(position), index - starts[position], None)

        items = list(lists[0] if len(lists) == 1 else chain.from_iterable(lists))
        output, below = await self._complete(step, item, items, set(map(type, items)), locate_item)
        troubles: _Troubles = {}
        if below:
            _absorb(troubles, ((owner(index), below[index]) for index in sorted(below)))
        return [output] if len(lists) == 1 else [
            output[start:end] for start, end in pairwise(starts)
        ], troubles

    async def _objects(self, selection: Selection, objects: list[Any], locate: Locate) -> _Column:
        budget = self._budget
        (budget.introspect if selection.introspective else budget.spend)(len(objects) * selection.weight)
        budget.fill(len(objects) * selection.key_bytes)
        if self._pause_is_due():
            await asyncio.sleep(0)
        return await self._fields(selection, objects, locate)

    def _measure(self, shape: Shape, leaves: list[Any]) -> bool:
        """Counts the leaves that can be long into the answer's size, and says whether to pause."""
        if shape.type.name == "String":
            self._budget.fill(sum(map(len, filter(None, leaves))))
        elif shape.type.name == "JSON":
            for leaf in leaves:
                self._budget.fill(len(orjson.dumps(leaf)))
        else:
            return False
        return self._pause_is_due()

    def _pause_is_due(self) -> bool:
        work = max(self._budget.spent, self._budget.size // _BYTES_PER_OBJECT)
        if due := work >= self._next_pause:
            self._next_pause = work + _OBJECTS_BETWEEN_PAUSES
        return due

    async def _objects_by_type(
        self, step: Step, shape: Shape, objects: list[Any], classes: set[type], locate: Locate
    ) -> _Column:
        by_class = shape.by_class or {}
        troubles: _Troubles = {}
        groups: list[tuple[Selection, list[int]]]
        if classes <= by_class.keys() and not any(map(hasattr, objects, repeat(TYPE_CAST_ATTRIBUTE))):
            if len(classes) == 1:
                return await self._objects(by_class[type(objects[0])], objects, locate)
            groups = [
                (by_class[cls], [i for i, o in enumerate(objects) if type(o) is cls]) for cls in classes
            ]
        else:
            by_name = defaultdict(list)
            for index, candidate in enumerate(objects):
                try:
                    by_name[await self._type_name(step, shape, candidate, locate(index))].append(index)
                except Exception as error:
                    troubles[index] = self._trouble(error, step, locate(index))
            groups = [(shape.selections[name], positions) for name, positions in by_name.items()]

        output: list[Any] = [None] * len(objects)

        async def complete(selection: Selection, positions: list[int]) -> None:
            members = [objects[index] for index in positions]
            column = await self._objects(selection, members, _among(positions, locate))
            _scatter(column, positions, output, troubles)

        if waiting := [group for group in groups if group[0].waiting]:
            await together(complete(*group) for group in waiting)
        for selection, positions in groups:
            if not selection.waiting:
                await complete(selection, positions)
        return output, troubles

    async def _type_name(self, step: Step, shape: Shape, value: object, path: Path) -> str:
        """Asks the schema, for an object whose class does not settle its type."""
        while isinstance(path.key, int) and path.prev:
            path = path.prev
        info = info_for(self._stock, step, path)
        found = shape.type
        if found.name not in shape.selections:
            name = await await_maybe((found.resolve_type or default_type_resolver)(value, info, found))
            found = self._stock.ensure_valid_runtime_type(name, found, step.details, info, value)
        if found.is_type_of and not await await_maybe(found.is_type_of(value, info)):
            raise TypeError(f"Expected a {found.name}, but got a {type(value).__name__}.")
        return str(found.name)


def _nowhere(index: int) -> Any:
    return None


def _among(positions: list[int], locate: Locate) -> Locate:
    return lambda index: locate(positions[index])


@lru_cache(maxsize=1024)
def _is_awaitable(cls: type) -> bool:
    return issubclass(cls, Awaitable)


@lru_cache(maxsize=1024)
def _is_absent(cls: type) -> bool:
    return issubclass(cls, (NoneType, type(Undefined), Exception))


def _as_list(value: Any) -> Any:
    if _is_absent(value.__class__):
        return value
    if not is_iterable(value):
        raise TypeError(f"Expected a list, but got a {type(value).__name__}.")
    return list(value)


def _serialize(stock: Executor[Any], shape: Shape, value: Any) -> Any:
    return value if _is_absent(value.__class__) else stock.complete_leaf_value(shape.type, value)


def _scatter(part: _Column, positions: list[int], output: list[Any], troubles: _Troubles) -> None:
    for position, value in zip(positions, part[0], strict=True):
        output[position] = value
    for index, trouble in part[1].items():
        troubles[positions[index]] = trouble


def _absorb(troubles: _Troubles, below: Iterable[tuple[int, _Trouble]]) -> None:
    """Adds children's trouble to their parents'. Nothing after a fatal one is reported."""
    for index, trouble in below:
        known = troubles.setdefault(index, trouble)
        if known is not trouble and not known.fatal:
            known.failures += trouble.failures
            known.fatal = trouble.fatal
