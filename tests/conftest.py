import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from gateway.cli.database import cache_of, database
from gateway.settings import Settings, load_settings
from tests.support.gateway import running_gateway

pytest_plugins = ["tests.support.browser"]

# A short-lived JVM spends more on its optimising compiler than it gains from it.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")


@pytest.fixture(scope="session")
def cache():
    return cache_of(load_settings())


@pytest.fixture(scope="session")
def neo4j(tmp_path_factory):
    """One private Neo4j for all tests. They empty it, so NEO4J_URI is not heeded; TEST_NEO4J_URI is."""
    own = {name: os.environ.get(f"TEST_NEO4J_{name.upper()}") for name in ("uri", "password")}
    settings = Settings(
        data_dir=tmp_path_factory.mktemp("store"), NEO4J_URI=own["uri"], NEO4J_PASSWORD=own["password"] or ""
    )
    with database(settings) as address:
        yield address


@pytest.fixture(scope="session")
def _gateway(neo4j, cache):
    with running_gateway(neo4j, cache) as gateway:
        yield gateway


@pytest.fixture
def gateway(_gateway):
    """A server with default settings, on an empty store."""
    _gateway.clear()
    return _gateway


@pytest.fixture
def start_gateway(gateway, neo4j, cache):
    """Starts further servers on the same store, with settings of their own."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(running_gateway(neo4j, cache, **settings))


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public sample files are not beside the checkout")
    return folder
