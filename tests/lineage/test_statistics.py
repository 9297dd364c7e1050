"""The size of each version of a dataset."""

from tests.support.events import dataset, run


def measured(rows, **rest):
    return dataset("B").facet("dataQualityMetrics", **{"rowCount": rows, "columnMetrics": {}} | rest)


def test_statistics_sent_only_while_running_reach_the_version_exactly(gateway, ask):
    j = run("J")
    written = dataset("B").output_facet(
        "outputStatistics", rowCount=3_392_852_797, size=2**40 + 1, fileCount=3
    )
    gateway.send(j.writes(written).event("RUNNING", "10:00"), j.writes("B").event("COMPLETE", "10:01"))
    assert ask.versions("B", "statistics { addedRecords addedBytes addedFiles }") == [
        {"addedRecords": 3_392_852_797, "addedBytes": 2**40 + 1, "addedFiles": 3}
    ]


def test_repeats_within_a_run_are_never_summed(gateway, ask):
    j = run("J")
    for kind, time, rows in [("COMPLETE", "10:02", 70), ("START", "10:00", 50), ("RUNNING", "10:01", 70)]:
        gateway.send(j.writes(dataset("B").output_facet("outputStatistics", rowCount=rows)).event(kind, time))
    assert ask.versions("B", "statistics { addedRecords }") == [70]


def test_unknown_is_null_and_zero_is_zero(gateway, ask):
    gateway.send(
        *(run("J").writes(dataset("B").output_facet("outputStatistics", **s)) for s in ({}, {"rowCount": 0}))
    )
    unknown = {"addedRecords": None, "addedBytes": None, "totalFiles": None, "columns": []}
    found = ask.versions("B", "statistics { addedRecords addedBytes totalFiles columns { name } }")
    assert found == [unknown | {"addedRecords": 0}, unknown]


def test_where_only_totals_are_known_the_change_is_their_difference(gateway, ask):
    first, second, third = (run("J").writes(measured(rows)) for rows in (2000, 3000, 2600))
    gateway.send(first, third)
    assert ask.dataset("B", "currentVersion { statistics { addedRecords } }") == 600
    gateway.send(second)
    shrunk, grown, _ = ask.versions("B", "statistics { totalRecords addedRecords deletedRecords }")
    assert (grown["totalRecords"], grown["addedRecords"]) == (3000, 1000)
    assert (shrunk["totalRecords"], shrunk["deletedRecords"]) == (2600, 400)


def test_the_last_version_of_a_page_still_knows_its_difference(gateway, ask):
    gateway.send(*(run("J").writes(measured(rows)) for rows in (2000, 3000)))
    assert ask.dataset("B", "versions(first: 1) { nodes { statistics { addedRecords } } }") == [1000]


def test_quality_metrics_give_totals_and_figures_for_each_column(gateway, ask):
    columns = {"x": {"nullCount": 1, "distinctCount": 8, "min": 2, "max": 40}}
    gateway.send(run("J").writes(measured(10, bytes=500, fileCount=2, columnMetrics=columns)))
    figures = "columns { name nullCount distinctCount nanCount lowerBound upperBound }"
    found = ask.dataset(
        "B", f"currentVersion {{ statistics {{ totalRecords totalBytes totalFiles {figures} }} }}"
    )
    column = {
        "name": "x",
        "nullCount": 1,
        "distinctCount": 8,
        "nanCount": None,
        "lowerBound": "2",
        "upperBound": "40",
    }
    assert found == {"totalRecords": 10, "totalBytes": 500, "totalFiles": 2, "columns": [column]}


def test_an_iceberg_commit_report_gives_the_snapshot_and_its_figures(gateway, ask):
    served_as = {
        "addedRecords": "addedRecords",
        "removedRecords": "deletedRecords",
        "totalRecords": "totalRecords",
        "addedDataFiles": "addedFiles",
        "removedDataFiles": "deletedFiles",
        "totalDataFiles": "totalFiles",
        "addedFilesSizeInBytes": "addedBytes",
        "removedFilesSizeInBytes": "deletedBytes",
        "totalFilesSizeInBytes": "totalBytes",
        "addedDeleteFiles": "addedDeleteFiles",
        "removedDeleteFiles": "removedDeleteFiles",
    }
    metrics = {name: 2**31 + n for n, name in enumerate(served_as)}
    report = dataset("B").output_facet("icebergCommitReport", snapshotId=2**62 + 1, commitMetrics=metrics)
    gateway.send(run("J").writes(report))
    assert ask.versions("B", f"snapshotId statistics {{ {' '.join(served_as.values())} }}") == [
        {"snapshotId": str(2**62 + 1), "statistics": {served_as[name]: n for name, n in metrics.items()}}
    ]
