"""GraphQL over HTTP, and GraphiQL for a browser."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway.access.viewer import ANYONE
from gateway.api.context import Context
from gateway.api.execution import Runner
from gateway.http.bodies import json_response, read_body
from gateway.openlineage.documents import SURROGATE, load
from gateway.pages import graphiql_page
from gateway.service import Service
from graph_store.errors import BadInput


def routes(service: Service, runner: Runner) -> list[Route]:
    settings = service.settings

    async def endpoint(request: Request) -> Response:
        if request.method == "POST":
            asked = load(await read_body(request, settings.max_body_bytes), settings.max_json_depth)
        elif "text/html" in request.headers.get("accept", "") or "query" not in request.query_params:
            return graphiql_page()
        else:
            variables = request.query_params.get("variables") or "null"
            asked = {**request.query_params, "variables": load(variables.encode(), settings.max_json_depth)}
        if not isinstance(asked, dict):
            raise BadInput('The body must be a JSON object, such as {"query": "{ __typename }"}.')
        body = await runner.run(
            _query(asked),
            asked.get("variables"),
            asked.get("operationName"),
            Context(service, ANYONE),
            allow_mutation=request.method == "POST",
        )
        return json_response(body)

    return [Route("/graphql", endpoint, methods=["GET", "POST"])]


def _query(asked: dict[str, Any]) -> str:
    query = asked.get("query")
    if not isinstance(query, str) or (not query.isascii() and SURROGATE.search(query)):
        raise BadInput("`query` must be Unicode text.")
    return query
