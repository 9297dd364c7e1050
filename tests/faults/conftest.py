from dataclasses import replace

import neo4j as driver
import pytest

from soak.relay import Relay
from tests.support.gateway import running_gateway


@pytest.fixture
def relay(neo4j):
    with Relay.to(neo4j) as relay:
        yield relay


@pytest.fixture
def distant(gateway, relay, neo4j, cache):
    """A second gateway on the same store, which it reaches through the relay."""
    with running_gateway(replace(neo4j, uri=f"bolt://127.0.0.1:{relay.port}"), cache) as distant:
        yield distant


@pytest.fixture
def administrator(neo4j):
    """A session of Neo4j's own, beside the gateways."""
    with (
        driver.GraphDatabase.driver(neo4j.uri, auth=(neo4j.username, neo4j.password)) as connected,
        connected.session() as session,
    ):
        yield session
