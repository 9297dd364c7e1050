"""Carries a stopped private store to and from a file in Neo4j's dump format."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from graph_store.embedded.cache import Cache
from graph_store.embedded.disk import writing_to
from graph_store.embedded.home import Home
from graph_store.embedded.jvm import Jvm, stop_leftovers
from graph_store.embedded.server import PrivateNeo4j, run_once
from graph_store.errors import SetupError

_HOLDS_DATA = "RETURN EXISTS { MATCH (n) WHERE NOT n:Format }"


def dump(data_dir: Path, cache: Cache, file: Path) -> None:
    """Writes `file` whole or not at all, for its owner alone to read."""
    home = Home(data_dir)
    if not home.store.exists():
        raise SetupError(f"There is no store in {home.data_dir}. Name its folder with --data-dir.")
    try:
        _dump(home, cache, file.absolute())
    except SetupError as error:
        if "Active logical log" not in str(error):
            raise
        # Neo4j dumps only a store that was stopped cleanly, and a start recovers one that was not.
        with PrivateNeo4j(data_dir, cache):
            pass
        _dump(home, cache, file.absolute())


def _dump(home: Home, cache: Cache, file: Path) -> None:
    with home.locked():
        stop_leftovers(home)
        jvm = Jvm(home, cache)
        with writing_to(file.parent, "the file's path"), TemporaryDirectory(dir=file.parent) as folder:
            jvm.admin(f"write {file}", "database", "dump", "neo4j", f"--to-path={folder}")
            written = Path(folder, "neo4j.dump")
            written.chmod(0o600)
            written.replace(file)


def load(data_dir: Path, cache: Cache, file: Path) -> None:
    """Makes the store from a dump. One that is there gives way only if it is empty, and to a sound dump."""
    home = Home(data_dir)
    try:
        source = file.open("rb")
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}.") from None
    with source, home.locked(), home.writing():
        if home.store.exists() and _holds_data(home, cache):
            raise SetupError(
                f"The store in {home.data_dir} holds data, and is left as it is. "
                "Choose another --data-dir, or move that folder away."
            )
        with TemporaryDirectory(dir=home.folder) as folder:
            staged = Home(Path(folder))
            staged.conf.mkdir(parents=True)
            (staged.conf / "neo4j.conf").touch()
            remedy = "It must be a whole dump from Neo4j 5."
            Jvm(staged, cache).admin(
                f"load {file}", "database", "load", "neo4j", "--from-stdin", stdin=source, remedy=remedy
            )
            # The dump has no system database, so the next start sets a new password.
            home.password_file.unlink(missing_ok=True)
            if home.data.exists():
                shutil.move(home.data, staged.folder / "replaced")
            staged.data.replace(home.data)


def _holds_data(home: Home, cache: Cache) -> bool:
    with PrivateNeo4j(home, cache) as address:
        return bool(run_once(address, _HOLDS_DATA, timeout=60))
