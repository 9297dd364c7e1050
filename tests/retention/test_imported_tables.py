"""Retention and purging of datasets that were imported from Iceberg, or registered."""

import pytest

from graph_store.imports import TableSnapshot, import_snapshots
from graph_store.model.events import Field
from graph_store.model.keys import dataset_ref
from graph_store.model.statistics import Figures
from tests.support.events import dataset, run
from tests.support.retention import ago

REGISTER = """mutation {
  createSchema(name: "trips") { id }
  registerDataset(input: {
    dataset: {namespace: "ns", name: "T"}, schemaName: "trips", rawPath: "/raw", publishPath: "/published"
  }) { id }
}"""


@pytest.fixture
def import_table(gateway):
    """Four snapshots, named for their ages in days."""

    def store(*protected):
        snapshots = [
            TableSnapshot(
                str(day),
                int(ago(day).timestamp() * 10**6),
                (Field(f"column_{day}"),),
                Figures({"added_records": day}),
                day in protected,
            )
            for day in (40, 30, 20, 10)
        ]
        gateway.call(import_snapshots(gateway.service.database, dataset_ref("ns", "T"), snapshots))

    return store


def test_a_tagged_snapshot_stays_and_an_import_brings_back_no_expired_one(ask, keeper, import_table):
    import_table(40, 10)
    assert keeper.sweep(keepLast=1)["describedRecords"] == 50
    import_table(40, 10)
    assert ask.versions("T", "fields { name }") == [["column_10"], ["column_40"]]
    import_table(10)
    keeper.apply()
    assert ask.versions("T", "snapshotId") == ["10"]


def test_a_run_that_read_an_expired_snapshot_is_not_said_to_have_read_the_tag(
    gateway, ask, keeper, import_table
):
    import_table(40, 10)
    readers = [run("J").at(ago(25)).reads("T"), run("K").at(ago(25)).reads(dataset("T").version("40"))]
    gateway.send(*readers)
    keeper.sweep(keepLast=1)
    assert [ask.run(each, "inputs { version { snapshotId } }") for each in readers] == [[None], ["40"]]


def test_a_purge_takes_snapshots_registrations_and_sweep_shares(gateway, keeper, import_table):
    import_table(40, 10)
    gateway.send(dataset("T").symlink("U"))
    gateway.query(REGISTER)
    keeper.sweep(keepLast=1)
    keeper.purge("dataset", "T")
    left = keeper.stored()
    assert left.keys().isdisjoint({"Entity", "Version", "Registration", "Blob", "Mark"})
    assert left["Sweep"] == 1
