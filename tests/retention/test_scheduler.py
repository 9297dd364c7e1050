"""Scheduled sweeps, several gateways, and sweeps that are cut short or overtaken."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest

from gateway.sweeper import sweep_forever
from graph_store.model.keys import job_ref
from graph_store.retention import selection
from graph_store.retention.sweep import _Sweeping, sweep_if_due
from graph_store.writing.catalog import Catalog
from graph_store.writing.queue import Writer
from tests.support.events import NAMESPACE, dataset, run
from tests.support.processes import eventually, serving
from tests.support.retention import Keeper, ago, of_job

SWEEPS = "{ retentionSweeps { nodes { runCount finishedAt } } }"
RUN_COUNT = "{ runs { totalCount } }"


@pytest.fixture(autouse=True)
def old_runs(gateway, monkeypatch):
    monkeypatch.setattr(selection, "BATCH", 4)
    gateway.send(*(run("J").at(ago(day)).writes("B") for day in range(10, 23)))


@pytest.fixture
def prompt(start_gateway):
    """A second gateway, on which policies take effect at once."""
    return start_gateway(retention_delay_hours=0, sweep_interval_seconds=0.1)


def tick(gateway, lease=60):
    gateway.call(sweep_if_due(gateway.service.database, gateway.service.writer, 0, lease))


@contextmanager
def held_up(monkeypatch, sweeping, batches):
    """The sweep stands still after so many batches, as a dead gateway's does, until the block ends."""
    reached, released, expire, done = threading.Event(), threading.Event(), _Sweeping._expire, []

    async def pausing(self, work):
        done.append(result := await expire(self, work))
        if len(done) == batches:
            reached.set()
            await asyncio.to_thread(released.wait)
        return result

    monkeypatch.setattr(_Sweeping, "_expire", pausing)
    monkeypatch.setattr(Writer, "is_busy", True)  # so that no second batch goes on meanwhile
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(sweeping)
        try:
            assert reached.wait(60)
            yield
        finally:
            released.set()
        future.result()


def test_the_scheduler_sweeps_by_itself_and_records_only_sweeps_that_took_something(gateway, ask, prompt):
    async def start():
        return asyncio.create_task(sweep_forever(prompt.service))

    async def stop():
        scheduler.cancel()
        await asyncio.wait([scheduler])

    scheduler = prompt.call(start())
    try:
        Keeper(prompt).set(keepLast=1)
        eventually(lambda: any(each["finishedAt"] for each in ask(SWEEPS)))
    finally:
        prompt.call(stop())
    tick(gateway)
    assert [each["runCount"] for each in ask(SWEEPS) if each["finishedAt"]] == [12]
    assert ask(RUN_COUNT) == 1


def test_a_new_or_removed_policy_holds_scheduled_sweeps_back(gateway, ask, keeper, prompt):
    keeper.set(keepLast=1)
    tick(gateway)
    assert ask(SWEEPS) == []
    Keeper(prompt).set(keepLast=2)
    keeper.set(of_job("J"), keepLast=5)
    tick(gateway)
    keeper.remove(of_job("J"))
    tick(gateway)
    assert (ask(RUN_COUNT), len(ask.versions("B", "id"))) == (13, 2)
    assert keeper.apply()["runCount"] == 11


def test_no_sweep_starts_before_the_interval_has_passed(gateway, ask, prompt):
    tick(gateway)
    Keeper(prompt).set(keepLast=1)
    prompt.call(sweep_if_due(prompt.service.database, prompt.service.writer, 3600, 60))
    assert ask(SWEEPS) == []


def test_one_gateway_sweeps_at_a_time(gateway, ask, prompt, monkeypatch):
    Keeper(prompt).set(keepLast=1)
    with held_up(monkeypatch, partial(tick, gateway), batches=4):
        tick(prompt)
        assert ask(SWEEPS) == [{"runCount": 4, "finishedAt": None}]
    assert ask(RUN_COUNT) == 1


def test_a_sweep_that_stalls_past_its_lease_is_taken_over_and_does_no_more(gateway, ask, prompt, monkeypatch):
    Keeper(prompt).set(keepLast=1)
    with held_up(monkeypatch, partial(tick, gateway, lease=0), batches=4):
        assert ask(RUN_COUNT) == 9
        tick(prompt)
        (finished,) = ask(SWEEPS)
        assert (finished["runCount"], bool(finished["finishedAt"]), ask(RUN_COUNT)) == (12, True, 1)
    assert ask(SWEEPS) == [finished]


def test_a_sweep_whose_gateway_is_killed_is_finished_by_another(gateway, ask, prompt, neo4j, tmp_path):
    gateway.send(*(run(f"K{n:03}").at(ago(day)).writes(f"C{n}") for n in range(120) for day in (12, 11, 10)))
    Keeper(prompt).set(keepLast=1)
    store = {"NEO4J_URI": neo4j.uri, "NEO4J_PASSWORD": neo4j.password}
    eager = {"GATEWAY_SWEEP_INTERVAL_SECONDS": 0.1, "GATEWAY_SWEEP_LEASE_SECONDS": 1}

    def kill_half_way():
        with serving(tmp_path, tmp_path / "log", **store, **eager) as (process, _):
            eventually(lambda: any(each["runCount"] for each in ask(SWEEPS)))
            process.kill()

    async def holding_the_last_job(transaction):
        await Catalog(transaction).lock([job_ref(NAMESPACE, "K119").key])
        await asyncio.to_thread(kill_half_way)

    gateway.call(gateway.service.database.write(holding_the_last_job))
    (cut_short,) = ask(SWEEPS)
    assert (cut_short["runCount"] < 252, cut_short["finishedAt"]) == (True, None)
    eventually(lambda: prompt.call(sweep_if_due(prompt.service.database, prompt.service.writer, 3600, 60)))
    (finished,) = ask(SWEEPS)
    assert (finished["runCount"], bool(finished["finishedAt"]), ask(RUN_COUNT)) == (252, True, 121)


@pytest.mark.parametrize(
    "change", [Keeper.remove, partial(Keeper.set, keepLast=1)], ids=["removed", "stricter"]
)
def test_changing_a_policy_stops_a_sweep_at_its_next_batch(ask, keeper, monkeypatch, change):
    keeper.set(keepLast=2)
    with held_up(monkeypatch, keeper.apply, batches=1):
        change(keeper)
    assert (len(ask.versions("B", "id")), ask(RUN_COUNT)) == (9, 13)


def test_a_version_that_becomes_the_current_one_during_a_sweep_stays(gateway, ask, keeper, monkeypatch):
    older, newer = (run("K").id(str(day)).at(ago(day)).writes("C") for day in (30, 20))
    gateway.send(older, newer)
    keeper.set(keepLast=1)
    with held_up(monkeypatch, keeper.apply, batches=1):
        gateway.send(newer.event("FAIL", ago(19)))
    assert ask.versions("C", "producedBy { runId }") == ["30"]


def test_events_sent_during_a_sweep_are_all_kept(gateway, ask, keeper):
    keeper.set(olderThan="P7D")
    fresh = [run("J").at(ago(1 - n / 50)).writes(dataset("B").schema(f"c{n % 3}")) for n in range(30)]
    with ThreadPoolExecutor(5) as pool:
        sweep = pool.submit(keeper.apply)
        reports = list(pool.map(gateway.send, fresh))
    assert sweep.result()["runCount"] >= 12
    assert not any(report["expired"] for report in reports)
    kept = ask.versions("B", "producedBy { runId } fields { name }")[:30]
    assert kept[::-1] == [
        {"producedBy": each.run_id, "fields": [f"c{n % 3}"]} for n, each in enumerate(fresh)
    ]
