"""One connection of the graphql-transport-ws protocol."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

import orjson
from starlette.websockets import WebSocket, WebSocketDisconnect

from gateway.access.viewer import Viewer
from gateway.api.context import Context
from gateway.api.execution import Body, Runner
from gateway.http.guard import identify
from gateway.http.operations import operation_of
from gateway.openlineage.documents import SURROGATE, load
from gateway.service import Service
from graph_store.errors import BadInput, Forbidden, GatewayError, Unauthenticated, Unavailable

PROTOCOL = "graphql-transport-ws"
MAX_MESSAGE_BYTES = 2**20
MAX_OPERATIONS = 100
_RECHECK_SECONDS = 1
_CLOSE_CODES = {Unauthenticated.code: 4401, Forbidden.code: 4403, Unavailable.code: 1013}
_LONGEST_REASON = 123


class _Close(Exception):
    def __init__(self, code: int, reason: str) -> None:
        self.code = code
        self.reason = reason.encode(errors="replace")[:_LONGEST_REASON].decode(errors="ignore")


class Session:
    def __init__(self, websocket: WebSocket, service: Service, runner: Runner) -> None:
        self._websocket = websocket
        self._service = service
        self._settings = service.settings
        self._runner = runner
        self._headers = dict(websocket.scope["headers"])
        self._operations: dict[str, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        offered = PROTOCOL in self._websocket.scope["subprotocols"]
        await self._websocket.accept(PROTOCOL if offered else None)
        try:
            if not offered:
                raise _Close(4406, f"The subprotocol must be {PROTOCOL}.")
            await self._converse()
        except* _Close as closes:
            await self._close(closes.exceptions[0])
        except* GatewayError as errors:
            await self._close(errors.exceptions[0])
        except* WebSocketDisconnect:
            pass

    async def _close(self, cause: BaseException) -> None:
        if isinstance(cause, GatewayError):
            cause = _Close(_CLOSE_CODES.get(cause.code, 4400), str(cause))
        assert isinstance(cause, _Close)
        with suppress(TimeoutError, WebSocketDisconnect, RuntimeError):
            async with asyncio.timeout(1):
                await self._websocket.close(cause.code, cause.reason)

    async def _converse(self) -> None:
        authorization = await self._greeting()
        viewer = await identify(self._service.gate, self._headers, authorization)
        await self._send({"type": "connection_ack"})
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._recheck(authorization))
            while True:
                match await self._receive():
                    case {"type": "subscribe", "id": str(id_), "payload": asked}:
                        self._check_new(id_)
                        self._operations[id_] = tasks.create_task(self._run(id_, self._bodies(asked, viewer)))
                    case {"type": "complete", "id": str(id_)}:
                        if operation := self._operations.pop(id_, None):
                            operation.cancel()
                    case {"type": "connection_init"}:
                        raise _Close(4429, "Too many initialisation requests")
                    case _:
                        raise BadInput(f"The message is not one of {PROTOCOL}.")

    async def _greeting(self) -> str | None:
        """The `Authorization` that the first message gives, as a browser cannot send it in a header."""
        try:
            async with asyncio.timeout(self._settings.body_timeout_seconds):
                message = await self._receive()
        except TimeoutError:
            raise _Close(4408, "Connection initialisation timeout") from None
        if message.get("type") != "connection_init":
            raise _Close(4401, "Unauthorized")
        payload = message.get("payload")
        given = payload.items() if isinstance(payload, dict) else ()
        return next((str(value) for name, value in given if name.lower() == "authorization"), None)

    async def _recheck(self, authorization: str | None) -> None:
        """Ends the connection once its token is revoked or has expired, or the open gateway has closed."""
        while True:
            await asyncio.sleep(_RECHECK_SECONDS)
            # While Neo4j is away there is nothing to deliver, and the subscriptions wait for it.
            with suppress(Unavailable):
                await identify(self._service.gate, self._headers, authorization)

    def _check_new(self, id_: str) -> None:
        if SURROGATE.search(id_):
            raise BadInput("An id must be Unicode text.")
        if id_ in self._operations:
            raise _Close(4409, f"Subscriber for {id_} already exists")
        if len(self._operations) >= MAX_OPERATIONS:
            raise BadInput(f"A connection runs up to {MAX_OPERATIONS} operations at once, a fixed limit.")

    def _bodies(self, asked: object, viewer: Viewer) -> AsyncGenerator[Body, None]:
        return self._runner.subscribe(*operation_of(asked), Context(self._service, viewer))

    async def _run(self, id_: str, bodies: AsyncGenerator[Body, None]) -> None:
        last: dict[str, Any] = {"type": "complete"}
        async with aclosing(bodies):
            async for body in bodies:
                if "data" in body:
                    await self._send({"id": id_, "type": "next", "payload": body})
                else:
                    last = {"type": "error", "payload": body["errors"]}
        del self._operations[id_]
        await self._send({"id": id_, **last})

    async def _receive(self) -> dict[str, Any]:
        """The next message but a ping or a pong."""
        while True:
            frame = await self._websocket.receive()
            if frame["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            message = load(
                frame.get("bytes") or (frame.get("text") or "").encode(), self._settings.max_json_depth
            )
            if not isinstance(message, dict):
                raise BadInput("A message must be a JSON object.")
            if message.get("type") == "ping":
                await self._send({"type": "pong"})
            elif message.get("type") != "pong":
                return message

    async def _send(self, message: dict[str, Any]) -> None:
        """Waits while the socket's buffer is full, so nothing piles up for a slow reader."""
        seconds = self._settings.subscriber_timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                await self._websocket.send_text(orjson.dumps(message).decode())
        except TimeoutError:
            raise _Close(
                1013, f"Nothing was read for {seconds:g} s (GATEWAY_SUBSCRIBER_TIMEOUT_SECONDS)."
            ) from None
        except RuntimeError:
            raise WebSocketDisconnect from None  # the server has closed the socket under us
