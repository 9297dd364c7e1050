"""What a long-running command does to its own process. It is light to import, so it can come first."""

import errno
import gc
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gateway.settings import Settings
from graph_store.errors import SetupError


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """SIGTERM unwinds as Ctrl-C does, so that the private Neo4j is stopped too."""
    # SIGINT too, as a process that a script starts in the background inherits ignoring it.
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def listen(settings: Settings) -> socket.socket:
    """Takes the port before Neo4j is started, so that a clash is told at once."""
    host, port = settings.host, settings.port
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


def collect_seldom() -> None:
    """Answers and batches make many objects and no cycles, so frequent collections would find nothing."""
    gc.freeze()
    gc.set_threshold(100_000, 20, 20)
