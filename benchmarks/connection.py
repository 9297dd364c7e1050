"""A keep-alive HTTP client, thin enough that the server is what gets measured."""

import socket
from typing import Any, NamedTuple, Self
from urllib.parse import quote, urlencode

import httptools
import orjson

from graph_store.errors import GatewayError


class Request(NamedTuple):
    target: str
    body: bytes | None = None


def graphql(document: str, **variables: Any) -> Request:
    return Request("/graphql", orjson.dumps({"query": document, "variables": variables}))


def rest(*path: str, **parameters: object) -> Request:
    """A GET of Marquez's API."""
    segments = "/".join(quote(segment, safe="") for segment in path)
    return Request(f"/api/v1/{segments}?{urlencode(parameters)}")


class Refused(GatewayError):
    """A server answered with an error, which must never be timed as if it were an answer."""


def decode(answer: bytes) -> Any:
    """The JSON of an answer; of GraphQL's, the value of its one root field."""
    document = orjson.loads(answer)
    if document.get("errors"):
        raise Refused(document["errors"][0]["message"])
    return next(iter(document["data"].values())) if "data" in document else document


class Connection:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=600)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._headers = f"Host: 127.0.0.1:{port}\r\nContent-Type: application/json\r\n"
        self._parser = httptools.HttpResponseParser(self)
        self._chunks: list[bytes] = []
        self._complete = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def send(self, request: Request) -> bytes:
        method, body = ("GET", b"") if request.body is None else ("POST", request.body)
        head = f"{method} {request.target} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}\r\n\r\n"
        self._chunks, self._complete = [], False
        self._socket.sendall(head.encode() + body)
        while not self._complete:
            if not (received := self._socket.recv(2**17)):
                raise ConnectionError(f"The server hung up on {request.target}.")
            self._parser.feed_data(received)
        answer = b"".join(self._chunks)
        if (status := self._parser.get_status_code()) >= 300:
            raise Refused(f"{request.target} answered {status}: {answer[:300].decode(errors='replace')}")
        return answer

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        self._complete = True
