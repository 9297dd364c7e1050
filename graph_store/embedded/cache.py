"""The user's cache of pinned jars, and of Java where the machine has none."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from graph_store.embedded import java
from graph_store.embedded.disk import writing_to
from graph_store.embedded.pins import Artifact, Pins

SETTING = "GATEWAY_CACHE_DIR"


class Cache:
    """Fetches what is missing or damaged. A complete cache is only read, so it may be read-only."""

    def __init__(self, folder: Path, maven_url: str | None = None) -> None:
        self.folder = folder.expanduser().absolute()
        self._maven_url = maven_url
        self._repository = self.folder / "maven"

    def jars(self, pins: Pins) -> list[Path]:
        """The verified files, in the order of their list."""
        with writing_to(self.folder, SETTING):
            if self._lacking(pins):
                # The HTTP client and the progress bar are a cost that a warm start need not pay.
                from graph_store.embedded.download import download

                with self._alone():
                    if lacking := self._lacking(pins):
                        download(Pins(pins.title, lacking), self._maven_url, self._repository)
        return [self._repository / artifact.path for artifact in pins.artifacts]

    def java(self) -> Path:
        """A `java` command that Neo4j supports: the machine's, else conda-forge's."""
        prefix = self.folder / "java"
        if found := java.on_machine() or java.installed_in(prefix):
            return found
        with writing_to(self.folder, SETTING), self._alone():
            return java.installed_in(prefix) or java.install(prefix)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "fetch.lock"):
            yield

    def _lacking(self, pins: Pins) -> tuple[Artifact, ...]:
        with ThreadPoolExecutor(4) as pool:
            sound = list(pool.map(self._is_sound, pins.artifacts))
        return tuple(artifact for artifact, good in zip(pins.artifacts, sound, strict=True) if not good)

    def _is_sound(self, artifact: Artifact) -> bool:
        try:
            with (self._repository / artifact.path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == artifact.sha256
        except FileNotFoundError:
            return False
