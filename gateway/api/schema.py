"""The schema, gathered from each subject's root fields. `make schema` exports it."""

import strawberry

from gateway.api.column_lineage import ColumnLineageQueries
from gateway.api.datasets import DatasetQueries
from gateway.api.deletion import DeletionMutations
from gateway.api.edits import EditMutations
from gateway.api.events import EventMutations, EventQueries
from gateway.api.execution import build_schema
from gateway.api.impact import ImpactQueries
from gateway.api.jobs import JobQueries
from gateway.api.lineage import LineageQueries
from gateway.api.namespaces import NamespaceQueries
from gateway.api.nodes import NodeQueries
from gateway.api.overview import OverviewQueries
from gateway.api.paths import PathQueries
from gateway.api.registrations import RegistrationMutations
from gateway.api.registry import RegistryMutations, RegistryQueries
from gateway.api.retention import RetentionMutations, RetentionQueries
from gateway.api.runs import RunQueries
from gateway.api.search import SearchQueries
from gateway.api.tables import TableMutations
from gateway.api.transitions import Subscription
from gateway.api.viewer import ViewerQueries


@strawberry.type(description="What can be asked.")
class Query(
    ColumnLineageQueries,
    DatasetQueries,
    EventQueries,
    ImpactQueries,
    JobQueries,
    LineageQueries,
    NamespaceQueries,
    NodeQueries,
    OverviewQueries,
    PathQueries,
    RegistryQueries,
    RetentionQueries,
    RunQueries,
    SearchQueries,
    ViewerQueries,
):
    pass


@strawberry.type(description="What can be changed.")
class Mutation(
    DeletionMutations,
    EditMutations,
    EventMutations,
    RegistrationMutations,
    RegistryMutations,
    TableMutations,
    RetentionMutations,
):
    pass


schema = build_schema(Query, Mutation, Subscription)

if __name__ == "__main__":
    print(schema)
