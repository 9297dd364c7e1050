"""The way in: from a request's text and variables to its response body."""

import asyncio
from collections.abc import AsyncGenerator, Set
from contextlib import aclosing
from typing import Any, Protocol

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
from gateway.api.execution.document import Document, read_document
from gateway.api.execution.executor import Execution
from gateway.api.execution.failures import InvalidRequest, explain, field_errors, request_errors
from gateway.api.execution.plan import Plan, make_plan
from gateway.cache import SizedCache
from gateway.settings import Settings
from graph_store.errors import BadInput, LimitExceeded

__all__ = ["Authorizer", "Body", "OperationType", "Runner"]

CACHE_BYTES = 32 * 2**20

Body = dict[str, Any]
"""A response, ready for orjson. It has no `data` if the request was refused before anything ran."""


class Authorizer(Protocol):
    """What the runner needs of a request's context."""

    def authorize(self, operation_type: OperationType, root_fields: Set[str], /) -> None:
        """Raises a GatewayError to refuse. Skipped fields are named too, as are `__schema` and the like."""


class Runner:
    """Runs operations within the limits. Every failure comes back in the body, with a code."""

    def __init__(self, schema: strawberry.Schema, settings: Settings) -> None:
        if schema.extensions or schema.directives or schema.exception_handlers:
            raise ValueError(
                "The runner would skip the schema's extensions, directives or exception handlers."
            )
        self._schema = schema
        self._settings = settings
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
    ) -> Body:
        """Answers a query or a mutation."""
        try:
            stock, plan = self._prepare(query, variables, operation_name, context, allow_mutation)
            if stock.operation.operation is OperationType.SUBSCRIPTION:
                raise BadInput("A subscription needs a connection that stays open. Send it over WebSocket.")
        except Exception as error:
            return {"errors": request_errors(error)}
        return await self._execute(stock, plan)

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
            stock, plan = self._prepare(query, variables, operation_name, context, allow_mutation)
            if stock.operation.operation is not OperationType.SUBSCRIPTION:
                yield await self._execute(stock, plan)
                return
            async with aclosing(await _event_stream(stock)) as events:
                async for event in events:
                    yield await self._execute(stock.build_per_event_executor(event), plan)
        except Exception as error:
            yield {"errors": request_errors(error)}

    def _prepare(
        self, query: str, variables: object, name: str | None, context: Authorizer, allow_mutation: bool
    ) -> tuple[Executor[Any], Plan]:
        if not isinstance(query, str) or not isinstance(name, str | None):
            raise BadInput("`query` and `operationName` must be strings.")
        if not isinstance(variables, dict | None):
            raise BadInput("`variables` must be a JSON object.")
        schema, settings = self._schema._schema, self._settings
        document = self._documents.get(query) or self._documents.add(
            query, read_document(schema, query, settings.max_query_depth)
        )
        operation = document.operation(name)
        node = operation.node
        if node.operation is OperationType.MUTATION and not allow_mutation:
            raise BadInput("A mutation must be sent with POST.")
        context.authorize(node.operation, operation.root_fields)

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
        return stock, plan

    async def _execute(self, stock: Executor[Any], plan: Plan) -> Body:
        mutating = stock.operation.operation is OperationType.MUTATION
        seconds = self._settings.query_timeout_seconds
        execution = Execution(stock, self._settings.max_query_cost)
        try:
            async with asyncio.timeout(None if mutating else seconds):
                data, failures = await execution.run(plan.root, serially=mutating)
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
