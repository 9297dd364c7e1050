"""What the private Neo4j and its commands refuse. tests/formats and the soak have it running."""

import pytest

from graph_store.embedded import PrivateNeo4j, dump, load
from graph_store.errors import SetupError
from tests.support.processes import finished


def test_a_file_that_is_no_dump_makes_no_store(tmp_path, cache):
    (tmp_path / "notes.txt").write_text("not a dump")
    with pytest.raises(SetupError, match=r"^Cannot load .*notes\.txt: .* whole dump from Neo4j 5\.$"):
        load(tmp_path / "store", cache, tmp_path / "notes.txt")
    with pytest.raises(SetupError, match="no store"):
        dump(tmp_path / "store", cache, tmp_path / "store.dump")


def test_a_backup_replaces_no_file_unasked(tmp_path):
    (tmp_path / "monday.dump").write_text("kept")
    done = finished("backup", tmp_path / "monday.dump", "--data-dir", tmp_path / "store")
    assert (done.returncode, (tmp_path / "monday.dump").read_text()) == (1, "kept")
    assert "--overwrite" in done.stderr


def test_a_backup_does_not_pass_for_one_of_a_server_of_ones_own(tmp_path, neo4j):
    done = finished("backup", tmp_path / "all.dump", NEO4J_URI=neo4j.uri, GATEWAY_DATA_DIR=tmp_path)
    assert done.returncode == 1
    assert "neo4j-admin database dump" in done.stderr


def test_a_bad_memory_size_is_named(tmp_path, cache):
    with pytest.raises(SetupError, match="GATEWAY_NEO4J_HEAP"):
        PrivateNeo4j(tmp_path, cache, heap="lots")
