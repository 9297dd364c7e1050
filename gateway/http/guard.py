"""Keeps out other sites' pages, and keeps an open gateway to requests made straight to it."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from gateway.http.bodies import error_response
from graph_store.errors import Forbidden

_FORWARDING = frozenset(
    [b"forwarded", b"via", b"x-forwarded-for", b"x-forwarded-host", b"x-forwarded-proto", b"x-real-ip"]
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, allowed_origins: list[str]) -> None:
        self._app = app
        self._allowed_origins = allowed_origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and (refusal := self._refusal(Headers(scope=scope))):
            app = error_response(scope["path"], refusal) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)

    def _refusal(self, headers: Headers) -> Forbidden | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if any(name in _FORWARDING for name, _ in headers.raw) or not is_loopback(_hostname(host)):
            return Forbidden(
                "This gateway has no sign-in, so answers only requests made straight to localhost."
            )
        if origin and origin.partition("://")[2] != host and origin not in self._allowed_origins:
            return Forbidden("Pages of another origin are refused, unless GATEWAY_ALLOWED_ORIGINS lists it.")
        return None


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
