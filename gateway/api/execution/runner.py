"""The way in: from a request's text and variables to its response body."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Hashable, Set
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import strawberry
from graphql import (
    ExecutionResult,
    GraphQLError,
    OperationType,
    create_source_event_stream,
    default_field_resolver,
    default_type_resolver,
    get_variable_values,
)
from graphql.execution import Executor
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.utils.await_maybe import await_maybe

from gateway.api.execution.cost import check_estimate
from gateway.api.execution.document import Document, Operation, read_document
from gateway.api.execution.executor import Execution
from gateway.api.execution.failures import InvalidRequest, explain, field_errors, request_errors
from gateway.api.execution.hanging_up import HangUp, Watch
from gateway.api.execution.plan import Plan, make_plan
from gateway.cache import SizedCache
from gateway.openlineage.documents import canonical
from gateway.settings import Settings
from graph_store.allowance import Allowance
from graph_store.errors import BadInput, LimitExceeded

__all__ = ["Authorizer", "Body", "Broadcast", "OperationType", "Runner"]

CACHE_BYTES = 32 * 2**20

Body = dict[str, Any]
"""A response, ready for orjson. It has no `data` if the request was refused before anything ran."""


class Authorizer(Protocol):
    """What the runner needs of a request's context."""

    def authorize(self, kind: OperationType, root_fields: Set[str], inner_fields: Set[str], /) -> None:
        """Raises a GatewayError to refuse. Skipped fields are named too, as are `__schema` and the like."""

    def audit(self, field: str, arguments: Callable[[], dict[str, Any]], outcome: str, /) -> None:
        """Is told of each mutation that ran, and OK or its error's code."""


@dataclass(slots=True)
class Broadcast:
    """An event for many subscribers. Those who select the same of it share one execution, in `context`."""

    value: object
    context: object
    answers: dict[Hashable, asyncio.Task[Body]] = field(default_factory=dict)


class _Prepared(NamedTuple):
    stock: Executor[Any]
    operation: Operation
    plan: Plan
    plan_key: Hashable


class Runner:
    """Runs operations within the limits. Every failure comes back in the body, with a code."""

    def __init__(
        self, schema: strawberry.Schema, settings: Settings, self_checking: Set[str] = frozenset()
    ) -> None:
        """The root fields in `self_checking` get their variables whatever text and numbers those hold."""
        if schema.extensions or schema.directives or schema.exception_handlers:
            raise ValueError(
                "The runner would skip the schema's extensions, directives or exception handlers."
            )
        self._schema = schema
        self._settings = settings
        self._self_checking = self_checking
        self._documents: SizedCache[Document] = SizedCache(CACHE_BYTES)
        self._plans: SizedCache[Plan] = SizedCache(CACHE_BYTES)

    async def run(
        self,
        query: str,
        variables: dict[str, Any] | None,
        operation_name: str | None,
        context: Authorizer,
        *,
        allow_mutation: bool = True,
        hang_up: HangUp | None = None,
    ) -> Body:
        """Answers a query or a mutation. A query is given up once `hang_up` returns."""
        try:
            stock, _, plan, _ = self._prepare(query, variables, operation_name, context, allow_mutation)
            if stock.operation.operation is OperationType.SUBSCRIPTION:
                raise BadInput("A subscription needs a connection that stays open. Send it over WebSocket.")
        except Exception as error:
            return {"errors": request_errors(error)}
        return await self._execute(stock, plan, hang_up)

    async def subscribe(
        self,
        query: str,
        variables: dict[str, Any] | None,
        operation_name: str | None,
        context: Authorizer,
        *,
        allow_mutation: bool = True,
    ) -> AsyncGenerator[Body, None]:
        """A body for each event, or the one of a query or mutation. A body without `data` is the last."""
        try:
            stock, operation, plan, plan_key = self._prepare(
                query, variables, operation_name, context, allow_mutation
            )
            if stock.operation.operation is not OperationType.SUBSCRIPTION:
                answering = self._execute(stock, plan)
                mutating = stock.operation.operation is OperationType.MUTATION
                # A mutation runs to its end, even if its caller leaves.
                yield await (asyncio.shield(answering) if mutating else answering)
                return
            # What the root field is given only chooses the events.
            given = {
                name: value for name, value in (variables or {}).items() if name in operation.inner_variables
            }
            selection = plan_key, canonical(given)
            async with aclosing(await _event_stream(stock)) as events:
                async for event in events:
                    yield await self._answer(event, stock, plan, selection)
        except Exception as error:
            yield {"errors": request_errors(error)}

    async def _answer(self, event: object, stock: Executor[Any], plan: Plan, selection: Hashable) -> Body:
        if not isinstance(event, Broadcast):
            return await self._execute(stock.build_per_event_executor(event), plan)
        if selection not in event.answers:
            stock = stock.build_per_event_executor(event.value)
            stock.context_value = event.context
            event.answers[selection] = asyncio.create_task(self._execute(stock, plan))
        return await asyncio.shield(event.answers[selection])

    def _prepare(
        self, query: str, variables: object, name: str | None, context: Authorizer, allow_mutation: bool
    ) -> _Prepared:
        if not isinstance(query, str) or not isinstance(name, str | None):
            raise BadInput("`query` and `operationName` must be strings.")
        if not isinstance(variables, dict | None):
            raise BadInput("`variables` must be a JSON object.")
        schema, settings = self._schema._schema, self._settings
        document = self._documents.get(query) or self._documents.add(
            query, read_document(schema, query, settings.max_query_depth, self._self_checking)
        )
        operation = document.operation(name)
        node = operation.node
        if node.operation is OperationType.MUTATION and not allow_mutation:
            raise BadInput("A mutation must be sent with POST.")
        context.authorize(node.operation, operation.root_fields, operation.inner_fields)

        operation.check_content(variables or {}, settings.max_json_depth)
        operation.check_size(schema, variables or {})
        values = get_variable_values(schema, node.variable_definitions or (), variables or {}, max_errors=10)
        if isinstance(values, list):
            raise InvalidRequest(values)
        stock = StrawberryGraphQLCoreExecutionContext(
            schema,
            document.fragment_nodes,
            document.fragments,
            None,
            context,
            node,
            values,
            default_field_resolver,
            default_type_resolver,
            default_field_resolver,
        )
        # A variable that is left out gives way to the argument's default; a null does not.
        key = (query, name, *[values.coerced.get(each, ...) for each in operation.plan_variables])
        try:
            plan = self._plans.get(key) or self._plans.add(
                key, make_plan(self._schema, stock, settings, document.size_bytes)
            )
        except GraphQLError as error:
            raise InvalidRequest([error]) from None
        check_estimate(plan.cost, settings.max_query_cost)
        return _Prepared(stock, operation, plan, key)

    async def _execute(self, stock: Executor[Any], plan: Plan, hang_up: HangUp | None = None) -> Body:
        mutating = stock.operation.operation is OperationType.MUTATION
        seconds = self._settings.query_timeout_seconds
        execution = Execution(stock, self._settings)
        try:
            if mutating:
                data, failures = await execution.run(plan.root, stock.context_value.audit)
                await explain(failures, stock.context_value)
            else:
                async with asyncio.timeout(seconds) as deadline:
                    with Allowance(self._settings.max_answer_bytes), Watch(hang_up, deadline):
                        data, failures = await execution.run(plan.root, None)
                        await explain(failures, stock.context_value)
            errors = field_errors(failures) if failures else None
        except TimeoutError:
            message = (
                f"The query took longer than the limit of {seconds:g} s (GATEWAY_QUERY_TIMEOUT_SECONDS)."
            )
            data, errors = None, request_errors(LimitExceeded(message))
        except Exception as error:
            data, errors = None, request_errors(error)
            if mutating:
                errors[0]["message"] += " The changes made up to that point stand."
        finally:
            # These refer back to it, and would keep all that the request loaded until a collection.
            del stock.async_helpers
        if errors:
            return {"data": data, "errors": errors, "extensions": {"cost": plan.cost}}
        return {"data": data, "extensions": {"cost": plan.cost}}


async def _event_stream(stock: Executor[Any]) -> Any:
    stream = await await_maybe(create_source_event_stream(stock))
    if not isinstance(stream, ExecutionResult):
        return stream
    assert stream.errors
    cause = stream.errors[0].original_error
    raise InvalidRequest(stream.errors) if cause is None or isinstance(cause, GraphQLError) else cause
