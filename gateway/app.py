"""The web application: every route, behind the guard."""

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway import metrics, pages
from gateway.api.execution import Runner
from gateway.api.schema import schema
from gateway.http import graphql, lineage
from gateway.http.bodies import Bodies, error_response, json_response
from gateway.http.guard import Guard, allowed_origins
from gateway.service import Service
from graph_store.embedded import Cache
from graph_store.errors import GatewayError


def create_app(service: Service, cache: Cache) -> Starlette:
    settings = service.settings

    async def health(_: Request) -> Response:
        await service.database.run("RETURN 1")
        return json_response({"status": "ok"})

    async def liveness(_: Request) -> Response:
        return json_response({"status": "ok"})

    async def exposition(_: Request) -> Response:
        return Response(metrics.exposition(), media_type=metrics.CONTENT_TYPE)

    async def home(_: Request) -> Response:
        return pages.page("viewer.html")

    async def failure(request: Request, error: Exception) -> Response:
        assert isinstance(error, GatewayError)
        return error_response(request.scope["path"], error)

    middleware = [Middleware(Guard, settings, service.gate)]
    if origins := allowed_origins(settings):
        cors = Middleware(CORSMiddleware, origins, allow_methods=["GET", "POST"], allow_headers=["*"])
        middleware.insert(0, cors)
    bodies = Bodies(settings)
    # An odd value in a facet never costs the event.
    runner = Runner(schema, settings, self_checking={"ingestEvents"})
    return Starlette(
        routes=[
            *graphql.routes(service, runner, bodies),
            *lineage.routes(service, bodies),
            Route("/health", health),
            Route("/health/live", liveness),
            Route("/metrics", exposition),
            Route("/", home),
            *pages.routes(cache),
        ],
        middleware=middleware,
        exception_handlers={GatewayError: failure},
    )
