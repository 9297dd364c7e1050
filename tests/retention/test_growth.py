"""Under a policy the store stops growing, and loses nothing that is still referred to."""

import asyncio

from graph_store.retention import collection
from tests.support.events import dataset, run
from tests.support.questions import as_of, chains
from tests.support.retention import ago


def night(day):
    """Every facet of it is new."""
    source = dataset("A").version(str(day)).input_facet("dataQualityMetrics", rowCount=day, columnMetrics={})
    table = dataset("B").version(str(day)).schema(f"column_{day}")
    return run("J").at(ago(day)).job_facet("sql", query=f"SELECT {day}").reads(source).writes(table)


def test_a_steady_load_leaves_a_steady_store(gateway, ask, keeper, monkeypatch):
    monkeypatch.setattr(collection, "_BLOBS", 7)
    monkeypatch.setattr(collection, "_HOLDERS", 2)
    sizes = []
    for start in (100, 76, 52):
        gateway.send(*map(night, range(start, start - 24, -1)))
        keeper.sweep(keepLast=3)
        sizes.append({label: count for label, count in keeper.stored().items() if label != "Sweep"})
    assert sizes[0] == sizes[1] == sizes[2]
    assert sizes[0].get("Page", 0) <= 1
    assert ask.job("J", "runs { nodes { sql } }") == ["SELECT 29", "SELECT 30", "SELECT 31"]
    assert ask.versions("B", "fields { name }") == [["column_29"], ["column_30"], ["column_31"]]


def test_a_late_run_after_a_sweep_changes_lineage_only_from_its_own_time(gateway, ask, keeper):
    gateway.send(*(run("J").at(ago(day)).reads(f"A{day // 20}").writes("B") for day in range(59, 19, -1)))
    keeper.sweep(keepLast=15)
    gateway.send(run("J").at(ago(33.5)).reads("late").writes("B"))
    sources = [ask.lineage("B", time=as_of(ago(day))).edges for day in (50.5, 36.5, 33.2, 30.5)]
    assert sources == [chains(f"{source} J B") for source in ("A2", "A1", "late", "A1")]


def test_a_facet_that_is_reported_again_while_it_is_being_collected_is_kept(
    gateway, ask, keeper, monkeypatch
):
    gateway.send(night(30), night(10))
    search, searches = collection._unused, []

    async def overtaken(database, blobs):
        searches.append(unused := await search(database, blobs))
        if len(searches) == 2:  # the last look before the dataset's blobs are deleted
            await asyncio.to_thread(gateway.send, night(30).id("backfill").at(ago(20)))
        return unused

    monkeypatch.setattr(collection, "_unused", overtaken)
    keeper.sweep(keepLast=1)
    assert searches[1]
    assert ask.versions("B", "fields { name }") == [["column_10"], ["column_30"]]
    assert ask.job("J", "runs { nodes { sql } }") == ["SELECT 10", "SELECT 30"]
