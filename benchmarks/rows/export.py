"""Getting the raw events back out."""

import time

from benchmarks.connection import Refused
from benchmarks.row import INGEST_GROWTH, Row
from benchmarks.servers.process import Server
from benchmarks.stage import Stage
from benchmarks.timing import RATE, Figure
from gateway.cli.client import Client
from gateway.cli.export import pages

_EVENTS = 10_000


def _export(stage: Stage, _: Server) -> Figure:
    """As `export` does, less the start of an interpreter, and up to a fixed number of events."""
    count = 0
    with Client(stage.gateway.url) as client:
        began = time.perf_counter()
        for page in pages(client):
            count += len(page)
            if count >= _EVENTS:
                break
        seconds = time.perf_counter() - began
    if not count:
        raise Refused("No events came out.")
    return Figure(count / seconds, RATE)


ROWS = [Row("Export of raw events", _export, growth=INGEST_GROWTH)]
