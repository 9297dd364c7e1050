"""Request bodies within their limits, and JSON answers."""

import asyncio
import codecs
import zlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager

import orjson
from starlette.requests import Request
from starlette.responses import Response

from gateway import metrics
from gateway.settings import Settings
from graph_store.errors import BadInput, GatewayError, LimitExceeded, Unavailable

_GZIP = 16 + zlib.MAX_WBITS
_SMALL = 2**20
_BYTES_PER_VALUE = 40
_SLOWEST_BYTES_PER_SECOND = 10_000
_STATUSES = {
    "BAD_INPUT": 400,
    "LIMIT_EXCEEDED": 400,
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "UNAVAILABLE": 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class BodyTooLarge(LimitExceeded):
    pass


class Bodies:
    """Reads bodies. Together they stay within a budget, for as long as their requests are being served."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._held = 0

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[bytes]:
        """Decompressed, and refused as soon as it passes a limit."""
        parts: list[bytes] = []
        held = 0
        try:
            async with aclosing(self._parts(request)) as arriving:
                async for part in arriving:
                    parts.append(part)
                    held += self._hold(len(part), held)
            body = b"".join(parts).removeprefix(codecs.BOM_UTF8)
            parts.clear()
            held += self._hold(self._parsed_size(body), held)
            yield body
        finally:
            self._held -= held

    def _hold(self, size: int, own: int) -> int:
        """A lone body always fits, and small ones have a margin that large ones cannot take."""
        limit = self._settings.max_buffered_bytes
        if self._held > own and self._held + size > limit * (2 if own + size <= _SMALL else 1):
            raise Unavailable(
                f"The bodies being served take up {limit:,} bytes (GATEWAY_MAX_BUFFERED_BYTES). "
                "Try again shortly."
            )
        self._held += size
        return size

    def _parsed_size(self, body: bytes) -> int:
        """A value of two bytes takes dozens once parsed, so values are counted before that."""
        limit = self._settings.max_json_values
        if len(body) <= limit:
            return 0
        values = sum(map(body.count, (b",", b"[", b"{")))
        if values > limit:
            raise BodyTooLarge(
                f"The body has more than {limit:,} JSON values, counting each `,`, `[` and `{{` "
                "(GATEWAY_MAX_JSON_VALUES)."
            )
        return values * _BYTES_PER_VALUE

    async def _parts(self, request: Request) -> AsyncGenerator[bytes, None]:
        limit, patience = self._settings.max_body_bytes, self._settings.body_timeout_seconds
        encoding = request.headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "gzip"):
            raise BadInput("`Content-Encoding` must be gzip, or be left out.")
        self._check_size(int(request.headers.get("content-length", 0)))
        inflater = zlib.decompressobj(_GZIP) if encoding == "gzip" else None
        clock = asyncio.get_running_loop().time
        sent, size, deadline, more = 0, 0, clock() + patience, True
        while more:
            chunk, more = await self._receive(request, deadline)
            # Each byte buys a little time, so a trickle runs out of it as silence does.
            deadline = min(deadline + len(chunk) / _SLOWEST_BYTES_PER_SECOND, clock() + patience)
            self._check_size(sent := sent + len(chunk))
            while chunk:
                part, chunk = _inflate(inflater, chunk, min(limit + 1, _SMALL)) if inflater else (chunk, b"")
                self._check_size(size := size + len(part))
                yield part
                if chunk:
                    await asyncio.sleep(0)
        if inflater and not inflater.eof:
            raise BadInput("The body is not one whole gzip stream.")

    async def _receive(self, request: Request, deadline: float) -> tuple[bytes, bool]:
        try:
            async with asyncio.timeout_at(deadline):
                message = await request.receive()
        except TimeoutError:
            raise Unavailable(
                f"The body fell {self._settings.body_timeout_seconds:g} s behind a pace of "
                f"{_SLOWEST_BYTES_PER_SECOND:,} bytes a second (GATEWAY_BODY_TIMEOUT_SECONDS)."
            ) from None
        if message["type"] != "http.request":
            raise BadInput("The client hung up before the body's end.")
        return message.get("body", b""), message.get("more_body", False)

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body_bytes):
            raise BodyTooLarge(f"The body is larger than {limit:,} bytes (GATEWAY_MAX_BODY_BYTES).")


def _inflate(inflater: "zlib._Decompress", chunk: bytes, most: int) -> tuple[bytes, bytes]:
    """Some of what the chunk holds, and the rest of the chunk."""
    try:
        part = inflater.decompress(chunk, most)
    except zlib.error as error:
        raise BadInput(f"The body is not valid gzip: {error}.") from None
    if inflater.unused_data:
        raise BadInput("The body is not one whole gzip stream.")
    return part, inflater.unconsumed_tail


def json_response(body: object, status: int = 200) -> Response:
    return Response(orjson.dumps(body), status, _HEADERS.get(status), "application/json")


def status_of(error: GatewayError) -> int:
    return 413 if isinstance(error, BodyTooLarge) else _STATUSES.get(error.code, 500)


def error_response(path: str, error: GatewayError) -> Response:
    """In the shape that callers of that path expect."""
    metrics.REFUSALS.labels(error.code).inc()
    if path.endswith("/graphql"):
        errors = [{"message": str(error), "extensions": {"code": error.code}}]
        return json_response({"errors": errors}, status_of(error))
    return json_response({"error": str(error)}, status_of(error))
