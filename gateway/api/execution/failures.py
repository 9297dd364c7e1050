"""Turns exceptions into a response's errors, each with a code, and keeps the unexpected ones private."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from graphql import FieldNode, GraphQLError
from graphql.pyutils import Path
from strawberry.exceptions import StrawberryInputCoercionError

from graph_store.errors import BadInput, GatewayError

logger = logging.getLogger(__name__)

INTERNAL_MESSAGE = "The gateway failed unexpectedly. Its log has the details."

_MOST_EXPLAINED = 10

Error = dict[str, Any]


class InvalidRequest(Exception):
    """Faults of syntax, validation or variables, which point into the query."""

    def __init__(self, errors: Sequence[GraphQLError]) -> None:
        self.errors = errors


class Explicable(GatewayError):
    """An error that has more to say once the store has been asked. The runner asks before it answers."""

    async def advice(self, context: Any) -> str:
        """Text to follow its message."""
        raise NotImplementedError


class FieldFailure(NamedTuple):
    cause: Exception
    nodes: list[FieldNode]
    path: Path


def request_errors(cause: Exception) -> list[Error]:
    """The errors for a failure that belongs to no one field."""
    if isinstance(cause, InvalidRequest):
        return [{**error.formatted, "extensions": {"code": BadInput.code}} for error in cause.errors]
    return [_describe(cause, log=True)]


async def explain(failures: Iterable[FieldFailure], context: object) -> None:
    causes = dict.fromkeys(cause for cause, _, _ in failures if isinstance(cause, Explicable))
    for cause in list(causes)[:_MOST_EXPLAINED]:
        with suppress(GatewayError):  # the error stands without its advice
            cause.args = (f"{cause}{await cause.advice(context)}",)


def field_errors(failures: Iterable[FieldFailure]) -> list[Error]:
    """One field may fail for thousands of objects, so it is located and logged once."""
    locations: dict[int, object] = {}
    logged: set[tuple[int, type]] = set()
    errors = []
    for cause, nodes, path in failures:
        if id(nodes) not in locations:
            locations[id(nodes)] = GraphQLError("", nodes).formatted["locations"]
        error = _describe(cause, log=(id(nodes), type(cause)) not in logged)
        logged.add((id(nodes), type(cause)))
        errors.append({**error, "locations": locations[id(nodes)], "path": path.as_list()})
    return errors


def code_of(cause: Exception) -> str:
    return str(_describe(cause, log=False)["extensions"]["code"])


def _describe(cause: Exception, log: bool) -> Error:
    if isinstance(cause, GatewayError):
        return {"message": str(cause), "extensions": {"code": cause.code}}
    if isinstance(cause, StrawberryInputCoercionError):
        return {"message": cause.message, "extensions": {"code": BadInput.code}}
    if log:
        if isinstance(cause, GraphQLError):
            # It would print the lines of the query that it points at.
            cause.nodes = cause.source = None
        logger.error("A GraphQL request failed unexpectedly.", exc_info=cause)
    return {"message": INTERNAL_MESSAGE, "extensions": {"code": GatewayError.code}}
