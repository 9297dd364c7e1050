import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from gateway.samples import contract, demo
from tests.support.commands import command
from tests.support.processes import typed
from tests.support.registry import DELETE
from tests.support.schemas import record

PROJECT = Path(__file__).parents[2]
VERSIONS = "{ schemas { nodes { name latest { number format fileName } } } }"


def test_only_new_content_makes_a_version(gateway, tmp_path):
    file, text = tmp_path / "Row.AVSC", json.dumps(record(x="int"), indent=2)
    file.write_text(text)
    assert command(gateway, "schema", "push", "S", file) == (
        0,
        "S is now at version 2.\n  ADDED   x: integer\n",
    )
    file.write_bytes(f"\ufeff{text}\n".replace("\n", "\r\n").encode())
    assert command(gateway, "schema", "push", "S", file) == (0, "S is unchanged, at version 2.\n")
    file = tmp_path / "row.txt"
    file.write_text(json.dumps(record(x="long")))
    assert (
        "RETYPED x: integer -> long"
        in command(gateway, "schema", "push", "S", file, "--format", "avro").output
    )
    assert gateway.query(VERSIONS)["schemas"]["nodes"] == [
        {"name": "S", "latest": {"number": 3, "format": "AVRO", "fileName": "row.txt"}}
    ]
    gateway.query(DELETE, name="S")
    assert "restoreSchema" in command(gateway, "schema", "push", "S", file, "--format", "avro").output


def test_a_bad_file_names_its_fault_and_makes_no_schema(gateway, tmp_path):
    for name, content, cause in [
        ("a.cpy", b"01 R.\n  05 X PIC Q.\n", "Line 2"),
        ("b.cpy", "01 R.\n* Größe\n".encode("latin-1"), "Line 2 is not UTF-8"),
        ("c.json", json.dumps(record(x="int")).encode(), "looks like an Avro schema"),
        ("d.json", b" " * 9_000_000, "8 MB"),
        ("e.txt", b"{}", "Cannot tell the format"),
        ("absent.json", None, "No such file"),
    ]:
        if content:
            (tmp_path / name).write_bytes(content)
        status, output = command(gateway, "schema", "push", "S", tmp_path / name)
        assert (status, name in output, cause in output) == (1, True, True), output
    assert gateway.query(VERSIONS)["schemas"]["nodes"] == []


def test_the_manual_leads_from_an_empty_registry_to_a_drift_report(gateway, tmp_path):
    """Runs each block, and holds it to the block of output that follows."""
    blocks = re.findall(r"```(\w+)\n(.*?)```", (PROJECT / "docs/schema-registry.md").read_text(), re.DOTALL)
    result = None
    for language, text in blocks:
        if language == "sh":
            result = typed(text, tmp_path, GATEWAY_URL=gateway.url)
        elif language == "graphql":
            result = gateway.query(text)
        else:
            assert result == (json.loads(text) if language == "json" else text)
    assert result["dataset"]["registration"]["drift"]


def test_the_demo_has_drift_for_its_examples_to_show(gateway):
    gateway.send([e for e in demo.events(datetime.now(UTC)) if e["job"]["name"] == "load_orders"][-2:])
    gateway.call(contract.register_orders(gateway.service.database))
    drifted, listed = (
        gateway.query(file.read_text())
        for file in sorted(PROJECT.glob("gateway/pages/static/examples/3[01]-*"))
    )
    assert [(change["name"], change["kind"]) for change in drifted["dataset"]["registration"]["drift"]] == [
        ("total_cents", "RETYPED"),
        ("coupon_code", "ADDED"),
    ]
    assert listed["schemas"]["nodes"][0]["usedIn"]["nodes"] == [
        {"namespace": "hive://demo", "name": "lake.orders"}
    ]


def test_a_gateway_starts_without_the_libraries_that_read_files():
    script = "import sys, gateway.server; print({'fastavro', 'pyiceberg'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=PROJECT, text=True) == "set()\n"
