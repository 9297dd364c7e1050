"""The private Neo4j. A start costs seconds, so one story covers the life of a store."""

import stat
import subprocess
import sys
from contextlib import suppress

import neo4j
import psutil
import pytest

from gateway.cli.database import cache_of, database
from gateway.settings import load_settings
from graph_store.embedded import PrivateNeo4j, dump, load, running_address
from graph_store.errors import SetupError

GATEWAY = """
import sys
from gateway.cli.database import database
from gateway.settings import load_settings

with database(load_settings(data_dir=sys.argv[1])):
    print("ready", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def cache(monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)
    return cache_of(load_settings())


def connect(address):
    auth = (address.username, address.password)
    return neo4j.GraphDatabase.driver(
        address.uri, auth=auth, max_transaction_retry_time=120, retry_delay_multiplier=1.0
    )


def notes(driver):
    return [record["text"] for record in driver.execute_query("MATCH (n:Note) RETURN n.text AS text").records]


def servers(data_dir):
    flag = f"--home-dir={data_dir.resolve() / 'neo4j'}"
    return [each for each in psutil.process_iter(["cmdline"]) if flag in (each.info["cmdline"] or [])]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def data_dir(tmp_path):
    folder = tmp_path / "a team's données"
    yield folder
    for server in servers(folder):
        with suppress(psutil.NoSuchProcess):
            server.kill()


def test_a_store_outlives_kills_of_either_process_and_a_move_by_dump(data_dir, tmp_path, cache, capsys):
    command = [sys.executable, "-c", GATEWAY, data_dir]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as gateway:
        assert gateway.stdout.readline() == b"ready\n"
        assert mode(data_dir / "neo4j") == 0o700
        assert mode(data_dir / "neo4j" / "password") == 0o600

        # A second gateway is refused, and so is a dump, but a command may share the server.
        with pytest.raises(SetupError, match="Another lineage-gateway"), PrivateNeo4j(data_dir, cache):
            pass
        with pytest.raises(SetupError, match="Another lineage-gateway"):
            dump(data_dir, cache, tmp_path / "store.dump")
        with database(load_settings(data_dir=data_dir), share=True) as address, connect(address) as driver:
            assert "which a gateway is running" in capsys.readouterr().err
            driver.execute_query("CREATE (:Note {text: 'kept'})")
            (first,) = servers(data_dir)
            assert address.password not in " ".join(first.cmdline())
            listening = [each.laddr.ip for each in first.net_connections() if each.status == "LISTEN"]
            assert [ip.removeprefix("::ffff:") for ip in listening] == ["127.0.0.1"]

            # The same driver finds the server that replaces a killed one.
            first.kill()
            first.wait()
            assert notes(driver) == ["kept"]
        gateway.kill()

    # The killed gateway's server is still there, and the next user of the folder stops it.
    assert len(servers(data_dir)) == 1
    assert running_address(data_dir) is None
    dump(data_dir, cache, tmp_path / "store.dump")
    assert servers(data_dir) == []
    assert mode(tmp_path / "store.dump") == 0o600

    with pytest.raises(SetupError, match="already a store"):
        load(data_dir, cache, tmp_path / "store.dump")
    load(tmp_path / "copy", cache, tmp_path / "store.dump")
    with PrivateNeo4j(tmp_path / "copy", cache) as address, connect(address) as driver:
        assert notes(driver) == ["kept"]
    assert servers(tmp_path / "copy") == []


def test_a_file_that_is_no_dump_replaces_nothing(data_dir, tmp_path, cache):
    store = data_dir / "neo4j" / "data" / "databases" / "neo4j"
    store.mkdir(parents=True)
    (store / "neostore").write_text("kept")
    (tmp_path / "notes.txt").write_text("not a dump")
    with pytest.raises(SetupError, match=r"^Cannot load .*notes\.txt: .* whole dump from Neo4j 5\.$"):
        load(data_dir, cache, tmp_path / "notes.txt", replace=True)
    assert (store / "neostore").read_text() == "kept"


def test_a_folder_without_a_store_cannot_be_dumped(data_dir, tmp_path, cache):
    with pytest.raises(SetupError, match="no store"):
        dump(data_dir, cache, tmp_path / "store.dump")


def test_a_bad_memory_size_is_named(data_dir, cache):
    with pytest.raises(SetupError, match="GATEWAY_NEO4J_HEAP"):
        PrivateNeo4j(data_dir, cache, heap="lots")
