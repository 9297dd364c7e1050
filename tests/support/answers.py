"""Everything that the API says about a small store, in a form that can be compared."""

from itertools import pairwise

from tests.support.questions import COLUMN_LINEAGE, LINEAGE

_ENTITY = """
    id namespace name description owners { name type } tags { key value } facets createdAt updatedAt deletedAt
"""
_IDS = "(first: 100) { totalCount nodes { id } }"

_LISTS = {
    "namespaces": f"id name description jobs{_IDS} datasets{_IDS}",
    "jobs": f"""
        {_ENTITY} processingType sql sourceCodeUrl inputs {{ id }} outputs {{ id }}
        parent {{ id }} children{_IDS} latestRun {{ id }} runs{_IDS}
        versions(first: 30) {{
          totalCount nodes {{ id createdAt sourceCodeUrl inputs {{ id }} outputs {{ id }} }}
        }}
    """,
    "datasets": f"""
        {_ENTITY} aliases {{ id namespace name }} lastReadAt lastWrittenAt droppedAt
        columns {{ id name type description tags {{ key value }} }}
        producers{_IDS} consumers{_IDS} currentVersion {{ id }}
        assertions {{ name column success at run {{ id }} }}
        versions(first: 50) {{
          totalCount
          nodes {{
            id createdAt snapshotId lifecycleChange facets producedBy {{ id }} readBy{_IDS}
            fields {{ name type description }}
            statistics {{ totalRecords addedRecords deletedRecords }}
          }}
        }}
    """,
    "runs": f"""
        id runId job {{ id }} state startedAt endedAt durationMs nominalStartTime nominalEndTime
        errorMessage sql facets jobVersion {{ id }} parent {{ id }} children{_IDS} events{_IDS}
        inputs {{ dataset {{ id }} version {{ id }} facets }}
        outputs {{ dataset {{ id }} version {{ id }} facets }}
    """,
    "events": "id eventTime eventType job { id } run { id } payload",
}

_ORDERS_AND_FILTERS = """{
  recentJobs: jobs(orderBy: RECENTLY_UPDATED, first: 100) { nodes { id } }
  recentDatasets: datasets(orderBy: RECENTLY_UPDATED, first: 100) { nodes { id } }
  failingJobs: jobs(filter: {latestRunStates: [FAILED, ABORTED]}) { nodes { id } }
  childJobs: jobs(filter: {hasParent: true}) { nodes { id } }
  ownedDatasets: datasets(filter: {owner: "red"}) { nodes { id } }
  completedRuns: runs(filter: {states: [COMPLETED]}) { nodes { id } }
}"""
_IMPACT = """query ($dataset: Ref!, $time: TimeSelector) {
  impact(dataset: $dataset, time: $time) { affected { entity { id } columns depth certainty } }
}"""


def everything(gateway, moments):
    """The catalog and all lineage, without what depends on when events were received."""
    return catalog(gateway) | lineage(gateway, moments)


def catalog(gateway, page_size=20):
    """Every list, with all that its items say."""
    lists = {name: _whole_list(gateway, name, selection, page_size) for name, selection in _LISTS.items()}
    return lists | gateway.query(_ORDERS_AND_FILTERS)


def lineage(gateway, moments):
    """The walks from each job and dataset: now, as of each moment, and in the windows between them."""
    past = [{"asOf": moment} for moment in moments]
    past += [{"during": {"since": since, "until": until}} for since, until in pairwise(moments)]
    answers = {}
    for kind in ("job", "dataset"):
        for name in _whole_list(gateway, f"{kind}s", "namespace name"):
            for time in [None, *past]:
                # One step from every node shows every edge, so only today's walks go further.
                options = {"time": time, "depth": 1 if time else 3}
                walks = gateway.query(LINEAGE, of={kind: name}, **options)
                if kind == "dataset":
                    direction = "UPSTREAM" if time else "BOTH"
                    walks |= gateway.query(COLUMN_LINEAGE, dataset=name, direction=direction, **options)
                    if time in (None, *past[:1]):
                        walks |= gateway.query(_IMPACT, dataset=name, time=time)
                answers[f"{kind} {name['namespace']} {name['name']}, {time or 'now'}"] = walks
    return answers


def differences(expected, actual, path=""):
    """A line for each place where two answers differ; none if they are equal."""
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() == actual.keys():
        return [line for key in expected for line in differences(expected[key], actual[key], f"{path}/{key}")]
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return differences(dict(enumerate(expected)), dict(enumerate(actual)), path)
    return [] if expected == actual else [f"{path}: {expected!r:.500} became {actual!r:.500}"]


def _whole_list(gateway, name, selection, page_size=20):
    document = f"""query ($after: String) {{
      {name}(first: {page_size}, after: $after) {{
        nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }}
      }}
    }}"""
    nodes, after = [], None
    while True:
        page = gateway.query(document, after=after)[name]
        nodes += page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return nodes
        after = page["pageInfo"]["endCursor"]
