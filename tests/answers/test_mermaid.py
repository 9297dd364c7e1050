import re

from tests.support.events import dataset, ref, run

CHART = "query ($d: Ref!, $limit: Int! = 99) { lineage(of: {dataset: $d}, limit: $limit) { mermaid } }"
COLUMNS = "query ($d: Ref!) { columnLineage(dataset: $d) { mermaid } }"


def test_both_graphs_are_flowcharts(gateway, ask):
    written = dataset("shop.daily_orders").column_lineage(end="A.x")
    gateway.send(run("J").reads("A").writes(written))
    lines = ask(CHART, d=ref("A")).splitlines()
    assert lines == [
        "flowchart LR",
        '  n0[("A<br>ns")]',
        '  n1["J<br>ns"]',
        '  n2[("shop.daily_orders<br>ns")]',
        "  n0 --> n1",
        "  n1 --> n2",
    ]
    assert "Cut short" in ask(CHART, d=ref("A"), limit=2)
    gateway.send(run("K").reads("A").writes(written))
    assert ask(COLUMNS, d=ref("A")).splitlines() == [
        "flowchart LR",
        '  subgraph d0["A in ns"]',
        '    n0["x"]',
        "  end",
        '  subgraph d1["shop.daily_orders in ns"]',
        '    n1["end"]',
        "  end",
        "  n0 --> n1",
    ]


def test_any_name_is_only_text(gateway, ask):
    names = [
        'a"] --> x["b',
        "<img src=x>",
        "```",
        "%%{init}%%",
        "#35;",
        "**b** __c__",
        "1. x",
        "a\nb",
        "direction TB",
    ]
    gateway.send(run("J").reads(*names).writes("B"))
    labels = re.findall(r'^  n\d+\[\("(.*)<br>ns"\)\]$', ask(CHART, d=ref("B")), re.MULTILINE)
    assert {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels} == {*names, "B"}
    assert not [label for label in labels if re.search(r'["<`%*]|__|\. |direction ', label)]
