"""Keeps several serving processes running, and stops them together."""

import asyncio
import logging
import multiprocessing
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from gateway import metrics

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1


def supervise(count: int, work: Callable[[], None], on_stop: Callable[[], None]) -> None:
    """Runs `work` in that many processes until interrupted, and replaces any that ends."""
    workers: list[BaseProcess] = []
    with metrics.shared_by_workers():
        try:
            while True:
                while len(workers) < count:
                    workers.append(_start(work))
                wait([worker.sentinel for worker in workers])
                time.sleep(_PAUSE_SECONDS)
                for worker in [each for each in workers if not each.is_alive()]:
                    log.warning("A worker ended with status %s. Starting another.", worker.exitcode)
                    metrics.forget_worker(worker.pid or 0)
                    workers.remove(worker)
        finally:
            on_stop()
            for worker in workers:
                worker.terminate()
            for worker in workers:
                worker.join()


def when_orphaned(stop: Callable[[], None]) -> None:
    """In a worker, calls `stop` if its supervisor is killed, as it would otherwise keep the port for ever."""
    if parent := multiprocessing.parent_process():
        loop = asyncio.get_running_loop()

        def orphaned() -> None:
            loop.remove_reader(parent.sentinel)
            stop()

        loop.add_reader(parent.sentinel, orphaned)


def _start(work: Callable[[], None]) -> BaseProcess:
    worker = multiprocessing.get_context("spawn").Process(target=work)
    # The worker inherits this, so a Ctrl-C while it loads prints no traceback.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        worker.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    return worker
