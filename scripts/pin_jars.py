"""Regenerate a pinned list of jars, with Maven: python scripts/pin_jars.py graph_store/embedded/neo4j.pins

A list names what it is made from, so a new one starts as a file of such lines, and an upgrade edits them:

    # with dependencies: org.neo4j:neo4j:5.26.30
    # alone: org.webjars.npm:react:18.3.1
"""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = re.compile(r"^# (with dependencies|alone): (\S+):(\S+):(\S+)$", re.MULTILINE)
RESOLVED = re.compile(r"^\s+([^:\s]+):([^:]+):jar:(?:([^:]+):)?([^:]+):(?:compile|runtime):(.+?\.jar)", re.M)
NO_DEPENDENCIES = (
    "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
)


def project(roots: list[tuple[str, str, str, str]]) -> str:
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
        f"{NO_DEPENDENCIES if kind == 'alone' else ''}</dependency>"
        for kind, group, name, version in roots
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>pins</groupId><artifactId>pins</artifactId>"
        f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
    )


def resolve(pom: str) -> list[str]:
    """A line for each jar: its SHA-256, its size and its coordinates."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(pom)
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", "-DoutputFile=resolved"]
        maven = ["mvn", "--batch-mode", "--quiet", "--strict-checksums", "dependency:list", *options]
        subprocess.run(maven, cwd=folder, check=True)
        resolved = RESOLVED.findall(Path(folder, "resolved").read_text())
    lines = []
    for group, name, classifier, version, file in sorted(resolved):
        content = Path(file).read_bytes()
        coordinates = ":".join(filter(None, [group, name, version, classifier]))
        lines.append(f"{hashlib.sha256(content).hexdigest()} {len(content):>9} {coordinates}")
    return lines


def main(file: Path) -> None:
    text = file.read_text()
    comments = [line for line in text.splitlines() if line.startswith("#")]
    jars = resolve(project(ROOT.findall(text)))
    file.write_text("\n".join([*comments, *jars, ""]))
    print(f"Pinned {len(jars)} jars in {file}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
