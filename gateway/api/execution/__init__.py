"""The machinery that runs GraphQL. It knows nothing of lineage."""

from gateway.api.execution.batching import batched
from gateway.api.execution.runner import Authorizer, Body, Broadcast, OperationType, Runner
from gateway.api.execution.scalars import JSON, Date, DateTime, Duration, Long, build_schema

__all__ = [
    "JSON",
    "Authorizer",
    "Body",
    "Broadcast",
    "Date",
    "DateTime",
    "Duration",
    "Long",
    "OperationType",
    "Runner",
    "batched",
    "build_schema",
]
