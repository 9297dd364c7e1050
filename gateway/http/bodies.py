"""Request bodies within the size limit, and JSON answers."""

import codecs
import zlib

import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from graph_store.errors import BadInput, GatewayError, LimitExceeded

_GZIP = 16 + zlib.MAX_WBITS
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
    def __init__(self, limit: int) -> None:
        super().__init__(f"The body is larger than {limit:,} bytes (GATEWAY_MAX_BODY_BYTES).")


async def read_body(request: Request, limit: int) -> bytes:
    """Decompressed, and refused as soon as it passes the limit."""
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise BadInput("`Content-Encoding` must be gzip, or be left out.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise BodyTooLarge(limit)
    inflater = zlib.decompressobj(_GZIP) if encoding == "gzip" else None
    parts, sent, size = [], 0, 0
    try:
        async for chunk in request.stream():
            sent += len(chunk)
            parts.append(inflater.decompress(chunk, limit - size + 1) if inflater else chunk)
            size += len(parts[-1])
            if max(sent, size) > limit:
                raise BodyTooLarge(limit)
    except zlib.error as error:
        raise BadInput(f"The body is not valid gzip: {error}.") from None
    except ClientDisconnect:
        raise BadInput("The client hung up before the body's end.") from None
    if inflater and (not inflater.eof or inflater.unused_data):
        raise BadInput("The body is not one whole gzip stream.")
    return b"".join(parts).removeprefix(codecs.BOM_UTF8)


def json_response(body: object, status: int = 200) -> Response:
    return Response(orjson.dumps(body), status, _HEADERS.get(status), "application/json")


def status_of(error: GatewayError) -> int:
    return 413 if isinstance(error, BodyTooLarge) else _STATUSES.get(error.code, 500)


def error_response(path: str, error: GatewayError) -> Response:
    """In the shape that callers of that path expect."""
    if path.endswith("/graphql"):
        errors = [{"message": str(error), "extensions": {"code": error.code}}]
        return json_response({"errors": errors}, status_of(error))
    return json_response({"error": str(error)}, status_of(error))
