import shutil
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from gateway.tables.cleanup import dry_run, repair, undo
from graph_store.errors import BadInput
from tests.support.tables import FIRST, FOURTH, SECOND, THIRD, HudiTable, age, tree, truncate, write_parquet

SAMPLES = Path(__file__).parents[3] / "shared/tables"


@pytest.fixture(params=[6, 8, 9])
def table(request, lake):
    return HudiTable(lake / "trips", request.param)


def verdicts(roots, table, **options):
    """Each invalid file's reason, and whether a repair would move it."""
    files = dry_run(roots, table.path, min_age_seconds=0, **options).files
    return {table.path / file.path: (file.reason, file.kept_because is None) for file in files}


def test_each_kind_of_damage_gets_its_verdict_and_undo_restores_the_tree(roots, table, outside):
    table.commit(FIRST)
    committed = truncate(table.commit(SECOND, "deltacommit"))
    table.begin(FOURTH)
    empty = table.file(THIRD, "empty")
    empty.write_bytes(b"")
    expected = {
        committed: ("CORRUPT_COMMITTED", False),
        empty: ("CORRUPT", True),
        truncate(table.file(THIRD, "cut")): ("CORRUPT", True),
        table.file(THIRD, "dangling", partition=""): ("UNCOMMITTED", True),
        table.file(FIRST, "retried"): ("UNCOMMITTED", True),
        table.file(FOURTH, "written"): ("UNCOMMITTED", False),
        truncate(table.file(FOURTH, "writing")): ("CORRUPT", False),
        write_parquet(table.path / "export.parquet"): ("UNCOMMITTED", False),
    }
    (table.path / f"out-0_0-1-2_{THIRD}.parquet").symlink_to(truncate(write_parquet(outside / "x.parquet")))
    (table.path / "city=elsewhere").symlink_to(outside)
    age(table.path)
    before = tree(table.path.parent.parent)

    assert verdicts(roots, table) == expected
    assert not list(table.path.rglob(".cleanbackup"))
    done = repair(roots, table.path)
    movable = {path for path, (_, moves) in expected.items() if moves}
    assert {table.path / file.path for file in done.files if file.moved} == movable
    assert {path for path in expected if not path.exists()} == movable
    assert done.backup_path == f"{table.path}/.hoodie/.cleanbackup/{done.backup}"
    undo(roots, table.path, done.backup)
    assert tree(table.path.parent.parent) == before


def test_an_action_that_completes_under_another_name_is_not_pending(roots, table):
    table.begin(FIRST, "compaction")
    table.complete(FIRST, table.file(FIRST, "compacted"))
    assert verdicts(roots, table) == {}
    retried = table.file(FIRST)
    assert verdicts(roots, table) == {retried: ("UNCOMMITTED", True)}


def test_files_from_before_the_timeline_stay(roots, table):
    table.begin("20240101000000000", "compaction")
    table.file(FIRST)
    corrupt = truncate(table.file(FIRST, "cut"))
    assert verdicts(roots, table) == {corrupt: ("CORRUPT", False)}
    table.commit(SECOND)
    assert verdicts(roots, table) == {corrupt: ("CORRUPT", False)}


@pytest.mark.parametrize("evidence", ["savepoint", "archive"])
def test_files_archived_past_an_older_commit_stay(roots, table, evidence):
    for instant in (FIRST, SECOND, THIRD):
        table.commit(instant)
    table.forget(SECOND)
    if evidence == "savepoint":
        table.complete(FIRST, action="savepoint")
    elif table.version == 6:
        (table.archive / ".commits_.archive.1_1-0-1").write_text(f"#HUDI#\0{SECOND}\0")
    else:
        write_parquet(table.archive / f"{SECOND}_{SECOND}_0.parquet")
    dangling = table.file(FOURTH)
    assert verdicts(roots, table) == {dangling: ("UNCOMMITTED", True)}


def test_a_listed_file_stays_wherever_links_and_renames_put_it(roots, table):
    listed = table.commit(FIRST)
    target = listed.rename(listed.with_name(f"real-0_0-1-2_{THIRD}.parquet"))
    listed.symlink_to(target)
    second = table.commit(SECOND)
    elsewhere = second.rename(table.path / second.name)
    assert verdicts(roots, table) == dict.fromkeys([target, elsewhere], ("UNCOMMITTED", False))


def test_since_and_until_bound_the_instant_inclusively(roots, table):
    table.commit(FIRST)
    second, third, fourth = (table.file(instant) for instant in (SECOND, THIRD, FOURTH))
    noon = int(datetime(2025, 1, 3, 12, tzinfo=UTC).timestamp()) * 10**6
    assert set(verdicts(roots, table, since=noon, until=noon)) == {third}
    assert set(verdicts(roots, table, since=noon + 1)) == {fourth}
    assert set(verdicts(roots, table, until=noon - 1)) == {second}


@pytest.mark.parametrize("change", ["commit", "begin", "break"])
def test_the_timeline_is_read_again_before_a_move(roots, table, once_locked, change):
    table.commit(FIRST)
    file = table.file(SECOND)
    changes = {
        "commit": lambda: table.complete(SECOND, file),
        "begin": lambda: table.begin(SECOND),
        "break": lambda: truncate(table.complete(SECOND, file)),
    }
    once_locked(changes[change])
    (outcome,) = repair(roots, table.path, min_age_seconds=0).files
    assert file.exists()
    assert outcome.kept_because
    assert not outcome.moved


@pytest.mark.parametrize("keep", [0, 0.5, 0.95])
def test_an_unreadable_commit_refuses_the_table(roots, table, keep):
    commit = table.complete(FIRST, table.file(FIRST))
    commit.write_bytes(commit.read_bytes()[: int(commit.stat().st_size * keep)])
    with pytest.raises(BadInput, match=commit.name):
        repair(roots, table.path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hoodie.table.version=5", "version 5"),
        ("hoodie.table.version=6", "upgrade"),
        ("hoodie.table.format=iceberg", "'iceberg'"),
        ("hoodie.timeline.path=../../../lake-private", "leads out"),
    ],
)
def test_an_unknown_layout_is_refused(roots, lake, line, cause):
    table = HudiTable(lake / "trips")
    table.commit(FIRST)
    with (table.path / ".hoodie/hoodie.properties").open("a") as properties:
        properties.write(line)
    with pytest.raises(BadInput, match=cause):
        dry_run(roots, table.path)


def test_properties_saved_on_windows(roots, table):
    (table.path / ".hoodie/hoodie.properties").write_text(f"\ufeffhoodie.table.version = {table.version}\r\n")
    table.commit(FIRST)
    assert verdicts(roots, table) == {}


def test_a_timeline_behind_a_link_is_refused(roots, table, outside):
    table.timeline.symlink_to(shutil.move(table.timeline, outside))
    with pytest.raises(BadInput, match="links are not followed"):
        dry_run(roots, table.path)


@pytest.mark.parametrize(
    "name",
    [
        "v6_nonpartitioned",
        "v6_simplekeygen_nonhivestyle_overwritetable",
        "v8_complexkeygen_hivestyle",
        "v8_trips_8i3u1d",
        "v9_txns_nonpart_nometa",
    ],
)
def test_tables_written_by_hudi_are_clean_until_damaged(roots, lake, name):
    if not SAMPLES.is_dir():
        pytest.skip("The public sample tables of apache/hudi-rs are not beside the checkout.")
    with zipfile.ZipFile(SAMPLES / f"{name}.zip") as archive:
        archive.extractall(lake)
    folder = lake / name
    assert dry_run(roots, folder, min_age_seconds=0).files == ()

    file = max(folder.rglob("[!.]*.parquet"))
    shutil.copy(file, file.with_name("retried-0_0-1-2_" + file.name.rpartition("_")[2]))
    truncate(file)
    before = tree(folder)
    done = repair(roots, folder, min_age_seconds=0)
    assert {(f.reason, f.moved) for f in done.files} == {("CORRUPT_COMMITTED", False), ("UNCOMMITTED", True)}
    undo(roots, folder, done.backup)
    assert tree(folder) == before
