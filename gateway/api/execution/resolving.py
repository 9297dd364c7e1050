"""Calls one field's resolver for a column of parents. A failure takes the place of its value."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from inspect import isawaitable
from typing import Any, TypeVar

import strawberry
from graphql import GraphQLError, GraphQLResolveInfo, default_field_resolver, get_argument_values
from graphql.execution import Executor
from graphql.pyutils import Path
from strawberry.types.arguments import convert_arguments

from gateway.api.execution.plan import Step, strawberry_field
from graph_store.errors import BadInput

T = TypeVar("T")

Locate = Callable[[int], Path]
"""The path of a column's nth value. Few values are ever asked for theirs."""


class Resolvers:
    """The resolvers as one request sees them."""

    __slots__ = ("_schema", "_stock")

    def __init__(self, schema: strawberry.Schema, stock: Executor[Any]) -> None:
        self._schema = schema
        self._stock = stock

    def info(self, step: Step, path: Path) -> GraphQLResolveInfo:
        return self._stock.build_resolve_info(step.definition, step.nodes, step.parent_type, path)

    async def resolve(self, step: Step, parents: list[Any], locate: Locate) -> list[Any]:
        """The values may still have to be awaited."""
        try:
            if step.batch:
                return await step.batch.answer(parents, self._stock.context_value, self._converted(step))
            if step.function:
                arguments = self._converted(step)
                return each(partial(step.function, **arguments) if arguments else step.function, parents)
            arguments = self._coerced(step)
        except Exception as error:
            return [error] * len(parents)
        resolve = step.definition.resolve or default_field_resolver
        return each(
            lambda index: resolve(parents[index], self.info(step, locate(index)), **arguments),
            range(len(parents)),
        )

    def _coerced(self, step: Step) -> dict[str, Any]:
        try:
            return get_argument_values(step.definition, step.nodes[0], self._stock.variable_values)
        except GraphQLError as error:
            raise BadInput(error.message) from None

    def _converted(self, step: Step) -> dict[str, Any]:
        if not step.definition.args:
            return {}
        declared = strawberry_field(step)
        assert declared is not None
        scalars = self._schema.schema_converter.scalar_registry
        return convert_arguments(self._coerced(step), declared.arguments, scalars, self._schema.config)


def each(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """The result, or else the exception, of one call for each item."""
    results: list[Any] = []
    remaining = iter(items)
    while True:
        try:
            # What was added before an exception stays, and the iterator goes on after the item at fault.
            results.extend(map(function, remaining))
        except Exception as error:
            results.append(error)
        else:
            if len(results) == len(items):
                return results
            results.append(RuntimeError("A resolver raised StopIteration."))


async def settle(values: list[Any]) -> list[Any]:
    """The values, with the outcome of each awaitable in its place."""
    pending = {index: value for index, value in enumerate(values) if isawaitable(value)}
    settled = list(values)
    try:
        outcomes = await together(map(_outcome, pending.values()))
    except asyncio.CancelledError:
        for value in pending.values():
            if isinstance(value, Coroutine):
                value.close()
        raise
    for index, outcome in zip(pending, outcomes, strict=True):
        settled[index] = outcome
    return settled


async def _outcome(awaitable: Awaitable[Any]) -> Any:
    try:
        return await awaitable
    except Exception as error:
        return error


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Runs all at once. If one raises, or the caller is cancelled, the rest have ended before this does."""
    coroutines = list(work)
    if len(coroutines) == 1:
        return [await coroutines[0]]
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]
