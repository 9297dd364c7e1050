"""HTTP by hand, for requests that no client library would send."""

import socket
from http.client import HTTPResponse
from urllib.parse import urlsplit


def connection_to(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30)


def begin_post(url, path, length, token=None):
    """Returns the socket once the gateway is waiting for the body."""
    connection = connection_to(url)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    head += f"Authorization: Bearer {token}\r\n" if token else ""
    connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    return connection


def answer_on(connection):
    """Its status and text."""
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read().decode()
