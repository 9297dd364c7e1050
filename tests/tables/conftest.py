import fcntl

import pytest

from gateway.tables.roots import StorageRoots


@pytest.fixture
def lake(tmp_path):
    (tmp_path / "lake").mkdir()
    return tmp_path / "lake"


@pytest.fixture
def outside(tmp_path):
    """Its name starts with that of the root."""
    (tmp_path / "lake-private").mkdir()
    return tmp_path / "lake-private"


@pytest.fixture
def roots(lake):
    return StorageRoots([lake])


@pytest.fixture
def once_locked(monkeypatch):
    """Has something happen when a repair has scanned and taken its lock, but moved nothing."""

    def arrange(action):
        def flock(*arguments):
            monkeypatch.undo()
            fcntl.flock(*arguments)
            action()

        monkeypatch.setattr(fcntl, "flock", flock)

    return arrange
