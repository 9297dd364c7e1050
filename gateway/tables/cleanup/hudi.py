"""Reads the active timeline of a Hudi table of version 6, 8 or 9."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec

from gateway.tables.cleanup.formats import HUDI_FOLDER
from gateway.tables.cleanup.table_log import NAMESAKE, ListedFiles, Standing, TableLog
from gateway.tables.folder import Folder
from gateway.tables.parsing import avro_records, parsing
from graph_store.errors import BadInput

_WRITES = ("commit", "deltacommit", "replacecommit")
_PROPERTY = re.compile(r"^[ \t]*([\w.]+)[ \t]*[=:][ \t]*(.*?)[ \t\r]*$", re.MULTILINE)
_TIMELINE_FILE = re.compile(r"(?P<instant>\d+)(?:_\d+)?\.(?P<action>[a-z.]+)")
_DATA_FILE = re.compile(r".+_[^_]+_(?P<instant>\d{14}|\d{17}|\d{20})\.parquet")
_HISTORY_FILE = re.compile(r"\d+_(?P<last>\d+)_\d+\.parquet")
# A file that was not written by Hudi is listed under its own name and this ending.
_EXTERNAL_ENDING = re.compile(r"(?<=\.parquet)_\d+.*_hudiext$")

_ARCHIVED = Standing(False, "Its commit may be in the archived timeline.")


class _WriteStat(msgspec.Struct):
    path: str | None


class _Commit(msgspec.Struct, rename="camel"):
    partition_to_write_stats: dict[str, list[_WriteStat]] | None


class HudiLog(TableLog):
    def __init__(self, table: Folder) -> None:
        super().__init__(table)
        self._listed = ListedFiles(table.path)
        timeline, self._archive = self._layout()

        actions: dict[str, dict[str, str]] = {}
        for name in self._watch(timeline):
            if match := _TIMELINE_FILE.fullmatch(name):
                actions.setdefault(match["instant"], {})[match["action"]] = name
        # Instants are matched alone, since an action changes its name: a compaction completes as a commit.
        self._pending: set[str] = set()
        self._itemised: set[str] = set()
        self._active = set(actions)
        commits = []
        for instant, files in actions.items():
            if all(a.endswith(("requested", "inflight")) or a == "savepoint" for a in files):
                self._pending.add(instant)
            for action in files.keys() & _WRITES:
                for path in self._written_by(f"{timeline}/{files[action]}"):
                    self._listed.add(_EXTERNAL_ENDING.sub("", path) if path.endswith("_hudiext") else path)
                    self._itemised.add(instant)
                # Archiving can pass over a savepoint, so such a commit does not start the timeline.
                if not any(other.startswith("savepoint") for other in files):
                    commits.append(instant)
        self._start = min(commits, default=None)
        # Listed after the timeline, so that a commit archived in between is seen in one or the other.
        self._archive_files = [name for name in table.names(self._archive) if not name.endswith(".crc")]
        self._archived: dict[str, bool] = {}

    def lists(self, path: str) -> bool:
        return self._listed.has_path(path)

    def standing(self, path: str, *, corrupt: bool) -> Standing:
        if self._listed.has_name_of(path):
            return NAMESAKE
        instant = _instant_in(path)
        if instant is None:
            if self._archive_files:
                return _ARCHIVED
            return Standing(True, None if corrupt else "It is readable, and Hudi did not name it.")
        if instant in self._pending:
            return Standing(True, f"The write of instant {instant} is still pending.")
        if instant in self._itemised:
            return Standing(True)
        if instant in self._active:
            return Standing(True, f"Instant {instant} is complete, but does not say which files it wrote.")
        if instant not in self._archived:
            self._archived[instant] = self._may_be_archived(instant)
        return _ARCHIVED if self._archived[instant] else Standing(True)

    def instant(self, path: str) -> int | None:
        digits = (_instant_in(path) or "").ljust(17, "0")
        try:
            second = datetime.strptime(digits[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        except ValueError:
            return None
        return int(second.timestamp()) * 1_000_000 + int(digits[14:17]) * 1000

    def _layout(self) -> tuple[str, str]:
        """The folders of the active and the archived timeline."""
        where = self._table.path
        text = self._table.read(f"{HUDI_FOLDER}/hoodie.properties").decode("utf-8-sig", "replace")
        properties = {key: value for key, value in _PROPERTY.findall(text) if value}
        version = properties.get("hoodie.table.version", "unknown")
        if version not in ("6", "8", "9"):
            raise BadInput(f"{where} is a Hudi table of version {version}; the gateway reads 6, 8 and 9.")
        if (kind := properties.get("hoodie.table.format", "native")).lower() != "native":
            raise BadInput(
                f"{where} keeps its commits in the format '{kind}', which the gateway cannot read."
            )

        timeline = f"{HUDI_FOLDER}/{properties.get('hoodie.timeline.path', 'timeline')}"
        if version == "6":
            timeline, other = HUDI_FOLDER, timeline
            archive = properties.get("hoodie.archivelog.folder", "archived")
        else:
            other, archive = HUDI_FOLDER, properties.get("hoodie.timeline.history.path", "history")
        if not self._table.status(timeline) or any(map(_TIMELINE_FILE.fullmatch, self._table.names(other))):
            raise BadInput(
                f"The timeline of {where} is not in {timeline} alone, as Hudi version {version} has it. "
                "If an upgrade is under way, let it finish."
            )
        return timeline, f"{timeline}/{archive}"

    def _written_by(self, commit_file: str) -> Iterator[str]:
        content = self._table.read(commit_file)
        with parsing("Hudi commit", self._table.path / commit_file):
            if content.startswith(b"Obj\x01"):
                records = list(avro_records(content, ("partitionToWriteStats", "path")))
                if len(records) != 1:
                    raise ValueError(f"it has {len(records)} records, not one")
                commit = msgspec.convert(records[0], _Commit)
            else:
                commit = msgspec.json.decode(content, type=_Commit)
        for stats in (commit.partition_to_write_stats or {}).values():
            yield from (stat.path.lstrip("/") for stat in stats if stat.path)

    def _may_be_archived(self, instant: str) -> bool:
        # Hudi's readers take every file from before the timeline for committed, whatever the archive holds.
        if self._start is None or instant < self._start:
            return True
        # A savepoint that has since been dropped leaves archived instants after the start.
        for name in self._archive_files:
            if history := _HISTORY_FILE.fullmatch(name):
                if instant <= history["last"]:
                    return True
            elif ".archive" in name and instant.encode() in self._table.read(f"{self._archive}/{name}"):
                return True
        return False


def _instant_in(path: str) -> str | None:
    match = _DATA_FILE.fullmatch(path.rpartition("/")[2])
    return match["instant"] if match else None
