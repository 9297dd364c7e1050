"""Taking events in, and what that costs readers, memory and disk."""

import subprocess
import time
from itertools import cycle

from benchmarks.connection import Connection, Refused, decode
from benchmarks.row import INGEST_GROWTH, QUERY_GROWTH, Part, Phase, Row
from benchmarks.rows.catalog import one_dataset
from benchmarks.servers.gateway import COMMAND
from benchmarks.servers.process import Server
from benchmarks.stage import CLIENTS, RUNS_PER_JOB, Stage
from benchmarks.timing import Figure, percentiles, timed

_PACE_SECONDS = 0.02


def _small_query_under_load(stage: Stage, _: Server) -> Figure:
    requests = cycle(question.ours for question in one_dataset(stage))
    samples: list[float] = []
    with stage.file_of(stage.runs(stage.busy_jobs, range(RUNS_PER_JOB, RUNS_PER_JOB + 3))) as file:
        command = [*COMMAND, "seed", str(file), "--url", stage.gateway.url]
        with (
            subprocess.Popen(command, stdout=subprocess.DEVNULL) as seed,
            Connection(stage.gateway.port) as reader,
        ):
            while seed.poll() is None:
                sample, answer = timed(reader, next(requests))
                decode(answer)
                samples.append(sample)
                # A steady pace keeps the quick answers between batches from outnumbering the slow ones.
                time.sleep(max(0, _PACE_SECONDS - sample))
    if seed.returncode:
        raise Refused("The bulk load failed.")
    figure = percentiles(samples)
    return Figure(figure.p99 or 0, "ms", samples=figure.samples)


def _disk(_: Stage, server: Server) -> Figure:
    server.stop()
    return server.disk()


ROWS = [
    Row("Repeat runs, in bulk", lambda stage, server: stage.ingest[server].repeat_runs, 60, INGEST_GROWTH),
    Row("First runs, in bulk", lambda stage, server: stage.ingest[server].first_runs, 20, INGEST_GROWTH),
    Row(
        f"One event a request, {CLIENTS} clients",
        lambda stage, server: stage.ingest[server].many_clients,
        peer=30,
        growth=INGEST_GROWTH,
    ),
    Row(
        "One event a request, one client",
        lambda stage, server: stage.ingest[server].one_client,
        peer=12,
        growth=INGEST_GROWTH,
    ),
    Row(
        "The gateway's memory after the load",
        lambda stage, _: stage.gateway.memory(),
        growth=QUERY_GROWTH,
        part=Part.GROWTH,
    ),
    Row(
        "A small query during a bulk load, 99th percentile",
        _small_query_under_load,
        bound=100,
        part=Part.GROWTH,
        phase=Phase.ADDS,
    ),
    Row("Disk after a clean stop", _disk, peer=5, phase=Phase.STOPS),
]
