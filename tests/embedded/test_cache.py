"""The cache, against a Maven mirror on loopback."""

import hashlib
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graph_store.embedded import Cache, Pins
from graph_store.errors import SetupError

JARS = {
    "/org/example/plain/1.0/plain-1.0.jar": random.Random(1).randbytes(300_000),
    "/org/example/native/2.0/native-2.0-linux.jar": random.Random(2).randbytes(1000),
}
PLAIN = next(iter(JARS))


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = JARS[self.path]
        fault = self.server.faults.pop() if self.path == PLAIN and self.server.faults else None
        self.send_response(503 if fault == "busy" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:5000], "corrupt": body[::-1], "busy": b""}.get(fault, body))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests, server.faults = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def pins(tmp_path):
    names = ["org.example:plain:1.0", "org.example:native:2.0:linux"]
    lines = [
        f"{hashlib.sha256(body).hexdigest()} {len(body)} {name}"
        for body, name in zip(JARS.values(), names, strict=True)
    ]
    (tmp_path / "example.pins").write_text("\n".join(["# A comment", *lines]))
    return Pins.read("examples", tmp_path / "example.pins")


def contents(files):
    return [file.read_bytes() for file in files]


def test_each_jar_is_fetched_once_however_many_ask_together(tmp_path, mirror, pins, capsys):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: Cache(tmp_path, mirror.url).jars(pins), range(8)))
    assert all(contents(files) == list(JARS.values()) for files in answers)
    assert sorted(mirror.requests) == sorted(JARS)
    assert "Fetching examples" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["cut", "corrupt", "busy"])
def test_a_failed_download_is_tried_again(tmp_path, mirror, pins, fault):
    mirror.faults = [fault]
    assert contents(Cache(tmp_path, mirror.url).jars(pins)) == list(JARS.values())
    assert mirror.requests.count(PLAIN) == 2


def test_a_damaged_jar_and_the_remains_of_a_killed_download_are_replaced(tmp_path, mirror, pins):
    cache = Cache(tmp_path, mirror.url)
    plain, _ = cache.jars(pins)
    plain.write_bytes(JARS[PLAIN][::-1])
    plain.with_suffix(".part").write_bytes(b"half")
    mirror.requests.clear()
    assert contents(cache.jars(pins)) == list(JARS.values())
    assert mirror.requests == [PLAIN]
    assert list(plain.parent.iterdir()) == [plain]


def test_a_mirror_that_keeps_sending_other_content_is_refused(tmp_path, mirror, pins):
    mirror.faults = ["corrupt"] * 10
    with pytest.raises(SetupError, match=r"plain-1\.0\.jar .* pinned SHA-256"):
        Cache(tmp_path, mirror.url).jars(pins)
    assert list(tmp_path.rglob("plain-*")) == []


def test_an_unreachable_mirror_is_named_without_its_password(tmp_path, pins):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(SetupError, match=f"from http://{host}.*refused.*GATEWAY_MAVEN_URL") as caught:
            Cache(tmp_path, f"http://team:hush@{host}").jars(pins)
    assert "hush" not in str(caught.value)


def test_a_cache_folder_that_cannot_be_used_is_named(tmp_path, mirror, pins):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match=r"Not a directory.*GATEWAY_CACHE_DIR"):
        Cache(tmp_path / "file", mirror.url).jars(pins)
