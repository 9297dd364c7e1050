"""Importing through the public API, and how imported snapshots meet those that events report."""

import json
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
from pyiceberg.types import StringType

from graph_store import imports
from tests.support.events import dataset, ref, run
from tests.support.gateway import running_gateway
from tests.support.registry import about, code, create, register
from tests.support.retention import Keeper
from tests.support.tables import iceberg_table, local, trips

IMPORT = """mutation ($dataset: Ref!, $path: String!) {
  importIcebergSnapshots(dataset: $dataset, metadataPath: $path) { name }
}"""
HISTORY = """{ lastWrittenAt columns { name } versions { totalCount nodes {
  id snapshotId createdAt producedBy { job { name } } fields { name } schemaChanges { name kind }
  statistics { totalRecords addedRecords deletedRecords storedRecords columns { name type upperBound } }
} } }"""


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return tmp_path_factory.mktemp("lake")


@pytest.fixture(scope="module")
def _server(neo4j, cache, lake):
    with running_gateway(neo4j, cache, storage_roots=[lake]) as server:
        yield server


@pytest.fixture
def server(_server):
    _server.clear()
    return _server


class Past:
    """Two appends, the first tagged; then a new column, and an overwrite, which is two snapshots."""

    def __init__(self, lake):
        self.table = table = iceberg_table(lake)
        self.empty = table.metadata_location
        table.append(trips(1, 2, 3))
        table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "audited").commit()
        table.append(trips(4))
        self.early = table.metadata_location
        table.update_schema().add_column("note", StringType()).commit()
        table.overwrite(trips(9))
        self.ids = [str(snapshot.snapshot_id) for snapshot in table.snapshots()]
        self.folder = table.location()
        self.end = datetime.fromtimestamp(table.current_snapshot().timestamp_ms / 1000, UTC)

    def write(self, name="A", number=3):
        """A run that reports a snapshot, with a figure that the table contradicts."""
        output = dataset(name).version(self.ids[number]).output_facet("outputStatistics", rowCount=77)
        return (
            run("J").id("1").at(self.end - timedelta(hours=1), self.end + timedelta(seconds=1)).writes(output)
        )

    def redated(self, milliseconds):
        source = local(self.table.metadata_location)
        metadata = json.loads(source.read_text())
        for snapshot in metadata["snapshots"]:
            snapshot["timestamp-ms"] = milliseconds
        copy = source.parents[2] / f"{milliseconds}.metadata.json"
        copy.write_text(json.dumps(metadata))
        return str(copy)


@pytest.fixture(scope="module")
def past(lake):
    return Past(lake)


def take(server, path, name="A"):
    server.query(IMPORT, dataset=ref(name), path=path)


def versions(server, name="A"):
    """Oldest first."""
    found = about(server, name, HISTORY)["versions"]
    assert found["totalCount"] == len(found["nodes"])
    return found["nodes"][::-1]


def figures(version):
    return tuple(version["statistics"].values())[:4]


def test_each_snapshot_becomes_a_version(server, past):
    take(server, past.folder)
    found, history = about(server, "A", HISTORY), versions(server)
    assert [version["snapshotId"] for version in history] == past.ids
    assert list(map(figures, history)) == [(3, 3, 0, 3), (4, 1, 0, 4), (0, 0, 4, 4), (1, 1, 0, 5)]
    assert history[1]["statistics"]["columns"][0] == {"name": "id", "type": "long", "upperBound": "4"}
    assert [version["schemaChanges"] for version in history[1:3]] == [[], [{"name": "note", "kind": "ADDED"}]]
    assert found["columns"] == history[3]["fields"] == [{"name": name} for name in ("id", "city", "note")]
    assert datetime.fromisoformat(found["lastWrittenAt"]) == past.end


def test_importing_in_steps_and_again_gives_the_same(server, past, monkeypatch):
    take(server, past.folder)
    whole = about(server, "A", HISTORY)
    server.clear()
    take(server, past.empty)
    assert versions(server) == []
    monkeypatch.setattr(imports, "_BATCH_SNAPSHOTS", 1)
    for path in past.early, past.folder, past.early:
        take(server, path)
    assert about(server, "A", HISTORY) == whole


def test_snapshots_of_one_millisecond_keep_their_order(server, past):
    take(server, past.redated(10**12))
    assert [version["snapshotId"] for version in versions(server)] == past.ids


@pytest.mark.parametrize("reported_as", ["A", "path"])
def test_a_snapshot_that_an_event_reports_is_one_version_in_any_order(server, past, reported_as):
    steps = [lambda: take(server, past.folder), lambda: server.send(past.write(reported_as))]
    if reported_as == "path":
        steps.append(lambda: server.send(dataset("path").symlink("A")))
    answers = []
    for order in permutations(steps):
        server.clear()
        for step in order:
            step()
        answers.append(about(server, "A", HISTORY))
    assert answers == answers[:1] * len(answers)
    *earlier, last = versions(server)
    assert [version["snapshotId"] for version in (*earlier, last)] == past.ids
    assert (last["producedBy"], figures(last)) == ({"job": {"name": "J"}}, (1, 1, 0, 5))
    assert len(last["fields"]) == len(last["statistics"]["columns"]) == 3


def test_a_late_event_keeps_the_import_or_gives_it_back(server, past):
    take(server, past.folder)
    alone, write = about(server, "A", HISTORY), past.write()
    server.send(write)
    server.send(write.event("COMPLETE", past.end + timedelta(seconds=2)))
    assert [(v["producedBy"] is None, figures(v)) for v in versions(server)[3:]] == [(False, (1, 1, 0, 5))]
    server.send(write.event("FAIL", past.end + timedelta(seconds=3)))
    assert about(server, "A", HISTORY) == alone


def test_of_the_two_runs_of_a_create_table_as_select_the_inner_has_the_import(server, past):
    application, created = run("app"), dataset("A").version(past.ids[3]).lifecycle("CREATE")
    start, second = past.end + timedelta(minutes=1), timedelta(seconds=1)
    take(server, past.folder)
    server.send(run("outer").under(application).at(start, start + 9 * second).writes(created))
    assert [version["producedBy"] for version in versions(server)[3:]] == [{"job": {"name": "outer"}}]
    inner = run("inner").under(application).at(start + second, start + 20 * second)
    server.send(inner.writes(dataset("A").version(past.ids[3])))
    (last,) = versions(server)[3:]
    assert (last["producedBy"], figures(last)) == ({"job": {"name": "inner"}}, (1, 1, 0, 5))


def test_a_table_imported_under_two_names_has_one_history_once_they_are_joined(server, past):
    take(server, past.folder, "A")
    take(server, past.early, "B")
    server.send(dataset("B").symlink("A"))
    assert [version["snapshotId"] for version in versions(server)] == past.ids


def test_parting_the_names_leaves_each_with_its_own(server, past):
    take(server, past.folder)
    server.send(past.write("B"))
    apart = [about(server, name, HISTORY) for name in "AB"]
    names = {"a": ref("A"), "b": ref("B")}
    server.query("mutation ($a: Ref!, $b: Ref!) { linkAlias(dataset: $a, alias: $b) { id } }", **names)
    assert len(versions(server)) == 4
    server.query("mutation ($b: Ref!) { unlinkAlias(alias: $b) { id } }", **names)
    assert [about(server, name, HISTORY) for name in "AB"] == apart


def test_retention_spares_heads_and_tags_and_what_it_takes_stays_away(server, lake):
    table, keeper = iceberg_table(lake, name="branched"), Keeper(server)
    for row in range(5):
        table.append(trips(row))
    ids = [snapshot.snapshot_id for snapshot in table.snapshots()]
    table.manage_snapshots().create_tag(ids[0], "audited").create_branch(ids[2], "trial").commit()
    take(server, table.location())
    # The tagged snapshot is spared as the version of a run, too.
    server.send(run("J").at("10:00").writes(dataset("A").version(str(ids[0]))))
    everything = versions(server)

    assert keeper.preview(keepLast=1)["describedRecords"] == keeper.sweep(keepLast=1)["describedRecords"] == 2
    take(server, table.location())
    assert versions(server) == everything[::2]

    table.manage_snapshots().remove_tag("audited").commit()
    table.append(trips(5))
    take(server, table.location())
    assert keeper.apply()["versionCount"] == 2
    take(server, table.location())
    kept = [int(version["snapshotId"]) for version in versions(server)]
    assert kept == [ids[2], table.current_snapshot().snapshot_id]


def test_a_purge_leaves_nothing_of_an_import(server, past):
    take(server, past.folder)
    server.send(past.write("path"), dataset("path").symlink("A"))
    keeper = Keeper(server)
    keeper.purge("dataset", "A")
    assert not keeper.stored().keys() & {"Version", "Blob", "Dataset"}
    take(server, past.folder)
    assert [version["producedBy"] for version in versions(server)] == [None] * 4


def test_a_run_reads_the_imported_snapshot_that_it_names(server, past):
    take(server, past.folder)
    server.send(run("reader").id("r").at(past.end).reads(dataset("A").version(past.ids[0])))
    (read,) = server.query('{ run(runId: "r") { inputs { version { snapshotId } } } }')["run"]["inputs"]
    assert read == {"version": {"snapshotId": past.ids[0]}}


def test_events_pay_for_imports_only_where_there_are_some(server, past):
    def statements(name, snapshot):
        write = run(name).writes(dataset(name).version(snapshot) if snapshot else name)
        server.send(write)
        before = server.statements
        server.send(write.id("again").at(datetime.now(UTC)))
        return server.statements - before

    take(server, past.folder)
    assert statements("plain", None) == statements("versioned", "1") == statements("A", "1") - 1


def test_an_imported_schema_counts_for_drift(server, past):
    create(server, "S", id="long", city="string")
    register(server, "A")
    take(server, past.folder)
    assert about(server, "A", "{ registration { drift { name } } }")["registration"]["drift"] == [
        {"name": "note"}
    ]


def test_what_is_refused_makes_no_dataset(server, gateway, past, lake):
    for asked, path, expected, cause in [
        (gateway, past.folder, "FORBIDDEN", "--storage-root"),
        (server, str(lake.parent), "FORBIDDEN", "outside the storage roots"),
        (server, "s3://bucket/table", "BAD_INPUT", "'s3'"),
        (server, f"{lake}/absent", "NOT_FOUND", "no file or folder"),
        (server, past.redated(10**18), "BAD_INPUT", "hours ahead"),
    ]:
        error = asked.error(IMPORT, dataset=ref("A"), path=path)
        assert (code(error), cause in error["message"]) == (expected, True), error
    assert about(server, "A", "{ name }") is None
