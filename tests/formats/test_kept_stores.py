"""Stores of every released format, which scripts/keep_format.py made, are opened whole.

A start costs seconds, so the newest also serves to try backups and the private Neo4j's guards.
"""

import json
import stat
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from graph_store.embedded import PrivateNeo4j, dump, load, running_address
from graph_store.errors import SetupError
from graph_store.migrations import FORMAT
from tests.support.answers import differences
from tests.support.events import run
from tests.support.gateway import Client
from tests.support.processes import eventually, finished, serving

KEPT = Path(__file__).parent
# A sweep that fell due would add itself to the answers.
NO_SWEEPS = {"GATEWAY_SWEEP_INTERVAL_SECONDS": 10**6, "GATEWAY_SWEEP_LEASE_SECONDS": 10**6}


def servers(data_dir):
    flag = f"--home-dir={data_dir.resolve() / 'neo4j'}"
    return [each for each in psutil.process_iter(["cmdline"]) if flag in (each.info["cmdline"] or [])]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def succeeds(*arguments):
    done = finished(*arguments)
    assert done.returncode == 0, done.stderr


@contextmanager
def opened(number, backup, folder):
    kept = json.loads((KEPT / f"{number}.json").read_text())
    data_dir = folder / "a team's données"
    succeeds("restore", backup, "--data-dir", data_dir)
    try:
        with serving(data_dir, folder / "log", **NO_SWEEPS) as (process, url):
            gateway = Client(url, kept["token"])
            with gateway.http:
                yield SimpleNamespace(data_dir=data_dir, process=process, gateway=gateway, **kept)
    finally:
        for server in servers(data_dir):
            with suppress(psutil.NoSuchProcess):
                server.kill()


@pytest.fixture(scope="module")
def newest(tmp_path_factory, cache):
    """Today's format, by way of one more backup."""
    folder = tmp_path_factory.mktemp("newest")
    load(folder / "first", cache, KEPT / f"{FORMAT}.dump")
    succeeds("backup", folder / "again.dump", "--data-dir", folder / "first")
    assert mode(folder / "again.dump") == 0o600
    with opened(FORMAT, folder / "again.dump", folder) as store:
        yield store


@pytest.fixture(params=range(1, FORMAT + 1))
def store(request, tmp_path):
    if request.param == FORMAT:
        yield request.getfixturevalue("newest")
    else:
        with opened(request.param, KEPT / f"{request.param}.dump", tmp_path) as older:
            yield older


def test_a_kept_store_answers_as_it_did_and_takes_new_events(store):
    gateway = store.gateway
    for asked in store.answers:
        assert differences(asked["data"], gateway.query(asked["query"])) == []
    assert gateway.http.get("/graphql?query={__typename}", headers={"Authorization": ""}).status_code == 401

    replayed = gateway.send(event for event in store.events if event.get("job", {}).get("name") == "load")
    assert (replayed["duplicates"], replayed["expired"]) == (4, 2)
    gateway.send(run("load").reads("fresh").writes("orders"))
    inputs = gateway.query('{ job(namespace: "ns", name: "load") { inputs { name } } }')["job"]["inputs"]
    assert inputs == [{"name": "fresh"}]


def test_the_private_neo4j_is_its_owners_alone(newest):
    assert mode(newest.data_dir / "neo4j") == 0o700
    assert mode(newest.data_dir / "neo4j" / "password") == 0o600
    (server,) = servers(newest.data_dir)
    assert running_address(newest.data_dir).password not in " ".join(server.cmdline())
    listening = [each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"]
    assert [ip.removeprefix("::ffff:") for ip in listening] == ["127.0.0.1"]


def test_a_store_in_use_is_neither_served_again_nor_dumped(newest, tmp_path, cache):
    with pytest.raises(SetupError, match="Another lineage-gateway"), PrivateNeo4j(newest.data_dir, cache):
        pass
    with pytest.raises(SetupError, match="Another lineage-gateway"):
        dump(newest.data_dir, cache, tmp_path / "store.dump")


def test_a_killed_neo4j_comes_back_with_all_that_was_acknowledged(newest):
    def count():
        return newest.gateway.post("{ events { totalCount } }").get("data")

    before = count()["events"]["totalCount"]
    newest.gateway.send(run("load").reads("fresh").writes("orders"))
    (server,) = servers(newest.data_dir)
    server.kill()
    assert eventually(count, 170) == {"events": {"totalCount": before + 2}}


def test_the_store_of_a_killed_gateway_is_taken_over_and_never_restored_over(newest, cache):
    newest.process.kill()
    newest.process.wait()
    assert len(servers(newest.data_dir)) == 1
    assert running_address(newest.data_dir) is None

    with pytest.raises(SetupError, match="holds data"):
        load(newest.data_dir, cache, KEPT / f"{FORMAT}.dump")
    assert servers(newest.data_dir) == []
