import json
import subprocess
import sys

import httpx

from tests.support.answers import differences, lineage
from tests.support.events import at, dataset, run
from tests.support.histories import history, moments


def jobs_in(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line)["job"]["name"] for line in done.stdout.splitlines()]


def test_seeding_an_empty_store_from_an_export_gives_the_same_lineage(cli, gateway):
    events = history(0, runs=6)
    past = moments(events, 1)
    stored = len(events) - gateway.send(events)["duplicates"]
    expected = lineage(gateway, past)

    command = [sys.executable, "-m", "gateway", "export", "--url", gateway.url]
    exported = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    gateway.clear()
    assert cli("seed", "-", "--url", gateway.url, stdin=exported.stdout).returncode == 0

    assert exported.stderr == f"Exported {stored} events from {gateway.url}.\n"
    assert cli("export", "--url", gateway.url).stdout == exported.stdout
    assert differences(expected, lineage(gateway, past)) == []


def test_odd_values_and_masked_secrets_come_back_as_duplicates(cli, gateway):
    values = [2**70, 10**200, "HUGE", 0.1, float("nan"), "\ud800", "é\n\u2028"]
    event = run("J").facet("odd", values=values, url="jdbc:x://u:pw@h?password=pw", token="pw").event()
    cli("seed", "-", "--url", gateway.url, stdin=json.dumps(event).replace('"HUGE"', "1e999"))

    exported = cli("export", "--url", gateway.url).stdout

    assert exported.count("\n") == 1 and "1e999" in exported and "pw" not in exported
    assert "0 stored, 1 duplicate" in cli("seed", "-", "--url", gateway.url, stdin=exported).stdout


def test_the_options_narrow_it_and_the_oldest_come_first(cli, gateway):
    gateway.send(
        run("late").event(time="12:00"),
        run("reader").reads(dataset("A", "other")).event(time="11:00"),
        run("early", "other").event(time="10:00"),
    )

    def exported(*options):
        return jobs_in(cli("export", *options, GATEWAY_URL=gateway.url))

    assert exported() == ["early", "reader", "late"]
    assert exported("--namespace", "other") == ["early", "reader"]
    assert exported("--since", at("11:00"), "--until", at("12:00")) == ["reader"]
    assert exported("--namespace", "unknown") == []
    assert "'soon' is not an ISO 8601 time" in cli("export", "--url", gateway.url, "--since", "soon").stderr


def test_pages_shrink_to_the_gateways_limits(cli, gateway, start_gateway):
    names = [f"J{number}" for number in range(12)]
    gateway.send(run(name).facet("plan", text="x" * 4000).event(time="10:00") for name in names)
    strict = start_gateway(max_page_size=10, max_answer_bytes=20_000)

    assert sorted(jobs_in(cli("export", "--url", strict.url))) == sorted(names)


def test_an_export_that_breaks_off_says_so(cli, gateway, serve, monkeypatch):
    monkeypatch.setattr("gateway.cli.export._PAGE_EVENTS", 2)
    gateway.send(run("J"), run("K"))

    def failing_after_one_page(request):
        if json.loads(request.content)["variables"]["after"]:
            return httpx.Response(502)
        return gateway.http.post("/graphql", content=request.content)

    done = cli("export", "--url", serve(failing_after_one_page))

    assert (done.returncode, done.stdout.count("\n")) == (1, 2)
    assert "incomplete: it stopped after 2 events" in done.stderr and "502" in done.stderr
