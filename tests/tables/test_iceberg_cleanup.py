import shutil

import fastavro
import pytest

from gateway.tables.cleanup import dry_run, repair, undo
from graph_store.errors import BadInput
from tests.support.tables import (
    age,
    data_files,
    folder_of,
    iceberg_ids,
    iceberg_table,
    local,
    tree,
    trips,
    truncate,
    write_parquet,
)


@pytest.fixture
def table(lake):
    table = iceberg_table(lake)
    table.append(trips(1, 2))
    return table


def test_every_snapshot_reads_the_same_after_a_repair(roots, table):
    folder = folder_of(table)
    table.update_spec().add_identity("city").commit()
    table.append(trips(3))
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "trial").commit()
    table.append(trips(4), branch="trial")
    table.overwrite(trips(5))
    write_parquet(folder / "data/orphan.parquet")
    truncate(write_parquet(folder / "data/cut.parquet"))
    age(folder)
    before, rows = tree(folder), [iceberg_ids(table, s.snapshot_id) for s in table.snapshots()]

    done = repair(roots, table.location())
    assert [(file.path, file.reason, file.moved) for file in done.files] == [
        ("data/cut.parquet", "CORRUPT", True),
        ("data/orphan.parquet", "UNCOMMITTED", True),
    ]
    assert [iceberg_ids(table, s.snapshot_id) for s in table.snapshots()] == rows
    undo(roots, folder, done.backup)
    assert tree(folder) == before


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize("city", ["Oslo", "\0\x04/x\x0ePARQUET"], ids=["plain", "like a manifest's entry"])
def test_what_the_rows_say_has_no_bearing_on_which_files_are_listed(roots, lake, version, city):
    table = iceberg_table(lake, properties={"format-version": version})
    rows = trips(1)
    table.append(rows.set_column(1, rows.field(1), [[city]]))
    write_parquet(folder_of(table) / "data/orphan.parquet")
    assert [file.path for file in dry_run(roots, table.location()).files] == ["data/orphan.parquet"]


def test_a_corrupt_listed_file_stays(roots, table):
    truncate(*data_files(table))
    (file,) = repair(roots, table.location(), min_age_seconds=0).files
    assert (file.reason, file.moved) == ("CORRUPT_COMMITTED", False)


def test_an_old_metadata_file_protects_what_it_still_reaches(roots, table):
    first, (old_file,) = table.current_snapshot(), data_files(table)
    table.overwrite(trips(3))
    expired = table.snapshots()[:-1]
    table.maintenance.expire_snapshots().by_ids([s.snapshot_id for s in expired]).commit()
    assert dry_run(roots, table.location()).files == ()
    local(first.manifests(table.io)[0].manifest_path).unlink()
    local(expired[-1].manifest_list).unlink()
    assert [folder_of(table) / file.path for file in dry_run(roots, table.location()).files] == [old_file]


def test_a_file_committed_during_the_repair_stays(roots, table, once_locked):
    file = write_parquet(folder_of(table) / "data/late.parquet", 9)
    once_locked(lambda: table.add_files([str(file)]))
    assert not repair(roots, table.location(), min_age_seconds=0).files[0].moved
    assert iceberg_ids(table) == [1, 2, 9]


def test_a_table_that_shares_its_files_loses_none(roots, table):
    table.transaction().set_properties({"gc.enabled": "false"}).commit_transaction()
    write_parquet(folder_of(table) / "data/theirs.parquet")
    assert "gc.enabled" in repair(roots, table.location(), min_age_seconds=0).files[0].kept_because


@pytest.mark.parametrize("pattern", ["snap-*.avro", "*-m0.avro"])
def test_a_manifest_cut_anywhere_or_missing_refuses_the_table(roots, table, pattern):
    (file,) = (folder_of(table) / "metadata").glob(pattern)
    content = file.read_bytes()
    end_of_header = content.index(content[-16:]) + 16
    for length in (0, 10, end_of_header, end_of_header + 1, len(content) - 17, len(content) - 1, None):
        if length is None:
            file.unlink()
        else:
            file.write_bytes(content[:length])
        with pytest.raises(BadInput, match=file.name):
            repair(roots, table.location(), min_age_seconds=0)


def test_a_manifest_list_that_lost_a_whole_block_refuses_the_table(roots, table):
    table.append(trips(3))
    file = local(table.current_snapshot().manifest_list)
    with file.open("rb") as source:
        reader = fastavro.reader(source)
        first = next(reader)
    with file.open("wb") as target:
        fastavro.writer(target, reader.writer_schema, [first])
    with pytest.raises(BadInput, match="reaches 1 data files, but its snapshot has 2"):
        dry_run(roots, table.location())


def test_damaged_or_lost_metadata_refuses_the_table(roots, table):
    truncate(local(table.metadata_location))
    with pytest.raises(BadInput, match="Cannot read the Iceberg metadata file"):
        dry_run(roots, table.location())
    for file in folder_of(table).rglob("*.json"):
        file.unlink()
    with pytest.raises(BadInput, match="metadata file is missing"):
        dry_run(roots, table.location())


def test_a_copied_table_is_refused(roots, lake, table):
    with pytest.raises(BadInput, match="copied or moved"):
        dry_run(roots, shutil.copytree(folder_of(table), lake / "copy"))


def test_the_data_folder_and_the_warehouse_are_refused(roots, lake, table):
    with pytest.raises(BadInput, match="inside the Iceberg table"):
        dry_run(roots, folder_of(table) / "data")
    with pytest.raises(BadInput, match="holds the Iceberg table"):
        dry_run(roots, lake)
