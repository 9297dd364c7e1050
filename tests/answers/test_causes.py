"""Why a table is wrong or late."""

from tests.support.events import dataset, ref, run

FAILURES = "upstreamFailures%s { nodes { depth run { state job { name } } } truncated }"


def upstream(ask, start, options=""):
    walk = ask.run(start, f"upstreamRuns{options} {{ nodes {{ depth run {{ runId }} }} truncated }}")
    return [(node["run"], node["depth"]) for node in walk["nodes"]] + ["more"] * walk["truncated"]


def failures(ask, name, options=""):
    walk = ask.dataset(name, FAILURES % options)
    return [(node["run"]["job"], node["depth"]) for node in walk["nodes"]] + ["more"] * walk["truncated"]


def delete(ask, kind, name):
    ask(f"mutation ($it: Ref!) {{ delete{kind.title()}({kind}: $it) {{ id }} }}", it=ref(name))


def test_upstream_runs_follow_the_versions_that_were_read(gateway, ask):
    report = run("report").at("12:00").reads("B", dataset("/rates").version("1"), "unwritten")
    gateway.send(
        run("load").id("stale").at("08:00").writes("A"),
        run("load").id("used").at("09:00").writes("A"),
        run("load").id("failed").at("09:30").writes("A").fails(),
        run("model").id("model").at("10:00").reads("A").writes("B"),
        run("load").id("too late").at("11:00").writes("A"),
        run("fetch").id("pinned").at("07:00").writes(dataset("rates").version("1").symlink("/rates")),
        run("fetch").id("newer").at("11:00").writes(dataset("rates").version("2")),
        report,
    )
    assert upstream(ask, report) == [("model", 1), ("pinned", 1), ("used", 2)]
    assert upstream(ask, report, "(depth: 1)") == [("model", 1), ("pinned", 1)]
    assert upstream(ask, report, "(limit: 2)") == [("model", 1), ("pinned", 1), "more"]
    delete(ask, "job", "model")
    assert upstream(ask, report) == [("pinned", 1)]
    delete(ask, "dataset", "rates")
    assert upstream(ask, report) == []


def test_runs_that_feed_each_other_are_listed_once(gateway, ask):
    first = run("J").id("first").at("10:00").streaming().reads("A").writes("B")
    second = run("K").id("second").at("10:00").streaming().reads("B").writes("A")
    merges = [run("merge").id(f"m{hour}").at(f"{hour}:00").reads("T").writes("T") for hour in (10, 11, 12)]
    gateway.send(first, second, *merges)
    assert upstream(ask, first, "(depth: 100)") == [("second", 1)]
    assert upstream(ask, merges[2]) == [("m11", 1), ("m10", 2)]


def test_upstream_failures_are_the_latest_runs_that_went_wrong(gateway, ask, start_gateway):
    gateway.send(
        run("fetch").reads("C").writes("A").aborts(),
        run("retried").writes("A").fails(),
        run("retried").writes("A"),
        run("model").reads("A").writes("B"),
        run("export").reads("B").writes("C").fails(),
        run("sibling").reads("A").writes("X").fails(),
        run("elsewhere").writes("P").fails(),
        run("both")
        .reads("B", "P")
        .writes(dataset("Y").column_lineage(x="B.x"), dataset("Q").column_lineage(x="P.x")),
    )
    assert failures(ask, "C") == [("export", 1), ("fetch", 3)]
    assert failures(ask, "C", "(depth: 2)") == [("export", 1)]
    assert failures(ask, "C", "(limit: 1)") == [("export", 1), "more"]
    assert failures(ask, "Y") == [("fetch", 3), ("export", 4)]
    cramped = start_gateway(max_walk_nodes=2)
    answer = cramped.query(
        '{ dataset(namespace: "ns", name: "Y") { upstreamFailures(limit: 2) { truncated } } }'
    )
    assert answer["dataset"]["upstreamFailures"]["truncated"]
    delete(ask, "job", "model")
    assert failures(ask, "C") == [("export", 1)]


def test_a_wider_graph_takes_no_more_statements(gateway):
    hub = '{namespace: "ns", name: "hub"}'
    documents = [
        "{ datasets { nodes { upstreamFailures { nodes { run { job { name } } } } } } }",
        "{ runs { nodes { upstreamRuns { nodes { run { job { name } } } } } } }",
        f"{{ impact(dataset: {hub}) {{ owners {{ name }} affected {{ path {{ description }} }} }} }}",
        f"""{{ lineageDiff(of: {{dataset: {hub}}}, since: "2020-01-01") {{
          added {{ target {{ description }} }}
        }} }}""",
        '{ search(text: "x") { ... on Column { type dataset { description } } } }',
    ]

    def branches(numbers):
        for n in numbers:
            yield from (
                run(f"J{n}").reads("hub").writes(dataset(f"B{n}").schema("x").column_lineage(x="hub.x"))
            )
            yield from run(f"K{n}").reads(f"B{n}").writes(f"C{n}").fails()

    def statements(document):
        before = gateway.statements
        gateway.query(document)
        return gateway.statements - before

    gateway.send(run("load").writes("hub"), branches(range(2)))
    narrow = list(map(statements, documents))
    gateway.send(branches(range(2, 15)))
    assert list(map(statements, documents)) == narrow
