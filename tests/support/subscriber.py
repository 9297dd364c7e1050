"""A plain client of graphql-transport-ws."""

import json
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

TRANSITIONS = """subscription ($filter: RunFilter, $after: String) {
  runTransitions(filter: $filter, after: $after) { cursor state at run { runId job { name } } }
}"""


class Socket:
    def __init__(self, connection):
        self.connection = connection

    def send(self, type_, **parts):
        self.connection.send(json.dumps({"type": type_, **parts}))

    def receive(self):
        return json.loads(self.connection.recv(timeout=30))

    def subscribe(self, query=TRANSITIONS, id="1", **variables):
        self.send("subscribe", id=id, payload={"query": query, "variables": variables})

    def transitions(self, count):
        messages = [self.receive() for _ in range(count)]
        assert all(each["type"] == "next" and "errors" not in each["payload"] for each in messages), messages
        return [each["payload"]["data"]["runTransitions"] for each in messages]

    def closing(self):
        """The code and reason with which the server closes the connection."""
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                self.receive()
        return closed.value.rcvd and (closed.value.rcvd.code, closed.value.rcvd.reason)


@contextmanager
def socket_to(client, *, greet=True, **options):
    url = client.url.replace("http", "ws", 1) + "/graphql"
    options = {"subprotocols": ["graphql-transport-ws"], "proxy": None, "close_timeout": 0.2} | options
    with connect(url, **options) as connection:
        socket = Socket(connection)
        if greet:
            socket.send("connection_init", payload=client.headers)
            assert socket.receive() == {"type": "connection_ack"}
        yield socket
