"""The scheduler. Every gateway runs it, and the store decides whose turn it is."""

import asyncio
import logging

from gateway import metrics
from gateway.service import Service
from graph_store.errors import Unavailable
from graph_store.purging import resume_purges
from graph_store.retention.sweep import sweep_if_due

log = logging.getLogger(__name__)


async def sweep_forever(service: Service) -> None:
    """Sweeps when it is time, and finishes the sweeps and purges that were cut short, until cancelled."""
    interval, lease = service.settings.sweep_interval_seconds, service.settings.sweep_lease_seconds
    while True:
        await asyncio.sleep(min(interval, lease) / 2)
        try:
            if sweep := await sweep_if_due(service.database, service.writer, interval, lease):
                metrics.count_sweep(sweep)
            await resume_purges(service.database)
        except Unavailable:
            log.warning("A sweep is put off, as Neo4j is not answering.")
        except Exception:
            metrics.SWEEPS.labels("failed").inc()
            log.exception("A sweep failed. It will be tried again.")
