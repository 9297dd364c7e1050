"""Builds Hudi, Iceberg and plain Parquet tables, damages them, and reads them without the gateway."""

import json
import os
import time
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog

TRIPS = pa.schema([("id", pa.int64()), ("city", pa.string())])
FIRST, SECOND, THIRD, FOURTH = (f"2025010{day}120000000" for day in (1, 2, 3, 4))

_WRITE_STAT = {"type": "record", "name": "Stat", "fields": [{"name": "path", "type": ["null", "string"]}]}
_WRITE_STATS = ["null", {"type": "map", "values": {"type": "array", "items": _WRITE_STAT}}]
_COMMIT = {
    "type": "record",
    "name": "HoodieCommitMetadata",
    "fields": [{"name": "partitionToWriteStats", "type": _WRITE_STATS}],
}


def trips(*ids):
    return pa.table({"id": ids, "city": [f"city {each}" for each in ids]}, TRIPS)


def write_parquet(path, *ids):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(trips(*ids or (0,)), path)
    return path


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)
    return path


def age(folder):
    """Makes every file a day old, which is past the default minimum age."""
    then = time.time() - 86_400
    for path in folder.rglob("*"):
        os.utime(path, (then, then), follow_symlinks=False)


def tree(folder):
    """Each file's bytes, modification time and mode, and each link's target, but for the backups."""
    found = {}
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder))
        if ".cleanbackup" in name:
            continue
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif path.is_file():
            found[name] = (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_mode)
        else:
            found[name] = None
    return found


def plain_table(folder):
    """Two sound files, and three corrupt ones."""
    write_parquet(folder / "day=1/a.parquet", 1, 2)
    write_parquet(folder / "day=2/b.parquet", 3)
    truncate(write_parquet(folder / "day=1/cut.parquet"))
    truncate(write_parquet(folder / "day=3/cut.parquet"))
    (folder / "day=2/empty.parquet").touch()
    age(folder)
    return folder


class HudiTable:
    def __init__(self, path, version=8):
        self.path, self.version = path, version
        self.timeline = path / (".hoodie" if version == 6 else ".hoodie/timeline")
        self.archive = self.timeline / ("archived" if version == 6 else "history")
        self.archive.mkdir(parents=True)
        (path / ".hoodie/hoodie.properties").write_text(
            f"#Saved by a test\nhoodie.table.name=trips\nhoodie.table.version={version}\n"
            "hoodie.table.type=COPY_ON_WRITE\nhoodie.archivelog.folder=archived\n"
        )

    def file(self, instant, file_id="stray", partition="city=oslo"):
        """Writes a data file that nothing lists yet."""
        return write_parquet(self.path / partition / f"{file_id}-0_0-1-2_{instant}.parquet")

    def begin(self, instant, action="commit"):
        (self.timeline / f"{instant}.{action}.requested").touch()
        (self.timeline / f"{instant}{'' if action == 'commit' else '.' + action}.inflight").touch()

    def complete(self, instant, *files, action="commit"):
        stats = {}
        for file in files:
            relative = file.relative_to(self.path)
            stats.setdefault(os.path.dirname(relative), []).append({"path": str(relative)})
        record = {"partitionToWriteStats": stats}
        if self.version == 6:
            target = self.timeline / f"{instant}.{action}"
            target.write_text(json.dumps(record))
        else:
            target = self.timeline / f"{instant}_{int(instant) + 500}.{action}"
            with target.open("wb") as out:
                fastavro.writer(out, _COMMIT, [record])
        return target

    def commit(self, instant, action="commit"):
        """A whole write of one file, which it returns."""
        self.begin(instant, action)
        file = self.file(instant, file_id=f"kept{instant[6:8]}")
        self.complete(instant, file, action=action)
        return file

    def forget(self, instant):
        """Takes an instant off the active timeline, as archiving does."""
        for path in self.timeline.glob(f"{instant}*"):
            path.unlink()


def iceberg_table(warehouse, schema=TRIPS, name="trips", **options):
    """An empty pyiceberg table below `warehouse`."""
    warehouse.mkdir(parents=True, exist_ok=True)
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=f"file://{warehouse}")
    catalog.create_namespace("db")
    return catalog.create_table(f"db.{name}", schema, **options)


def local(location):
    return Path(location.removeprefix("file://"))


def folder_of(table):
    return local(table.location())


def data_files(table):
    return sorted(local(task.file.file_path) for task in table.scan().plan_files())


def iceberg_ids(table, snapshot_id=None):
    return sorted(table.scan(snapshot_id=snapshot_id).to_arrow()["id"].to_pylist())
