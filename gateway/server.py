"""Runs the application on a socket, from start-up to a clean stop."""

import asyncio
import logging
import math
import signal
import socket
import sys
from datetime import UTC, datetime
from functools import partial
from types import FrameType

import uvicorn
import uvloop

from gateway.app import create_app
from gateway.http.connections import LimitedProtocol
from gateway.http.guard import path_prefix
from gateway.http.websocket import MAX_MESSAGE_BYTES
from gateway.ingest import ingest
from gateway.logs import configure_logs
from gateway.process import collect_seldom
from gateway.samples import contract, demo
from gateway.service import Service, open_service
from gateway.settings import Settings
from gateway.sweeper import sweep_forever
from gateway.warm_up import warm_up
from gateway.workers import supervise, when_orphaned
from graph_store.address import Address
from graph_store.embedded import Cache
from graph_store.errors import GatewayError
from graph_store.reading.entity_lists import NamespaceList

log = logging.getLogger(__name__)


def serve(settings: Settings, address: Address, cache: Cache, listener: socket.socket) -> None:
    async def start_up() -> None:
        async with open_service(settings, address) as service:
            service.gate.check_may_listen()
            server = web_server(service, cache)
            if settings.demo:
                await _load_demo(service)
            _announce(settings, listener)
            if settings.workers == 1:
                await _run(service, server, listener)

    uvloop.run(start_up())
    if settings.workers > 1:
        supervise(settings.workers, partial(_work, settings, address, cache, listener), listener.close)


def _work(settings: Settings, address: Address, cache: Cache, listener: socket.socket) -> None:
    """One of several workers."""

    async def work() -> None:
        async with open_service(settings, address) as service:
            server = web_server(service, cache)
            when_orphaned(partial(server.handle_exit, signal.SIGTERM, None))
            await _run(service, server, listener)

    configure_logs(settings)
    try:
        uvloop.run(work())
    except GatewayError as error:
        log.error("%s", error)
        sys.exit(1)


async def _run(service: Service, server: uvicorn.Server, listener: socket.socket) -> None:
    collect_seldom()
    chores = [asyncio.create_task(chore(service)) for chore in (warm_up, sweep_forever)]
    try:
        await server.serve([listener])
    finally:
        for chore in chores:
            chore.cancel()


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own raises the signal again later, which would cut short the storing of queued events."""
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = True


def web_server(service: Service, cache: Cache) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(service, cache),
        http=LimitedProtocol,
        log_config=None,
        access_log=False,
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=math.ceil(service.settings.query_timeout_seconds) + 5,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
    )
    return _Server(config)


def _announce(settings: Settings, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    url = (f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}") + path_prefix(settings)
    print(
        f"GraphiQL:    {url}/graphql\nSend events: {url}/api/v1/lineage (OPENLINEAGE_URL={url})", flush=True
    )


async def _load_demo(service: Service) -> None:
    if await NamespaceList.counts(service.database, [NamespaceList(include_deleted=True)]) == [0]:
        report = await ingest(service, demo.events(datetime.now(UTC)))
        await contract.register_orders(service.database)
        print(f"Loaded the demo: {report.accepted:,} events.", flush=True)
