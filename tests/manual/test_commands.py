"""The manual's commands. Those of `make`, the registry, the recipes and the README have tests beside this."""

import gzip
import json
import re
import shlex
from pathlib import Path

import pytest
import typer

from gateway.cli import COMMANDS, application
from tests.support.events import run
from tests.support.processes import typed
from tests.support.tables import age, folder_of, iceberg_table, trips, truncate, write_parquet

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page.read_text() for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
SHOWN = re.compile(rf"lineage-gateway ((?:{'|'.join(COMMANDS)})\b[^`|#<\n]*)")


def block(page, words):
    blocks = re.findall(r"^```\w*\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)
    (found,) = [each for each in blocks if words in each]
    return found


@pytest.mark.parametrize("line", sorted({line for text in PAGES.values() for line in SHOWN.findall(text)}))
def test_each_command_that_is_named_exists_with_those_flags(line):
    command, words = typer.main.get_command(application(COMMANDS)), shlex.split(line)
    while words and hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    flags = {flag for parameter in command.params for flag in parameter.opts} | {"--help"}
    assert set(re.findall(r"--[\w-]+", " ".join(words))) <= flags


def test_each_target_of_make_that_is_named_exists():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    named = {name for text in PAGES.values() for name in re.findall(r"(?m)(?:`|^)make ([a-z-]+)", text)}
    assert {"run", "test"} <= named <= set(targets)


def test_tokens(gateway, neo4j, tmp_path):
    script = block("producers.md", "token create") + block("access.md", "token create")
    printed = typed(script, tmp_path, NEO4J_URI=neo4j.uri, NEO4J_PASSWORD=neo4j.password)
    gateway.call(gateway.service.gate.refresh())
    answers = [
        gateway.http.post(
            "/api/v1/lineage", json=run("J").event(), headers={"Authorization": f"Bearer {token}"}
        )
        for token in printed.splitlines()[:2]
    ]
    assert [answer.status_code for answer in answers] == [200, 401]


def test_exporting(gateway, tmp_path):
    gateway.send(*(run(f"J{month}", "shop").at(f"2026-0{month}-10T10:00:00Z") for month in (2, 3, 4)))
    typed(block("marquez.md", "lineage-gateway export"), tmp_path, GATEWAY_URL=gateway.url)
    lines = gzip.decompress((tmp_path / "march.jsonl.gz").read_bytes()).splitlines()
    assert [json.loads(line)["job"]["name"] for line in lines] == ["J3", "J3"]


def test_importing_a_table_and_repairing_one_file(start_gateway, tmp_path):
    table = iceberg_table(tmp_path.resolve())
    table.append(trips(1))
    truncate(write_parquet(folder_of(table) / "day=1/cut.parquet"))
    age(folder_of(table))
    gateway = start_gateway(storage_roots=[tmp_path])
    _, repaired = (
        gateway.query(block("table-files.md", field).replace("/mnt/lake/trips", str(folder_of(table))))
        for field in ("importIcebergSnapshots(", "cleanFiles(")
    )
    assert [(file["path"], file["moved"]) for file in repaired["cleanFiles"]["files"]] == [
        ("day=1/cut.parquet", True)
    ]


def test_cleaning_files(start_gateway, tmp_path):
    table = tmp_path.resolve() / "trips"
    write_parquet(table / "whole.parquet")
    (table / "empty.parquet").touch()
    age(table)
    gateway = start_gateway(storage_roots=[tmp_path])
    gateway.send({"eventTime": "2026-03-01T00:00:00Z", "dataset": {"namespace": "file", "name": str(table)}})
    *first, undo = block("table-files.md", "clean-files").replace("/mnt/lake/trips", str(table)).splitlines()
    typed("\n".join(first), tmp_path, GATEWAY_URL=gateway.url)
    assert not (table / "empty.parquet").exists()
    backups = 'query ($name: String!) { dataset(namespace: "file", name: $name) { fileBackups { backup } } }'
    ((backup,),) = (
        each.values() for each in gateway.query(backups, name=str(table))["dataset"]["fileBackups"]
    )
    typed(undo.replace("ID", backup), tmp_path, GATEWAY_URL=gateway.url)
    assert (table / "empty.parquet").exists()
