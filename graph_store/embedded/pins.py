"""Named sets of Maven artifacts, each pinned by its SHA-256. scripts/pin_jars.py writes the lists."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Artifact:
    sha256: str
    size: int
    group: str
    name: str
    version: str
    classifier: str | None = None

    @property
    def path(self) -> str:
        """Its place in a Maven repository, and in the cache."""
        stem = "-".join(filter(None, [self.name, self.version, self.classifier]))
        return "/".join([*self.group.split("."), self.name, self.version, f"{stem}.jar"])


@dataclass(frozen=True)
class Pins:
    title: str
    artifacts: tuple[Artifact, ...]

    @classmethod
    def read(cls, title: str, file: Path) -> "Pins":
        rows = [line.split() for line in file.read_text().splitlines() if line and not line.startswith("#")]
        return cls(title, tuple(Artifact(sha256, int(size), *name.split(":")) for sha256, size, name in rows))


NEO4J = Pins.read("Neo4j", Path(__file__).with_name("neo4j.pins"))
