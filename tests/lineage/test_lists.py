"""Filters, orders and cursors."""

import pytest

from graph_store.reading import entity_lists
from tests.support.events import at, dataset, job, run

TAGGED = {"tags": [{"key": "pii", "value": "yes"}]}
OWNED = {"owners": [{"name": "team:sales"}]}


@pytest.fixture
def shop(gateway):
    """Four runs, an hour apart, whose ids are the letters a to d."""
    orders = dataset("orders").facet("tags", **TAGGED)
    revenue = dataset("revenue", "mart").facet("ownership", **OWNED)
    load = run("load").id("a").at("10:00", "10:10").job_facet("tags", **TAGGED).reads("raw").writes(orders)
    gateway.send(
        load,
        run("sum").id("b").at("11:00", "11:10").under(load).reads("orders").writes(revenue),
        run("sum").id("c").at("12:00", "12:10").job_facet("ownership", **OWNED).writes(revenue).fails(),
        run("export", "mart").id("d").at("13:00").writes(dataset("order_file", "mart")).unfinished(),
    )


def assert_filters(ask, field, key, expected):
    for criteria, keys in expected.items():
        found = ask(f"{{ {field}(filter: {{{criteria}}}) {{ totalCount nodes {{ {key} }} }} }}")
        assert (sorted(found["nodes"]), found["totalCount"]) == (sorted(keys), len(keys)), criteria


@pytest.mark.parametrize("most_from_an_index", [1000, 1])
def test_jobs_are_filtered(shop, ask, monkeypatch, most_from_an_index):
    monkeypatch.setattr(entity_lists, "_MOST_CANDIDATES", most_from_an_index)
    expected = {
        "": ["export", "load", "sum"],
        'namespace: "mart"': ["export"],
        'namespace: "absent"': [],
        'nameContains: "o"': ["export", "load"],
        'nameContains: ".*"': [],
        'tag: "pii"': ["load"],
        'owner: "team:sales"': ["sum"],
        f'inactiveSince: "{at("12:30")}"': ["load", "sum"],
        "latestRunStates: [COMPLETED]": ["load"],
        "latestRunStates: [FAILED, RUNNING]": ["export", "sum"],
        "hasParent: true": ["sum"],
        "hasParent: false": ["export", "load"],
        'hasParent: false, namespace: "ns"': ["load"],
    }
    assert_filters(ask, "jobs", "name", expected)


def test_datasets_are_filtered(shop, ask):
    expected = {
        'namespace: "mart"': ["order_file", "revenue"],
        'nameContains: "order"': ["order_file", "orders"],
        'tag: "pii"': ["orders"],
        'owner: "team:sales"': ["revenue"],
        f'inactiveSince: "{at("10:30")}"': ["raw"],
        'nameContains: "order", namespace: "ns"': ["orders"],
    }
    assert_filters(ask, "datasets", "name", expected)


def test_runs_are_filtered(shop, ask):
    expected = {
        'namespace: "mart"': "d",
        'job: {namespace: "ns", name: "sum"}': "bc",
        'job: {namespace: "ns", name: "absent"}': "",
        'reads: {namespace: "ns", name: "orders"}': "b",
        'writes: {namespace: "mart", name: "revenue"}': "bc",
        'writes: {namespace: "mart", name: "revenue"}, states: [FAILED]': "c",
        'reads: {namespace: "ns", name: "raw"}, writes: {namespace: "mart", name: "revenue"}': "",
        "states: [COMPLETED, RUNNING]": "abd",
        f'since: "{at("11:00")}"': "bcd",
        f'since: "{at("11:00")}", until: "{at("13:00")}"': "bc",
    }
    assert_filters(ask, "runs", "runId", expected)
    assert ask.job("sum", "runs(states: [COMPLETED]) { totalCount nodes { runId } }") == {
        "totalCount": 1,
        "nodes": ["b"],
    }


def test_events_are_filtered(shop, ask):
    expected = {
        'namespace: "mart"': "bbccd",
        'namespace: "ns"': "aabbcc",
        'job: {namespace: "ns", name: "sum"}': "bbcc",
        'runId: "c"': "cc",
        f'since: "{at("10:10")}", until: "{at("12:00")}"': "abb",
        f'job: {{namespace: "ns", name: "sum"}}, since: "{at("12:05")}"': "c",
    }
    assert_filters(ask, "events", "run { runId }", expected)


@pytest.mark.parametrize("order", ["ASC", "DESC"])
def test_a_long_runs_events_are_paged_in_order_whichever_came_first(gateway, ask, order):
    stream = run("J").id("long")
    gateway.send([stream.event("RUNNING", f"10:{minute:02}") for minute in (5, 9, 1, 7, 3, 8, 0, 6, 2, 4)])
    minutes, after, wanted = [], None, f'{{runId: "long", since: "{at("10:01")}"}}'
    for _ in range(3):
        page = gateway.query(
            f"""query ($after: String) {{
              events(filter: {wanted}, order: {order}, first: 3, after: $after) {{
                totalCount nodes {{ eventTime }} pageInfo {{ endCursor }}
              }}
            }}""",
            after=after,
        )["events"]
        minutes += [int(event["eventTime"][14:16]) for event in page["nodes"]]
        after = page["pageInfo"]["endCursor"]
    assert (minutes, page["totalCount"]) == (sorted(range(1, 10), reverse=order == "DESC"), 9)


def test_versions_are_filtered_by_time(gateway, ask):
    gateway.send(*(dataset("A").at(f"1{n}:00").version(str(n)) for n in range(4)))
    window = (
        f'versions(since: "{at("11:00")}", until: "{at("13:00")}") {{ totalCount nodes {{ snapshotId }} }}'
    )
    assert ask.dataset("A", window) == {"totalCount": 2, "nodes": ["2", "1"]}


def test_lists_come_in_their_stated_orders(shop, ask):
    assert ask('{ datasets(filter: {namespace: "ns"}) { nodes { name } } }') == ["orders", "raw"]
    assert ask('{ jobs(filter: {namespace: "ns"}) { nodes { name } } }') == ["load", "sum"]
    assert ask("{ jobs(orderBy: RECENTLY_UPDATED) { nodes { name } } }") == ["export", "sum", "load"]
    assert ask("{ datasets(orderBy: RECENTLY_UPDATED, first: 2) { nodes { name } } }") == [
        "order_file",
        "revenue",
    ]
    assert ask("{ runs { nodes { runId } } }") == list("dcba")
    assert ask("{ events { nodes { run { runId } } } }") == list("dccbbaa")
    assert ask("{ events(order: ASC) { nodes { run { runId } } } }") == list("aabbccd")


def test_a_namespace_lists_what_is_in_it(shop, ask):
    assert sorted(ask("{ namespaces { nodes { name } } }")) == ["mart", "ns"]
    assert ask('{ namespace(name: "mart") { jobs { nodes { name } } datasets { nodes { name } } } }') == {
        "jobs": ["export"],
        "datasets": ["order_file", "revenue"],
    }


JOB = 'job(namespace: "ns", name: "J")'
HUB = 'dataset(namespace: "ns", name: "hub")'
CONNECTIONS = [
    "namespaces(PAGE)",
    "jobs(PAGE)",
    "jobs(orderBy: RECENTLY_UPDATED, PAGE)",
    "datasets(PAGE)",
    "datasets(orderBy: RECENTLY_UPDATED, PAGE)",
    "runs(PAGE)",
    'runs(filter: {reads: {namespace: "ns", name: "hub"}}, PAGE)',
    "events(PAGE)",
    "events(order: ASC, PAGE)",
    'namespace(name: "ns") { jobs(PAGE)',
    'namespace(name: "ns") { datasets(PAGE)',
    JOB + " { runs(PAGE)",
    JOB + " { versions(PAGE)",
    JOB + " { children(PAGE)",
    'run(runId: "parent") { children(PAGE)',
    'run(runId: "parent") { events(PAGE)',
    HUB + " { producers(PAGE)",
    HUB + " { consumers(PAGE)",
    HUB + " { versions(PAGE)",
    HUB + " { currentVersion { readBy(PAGE)",
]


def page(ask, connection, first, after=None):
    selection = "{ totalCount nodes { id } edges { cursor node { id } } pageInfo { ...Info } }"
    field = connection.replace("PAGE", "first: $first, after: $after")
    closing = "}" * (connection.count("{") - connection.count("}"))
    document = f"""query ($first: Int!, $after: String) {{ {field} {selection} {closing} }}
        fragment Info on PageInfo {{ hasNextPage hasPreviousPage startCursor endCursor }}"""
    return ask(document, first=first, after=after)


def test_cursors_visit_each_item_once_even_where_times_and_long_names_tie(gateway, ask):
    parent = run("J").id("parent")
    for n in range(5):
        long_name = "x" * 3000 + str(n)
        gateway.send(
            parent.facet("step", n=n).event("RUNNING", "09:00"),
            run(long_name).at("10:00").under(parent).writes("hub", long_name),
            run("J").at("10:00").writes(f"out{n}"),
            run("reader", f"team{n}").at("11:00").reads("hub"),
        )
    for connection in CONNECTIONS:
        whole = page(ask, connection, 100)
        assert whole["totalCount"] == len(set(whole["nodes"])) >= 5, connection
        assert not whole["pageInfo"]["hasPreviousPage"], connection
        size, after = whole["totalCount"] // 3 + 1, None
        for start in range(0, whole["totalCount"], size):
            part = page(ask, connection, size, after)
            info, edges = part["pageInfo"], part["edges"]
            assert part["nodes"] == [e["node"] for e in edges] == whole["nodes"][start : start + size], (
                connection
            )
            assert part["totalCount"] == whole["totalCount"], connection
            assert info["hasNextPage"] == (start + size < whole["totalCount"]), connection
            assert (info["startCursor"], info["endCursor"]) == (edges[0]["cursor"], edges[-1]["cursor"])
            after = info["endCursor"]
        beyond = page(ask, connection, size, after)
        assert (beyond["nodes"], beyond["pageInfo"]["endCursor"]) == ([], None), connection


def test_a_cursor_keeps_its_place_when_items_arrive_before_it(gateway, ask):
    gateway.send(*(job(name) for name in "BCD"))
    first = page(ask, "jobs(PAGE)", 2)
    gateway.send(job("A"))
    assert page(ask, "jobs(PAGE)", 2, first["pageInfo"]["endCursor"])["nodes"] == [ask.job("D", "id")]


def test_each_parent_in_a_list_gets_its_own_page(gateway, ask):
    gateway.send(*(run(name).id(f"{name}{n}") for n in range(3) for name in "JK"))
    pages = "one: runs(first: 1) { nodes { runId } } two: runs(first: 2) { nodes { runId } }"
    found = ask(f"{{ jobs {{ nodes {{ {pages} }} }} }}")
    assert found == [{"one": ["J2"], "two": ["J2", "J1"]}, {"one": ["K2"], "two": ["K2", "K1"]}]
