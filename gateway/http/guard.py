"""Stands before every route: checks where a request comes from, who sent it, and that they may."""

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from gateway.access.addresses import leads_to_loopback
from gateway.access.gate import Gate
from gateway.access.permissions import check_route, is_public
from gateway.access.viewer import ANYONE, Viewer
from gateway.http.bodies import error_response
from gateway.settings import Settings
from graph_store.errors import Forbidden, GatewayError, NotFound

Headers = dict[bytes, bytes]

_FORWARDING = frozenset(
    [b"forwarded", b"via", b"x-real-ip", b"cf-connecting-ip", b"true-client-ip"]
    + [b"x-forwarded-" + part for part in (b"for", b"host", b"port", b"prefix", b"proto", b"server")]
)


def path_prefix(settings: Settings) -> str:
    """Empty, or with a slash before it and none after."""
    return f"/{settings.path_prefix.strip('/')}".rstrip("/")


def allowed_origins(settings: Settings) -> list[str]:
    """As browsers spell them."""
    return [origin.lower().rstrip("/") for origin in settings.allowed_origins]


async def identify(gate: Gate, headers: Headers, authorization: str | None = None) -> Viewer:
    viewer = await gate.identify(authorization or _text(headers, b"authorization"))
    if viewer is ANYONE:
        _check_direct(headers)
    return viewer


def wants_page(scope: Scope, headers: Headers) -> bool:
    """Whether a request to /graphql is for GraphiQL itself."""
    return scope["method"] != "POST" and (
        b"text/html" in headers.get(b"accept", b"") or not scope["query_string"]
    )


class Guard:
    """Leaves the caller in `scope["user"]`. A public request has none, and a WebSocket signs in later."""

    def __init__(self, app: ASGIApp, settings: Settings, gate: Gate) -> None:
        self._app = app
        self._gate = gate
        self._prefix = path_prefix(settings)
        self._allowed_origins = allowed_origins(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        try:
            if scope["path"] == self._prefix and scope["type"] == "http":
                app = RedirectResponse(f"{self._prefix}/")
            else:
                await self._admit(scope)
        except GatewayError as error:
            app = error_response(scope["path"], error) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)

    async def _admit(self, scope: Scope) -> None:
        path, headers = self._route(scope), dict(scope["headers"])
        origin = _text(headers, b"origin").lower()
        is_own = origin.partition("://")[2] == _text(headers, b"host").lower()
        if origin and not is_own and origin not in self._allowed_origins:
            raise Forbidden("Pages of another origin are refused, unless GATEWAY_ALLOWED_ORIGINS lists it.")
        if scope["type"] == "websocket":
            is_anonymous = path == "/graphql"
        else:
            is_anonymous = (
                wants_page(scope, headers) if path == "/graphql" else is_public(scope["method"], path)
            )
        if not is_anonymous:
            scope["user"] = await identify(self._gate, headers)
            check_route(scope["user"], path)
        elif self._gate.seems_open():
            _check_direct(headers)

    def _route(self, scope: Scope) -> str:
        """The path within the gateway. A probe finds health without knowing the prefix."""
        path: str = scope["path"]
        if path.startswith(f"{self._prefix}/"):
            scope["root_path"] = self._prefix
            return path.removeprefix(self._prefix)
        if path in ("/health", "/health/live"):
            return path
        raise NotFound(f"The gateway is under {self._prefix}/ (GATEWAY_PATH_PREFIX).")


def _text(headers: Headers, name: bytes) -> str:
    return headers.get(name, b"").decode("latin-1")


def _check_direct(headers: Headers) -> None:
    if not _FORWARDING.isdisjoint(headers) or not leads_to_loopback("//" + _text(headers, b"host")):
        raise Forbidden(
            "This gateway has no sign-in, so answers only requests made straight to localhost. "
            "`lineage-gateway token create` turns sign-in on."
        )
