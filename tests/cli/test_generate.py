import gzip
import json
import zlib
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from gateway.samples import demo
from gateway.samples.estate import Estate

SINCE, UNTIL = datetime(2025, 3, 1, tzinfo=UTC), datetime(2025, 3, 6, tzinfo=UTC)


def events_of(**options):
    return list(Estate(**{"jobs": 40, "runs_per_job": 3, "since": SINCE, "until": UNTIL} | options).events())


def time_of(event):
    return datetime.fromisoformat(event["eventTime"])


def columns_of(dataset):
    return {field["name"] for field in dataset["facets"]["schema"]["fields"]}


def test_the_default_file_is_an_array_that_follows_the_options(cli, tmp_path):
    options = "--jobs 7 --runs-per-job 2 --columns 90 --failure-rate 1 --period P1M --until 2025-03-01"
    assert cli("generate", *options.split()).stderr == "Wrote 28 events to metadata.json.\n"

    events = json.loads((tmp_path / "metadata.json").read_text())
    assert Counter(event["eventType"] for event in events) == {"START": 14, "FAIL": 14}
    assert {len(columns_of(event["outputs"][0])) for event in events} == {90}
    assert min(map(time_of, events)) == datetime(2025, 2, 1, tzinfo=UTC)
    assert max(map(time_of, events)) < SINCE


def test_gzipped_lines_and_standard_output_hold_the_same_events(cli, tmp_path):
    options = ["--jobs", 3, "--until", "2025-03-01"]
    cli("generate", *options, "--output", tmp_path / "events.jsonl.gz")
    lines = cli("generate", *options, "--output", "-").stdout

    assert gzip.decompress((tmp_path / "events.jsonl.gz").read_bytes()).decode() == lines
    assert len([json.loads(line) for line in lines.splitlines()]) == 30


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [("--period", "30 days", "such as P30D"), ("--output", "no/such/folder.json", "Cannot write")],
)
def test_a_bad_option_gets_one_line(cli, option, value, message):
    done = cli("generate", option, value)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr


def test_the_seed_decides_the_events():
    assert events_of(seed=1) == events_of(seed=1) != events_of(seed=2)


@pytest.mark.parametrize("jobs", [1, 9, 11, 45])
def test_a_job_starts_after_its_inputs_are_written_and_within_the_period(jobs):
    events = events_of(jobs=jobs, runs_per_job=1)
    written = {event["outputs"][0]["name"]: time_of(event) for event in events[1::2]}

    assert len(written) == jobs
    for start in events[::2]:
        assert all(written.get(table["name"], SINCE) <= time_of(start) for table in start["inputs"])
    assert max(written.values()) <= UNTIL


def test_column_lineage_joins_columns_that_exist():
    for event in events_of(runs_per_job=1):
        [output] = event["outputs"]
        inputs = {table["name"]: columns_of(table) for table in event["inputs"]}
        lineage = output["facets"]["columnLineage"]["fields"]
        assert set(lineage) == columns_of(output)
        assert all(
            s["field"] in inputs[s["name"]] for column in lineage.values() for s in column["inputFields"]
        )


def test_padding_reaches_the_size_and_compresses_as_a_plan_does():
    for event in events_of(jobs=5, bytes_per_event=30_000):
        text = json.dumps(event, separators=(",", ":")).encode()
        assert 30_000 <= len(text) < 30_500
        assert 5 < len(text) / len(zlib.compress(text)) < 30


@pytest.mark.parametrize("hour", [0, 2, 3, 4, 23])
def test_the_demo_ends_with_last_nights_failure_at_any_hour(hour):
    now = datetime(2031, 1, 1, hour, 11, tzinfo=UTC)
    events = list(demo.events(now))
    rates = [event for event in events if event["job"]["name"] == "nightly.fetch_exchange_rates"]

    assert now - timedelta(hours=4) < max(map(time_of, events)) <= now
    assert [event["eventType"] for event in rates[1::2]] == ["COMPLETE"] * 13 + ["FAIL"]
    named = (thing for event in events for thing in (event["job"], *event["inputs"], *event["outputs"]))
    assert all("demo" in thing["namespace"] for thing in named)
