import re
from dataclasses import replace
from pathlib import Path

from tests.support.events import NAMESPACE, at, dataset, ref, run
from tests.support.questions import Questions

GUIDE = (Path(__file__).parents[2] / "docs" / "marquez.md").read_text(encoding="utf-8")


def operations(heading):
    section = GUIDE.partition(f"### {heading}\n")[2].partition("\n#")[0]
    rows = [line for line in section.splitlines() if line.startswith("| ")][1:]
    assert rows
    return [row.split(" | ")[1].strip("`| ") for row in rows]


def is_full(answer):
    if isinstance(answer, dict | list):
        return bool(answer) and all(map(is_full, answer.values() if isinstance(answer, dict) else answer))
    return answer is not None


def test_each_rest_call_has_an_operation_that_answers(gateway):
    orders = dataset("orders").schema(id="int").facet("dataSource", name="shop")
    report = orders.column_lineage(id="orders.id").facet("documentation", description="Daily.")
    report = replace(report, name="report").facet("tags", tags=[{"key": "daily"}])
    reporting = run("reporting").reads(orders).writes(report).at("11:00").job_type().facet("custom", n=1)
    gateway.send(run("loading").writes(orders).at("10:00"), reporting)
    ask = Questions(gateway)
    variables = {
        "namespace": ("String!", NAMESPACE),
        "namespaceId": ("ID!", ask("{ namespaces { nodes { id } } }")[0]),
        "job": ("Ref!", ref("reporting")),
        "jobName": ("String!", "reporting"),
        "jobVersionId": ("ID!", ask.run(reporting, "jobVersion { id }")),
        "dataset": ("Ref!", ref("report")),
        "datasetName": ("String!", "report"),
        "datasetVersionId": ("ID!", ask.dataset("report", "currentVersion { id }")),
        "id": ("ID!", ask.dataset("report", "id")),
        "nodeId": ("String!", f"job:{NAMESPACE}:reporting"),
        "column": ("String!", "id"),
        "runId": ("String!", reporting.run_id),
        "text": ("String!", "orders"),
        "since": ("DateTime!", at("11:00")),
        "until": ("DateTime!", at("12:00")),
        "events": ("[JSON!]!", list(run("another"))),
    }
    describe = 'mutation ($id: ID!) { setDescription(id: $id, description: "Ours.") { id } }'
    gateway.query(describe, id=variables["namespaceId"][1])

    def answer(kind, operation):
        used = {name: variables[name] for name in re.findall(r"\$(\w+)", operation)}
        declared = ", ".join(f"${name}: {type_}" for name, (type_, _) in used.items())
        document = f"{kind} {f'({declared})' if used else ''} {{ {operation} }}"
        return gateway.query(document, **{name: value for name, (_, value) in used.items()})

    for query in operations("Reading"):
        assert is_full(found := answer("query", query)), (query, found)
    for mutation in operations("Writing"):
        assert all(answer("mutation", mutation).values()), mutation
