"""How a command calls a running gateway: its address, the token, retries and errors."""

import os
import time
from contextlib import suppress
from typing import Annotated, Any, Self, TypeVar

import httpx
import msgspec
import orjson
import typer

from graph_store import errors
from graph_store.errors import GatewayError, SetupError, Unavailable

T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:8000"
Url = Annotated[
    str,
    typer.Option(envvar="GATEWAY_URL", help="The gateway's address. GATEWAY_TOKEN, if set, signs in to it."),
]
"""The `--url` option: declare it as `url: Url = DEFAULT_URL`."""

_PATIENCE_SECONDS = 120
_TIMEOUT = httpx.Timeout(300, connect=10)
_NO_TIMEOUT = httpx.Timeout(None, connect=10)
_BY_STATUS: dict[int, type[GatewayError]] = {
    400: errors.BadInput,
    401: errors.Unauthenticated,
    403: errors.Forbidden,
    413: errors.LimitExceeded,
    503: Unavailable,
}
_BY_CODE = {error.code: error for error in GatewayError.__subclasses__() if error.code != GatewayError.code}
# People paste the address that they gave a producer, or the one in their browser.
_ENDPOINTS = ("/api/v1/lineage/batch", "/api/v1/lineage", "/graphql")


class Client:
    """Connections to one gateway, which threads may share. Every failure is a `GatewayError`."""

    def __init__(self, url: str, *, patient: bool = False) -> None:
        """A `patient` one waits for an answer however long the work takes."""
        base = _base_url(url)
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/")
        headers = {"Content-Type": "application/json"}
        if token := os.environ.get("GATEWAY_TOKEN", "").strip():
            if not (token.isascii() and token.isprintable()):
                raise SetupError("GATEWAY_TOKEN has characters that no token has. Copy it again.")
            headers["Authorization"] = f"Bearer {token}"
        # A proxy from the environment cannot reach this machine's loopback.
        remote = base.host not in ("127.0.0.1", "localhost", "::1")
        timeout = _NO_TIMEOUT if patient else _TIMEOUT
        self._http = httpx.Client(base_url=base, headers=headers, timeout=timeout, trust_env=remote)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def post_events(self, array: bytes) -> dict[str, Any]:
        """Sends a JSON array of events, and returns OpenLineage's batch report."""
        return self._post("api/v1/lineage/batch", array, expecting="summary")

    def graphql(self, query: str, variables: dict[str, Any] | None = None) -> dict[str, Any]:
        """Returns the operation's `data`, or raises its first error."""
        data: dict[str, Any] = self._post("graphql", _operation(query, variables), expecting="data")["data"]
        return data

    def graphql_as(self, shape: type[T], query: str, variables: dict[str, Any]) -> T:
        """Decodes `data` as a msgspec type, in which a `msgspec.Raw` keeps JSON exactly as it was sent."""
        response = self._send("graphql", _operation(query, variables))
        with suppress(msgspec.DecodeError, KeyError):
            parts = msgspec.json.decode(response.content, type=dict[str, msgspec.Raw])
            if response.is_success and "errors" not in parts:
                return msgspec.json.decode(parts["data"], type=shape)
        raise self._failure(response, _json_object(response))

    def _post(self, path: str, body: bytes, expecting: str) -> dict[str, Any]:
        """Sends JSON, and returns the answer: an object that has the key `expecting`."""
        response = self._send(path, body)
        answer = _json_object(response)
        if response.is_success and expecting in answer and not answer.get("errors"):
            return answer
        raise self._failure(response, answer)

    def _send(self, path: str, body: bytes) -> httpx.Response:
        """Waits out 503s, by which the gateway asks for the same request again."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                response = self._http.post(path, content=body)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                raise Unavailable(
                    f"Nothing answers at {self.url} ({error})."
                    " Start it with `lineage-gateway serve`, or name another with --url."
                ) from None
            except httpx.RequestError as error:
                raise Unavailable(f"{self.url} stopped answering ({error}).") from None
            asked = response.headers.get("Retry-After", "")
            pause = max(int(asked), 0.05) if asked.isdecimal() else 1
            if response.status_code != 503 or time.monotonic() + pause > deadline:
                return response
            time.sleep(pause)

    def _failure(self, response: httpx.Response, answer: dict[str, Any]) -> GatewayError:
        kind = _BY_STATUS.get(response.status_code, GatewayError)
        match answer:
            case {"errors": [{"message": message, "extensions": {"code": str(code)}}, *_]}:
                kind = _BY_CODE.get(code, GatewayError)
            case {"errors": [{"message": message}, *_]} | {"error": str(message)}:
                pass
            case _:
                message = (
                    f"{self.url} answered {response.status_code} {response.reason_phrase},"
                    " and not as a gateway does. Check --url, and any proxy on the way."
                )
        if kind is errors.Unauthenticated and "Authorization" not in self._http.headers:
            message = f"{message} Put a token in GATEWAY_TOKEN."
        return kind(message)


def _operation(query: str, variables: dict[str, Any] | None) -> bytes:
    try:
        return orjson.dumps({"query": query, "variables": variables or {}})
    except orjson.JSONEncodeError as error:
        raise errors.BadInput(f"An argument cannot be sent: {error}.") from None


def _base_url(url: str) -> httpx.URL:
    text = url.strip().rstrip("/")
    for endpoint in _ENDPOINTS:
        text = text.removesuffix(endpoint)
    try:
        base = httpx.URL(text)
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host or base.query or (base.port or 0) > 65535:
        raise SetupError(f"--url (or GATEWAY_URL) must be an address such as {DEFAULT_URL}.")
    return base


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
