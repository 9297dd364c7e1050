"""The real OpenLineage client emits to the gateway unchanged."""

from uuid import uuid4

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import (
    DatasetEvent,
    InputDataset,
    Job,
    JobEvent,
    OutputDataset,
    Run,
    RunEvent,
    RunState,
    StaticDataset,
)
from openlineage.client.facet_v2 import schema_dataset

from tests.support.events import at
from tests.support.questions import chains


@pytest.mark.parametrize("compression", [{}, {"compression": "gzip"}], ids=["plain", "gzip"])
@pytest.mark.parametrize("transport", ["http", "async_http"])
def test_the_client_emits_all_three_kinds_of_event(gateway, ask, transport, compression):
    client = OpenLineageClient(config={"transport": {"type": transport, "url": gateway.url, **compression}})
    schema = schema_dataset.SchemaDatasetFacet([schema_dataset.SchemaDatasetFacetFields("prénom", "text")])
    run = {"run": Run(str(uuid4())), "job": Job("ns", "J")}

    client.emit(
        RunEvent(eventType=RunState.START, eventTime=at("10:00"), inputs=[InputDataset("ns", "A")], **run)
    )
    client.emit(
        RunEvent(
            eventType=RunState.COMPLETE, eventTime=at("10:01"), outputs=[OutputDataset("ns", "B")], **run
        )
    )
    client.emit(JobEvent(eventTime=at("10:02"), job=Job("ns", "K"), inputs=[InputDataset("ns", "B")]))
    client.emit(
        DatasetEvent(eventTime=at("10:03"), dataset=StaticDataset("ns", "A", facets={"schema": schema}))
    )
    assert client.close(timeout=30)

    assert ask.lineage("A").edges == chains("A J B K")
    assert ask.job("J", "latestRun { state durationMs }") == {"state": "COMPLETED", "durationMs": 60_000}
    assert ask.dataset("A", "columns { name }") == ["prénom"]
