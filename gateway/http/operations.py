"""A GraphQL request's JSON, which is the same over HTTP and WebSocket."""

from typing import Any

from gateway.openlineage.documents import SURROGATE
from graph_store.errors import BadInput


def operation_of(asked: object) -> tuple[str, Any, Any]:
    """Its query, variables and operation name. The runner checks the last two."""
    if not isinstance(asked, dict):
        raise BadInput('The body must be a JSON object, such as {"query": "{ __typename }"}.')
    query = asked.get("query")
    if not isinstance(query, str) or (not query.isascii() and SURROGATE.search(query)):
        raise BadInput("`query` must be Unicode text.")
    return query, asked.get("variables"), asked.get("operationName")
