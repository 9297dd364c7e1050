"""The private Neo4j: fetched, verified, started and stopped by the gateway itself."""

from graph_store.embedded.archive import dump, load
from graph_store.embedded.cache import Cache
from graph_store.embedded.home import running_address
from graph_store.embedded.pins import NEO4J, Artifact, Pins
from graph_store.embedded.server import PrivateNeo4j

__all__ = ["NEO4J", "Artifact", "Cache", "Pins", "PrivateNeo4j", "dump", "load", "running_address"]
