"""A real server on a thread of the test process, and a client of its public API."""

import asyncio
import json
import socket
import threading
from concurrent.futures import Future
from contextlib import contextmanager

import httpx
import uvloop

from gateway.access.tokens import create_token
from gateway.access.viewer import Role
from gateway.server import web_server
from gateway.service import open_service
from gateway.settings import Settings


class Client:
    def __init__(self, url, token=None):
        self.url = url
        self.token = token
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        # Loading certificates, which plain HTTP never needs, would take longer than most tests.
        self.http = httpx.Client(
            base_url=url, headers=self.headers, timeout=60, trust_env=False, verify=False
        )

    def send(self, *events):
        """Posts events, or iterables of them, as one batch, and returns the report's summary."""
        batch = [one for each in events for one in ([each] if isinstance(each, dict) else each)]
        response = self.http.post("/api/v1/lineage/batch", content=json.dumps(batch))
        assert response.status_code == 200, response.text
        assert not response.json()["failed_events"], response.text
        return response.json()["summary"]

    def post(self, document, /, **variables):
        return self.http.post(
            "/graphql", content=json.dumps({"query": document, "variables": variables})
        ).json()

    def query(self, document, /, **variables):
        body = self.post(document, **variables)
        assert "errors" not in body, body["errors"]
        return body["data"]

    def error(self, document, /, **variables):
        body = self.post(document, **variables)
        assert "errors" in body, body
        return body["errors"][0]


class Gateway(Client):
    def __init__(self, url, service, loop):
        super().__init__(url)
        self.service = service
        self._loop = loop

    def call(self, coroutine):
        """Runs it on the server's event loop."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def clear(self):
        self.call(self.service.feed.settle())
        self.call(self.service.database.run("MATCH (n) WHERE NOT n:Format DETACH DELETE n"))
        self.call(self.service.gate.refresh())

    def signed_in(self, role, name=None, expires_at=None):
        """A client with a new token, named after its role by default. The gateway is open no longer."""
        token = self.call(create_token(self.service.database, name or role, Role(role), expires_at))
        self.call(self.service.gate.refresh())
        return Client(self.url, token)

    @property
    def statements(self):
        return self.service.database.statements


@contextmanager
def running_gateway(address, cache, **settings):
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    started = Future()

    async def serve():
        try:
            async with open_service(Settings(**settings), address) as service:
                server = web_server(service, cache)
                started.set_result((Gateway(url, service, asyncio.get_running_loop()), server))
                await server.serve([listener])
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=lambda: uvloop.run(serve()), daemon=True)
    thread.start()
    gateway, server = started.result()
    try:
        yield gateway
    finally:
        gateway.http.close()
        server.should_exit = True
        thread.join()
