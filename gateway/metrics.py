"""Prometheus metrics. No label holds a user's text, so their number is fixed."""

import collections
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
    multiprocess,
    start_http_server,
)

from graph_store.errors import GatewayError, SetupError, Unavailable
from graph_store.model.events import Outcome

if TYPE_CHECKING:
    from graph_store.retention.records import Sweep

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

disable_created_metrics()  # type: ignore[no-untyped-call]
_registry = CollectorRegistry()
_OURS: dict[str, Any] = {"namespace": "gateway", "registry": _registry}

_events = Counter("events", "Events, by what became of them.", ["outcome"], **_OURS)
EVENTS = {
    outcome: _events.labels(outcome)
    for outcome in ("accepted", "duplicate", "expired", "rejected", "unavailable")
}
QUEUED_EVENTS = Gauge("queued_events", "Events waiting to be stored.", multiprocess_mode="livesum", **_OURS)
COMMIT_SECONDS = Histogram(
    "commit_seconds", "From queueing a request's events to their commit.", buckets=_SECONDS, **_OURS
)
_graphql_seconds = Histogram(
    "graphql_seconds", "Time to answer GraphQL over HTTP.", ["outcome"], buckets=_SECONDS, **_OURS
)
GRAPHQL_SECONDS = {outcome: _graphql_seconds.labels(outcome) for outcome in ("ok", "error")}
REFUSALS = Counter("refusals", "HTTP requests answered with an error status.", ["code"], **_OURS)
SUBSCRIPTIONS = Gauge("subscriptions", "Open subscriptions.", multiprocess_mode="livesum", **_OURS)
SWEEPS = Counter("sweeps", "Retention sweeps, by how they ended.", ["outcome"], **_OURS)
SWEPT = Counter("swept", "What retention has removed.", ["kind"], **_OURS)
CONSUMER_LAG = Gauge(
    "consumer_lag",
    "Messages not yet stored, in the Kafka partitions that this consumer has.",
    multiprocess_mode="livesum",
    **_OURS,
)


def count_events(results: Iterable[Outcome | GatewayError]) -> None:
    for result, count in collections.Counter(results).items():
        failure = "unavailable" if isinstance(result, Unavailable) else "rejected"
        EVENTS[result.value if isinstance(result, Outcome) else failure].inc(count)


def count_sweep(sweep: "Sweep") -> None:
    """One that is unfinished has been taken over by a gateway that will count all that it removed."""
    SWEEPS.labels("unfinished" if sweep.finished_at is None else "finished").inc()
    for kind in ("versions", "runs", "events"):
        SWEPT.labels(kind).inc(getattr(sweep.tally, kind) * (sweep.finished_at is not None))


def exposition() -> bytes:
    """Those of this process, or of all the workers if it is one."""
    if _FOLDER not in os.environ:
        return generate_latest(_registry)
    merged = CollectorRegistry()
    multiprocess.MultiProcessCollector(merged)  # type: ignore[no-untyped-call]
    return generate_latest(merged)


@contextmanager
def shared_by_workers() -> Iterator[None]:
    """Processes that are started within this keep their metrics in files, where each reads them all."""
    with TemporaryDirectory(prefix="lineage-gateway-metrics-") as folder:
        os.environ[_FOLDER] = folder
        try:
            yield
        finally:
            del os.environ[_FOLDER]


def forget_worker(pid: int) -> None:
    """Drops a dead worker's gauges. Its counts stay."""
    multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]


@contextmanager
def served(host: str, port: int) -> Iterator[int]:
    """For a command that has no web server. Gives the port, which wants no token."""
    try:
        server, _ = start_http_server(port, host, _registry)
    except OSError as error:
        raise SetupError(f"Cannot serve metrics on {host}:{port}: {error.strerror}.") from None
    with server:
        try:
            yield server.server_port
        finally:
            server.shutdown()
