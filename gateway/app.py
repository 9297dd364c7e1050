"""The web application: every route, behind the guard."""

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway import pages
from gateway.api.execution import Runner
from gateway.api.schema import schema
from gateway.http import graphql, lineage
from gateway.http.bodies import error_response, json_response
from gateway.http.guard import Guard
from gateway.service import Service
from graph_store.embedded import Cache
from graph_store.errors import GatewayError


def create_app(service: Service, cache: Cache) -> Starlette:
    settings = service.settings

    async def health(_: Request) -> Response:
        await service.database.run("RETURN 1")
        return json_response({"status": "ok"})

    async def home(_: Request) -> Response:
        return pages.page("viewer.html")

    async def failure(request: Request, error: Exception) -> Response:
        assert isinstance(error, GatewayError)
        return error_response(request.scope["path"], error)

    middleware = [Middleware(Guard, settings.allowed_origins)]
    if settings.allowed_origins:
        cors = Middleware(
            CORSMiddleware, settings.allowed_origins, allow_methods=["GET", "POST"], allow_headers=["*"]
        )
        middleware.insert(0, cors)
    return Starlette(
        routes=[
            *graphql.routes(service, Runner(schema, settings)),
            *lineage.routes(service),
            Route("/health", health),
            Route("/", home),
            *pages.routes(cache),
        ],
        middleware=middleware,
        exception_handlers={GatewayError: failure},
    )
