"""The real `serve` process and its private Neo4j. Each class starts one, and its last test stops it."""

import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from gateway.service import open_service
from gateway.settings import Settings
from graph_store.database import Database
from graph_store.embedded import running_address
from graph_store.migrations import FORMAT
from tests.support.events import run
from tests.support.gateway import Client
from tests.support.processes import eventually
from tests.support.raw_http import answer_on, begin_post, connection_to

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = sorted(CHECKOUT.glob("gateway/pages/static/examples/*.graphql"))
KEPT = ("GATEWAY_CACHE_DIR", "GATEWAY_MAVEN_URL")


def start(*arguments, **variables):
    clean = {
        name: value
        for name, value in os.environ.items()
        if name in KEPT or not name.startswith(("GATEWAY_", "NEO4J_"))
    }
    return subprocess.Popen(
        [sys.executable, "-m", "gateway", *map(str, arguments)],
        cwd=CHECKOUT,
        env=clean | {"GATEWAY_PORT": "0", "GATEWAY_BODY_TIMEOUT_SECONDS": "60"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def refusal(*arguments, **variables):
    """The one line with which `serve` fails, after the one that names its store."""
    with start("serve", *arguments, **variables) as process:
        try:
            printed, errors = process.communicate(timeout=120)
        finally:
            process.terminate()
    lines = [line for line in errors.splitlines() if not line.startswith("Using ")]
    assert (process.returncode, printed, len(lines)) == (1, "", 1), errors
    return lines[0]


class Server(Client):
    def __init__(self, process, folder):
        self.process, self.folder, self.printed = process, folder, ""
        while "OPENLINEAGE_URL" not in self.printed:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            self.printed += line
        super().__init__(re.search(r"OPENLINEAGE_URL=(.*)\)", self.printed)[1])

    @property
    def own_neo4j(self):
        """The variables that lead another gateway to this one's Neo4j."""
        address = running_address(self.folder)
        return {"NEO4J_URI": address.uri, "NEO4J_PASSWORD": address.password}

    def cypher(self, statement):
        async def ask():
            async with Database(running_address(self.folder)) as database:
                return await database.write(lambda transaction: transaction.run(statement))

        return asyncio.run(ask())

    def is_listening(self):
        with suppress(ConnectionError), connection_to(self.url):
            return True
        return False

    def check_clean_stop(self, send_signal):
        """A request that is half sent is still answered, and no process is left. Returns standard error."""
        children = psutil.Process(self.process.pid).children()
        assert "java" in [child.name() for child in children]
        body = json.dumps(next(iter(run("last")))).encode()
        with begin_post(self.url, "/api/v1/lineage", len(body), self.token) as connection:
            send_signal()
            eventually(lambda: not self.is_listening())
            connection.sendall(body)
            assert answer_on(connection) == (200, "")
        _, errors = self.process.communicate(timeout=120)
        assert self.process.returncode == 0 and "Traceback" not in errors, errors
        eventually(lambda: not any(map(is_alive, children)))
        return errors


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def workers_that_serve(server):
    """Those that have connected to Neo4j."""
    children = psutil.Process(server.process.pid).children()
    pythons = [child for child in children if is_alive(child) and child.name() != "java"]
    return [child for child in pythons if any(each.raddr for each in child.net_connections())]


@contextmanager
def serving(folder, *arguments, **variables):
    with start("serve", "--data-dir", folder, *arguments, **variables) as process:
        try:
            yield Server(process, folder)
        finally:
            process.terminate()


def test_a_port_in_use_and_an_unreachable_neo4j(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as deaf:
        assert "--port" in refusal("--port", taken.getsockname()[1], "--data-dir", tmp_path)
        deaf.bind(("127.0.0.1", 0))
        assert "No Neo4j answers" in refusal(NEO4J_URI=f"neo4j://127.0.0.1:{deaf.getsockname()[1]}")


class TestWorkers:
    @pytest.fixture(scope="class")
    @staticmethod
    def server(tmp_path_factory):
        with serving(tmp_path_factory.mktemp("workers"), "--workers", 2, GATEWAY_LOG_FORMAT="json") as server:
            eventually(lambda: len(workers_that_serve(server)) == 2, seconds=120)
            yield server

    def test_a_newer_store_format(self, server):
        server.cypher("MATCH (f:Format) SET f.version = f.version + 1")
        try:
            assert "Upgrade lineage-gateway" in refusal(**server.own_neo4j)
        finally:
            server.cypher(f"MATCH (f:Format) SET f.version = {FORMAT}")

    def test_two_gateways_migrate_an_empty_store_together(self, server):
        def names(kind):
            return server.cypher(f"SHOW {kind} YIELD name, type WHERE type <> 'LOOKUP' RETURN collect(name)")

        async def open_and_close():
            async with open_service(Settings(), running_address(server.folder)):
                pass

        async def together():
            await asyncio.gather(open_and_close(), open_and_close())

        indexes = sorted(names("INDEXES"))
        server.cypher("MATCH (n) DETACH DELETE n")
        for kind, plural in [("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")]:
            for name in names(plural):
                server.cypher(f"DROP {kind} {name}")
        asyncio.run(together())
        assert sorted(names("INDEXES")) == indexes
        assert server.cypher("MATCH (f:Format) RETURN collect(f.version)") == [FORMAT]

    def test_the_demo_leaves_a_store_with_data_alone(self, server, tmp_path):
        server.send(run("J"))
        with serving(tmp_path, "--demo", **server.own_neo4j) as other:
            assert other.query("{ namespaces { nodes { name } } }")["namespaces"]["nodes"] == [{"name": "ns"}]

    def test_metrics_add_up_over_workers_and_outlive_one_that_is_replaced(self, server):
        def rejected():
            text = Client(server.url).http.get("/metrics").text
            return re.search(r'gateway_events_total{outcome="rejected"} (.*)', text)[1]

        workers = workers_that_serve(server)
        for paused in workers:
            paused.suspend()
            try:
                assert Client(server.url).http.post("/api/v1/lineage", json={}).status_code == 400
            finally:
                paused.resume()
        assert rejected() == "2.0"
        workers[0].kill()
        eventually(lambda: len(set(workers_that_serve(server)) - {workers[0]}) == 2, seconds=120)
        assert rejected() == "2.0"

    def test_a_token_is_made_beside_the_running_server(self, server):
        with start("token", "create", "etl", "--role", "editor", "--data-dir", server.folder) as command:
            editor = Client(server.url, command.communicate()[0].strip())
        eventually(lambda: editor.query("{ viewer { name } }") == {"viewer": {"name": "etl"}})
        server.token = editor.token

    def test_ctrl_c(self, server):
        errors = server.check_clean_stop(lambda: os.killpg(server.process.pid, signal.SIGINT))
        assert all(json.loads(line)["level"] for line in errors.splitlines()[1:])


class TestTheDemo:
    @pytest.fixture(scope="class")
    @staticmethod
    def server(tmp_path_factory):
        with serving(tmp_path_factory.mktemp("demo"), "--demo") as server:
            yield server

    def test_it_says_where_it_is_and_is_then_healthy(self, server):
        assert (
            f"GraphiQL:    {server.url}/graphql\nSend events: {server.url}/api/v1/lineage" in server.printed
        )
        assert server.url.startswith("http://127.0.0.1:")
        assert server.http.get("/health").json() == {"status": "ok"}
        names = [
            each["name"] for each in server.query("{ namespaces { nodes { name } } }")["namespaces"]["nodes"]
        ]
        assert names and all("demo" in name for name in names)

    @pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.stem)
    def test_each_example_has_an_answer(self, server, example):
        text = example.read_text(encoding="utf-8")
        for name in re.findall(r"^(?:query|mutation) (\w+)", text, re.MULTILINE) or [None]:
            body = server.http.post("/graphql", json={"query": text, "operationName": name}).json()
            assert "errors" not in body and all(body["data"].values()), body

    def test_a_second_server_on_the_folder(self, server):
        assert "Another lineage-gateway is using" in refusal("--data-dir", server.folder)

    def test_a_wrong_password(self, server):
        line = refusal(**server.own_neo4j | {"NEO4J_PASSWORD": "not-the-one"})
        assert "NEO4J_PASSWORD" in line and "not-the-one" not in line

    def test_a_bind_beyond_loopback_with_no_way_to_sign_in(self, server):
        assert "token create" in refusal("--host", "0.0.0.0", **server.own_neo4j)

    def test_graphiql_runs_an_example(self, server, page):
        page.goto(f"{server.url}/graphql")
        page.locator(".graphiql-execute-button").click()
        expect(page.locator(".result-window")).to_contain_text('"data"', timeout=60_000)
        expect(page.locator(".result-window")).not_to_contain_text('"errors"')

    def test_sigterm(self, server):
        logged = server.check_clean_stop(server.process.terminate).splitlines()[1:]
        assert [line for line in logged if " INFO anyone (ADMIN) ran " not in line] == []
