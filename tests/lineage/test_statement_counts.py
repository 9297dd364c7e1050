"""The number of Cypher statements in a request does not grow with its page or graph."""

from tests.support.events import dataset, run

HUB = '{namespace: "ns", name: "hub"}'
DOCUMENTS = [
    "{ namespaces { nodes { jobs { totalCount nodes { name } } datasets { totalCount nodes { name } } } } }",
    """{ jobs { totalCount nodes {
      facets owners { name } tags { key } inputs { name } outputs { name } parent { name }
      children { totalCount } latestRun { state } runs { totalCount nodes { state } }
      versions { nodes { inputs { name } } }
    } } }""",
    """{ datasets { totalCount nodes {
      facets aliases { name } columns { name tags { key } } column(name: "x") { type }
      producers { nodes { name } } consumers { totalCount } assertions { run { state } }
      currentVersion { statistics { addedRecords } }
      versions(first: 5) { nodes { fields { name } producedBy { state } readBy(first: 5) { nodes { id } } } }
    } } }""",
    """{ runs { nodes {
      facets sql job { name } jobVersion { id } parent { state } children { totalCount }
      inputs { facets dataset { name } version { createdAt } } outputs { version { createdAt } }
      events { nodes { payload } }
    } } }""",
    "{ events { nodes { payload job { name } run { state } } } }",
    f"""{{ lineage(of: {{dataset: {HUB}}}, limit: 200) {{
      nodes {{ moreUpstream entity {{
        name ... on Job {{ latestRun {{ state }} }} ... on Dataset {{ columns {{ name }} }}
      }} }}
      edges {{ source }}
    }} }}""",
    f"""{{ columnLineage(dataset: {HUB}, limit: 200) {{
      nodes {{ moreDownstream column {{ type tags {{ key }} dataset {{ name }} }} }}
      edges {{ job {{ name }} transformations {{ type }} }}
    }} }}""",
]


def branch(n):
    """Two steps down from the hub, in a namespace of their own, using everything that a query can load."""
    checks = [{"assertion": "unique", "success": True}]
    middle = dataset(f"B{n}").schema("x").column_lineage(x="hub.x").symlink(f"/b{n}", f"team{n}", "LOCATION")
    first = run(f"J{n}", f"team{n}").reads("hub").writes(middle)
    second = (
        run(f"K{n}")
        .under(first)
        .reads(dataset(f"B{n}").input_facet("dataQualityAssertions", assertions=checks))
    )
    return [*first, *second.writes(dataset(f"C{n}").schema("x").column_lineage(x=f"B{n}.x"))]


def statements(gateway, document):
    before = gateway.statements
    gateway.query(document)
    return gateway.statements - before


def test_ten_times_the_answer_takes_no_more_statements(gateway):
    gateway.send(run("load").writes(dataset("hub").schema("x")), branch(0), branch(1))
    small = {document: statements(gateway, document) for document in DOCUMENTS}
    gateway.send(*map(branch, range(2, 20)))
    for document in DOCUMENTS:
        assert 0 < statements(gateway, document) <= small[document], document
