"""Has Neo4j plan the usual statements ahead of the first caller, who would otherwise wait for seconds."""

from contextlib import suppress
from datetime import UTC, datetime
from uuid import uuid4

from gateway.openlineage.events import read_event
from gateway.samples import wire
from gateway.service import Service
from graph_store.errors import GatewayError
from graph_store.model.walks import Direction
from graph_store.reading.column_lineage import ColumnSearch, column_lineage
from graph_store.reading.lineage import lineage
from graph_store.reading.scope import Scope
from graph_store.writing.batch import rehearse

_DEFAULT_DEPTH = 3


async def warm_up(service: Service) -> None:
    """Stores an event in a transaction that is rolled back, and walks from a dataset that does not exist."""
    name = wire.Name(uuid4().hex, "warm-up").json()
    document = wire.run_event("COMPLETE", datetime.now(UTC), {"runId": "1"}, name, [name], [name])

    with suppress(GatewayError):  # a caller who meets the same trouble is told of it
        event = read_event(document, service.settings)
        await rehearse(service.database, event)
        key, scope = event.inputs[0].ref.key, Scope()
        for direction in Direction.BOTH.parts:
            await lineage(service.database, key, direction, _DEFAULT_DEPTH, 1, scope)
            await column_lineage(service.database, key, "", ColumnSearch(direction, _DEFAULT_DEPTH, 1, scope))
