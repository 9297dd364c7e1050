"""Repair, undo and their guards, on plain Parquet folders."""

import errno
import os
import shutil
import sys
from pathlib import Path

import pyarrow.dataset
import pytest

from gateway.tables.cleanup import dry_run, list_backups, repair, undo
from gateway.tables.roots import StorageRoots
from graph_store.errors import BadInput, Conflict, Forbidden, NotFound
from tests.support.tables import HudiTable, age, plain_table, tree, truncate, write_parquet

CORRUPT = ["day=1/cut.parquet", "day=2/empty.parquet", "day=3/cut.parquet"]


@pytest.fixture
def folder(lake):
    return plain_table(lake / "trips")


def moved(cleanup):
    return [file.path for file in cleanup.files if file.moved]


def ids(folder, **options):
    return sorted(pyarrow.dataset.dataset(folder, **options).to_table()["id"].to_pylist())


def test_a_repair_makes_the_folder_readable_and_undo_reverses_it(roots, folder):
    before, rows = tree(folder), ids(folder, exclude_invalid_files=True)
    done = repair(roots, folder)
    assert moved(done) == CORRUPT
    assert ids(folder) == rows == [1, 2, 3]
    assert len(list(folder.rglob("*.parquet"))) == 2
    assert list_backups(roots, folder) == [done]

    undone = undo(roots, folder, done.backup)
    assert (moved(undone), tree(folder)) == ([], before)
    assert undone.undone_at >= done.at
    assert [undo(roots, folder, done.backup)] == list_backups(roots, folder) == [undone]


@pytest.mark.parametrize(
    ("damage", "corrupt"),
    [
        (lambda sound: b"XXXX" + sound[4:], True),
        (lambda sound: sound[:-8] + b"\xff\xff\xff\x7fPAR1", True),
        (lambda sound: b"PAR1\0\0\0\0PAR1", True),
        (lambda sound: b"PARE" + sound[4:-4] + b"PARE", False),
    ],
)
def test_both_ends_of_a_file_are_checked(roots, lake, damage, corrupt):
    file = write_parquet(lake / "A.PARQUET")
    file.write_bytes(damage(file.read_bytes()))
    assert len(dry_run(roots, lake).files) == corrupt


def test_only_visible_regular_parquet_files_count(roots, lake):
    for name in ("_SUCCESS", "a.csv", "._a.parquet", "_temporary/0/a.parquet", "_day=1/a.parquet"):
        truncate(write_parquet(lake / name))
    write_parquet(lake / "metadata/a.parquet")
    write_parquet(lake / "spark.parquet/part-0.parquet")
    os.mkfifo(lake / "pipe.parquet")
    assert [file.path for file in dry_run(roots, lake).files] == ["_day=1/a.parquet"]


def test_a_recent_file_stays_and_nothing_is_written(roots, lake):
    file = truncate(write_parquet(lake / "a.parquet"))
    done = repair(roots, lake)
    assert "3600 seconds" in done.files[0].kept_because
    assert (done.backup, list(lake.iterdir())) == (None, [file])


def test_only_and_time_bounds_limit_a_repair(roots, folder):
    assert repair(roots, folder, only=[]).files == ()
    with pytest.raises(BadInput, match=r"day=1/a\.parquet"):
        repair(roots, folder, only=[CORRUPT[0], "day=1/a.parquet"])
    with pytest.raises(BadInput, match="later than"):
        repair(roots, folder, since=2, until=1)
    first = repair(roots, folder, only=[CORRUPT[0]])
    os.utime(folder / CORRUPT[1], (5, 5))
    second = repair(roots, folder, since=5_000_000, until=5_000_000)
    assert (moved(first), moved(second)) == ([CORRUPT[0]], [CORRUPT[1]])
    assert list_backups(roots, folder) == [second, first]


def test_undo_never_overwrites_and_finishes_later(roots, folder):
    before, done = tree(folder), repair(roots, folder)
    newcomer = write_parquet(folder / CORRUPT[0], 7)
    (folder / "day=3").rmdir()
    partly = undo(roots, folder, done.backup)
    assert (moved(partly), partly.undone_at) == ([CORRUPT[0]], None)
    assert ids(newcomer) == [7]
    newcomer.unlink()
    assert undo(roots, folder, done.backup).undone_at
    assert tree(folder) == before


def test_undo_without_hard_links(roots, folder, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    done = repair(roots, folder)
    write_parquet(folder / CORRUPT[0])
    monkeypatch.setattr(os, "link", refuse)
    assert moved(undo(roots, folder, done.backup)) == [CORRUPT[0]]
    assert (folder / CORRUPT[1]).exists()


def test_undo_says_when_a_backup_was_emptied(roots, folder):
    done = repair(roots, folder)
    shutil.rmtree(f"{done.backup_path}/files")
    undone = undo(roots, folder, done.backup)
    assert undone.undone_at is None
    assert "neither" in undone.files[0].kept_because


def test_undo_needs_no_readable_log(roots, folder):
    done = repair(roots, folder)
    (folder / "_delta_log").mkdir()
    assert undo(roots, folder, done.backup).undone_at


def test_undo_never_leads_out(roots, folder, outside):
    done = repair(roots, folder)
    with pytest.raises(NotFound):
        undo(roots, folder, f"../.cleanbackup/{done.backup}")
    (folder / "day=3").rmdir()
    (folder / "day=3").symlink_to(outside)
    assert moved(undo(roots, folder, done.backup)) == [CORRUPT[2]]
    journal = Path(done.backup_path, "journal.json")
    journal.write_text(journal.read_text().replace("day=3", "../../lake-private"))
    with pytest.raises(BadInput, match="leads out"):
        undo(roots, folder, done.backup)
    assert list(outside.iterdir()) == []


def test_a_backup_folder_that_is_a_link_is_refused(roots, folder, outside):
    (folder / ".cleanbackup").symlink_to(outside)
    with pytest.raises(BadInput, match="links are not followed"):
        repair(roots, folder)
    assert list(outside.iterdir()) == []


def test_each_file_is_checked_again_before_its_move(roots, folder, outside, once_locked):
    def meddle():
        write_parquet(folder / CORRUPT[0])
        (folder / "day=3").symlink_to(shutil.move(folder / "day=3", outside))

    once_locked(meddle)
    assert moved(repair(roots, folder)) == [CORRUPT[1]]
    assert (outside / CORRUPT[2]).exists()


def test_a_folder_that_becomes_a_table_loses_nothing(roots, folder, once_locked):
    once_locked((folder / "_delta_log").mkdir)
    assert moved(repair(roots, folder)) == []


def test_one_repair_or_undo_at_a_time(roots, folder, once_locked):
    earlier = repair(roots, folder, only=CORRUPT[:1])

    def compete():
        with pytest.raises(Conflict):
            repair(roots, folder)
        with pytest.raises(Conflict):
            undo(roots, folder, earlier.backup)

    once_locked(compete)
    assert moved(repair(roots, folder)) == CORRUPT[1:]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_path_that_is_not_text_is_reported_and_stays(roots, folder):
    (folder / os.fsdecode(b"caf\xe9.parquet")).touch()
    age(folder)
    done = repair(roots, folder)
    assert moved(done) == CORRUPT
    assert "UTF-8" in done.files[0].kept_because


def test_a_file_that_cannot_move_does_not_stop_the_rest(roots, folder):
    (folder / ("a" * 247 + ".parquet")).touch()
    age(folder)
    done = repair(roots, folder)
    assert moved(done) == CORRUPT
    assert "too long" in done.files[0].kept_because
    assert undo(roots, folder, done.backup).undone_at


@pytest.mark.parametrize(("mark", "name"), [("_delta_log", "Delta Lake"), ("_spark_metadata", "Spark")])
def test_a_log_that_cannot_be_read_refuses_the_table_and_its_relatives(roots, lake, folder, mark, name):
    (folder / mark).mkdir()
    for path, cause in [(folder, "is a"), (folder / "day=1", "inside the"), (lake, "holds the")]:
        with pytest.raises(BadInput, match=f"{cause} {name}"):
            repair(roots, path)


def test_a_root_inside_a_table_is_refused(lake):
    partition = HudiTable(lake).file("20250101000000000").parent
    with pytest.raises(BadInput, match="Hudi table above the storage root"):
        dry_run(StorageRoots([partition]), partition)


def test_every_mode_stays_inside_the_roots(roots, lake, outside):
    (lake / "link").symlink_to(plain_table(outside))
    for mode in (dry_run, repair, list_backups, lambda *where: undo(*where, "any")):
        with pytest.raises(Forbidden):
            mode(roots, lake / "link")
        with pytest.raises(NotFound):
            mode(roots, lake / "absent")
