import gzip
import json
import socket

import httpx
import pytest

from gateway.cli.client import Client
from gateway.seeding import splitter
from gateway.seeding.files import Files
from gateway.seeding.splitter import Fault
from graph_store.errors import BadInput, NotFound, SetupError


def event(job, **facet):
    return {
        "eventTime": "2025-03-01T00:00:00Z",
        "eventType": "COMPLETE",
        "run": {"runId": job, "facets": {"custom": facet}},
        "job": {"namespace": "seeded", "name": job},
        "inputs": [{"namespace": "seeded", "name": 'bräces }, {" \\'}, {"namespace": "seeded", "name": "b"}],
    }


def lines(*events):
    return "".join(
        f"{each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)}\n" for each in events
    )


def stored_jobs(gateway):
    return [job["name"] for job in gateway.query("{ jobs { nodes { name } } }")["jobs"]["nodes"]]


A, B, C = EVENTS = [event(name) for name in "abc"]


@pytest.fixture
def read(tmp_path, monkeypatch):
    """What a file holds: its events, and `line: reason` or `line (index n): reason` for each fault."""
    monkeypatch.chdir(tmp_path)

    def read(content):
        file = tmp_path.joinpath("f").relative_to(tmp_path)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            f"{item.place}: {item.reason}".removeprefix("f:")
            if isinstance(item, Fault)
            else json.loads(item.json)
            for item in Files([file])
        ]

    return read


LAYOUTS = {
    "lines": lambda events: lines(*events),
    "one-line array": json.dumps,
    "array of lines": lambda events: "[\n" + ",\n".join(map(json.dumps, events)) + "\n]\n",
    "indented array": lambda events: json.dumps(events, indent=2),
    "indented events": lambda events: "\n".join(json.dumps(each, indent="\t") for each in events),
    "Jackson's array": lambda events: "[ " + ", ".join(json.dumps(each, indent=2) for each in events) + " ]",
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@each_layout
def test_every_layout_gives_the_same_events_however_it_was_saved(read, layout):
    text = layout(EVENTS)
    assert read(text) == EVENTS
    assert read(gzip.compress(text.encode())) == EVENTS
    assert read(text.replace("\n", "\r\n\r\n").encode("utf-8-sig") * 2) == EVENTS * 2
    assert read(text.encode("utf-16")) == EVENTS


@each_layout
def test_events_may_straddle_what_is_read_at_once(read, layout):
    events = [
        event(str(size), text="é" * size, numbers=list(range(size // 9)))
        for size in range(0, 300_000, 59_999)
    ]
    assert read(layout(events)) == events


@each_layout
def test_a_syntax_error_costs_one_event(read, layout):
    first, fault, last = read(layout([A, event("b", count=12345), C]).replace("12345", "oops"))
    assert (first, last) == (A, C)
    assert "Not valid JSON" in fault


@each_layout
def test_an_oversized_event_costs_only_itself(read, layout, monkeypatch):
    monkeypatch.setattr(splitter, "MAX_EVENT_SIZE", 2**13)
    monkeypatch.setattr(splitter, "_CHUNK", 2**13)
    first, fault, last = read(layout([A, event("b", plan=['}, {"' * 100] * 60), C]))
    assert (first, last) == (A, C)
    assert "larger than" in fault


@pytest.mark.parametrize(
    "bad",
    ['{"job": [', '{"job": "cut', "{", "}", "[INFO] started", "2025-03-01 12:00 started", '{"a":' * 20_000],
    ids=lambda bad: bad[:20],
)
def test_a_bad_line_costs_only_itself(read, bad):
    items = read(lines(bad, A, bad, bad, B, bad))
    places = [item if isinstance(item, dict) else item.partition(":")[0] for item in items]
    assert places == ["1", A, "3", "4", B, "6"]


def test_a_stray_word_in_an_array_is_reported_by_index(read):
    assert read(f"[{json.dumps(A)}, oops, {json.dumps(C)}]") == [
        A,
        "1 (index 1): Not valid JSON: Expecting value.",
        C,
    ]


def test_a_line_in_another_encoding_is_reported(read):
    first, fault, last = read(lines(A).encode() + lines(B).encode("latin-1") + lines(C).encode())
    assert (first, fault, last) == (A, "2: The event is not UTF-8 text. Save the file as UTF-8.", C)


def test_a_file_cut_short_gives_what_it_has_and_says_so(read):
    assert read(json.dumps(EVENTS)[:-1]) == [*EVENTS, "1: The array is never closed: is the file cut short?"]
    *events, fault = read(gzip.compress(lines(*EVENTS).encode())[:-8])
    assert events == EVENTS
    assert "Cannot be read to its end" in fault


def test_files_and_standard_input_are_loaded_and_a_repeat_is_a_duplicate(cli, gateway, tmp_path):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps([A, B]).encode()))
    (tmp_path / "b.json").write_text(json.dumps(B, indent=2))

    done = cli(
        "seed",
        tmp_path / "a.json.gz",
        "-",
        "--metadata",
        tmp_path / "b.json",
        stdin=lines(C),
        GATEWAY_URL=gateway.url,
    )

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("3 stored, 1 duplicate, 0 rejected.\n")
    assert stored_jobs(gateway) == ["a", "b", "c"]


def test_bad_events_are_reported_by_line_and_the_rest_are_loaded(cli, gateway):
    done = cli("seed", "-", "--url", gateway.url, stdin=lines(A, B | {"eventTime": "soon"}, "", "{oops", C))

    assert done.returncode == 1
    rejected, broken = done.stderr.splitlines()
    assert rejected.startswith("standard input:2: ") and "eventTime" in rejected
    assert broken.startswith("standard input:4: Not valid JSON")
    assert done.stdout.endswith("2 stored, 0 duplicate, 2 rejected.\n")
    assert stored_jobs(gateway) == ["a", "c"]


@pytest.fixture
def proxy(gateway, serve):
    """In front of the gateway, under /lineage: busy at first, and with a small limit on bodies."""
    requests = []

    def answer(request):
        requests.append((request.headers["Authorization"], request.content))
        if len(requests) == 1:
            return httpx.Response(503, json={"error": "Busy."})
        if len(request.content) > 5000:
            return httpx.Response(413, json={"error": "The body is too large."})
        return gateway.http.post(request.url.path.partition("/lineage")[2], content=request.content)

    return f"{serve(answer)}/lineage", requests


def test_a_busy_gateway_is_retried_and_an_event_past_its_limit_costs_only_itself(cli, gateway, proxy):
    url, requests = proxy
    odd = json.dumps(event("odd", values=[float("nan"), "\ud800", 10**30]))

    done = cli(
        "seed", "-", "--url", url, stdin=lines(A, event("b", plan="x" * 5000), odd), GATEWAY_TOKEN="opaque"
    )

    assert done.stderr == "standard input:2: The body is too large.\n"
    assert stored_jobs(gateway) == ["a", "odd"]
    assert requests[-1] == ("Bearer opaque", f"[{odd}]".encode())


def test_no_gateway_gets_one_line(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        done = cli("seed", "-", "--url", url, stdin=lines(A))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f"Nothing answers at {url}" in done.stderr


def test_a_mistyped_name_is_refused_before_anything_is_read(tmp_path):
    with pytest.raises(SetupError, match="There is no file"):
        Files([tmp_path / "missing.json"])
    with pytest.raises(SetupError, match="must be an address"):
        Client("localhost:8000")


def test_the_client_returns_data_and_raises_the_matching_error(gateway):
    with Client(f"{gateway.url}/graphql") as client:
        assert client.graphql("{ jobs { totalCount } }") == {"jobs": {"totalCount": 0}}
        with pytest.raises(NotFound):
            walk = "query ($job: Ref!) { lineage(of: {job: $job}) { truncated } }"
            client.graphql(walk, {"job": {"namespace": "no", "name": "such"}})
        with pytest.raises(BadInput, match="nonsense"):
            client.graphql("{ nonsense }")
