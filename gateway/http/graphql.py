"""GraphQL over HTTP and WebSocket, and GraphiQL for a browser."""

import time
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from gateway import metrics
from gateway.api.context import Context
from gateway.api.execution import Runner
from gateway.http.bodies import Bodies, json_response
from gateway.http.guard import wants_page
from gateway.http.operations import operation_of
from gateway.http.websocket import Session
from gateway.openlineage.documents import load
from gateway.pages import graphiql_page
from gateway.service import Service


def routes(service: Service, runner: Runner, bodies: Bodies) -> list[BaseRoute]:
    depth = service.settings.max_json_depth

    async def endpoint(request: Request) -> Response:
        if request.method == "POST":
            async with bodies.read(request) as body:
                return await answer(request, load(body, depth))
        if wants_page(request.scope, dict(request.scope["headers"])):
            return graphiql_page()
        variables = request.query_params.get("variables") or "null"
        return await answer(request, {**request.query_params, "variables": load(variables.encode(), depth)})

    async def answer(request: Request, asked: object) -> Response:
        began = time.perf_counter()
        body = await runner.run(
            *operation_of(asked),
            Context(service, request.user),
            allow_mutation=request.method == "POST",
            hang_up=partial(_hang_up, request),
        )
        response = json_response(body)
        metrics.GRAPHQL_SECONDS["error" if "errors" in body else "ok"].observe(time.perf_counter() - began)
        return response

    async def session(websocket: WebSocket) -> None:
        await Session(websocket, service, runner).serve()

    return [Route("/graphql", endpoint, methods=["GET", "POST"]), WebSocketRoute("/graphql", session)]


async def _hang_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
