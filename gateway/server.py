"""Runs the application on a socket, from start-up to a clean stop."""

import errno
import gc
import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import uvicorn
import uvloop

from gateway.app import create_app
from gateway.http.guard import is_loopback
from gateway.ingest import ingest
from gateway.samples import demo
from gateway.service import Service, open_service
from gateway.settings import Settings
from graph_store.address import Address
from graph_store.embedded import Cache
from graph_store.errors import SetupError
from graph_store.reading.entity_lists import NamespaceList


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """SIGTERM unwinds as Ctrl-C does, so that the private Neo4j is stopped too."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def listen(settings: Settings) -> socket.socket:
    """Takes the port before Neo4j is started, so that a clash is told at once."""
    host, port = settings.host, settings.port
    if not is_loopback(host):
        raise SetupError(f"With no way to sign in, the gateway listens only on loopback, not on {host}.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is in use. Stop what has it, or choose another with --port."
            ) from None
        raise SetupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Check --host and --port."
        ) from None


def serve(settings: Settings, address: Address, cache: Cache, listener: socket.socket) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # outages are told as UNAVAILABLE
    uvloop.run(_serve(settings, address, cache, listener))


async def _serve(settings: Settings, address: Address, cache: Cache, listener: socket.socket) -> None:
    async with open_service(settings, address) as service:
        server = web_server(service, cache)
        if settings.demo:
            await _load_demo(service)
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        print(
            f"GraphiQL:    {url}/graphql\nSend events: {url}/api/v1/lineage (OPENLINEAGE_URL={url})",
            flush=True,
        )
        # Answers and batches make many objects and no cycles, so frequent collections would find nothing.
        gc.freeze()
        gc.set_threshold(100_000, 20, 20)
        await server.serve([listener])


def web_server(service: Service, cache: Cache) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(service, cache),
        log_config=None,
        access_log=False,
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
    )
    return uvicorn.Server(config)


async def _load_demo(service: Service) -> None:
    if await NamespaceList.counts(service.database, [NamespaceList(include_deleted=True)]) == [0]:
        report = await ingest(service, demo.events(datetime.now(UTC)))
        print(f"Loaded the demo: {report.accepted:,} events.", flush=True)
