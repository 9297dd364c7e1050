"""Table files: importing Iceberg snapshots, and a dry run against merely opening each file.

Beside 2,000 jobs the long table has 1,000 snapshots, and the large one 100,000 files in 100 commits.
"""

import os
import shutil
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks import lake, sketch
from benchmarks.connection import Refused
from benchmarks.row import Part, Row
from benchmarks.stage import SINCE, Stage
from benchmarks.timing import Figure
from gateway.samples.wire import Name

_COMMITS = 100
_IMPORT = """mutation ($dataset: Ref!, $path: String!) {
  importIcebergSnapshots(dataset: $dataset, metadataPath: $path) { versions { totalCount } }
}"""
_DRY_RUN = "mutation ($dataset: Ref!) { cleanFiles(dataset: $dataset) { files { path } } }"


def _import(stage: Stage, name: str, snapshots: int) -> float:
    table = stage.folder / name
    lake.write_iceberg_log(table, lake.commits_of(snapshots, 1))
    began = time.perf_counter()
    imported = stage.gateway.query(_IMPORT, dataset=Name("iceberg", name).json(), path=str(table))
    if imported["versions"]["totalCount"] != snapshots:
        raise Refused(f"{snapshots} snapshots made {imported['versions']['totalCount']} versions.")
    return time.perf_counter() - began


@cache
def _imports(stage: Stage) -> tuple[float, float]:
    """The seconds that a short history took, and one ten times as long."""
    short = stage.estate.jobs // 20
    _import(stage, "warm_up", short)
    return _import(stage, "short", short), _import(stage, "long", 10 * short)


def _open_each(table: Path) -> float:
    began = time.perf_counter()
    for folder, _, names in os.walk(table):
        for name in names:
            with open(os.path.join(folder, name), "rb", buffering=0):
                pass
    return time.perf_counter() - began


@cache
def _large_table(stage: Stage) -> tuple[Name, lake.Commits, float]:
    """Its files, of which one more is empty, and the least seconds that opening each takes."""
    table, commits = stage.folder.resolve() / "large", lake.commits_of(_COMMITS, stage.estate.jobs // 2)
    lake.write_files(table, commits)
    (table / "empty.parquet").touch()
    name = Name("file", str(table))
    stage.load(sketch.run(Name("files", "write"), SINCE, [], [name.json()]))
    return name, commits, min(_open_each(table) for _ in range(2))


def _dry_run(title: str, write_log: Callable[[Path, lake.Commits], Path] | None = None) -> Row:
    def measure(stage: Stage, _: object) -> Figure:
        _imports(stage)  # loads the readers
        name, commits, baseline = _large_table(stage)
        log = write_log and write_log(Path(name.name), commits)
        began = time.perf_counter()
        found = stage.gateway.query(_DRY_RUN, dataset=name.json())["files"]
        seconds = time.perf_counter() - began
        if log:
            shutil.rmtree(log)
        if found != [{"path": "empty.parquet"}]:
            raise Refused(f"The dry run found {len(found)} invalid files, where there is one.")
        return Figure(seconds / baseline, "×", answer_size=sum(map(len, commits)))

    return Row(f"Dry run of {title}, against opening each file", measure, bound=5, part=Part.SHAPES)


ROWS = [
    Row(
        "Import Iceberg snapshots",
        lambda stage, _: Figure(1000 * _imports(stage)[1], "ms", answer_size=stage.estate.jobs // 20 * 10),
        part=Part.SHAPES,
    ),
    Row(
        "Import Iceberg snapshots, against a tenth as many",
        lambda stage, _: Figure(_imports(stage)[1] / _imports(stage)[0], "×"),
        bound=12,
        part=Part.SHAPES,
    ),
    _dry_run("a plain folder"),
    _dry_run("a Hudi table", lake.write_hudi_log),
    _dry_run("an Iceberg table", lake.write_iceberg_log),
]
