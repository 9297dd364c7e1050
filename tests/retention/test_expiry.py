"""What a sweep takes, what it never takes, and what it leaves behind."""

import pytest

from graph_store.retention import removal, selection, subjects
from tests.support.events import dataset, job, run
from tests.support.questions import as_of, chains
from tests.support.retention import ALL, APPLY, COUNTS, ago, of_dataset, of_job

RUNS = "runs { nodes { runId } }"


def daily(name, days, *outputs):
    """Runs that are named for their ages in days."""
    return [run(name).id(str(day)).at(ago(day)).reads("A").writes(*outputs) for day in days]


def counted(sweep):
    return sweep["versionCount"], sweep["runCount"], sweep["eventCount"]


def test_with_no_policy_all_is_kept(gateway, keeper):
    gateway.send(*daily("J", [900, 800], "B"))
    assert counted(keeper.apply()) == (0, 0, 0)
    keeper.set(keepLast=1)
    keeper.remove()
    assert counted(keeper.apply()) == (0, 0, 0)


def test_a_monthly_job_keeps_its_latest_run_and_lineage_under_a_weekly_policy(gateway, ask, keeper):
    gateway.send(run("J").at(ago(90)).reads("old").writes("B"), *daily("J", [60, 30], "B"))
    assert counted(keeper.sweep(olderThan="P7D")) == (2, 2, 4)
    assert ask.job("J", f"latestRun {{ runId }} {RUNS}") == {"latestRun": "30", "runs": ["30"]}
    assert ask.versions("B", "producedBy { runId }") == ["30"]
    assert ask.lineage("B").edges == chains("A J B")
    assert ask.lineage("B", time=as_of(ago(80))).edges == chains("old J B")
    assert ask("{ runs { totalCount } events { totalCount } }") == {"runs": 1, "events": 2}


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ({"olderThan": "P25D"}, "10 20"),
        ({"keepLast": 3}, "10 20 30"),
        ({"keepLast": 0}, "10"),
        ({"keepLast": 3, "olderThan": "P5D"}, "10 20 30"),
        ({"keepLast": 1, "olderThan": "P35D"}, "10 20 30"),
    ],
)
def test_an_item_expires_when_it_passes_every_bound(gateway, ask, keeper, rule, left):
    gateway.send(*daily("J", [40, 30, 20, 10], "B"))
    keeper.sweep(**rule)
    assert ask.job("J", RUNS) == ask.versions("B", "producedBy { runId }") == left.split()


def test_a_run_stays_while_a_version_that_it_made_does(gateway, ask, keeper):
    gateway.send(
        *daily("J", [40], "B", "C"), *daily("J", [30, 20], "B"), run("J").at(ago(35)).writes("B").fails()
    )
    keeper.set(of_job("J"), keepLast=1)
    assert counted(keeper.apply()) == (0, 1, 2)
    keeper.set(keepLast=1)
    assert counted(keeper.apply(of_dataset("B"))) == (2, 0, 0)
    assert counted(keeper.apply(of_job("J"))) == (0, 1, 2)
    assert ask.job("J", RUNS) == ["20", "40"]


def test_a_count_takes_neither_a_run_under_way_nor_one_dated_ahead(gateway, ask, keeper):
    working, dead = (
        run("J").id(name).at(ago(days)).unfinished() for name, days in (("working", 0.1), ("dead", 2))
    )
    gateway.send(working, dead, *daily("J", [-0.1, -0.2]))
    keeper.sweep(keepLast=1)
    assert ask.job("J", RUNS) == ["-0.2", "-0.1", "working"]
    assert gateway.send(run("J").at(ago(0)))["expired"] == 0


def test_a_deleted_thing_is_restored_whole(gateway, ask, keeper):
    gateway.send(*daily("J", [30, 20], "B"))
    keeper.hide("dataset", "B")
    assert counted(keeper.sweep(keepLast=1)) == (0, 0, 0)
    ask('mutation { restoreDataset(dataset: {namespace: "ns", name: "B"}) { id } }')
    assert counted(keeper.apply()) == (1, 1, 2)


def test_too_many_items_are_refused_and_nothing_is_removed(gateway, ask, keeper):
    gateway.send(*daily("J", [30, 20, 10], "B"))
    keeper.set(keepLast=1)
    for most in (0, 3):
        assert gateway.error(APPLY, scopes=[ALL], max=most)["extensions"]["code"] == "LIMIT_EXCEEDED"
    assert ask("{ runs { totalCount } retentionSweeps { totalCount } }") == {"runs": 3, "retentionSweeps": 0}
    assert counted(ask(APPLY, scopes=[ALL], max=4)) == (2, 2, 4)


def test_a_candidate_is_previewed_as_if_it_were_set(gateway, ask, keeper):
    gateway.send(*daily("J", [30, 20, 10]), *daily("K", [3, 2]))
    keeper.set(of_job("K"))
    assert [each["runId"] for each in keeper.preview(keepLast=1)["runs"]["nodes"]] == ["20", "30"]
    assert keeper.preview(of_job("K"), keepLast=1)["runs"]["totalCount"] == 1
    assert keeper.preview()["runs"]["totalCount"] == 0


def test_a_preview_is_paged_across_scopes_and_batches(gateway, ask, keeper, monkeypatch):
    monkeypatch.setattr(selection, "BATCH", 2)
    monkeypatch.setattr(subjects, "CHUNK", 2)
    names = [("～", "ns"), ("😀", "other"), ("J", "other"), ("K", "ns"), ("L", "third")]
    gateway.send(*(run(*name).id(f"{name[0]}{day}").at(ago(day)) for name in names for day in (1, 2, 3, 4)))
    document = """query ($scopes: [RetentionScope!]!, $after: String) {
      retentionPreview(scopes: $scopes, policy: {rule: {keepLast: 1}}) {
        runs(first: 4, after: $after) { nodes { runId } pageInfo { endCursor hasNextPage } }
      }
    }"""
    scopes = [{"namespace": "ns"}, {"namespace": "other"}, of_job("K"), of_job("L", "third")]
    found, info = [], {"endCursor": None, "hasNextPage": True}
    while info["hasNextPage"]:
        page = ask(document, scopes=scopes, after=info["endCursor"])
        found, info = found + page["nodes"], page["pageInfo"]
    assert found == [f"{name}{day}" for name in "JKL～😀" for day in (2, 3, 4)]


def test_only_events_from_before_the_horizon_and_of_no_staying_run_are_dropped(gateway, ask, keeper):
    kept, gone, latest = *daily("J", [40], "C"), *daily("J", [30, 10], "B")
    gateway.send(kept, gone, latest)
    keeper.sweep(olderThan="P7D")
    assert gateway.send(gone, *daily("J", [35]))["expired"] == 4
    assert gateway.send(kept.event("OTHER"), *daily("J", [20]))["expired"] == 0
    assert ask.job("J", RUNS) == ["10", "20", "40"]


def test_old_job_and_dataset_events_expire_and_what_they_said_stays(gateway, ask, keeper):
    declared = job("J").at(ago(30)).reads("A").writes("B")
    described = dataset("A").at(ago(30)).facet("documentation", description="Orders")
    gateway.send(declared, described, job("J").at(ago(20)), dataset("A").at(ago(20)))
    assert counted(keeper.sweep(olderThan="P7D")) == (0, 0, 2)
    assert (ask.lineage("A").edges, ask.dataset("A", "description")) == (chains("A J B"), "Orders")
    assert gateway.send(declared, described)["expired"] == 2


def test_the_schema_the_last_write_and_the_parent_outlive_their_runs_and_late_events(gateway, ask, keeper):
    first = run("J").at(ago(30)).writes(dataset("B").schema("x")).under(run("P"))
    last = run("J").at(ago(10)).writes("B")
    gateway.send(first, dataset("B").at(ago(20)).lifecycle("ALTER"), last)
    written = ask.versions("B", "createdAt")[-1]
    keeper.sweep(olderThan="P25D")
    gateway.send(last.event("FAIL", ago(9)), last.event("START", ago(11)))
    assert ask.dataset("B", "columns { name } lastWrittenAt") == {"columns": ["x"], "lastWrittenAt": written}
    assert ask.job("J", "parent { name }") == "P"


def test_a_run_that_completes_again_has_a_version_again(gateway, ask, keeper):
    (again,) = daily("J", [30], "B")
    gateway.send(again, *daily("K", [20], "B"))
    keeper.sweep(keepLast=1)
    gateway.send(again.at(ago(1)))
    assert ask.versions("B", "producedBy { runId }") == ["30", "20"]


def test_a_doubled_create_does_not_become_a_version_when_its_double_expires(gateway, ask, keeper):
    parent = run("P")
    outer = run("outer").at(ago(31), ago(29)).under(parent).writes(dataset("T").lifecycle("CREATE"))
    gateway.send(outer, run("J").at(ago(30)).under(parent).writes("T"), *daily("J", [10], "T"))
    keeper.sweep(keepLast=1)
    gateway.send(dataset("T").symlink("U"))
    assert ask.versions("T", "producedBy { runId }") == ["10"]


def test_a_run_with_more_events_than_a_batch_goes_whole(gateway, ask, keeper, monkeypatch):
    monkeypatch.setattr(removal, "EVENT_BATCH", 3)
    chatty = run("J").at(ago(30), ago(21))
    gateway.send(
        chatty, [chatty.event("RUNNING", ago(day)) for day in range(22, 29)], *daily("J", [40, 15, 10])
    )
    assert counted(keeper.sweep(keepLast=1)) == (0, 3, 13)
    assert ask("{ events { totalCount } }") == 2


def measured(rows):
    return dataset("B").facet("dataQualityMetrics", rowCount=rows, bytes=rows * 10, columnMetrics={})


def test_the_history_tells_how_much_expired_and_the_statistics_that_stay_are_unchanged(gateway, ask, keeper):
    for day, rows in (40, 500), (30, 2000), (20, 3000):
        gateway.send(*daily("J", [day], measured(rows)), *daily("K", [day], "C"))
    preview = keeper.preview(keepLast=1)
    assert (preview["describedRecords"], preview["describedBytes"]) == (1500, 15000)
    whole = keeper.sweep(keepLast=1)
    assert list(whole.values()) == [4, 4, 8, 1500, 15000]
    assert ask.versions("B", "statistics { totalRecords addedRecords }") == [
        {"totalRecords": 3000, "addedRecords": 1000}
    ]
    keeper.apply()
    history = f"query ($of: Ref) {{ retentionSweeps(dataset: $of) {{ nodes {{ id finishedAt {COUNTS} }} }} }}"
    (empty, first), (share,) = ask(history), ask(history, of=of_dataset("C")["dataset"])
    assert (counted(empty), counted(first), counted(share)) == ((0, 0, 0), (4, 4, 8), (2, 2, 4))
    assert (share["finishedAt"], share["describedRecords"]) == (first["finishedAt"], None)
    assert [ask.node(each["id"], "... on RetentionSweep { runCount }") for each in (first, share)] == [4, 2]
    assert ask(history, of=of_dataset("A")["dataset"]) == []


def test_what_a_reader_measured_stays_with_the_version(gateway, ask, keeper):
    checks = [run("check").at(ago(day)).reads(measured(day)) for day in (35, 25, 24, 23)]
    gateway.send(*daily("J", [40, 30], "B"), *checks, run("check").at(ago(1)))
    keeper.sweep(keepLast=1)
    assert ask.versions("B", "statistics { totalRecords deletedRecords }") == [
        {"totalRecords": 23, "deletedRecords": 12}
    ]
