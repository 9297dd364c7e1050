"""Cleaning through the public API and the command."""

import re
import time

import pytest

from tests.support.commands import command
from tests.support.events import dataset, ref, run
from tests.support.registry import about, code, create, register
from tests.support.tables import FIRST, SECOND, THIRD, HudiTable, age, plain_table, tree, truncate

CLEANUP = "{ backup tablePath undoneAt files { path reason moved keptBecause } }"
CLEAN = f"""mutation (
  $dataset: Ref!, $mode: CleanMode! = DRY_RUN, $since: DateTime, $until: DateTime, $only: [String!]
) {{
  done: cleanFiles(dataset: $dataset, mode: $mode, since: $since, until: $until, only: $only) {CLEANUP}
}}"""
UNDO = f"""mutation ($dataset: Ref!, $backup: ID!) {{
  done: undoCleanFiles(dataset: $dataset, backup: $backup) {CLEANUP}
}}"""


@pytest.fixture
def server(start_gateway, lake):
    return start_gateway(storage_roots=[lake])


def reported(server, folder):
    server.send(run("J").writes(dataset(str(folder), "file").symlink("A")))
    return folder


def clean(server, name="A", **arguments):
    return server.query(CLEAN, dataset=ref(name), **arguments)["done"]


def backups(server, first=50):
    return about(server, "A", f"{{ fileBackups(first: {first}) {CLEANUP} }}")["fileBackups"]


def test_a_dry_run_a_repair_and_its_undoing(server, lake):
    table = HudiTable(reported(server, lake / "trips"))
    truncate(table.commit(FIRST))
    second, _ = table.file(SECOND), table.file(THIRD)
    age(lake)
    before, found = tree(lake), clean(server)
    assert [(file["reason"], file["moved"]) for file in found["files"]] == [
        ("CORRUPT_COMMITTED", False),
        *[("UNCOMMITTED", False)] * 2,
    ]
    assert (found["backup"], found["tablePath"], backups(server)) == (None, str(table.path), [])
    assert tree(lake) == before

    one = clean(server, mode="REPAIR", since="2025-01-02T12:00:00Z", until="2025-01-02T12:00:00Z")
    assert ([file["moved"] for file in one["files"]], second.exists()) == ([True], False)
    other = clean(server, mode="REPAIR", only=[found["files"][2]["path"]])
    assert (backups(server), backups(server, first=1)) == ([other, one], [other])
    for backup in one, other, one:
        assert server.query(UNDO, dataset=ref("A"), backup=backup["backup"])["done"]["undoneAt"]
    assert tree(lake) == before


def test_the_publish_path_comes_first_and_a_new_one_strands_no_backup(server, lake):
    reported(server, plain_table(lake / "reported"))
    published = plain_table(lake / "published")
    before = tree(lake)
    create(server, "S")
    register(server, "A", publishPath=f"file://{published}")
    done = clean(server, mode="REPAIR")
    assert done["tablePath"] == str(published)
    register(server, "A", publishPath="s3://bucket/elsewhere")
    assert "'s3'" in server.error(CLEAN, dataset=ref("A"))["message"]
    assert backups(server) == [done]
    server.query(UNDO, dataset=ref("A"), backup=done["backup"])
    assert tree(lake) == before


def test_what_cannot_be_cleaned_says_why(server, gateway, lake, outside):
    before = tree(plain_table(outside))
    reported(server, outside)
    twice = [dataset(f"{lake}/{name}", "file").symlink("twice") for name in "ab"]
    server.send(run("K").writes(dataset("t", "s3://bucket"), dataset(str(lake), "file://other"), *twice))
    for asked, name, expected, cause in [
        (gateway, ref("A"), "FORBIDDEN", "has no storage root"),
        (server, ref("A"), "FORBIDDEN", "outside the storage roots"),
        (server, ref("absent"), "NOT_FOUND", "no dataset"),
        (server, ref("t", "s3://bucket"), "BAD_INPUT", "s3://bucket"),
        (server, ref(str(lake), "file://other"), "BAD_INPUT", "the host 'other'"),
        (server, ref("twice"), "BAD_INPUT", "more than one folder"),
        (server, ref(f"{lake}/a", "file"), "NOT_FOUND", "no folder"),
    ]:
        error = asked.error(CLEAN, dataset=name, mode="REPAIR")
        assert (code(error), cause in error["message"]) == (expected, True), error
    assert code(server.error(UNDO, dataset=ref("A"), backup="../x")) == "NOT_FOUND"
    everywhere = "{ datasets { nodes { fileBackups { backup } } } }"
    assert server.query(everywhere)["datasets"]["nodes"] == [{"fileBackups": []}] * 4
    assert "--storage-root" in gateway.error(everywhere)["message"]
    assert tree(outside) == before


def test_the_minimum_age_is_a_setting_and_the_time_limit_for_queries_does_not_apply(start_gateway, lake):
    server = start_gateway(storage_roots=[lake], min_file_age_seconds=0, query_timeout_seconds=0.5)
    reported(server, lake)
    (lake / "fresh.parquet").touch()
    roots, open_folder = server.service.storage.roots, server.service.storage.roots.open_folder

    def slowly(location):
        assert server.query("{ __typename }")  # which a blocked event loop could not answer
        time.sleep(0.6)
        return open_folder(location)

    roots.open_folder = slowly
    assert clean(server, mode="REPAIR")["files"][0]["moved"]


def test_the_command_in_each_mode(server, lake):
    folder = reported(server, plain_table(lake / "trips"))
    (folder / "day=1/new\x1b[2J.parquet").touch()
    before = tree(folder)

    def clean_files(*options):
        return command(server, "clean-files", "file", folder, *options)

    status, output = clean_files()
    assert (status, "\x1b" in output, tree(folder)) == (0, False, before)
    assert re.search(r"^day=2/empty.parquet +0 +CORRUPT +would be moved$", output, re.MULTILINE)
    assert "left: It was modified in the last 3600 seconds" in output
    assert "would move 3 of 4" in output
    assert "no invalid files" in clean_files("--until", "2020-01-01").output
    assert "no backups" in clean_files("--mode", "query").output

    backup = clean_files("--mode", "repair").output.split()[-1]
    assert re.search(rf"^{backup} +\S+ +3 +no ", clean_files("--mode", "query").output, re.MULTILINE)
    (folder / "day=2/empty.parquet").write_text("in the way")
    status, output = clean_files("--mode", "undo", "--backup", backup)
    assert (status, "in the backup: Another file" in output) == (1, True)
    (folder / "day=2/empty.parquet").unlink()
    assert clean_files("--mode", "undo", "--backup", backup).status == 0
    assert tree(folder) == before

    for options, cause in [
        (["--mode", "undo"], "--backup"),
        (["--mode", "repair", "--backup", backup], "--backup"),
        (["--mode", "query", "--since", "2020-01-01"], "--since"),
        (["--since", "yesterday"], "ISO 8601"),
    ]:
        status, output = clean_files(*options)
        assert (status, cause in output) == (1, True), output
