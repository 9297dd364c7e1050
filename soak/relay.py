"""A stretch of network on loopback that can be cut or frozen."""

import socket
import threading
from contextlib import suppress
from typing import Self

from graph_store.address import Address

BOLT_COMMIT = b"\x00\x02\xb0\x12\x00\x00"
_HOST = "127.0.0.1"


class Relay:
    def __init__(self, target_port: int) -> None:
        self._target_port = target_port
        # The next connection to send these bytes delivers them, and is cut before it hears the answer.
        self.cut_after: bytes | None = None
        self._listener = socket.create_server((_HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._sockets: set[socket.socket] = set()
        self._deaf: set[socket.socket] = set()
        self._flowing = threading.Event()
        self._flowing.set()

    @classmethod
    def to(cls, neo4j: Address) -> Self:
        return cls(int(neo4j.uri.rpartition(":")[2]))

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        _end(self._listener)
        self._listener.close()
        self.cut()
        self.thaw()

    def cut(self) -> None:
        for each in list(self._sockets):
            _end(each)

    def freeze(self) -> None:
        self._flowing.clear()

    def thaw(self) -> None:
        self._flowing.set()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._join, args=[client], daemon=True).start()

    def _join(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection((_HOST, self._target_port)) as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets |= {client, server}
            answers = threading.Thread(target=self._copy, args=[server, client], daemon=True)
            answers.start()
            self._copy(client, server)
            answers.join()
            self._sockets -= {client, server}

    def _copy(self, source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(2**16):
                self._flowing.wait()
                if self.cut_after and self.cut_after in data:
                    self.cut_after = None
                    self._deaf.add(source)
                    _end(source)
                    target.sendall(data)
                    return  # Neo4j's end stays open, or it would give up what it has yet to do
                if target not in self._deaf:
                    target.sendall(data)
        _end(source)
        _end(target)


def _end(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
