"""Calls one field's resolver for a column of parents. A failure takes the place of its value."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from inspect import isawaitable
from typing import Any, TypeVar

from graphql import GraphQLError, GraphQLResolveInfo, default_field_resolver, get_argument_values
from graphql.execution import Executor
from graphql.pyutils import Path

from gateway.api.execution.plan import Step
from graph_store.errors import BadInput

T = TypeVar("T")

Locate = Callable[[int], Path]
"""The path of a column's nth value. Few values are ever asked for theirs."""


def info_for(stock: Executor[Any], step: Step, path: Path) -> GraphQLResolveInfo[Any]:
    return stock.build_resolve_info(step.definition, step.nodes, step.parent_type, path)


async def resolve(stock: Executor[Any], step: Step, parents: list[Any], locate: Locate) -> list[Any]:
    """The field's value for each parent. Some may still have to be awaited."""
    try:
        given = step.arguments.values(stock.variable_values) if step.arguments else {}
        if step.batch:
            return await step.batch.answer(parents, stock.context_value, given)
        if step.function:
            return each(partial(step.function, **given), parents)
        call = step.with_info or _stock_resolver(stock, step)
    except Exception as error:
        return [error] * len(parents)
    return each(lambda n: call(parents[n], info_for(stock, step, locate(n)), given), range(len(parents)))


def _stock_resolver(stock: Executor[Any], step: Step) -> Callable[..., Any]:
    try:
        arguments = get_argument_values(step.definition, step.nodes[0], stock.variable_values)
    except GraphQLError as error:
        raise BadInput(error.message) from None
    resolver = step.definition.resolve or default_field_resolver
    return lambda parent, info, _: resolver(parent, info, **arguments)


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
    """The values, of which at least one is awaitable, with the outcome of each such in its place."""
    if len(values) == 1:
        return [await _outcome(values[0])]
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
