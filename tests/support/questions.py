"""Short ways to ask the API one thing: `ask.job("J", "inputs { name }") == ["A"]`."""

from dataclasses import dataclass
from itertools import pairwise

from tests.support.events import NAMESPACE, at, ref

LINEAGE = """
query ($of: EntityRef!, $direction: Direction! = BOTH, $depth: Int! = 10, $time: TimeSelector,
       $limit: Int! = 200, $includeDeleted: Boolean! = false) {
  lineage(of: $of, direction: $direction, depth: $depth, time: $time, limit: $limit,
          includeDeleted: $includeDeleted) {
    nodes { entity { id name } depth moreUpstream moreDownstream }
    edges { source target }
    truncated
  }
}
"""

COLUMN_LINEAGE = """
query ($dataset: Ref!, $column: String, $direction: Direction! = BOTH, $depth: Int! = 10,
       $time: TimeSelector, $limit: Int! = 200, $includeIndirect: Boolean! = true,
       $includeDeleted: Boolean! = false) {
  columnLineage(dataset: $dataset, column: $column, direction: $direction, depth: $depth, time: $time,
                limit: $limit, includeIndirect: $includeIndirect, includeDeleted: $includeDeleted) {
    nodes { column { id name dataset { name } } depth moreUpstream moreDownstream }
    edges { source target job { name } transformations { type subtype description masking } }
    truncated
  }
}
"""


def chains(*paths):
    """The edges along paths: `chains("A J B", "C J")`."""
    return {edge for path in paths for edge in pairwise(path.split())}


def as_of(time):
    return {"asOf": at(time)}


def during(since, until=None):
    return {"during": {"since": at(since)} | ({"until": at(until)} if until else {})}


def unwrapped(answer):
    """An answer in which each object of one field is replaced by that field's value."""
    if isinstance(answer, list):
        return [unwrapped(each) for each in answer]
    if isinstance(answer, dict):
        fields = {key: unwrapped(value) for key, value in answer.items()}
        return next(iter(fields.values())) if len(fields) == 1 else fields
    return answer


@dataclass
class Graph:
    """A walk's answer with names in place of ids; a column is named `dataset.column`."""

    depths: dict
    edge_details: dict
    more_upstream: set
    more_downstream: set
    truncated: bool

    @property
    def edges(self):
        return set(self.edge_details)


def _graph(answer, identify):
    names = dict(identify(node) for node in answer["nodes"])
    nodes = {identify(node)[1]: node for node in answer["nodes"]}
    edges = {(names[edge["source"]], names[edge["target"]]): edge for edge in answer["edges"]}
    depths = [node["depth"] for node in answer["nodes"]]
    assert len(nodes) == len(answer["nodes"]), "a node is listed twice"
    assert len({str(edge) for edge in answer["edges"]}) == len(answer["edges"]), "an edge is listed twice"
    assert depths == sorted(depths), "the nearest nodes come first"
    return Graph(
        depths={name: node["depth"] for name, node in nodes.items()},
        edge_details=edges,
        more_upstream={name for name, node in nodes.items() if node["moreUpstream"]},
        more_downstream={name for name, node in nodes.items() if node["moreDownstream"]},
        truncated=answer["truncated"],
    )


def _entity(node):
    return node["entity"]["id"], node["entity"]["name"]


def _column(node):
    column = node["column"]
    return column["id"], f"{column['dataset']['name']}.{column['name']}"


class Questions:
    """Asks a gateway. Answers to selections come back `unwrapped`."""

    def __init__(self, gateway):
        self._gateway = gateway

    def __call__(self, document, **variables):
        return unwrapped(self._gateway.query(document, **variables))

    def job(self, name, selection, namespace=NAMESPACE):
        return self._named("job", selection, ref(name, namespace))

    def dataset(self, name, selection, namespace=NAMESPACE):
        return self._named("dataset", selection, ref(name, namespace))

    def run(self, run, selection):
        """About the run that a builder makes."""
        document = f"query ($id: String!, $job: Ref) {{ run(runId: $id, job: $job) {{ {selection} }} }}"
        return self(document, id=run.run_id, job=ref(run.name, run.namespace))

    def node(self, node_id, selection):
        return self(f"query ($id: ID!) {{ node(id: $id) {{ {selection} }} }}", id=node_id)

    def versions(self, name, selection, namespace=NAMESPACE):
        """Of each version of a dataset, newest first."""
        return self.dataset(name, f"versions {{ nodes {{ {selection} }} }}", namespace)

    def lineage(self, dataset=None, *, job=None, of=None, namespace=NAMESPACE, **options):
        of = of or ({"job": ref(job, namespace)} if job else {"dataset": ref(dataset, namespace)})
        return _graph(self._gateway.query(LINEAGE, of=of, **options)["lineage"], _entity)

    def column_lineage(self, dataset, column=None, *, namespace=NAMESPACE, **options):
        answer = self._gateway.query(
            COLUMN_LINEAGE, dataset=ref(dataset, namespace), column=column, **options
        )
        return _graph(answer["columnLineage"], _column)

    def _named(self, kind, selection, name):
        lookup = f"{kind}(namespace: $namespace, name: $name) {{ {selection} }}"
        return self(f"query ($namespace: String!, $name: String!) {{ {lookup} }}", **name)
