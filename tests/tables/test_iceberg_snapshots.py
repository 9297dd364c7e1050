import gzip
import json
import shutil
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg.table.statistics import BlobMetadata, StatisticsFile
from pyiceberg.types import LongType, StringType

from gateway.tables.iceberg import read_snapshots
from gateway.tables.roots import StorageRoots
from graph_store.errors import BadInput, Forbidden, NotFound
from tests.support.children import exit_status, read_without_pyarrow
from tests.support.tables import folder_of, iceberg_table, local, tree, trips, truncate


@pytest.fixture(scope="module", params=["1", "2"])
def history(request, tmp_path_factory):
    """A table with an eventful past, and what the gateway reads from it."""
    lake = tmp_path_factory.mktemp("lake")
    table = iceberg_table(lake, properties={"format-version": request.param})
    table.append(trips(1, 2, 3))
    table.append(trips(10, 11))
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "audited").commit()
    table.delete("id = 1")
    table.append(trips(-5))
    if request.param == "2":
        table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "trial").commit()
        table.append(trips(99), branch="trial")
    table.overwrite(trips(7, 8))
    before = tree(lake)
    read = read_snapshots(StorageRoots([lake]), table.location())
    assert tree(lake) == before
    return table, read


@pytest.fixture
def table(lake):
    table = iceberg_table(lake)
    table.append(trips(1, 2))
    return table


def edited(table, change):
    path = local(table.metadata_location)
    metadata = json.loads(path.read_text())
    change(metadata)
    path.write_text(json.dumps(metadata))
    return path


def columns(snapshot):
    return {column.name: column for column in snapshot.statistics.columns}


def test_snapshots_match_pyicebergs_inspect(history):
    table, read = history
    assert (read.uuid, read.location) == (str(table.metadata.table_uuid), table.location())
    for ours, theirs in zip(read.snapshots, table.inspect.snapshots().to_pylist(), strict=True):
        assert (ours.id, ours.operation) == (str(theirs["snapshot_id"]), theirs["operation"])
        assert ours.parent_id == (theirs["parent_id"] and str(theirs["parent_id"]))
        assert ours.at == round(theirs["committed_at"].replace(tzinfo=UTC).timestamp() * 1000) * 1000
        summary, figures = dict(theirs["summary"]), ours.statistics
        for figure, key in [
            (figures.total_records, "total-records"),
            (figures.total_files, "total-data-files"),
            (figures.total_bytes, "total-files-size"),
            (figures.added_records, "added-records"),
            (figures.added_files, "added-data-files"),
            (figures.added_bytes, "added-files-size"),
            (figures.deleted_records, "deleted-records"),
            (figures.deleted_files, "deleted-data-files"),
            (figures.deleted_bytes, "removed-files-size"),
            (figures.added_delete_files, "added-delete-files"),
            (figures.removed_delete_files, "removed-delete-files"),
        ]:
            assert figure == int(summary.get(key, 0)), key


def test_column_and_stored_figures_match_pyicebergs_inspect(history):
    table, read = history
    stored = {}
    for snapshot in read.snapshots:
        files = table.inspect.files(int(snapshot.id)).to_pylist() if snapshot.statistics.total_files else []
        stored |= {file["file_path"]: file for file in files}
        assert snapshot.statistics.stored_files == len(stored)
        assert snapshot.statistics.stored_records == sum(f["record_count"] for f in stored.values())
        assert snapshot.statistics.stored_bytes == sum(f["file_size_in_bytes"] for f in stored.values())
        assert list(columns(snapshot)) == ["id", "city"]
        for name, column in columns(snapshot).items():
            metrics = [file["readable_metrics"][name] for file in files]
            assert column.value_count == sum(m["value_count"] for m in metrics)
            assert column.null_count == sum(m["null_value_count"] for m in metrics)
            assert column.size_bytes == sum(m["column_size"] for m in metrics)
            assert column.lower_bound == (str(min(m["lower_bound"] for m in metrics)) if files else None)
            assert column.upper_bound == (str(max(m["upper_bound"] for m in metrics)) if files else None)


def test_heads_and_tags_are_marked(history):
    table, read = history
    marks = {(name, "BRANCH", int(s.id)) for s in read.snapshots for name in s.branches}
    marks |= {(name, "TAG", int(s.id)) for s in read.snapshots for name in s.tags}
    assert marks == {(r["name"], r["type"], r["snapshot_id"]) for r in table.inspect.refs().to_pylist()}
    assert [int(s.id) for s in read.snapshots if s.is_current] == [table.current_snapshot().snapshot_id]


def test_no_file_is_read_twice_and_no_data_file_at_all(history):
    table, _ = history
    reads = Counter()

    class CountingRoots(StorageRoots):
        def read(self, location):
            reads[location] += 1
            return super().read(location)

    read_snapshots(CountingRoots([folder_of(table)]), table.metadata_location)
    assert set(reads.values()) == {1}
    assert {location.rpartition(".")[2] for location in reads} == {"json", "avro"}


def test_nested_columns_and_typed_bounds(roots, lake):
    row = {
        "place": {"zip": 7},
        "tags": ["b", "a"],
        "prices": {"tea": 1.5},
        "day": date(2025, 1, 2),
        "at": datetime(2025, 1, 2, 3, tzinfo=UTC),
        "fare": Decimal("-1.50"),
        "paid": False,
    }
    schema = pa.schema(
        {
            "place": pa.struct([("zip", pa.int32())]),
            "tags": pa.list_(pa.string()),
            "prices": pa.map_(pa.string(), pa.float64()),
            "day": pa.date32(),
            "at": pa.timestamp("us", "UTC"),
            "fare": pa.decimal128(9, 2),
            "paid": pa.bool_(),
        }
    )
    table = iceberg_table(lake, schema)
    table.append(pa.Table.from_pylist([row], schema))
    table.append(pa.Table.from_pylist([{}], schema))
    snapshot = read_snapshots(roots, table.location()).snapshots[-1]
    assert [(field.name, field.type) for field in snapshot.fields][:7] == [
        ("place", "struct"),
        ("place.zip", "int"),
        ("tags", "array"),
        ("tags._element", "string"),
        ("prices", "map"),
        ("prices.key", "string"),
        ("prices.value", "double"),
    ]
    found = columns(snapshot)
    assert [found[name].lower_bound for name in ("day", "at", "fare", "paid")] == [
        "2025-01-02",
        "2025-01-02T03:00:00+00:00",
        "-1.50",
        "false",
    ]
    assert (found["place.zip"].value_count, found["day"].null_count) == (2, 1)
    assert found["prices.value"].nan_count is None


def test_each_snapshot_has_the_schema_of_its_time(roots, lake):
    table = iceberg_table(lake, pa.schema({"n": pa.int32()}))
    table.append(pa.table({"n": pa.array([-1, 2], pa.int32())}))
    with table.update_schema() as update:
        update.update_column("n", LongType()).add_column("note", StringType(), doc="Free text")
    table.update_schema().rename_column("n", "id").commit()
    table.append(pa.table({"id": [2**40], "note": ["x"]}))
    old, new = read_snapshots(roots, table.location()).snapshots
    assert [(f.name, f.type) for f in old.fields] == [("n", "int")]
    assert [(f.name, f.type, f.description) for f in new.fields] == [
        ("id", "long", None),
        ("note", "string", "Free text"),
    ]
    assert (columns(new)["id"].lower_bound, columns(new)["id"].upper_bound) == ("-1", str(2**40))
    note = columns(new)["note"]
    assert (note.value_count, note.null_count, note.lower_bound) == (3, 2, "x")


def test_what_the_writer_left_out_is_unknown(roots, table):
    table.transaction().set_properties({"write.metadata.metrics.column.city": "none"}).commit_transaction()
    table.append(trips(3))
    path = edited(table, lambda metadata: metadata["snapshots"][1].pop("summary"))
    snapshot = read_snapshots(roots, path).snapshots[1]
    figures, city = snapshot.statistics, columns(snapshot)["city"]
    assert (snapshot.operation, figures.added_records, figures.total_records) == (None, None, 3)
    assert (city.value_count, city.lower_bound, city.distinct_count) == (None, None, None)


def test_distinct_counts_come_from_table_statistics(roots, table):
    at = {"snapshot_id": table.current_snapshot().snapshot_id}
    blob = BlobMetadata(
        type="apache-datasketches-theta-v1", sequence_number=1, fields=[1], properties={"ndv": "2"}, **at
    )
    file = StatisticsFile(
        statistics_path="s", file_size_in_bytes=1, file_footer_size_in_bytes=1, blob_metadata=[blob], **at
    )
    table.update_statistics().set_statistics(file).commit()
    assert columns(read_snapshots(roots, table.location()).snapshots[0])["id"].distinct_count == 2


def test_an_expired_snapshot_is_gone_but_its_rows_count(roots, table):
    first = table.current_snapshot().snapshot_id
    table.append(trips(3))
    table.maintenance.expire_snapshots().by_id(first).commit()
    (snapshot,) = read_snapshots(roots, table.location()).snapshots
    assert (snapshot.statistics.total_records, snapshot.statistics.added_records) == (3, 1)


@pytest.mark.parametrize("codec", ["zstd", "snappy", "null"])
def test_manifests_in_other_codecs(roots, lake, codec):
    table = iceberg_table(lake, properties={"write.avro.compression-codec": codec})
    assert read_snapshots(roots, table.location()).snapshots == ()
    table.append(trips(1))
    assert read_snapshots(roots, table.location()).snapshots[0].statistics.total_records == 1


def test_a_compressed_metadata_file_and_a_hint(roots, table):
    current = local(table.metadata_location)
    current.with_name("v7.gz.metadata.json").write_bytes(gzip.compress(current.read_bytes()))
    assert read_snapshots(roots, table.location()).metadata_path.endswith("v7.gz.metadata.json")
    current.with_name("version-hint.text").write_text(f"\ufeff{current.name}\r\n")
    assert read_snapshots(roots, table.location()).metadata_path == str(current)


def test_a_folder_with_two_candidates_is_refused(roots, lake, table):
    current = local(table.metadata_location)
    shutil.copy(current, current.with_name("00001-rival.metadata.json"))
    with pytest.raises(BadInput, match="Cannot tell"):
        read_snapshots(roots, table.location())
    table.append(trips(3))
    iceberg_table(lake)
    with pytest.raises(BadInput, match="more than one table"):
        read_snapshots(roots, table.location())


def test_what_is_no_table_is_named(roots, lake):
    (lake / "notes.json").write_text("{}")
    with pytest.raises(NotFound):
        read_snapshots(roots, lake / "absent")
    with pytest.raises(BadInput, match="not an Iceberg table"):
        read_snapshots(roots, lake)
    with pytest.raises(BadInput, match=r"metadata file .*notes\.json"):
        read_snapshots(roots, lake / "notes.json")


@pytest.mark.parametrize("pattern", ["snap-*.avro", "*-m0.avro", "00001-*.json"])
def test_a_damaged_file_is_named(roots, table, pattern):
    (file,) = (folder_of(table) / "metadata").glob(pattern)
    truncate(file)
    with pytest.raises(BadInput, match=file.name):
        read_snapshots(roots, table.location())


@pytest.mark.parametrize("pattern", ["snap-*.avro", "*-m0.avro", "00001-*.json"])
def test_no_link_leads_out(roots, table, outside, pattern):
    (file,) = (folder_of(table) / "metadata").glob(pattern)
    file.symlink_to(shutil.move(file, outside))
    with pytest.raises(Forbidden):
        read_snapshots(roots, table.location())


def test_no_path_in_the_metadata_leads_out(roots, table, outside):
    copy = shutil.copy(local(table.current_snapshot().manifest_list), outside)
    with pytest.raises(Forbidden):
        read_snapshots(roots, edited(table, lambda m: m["snapshots"][0].update({"manifest-list": copy})))


def test_needs_no_pyarrow_and_loads_no_class_that_the_table_names(roots, table):
    path = edited(table, lambda metadata: metadata["properties"].update({"py-io-impl": "this.Class"}))
    assert exit_status(read_without_pyarrow, roots, path, "2") == 0
