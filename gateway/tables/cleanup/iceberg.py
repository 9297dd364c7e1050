"""Finds the files that an Iceberg table reaches from any metadata file in its folder."""

import os
from contextlib import suppress
from math import inf
from posixpath import basename

from gateway.tables.cleanup.table_log import NAMESAKE, ListedFiles, Standing, TableLog
from gateway.tables.folder import Folder
from gateway.tables.iceberg.file_io import ConfinedFileIO
from gateway.tables.iceberg.manifests import ManifestLists, listed_locations
from gateway.tables.iceberg.metadata import METADATA_FOLDER, SnapshotOutline, is_metadata_file, read_outline
from gateway.tables.roots import StorageRoots, local_path
from graph_store.errors import BadInput


class IcebergLog(TableLog):
    def __init__(self, roots: StorageRoots, table: Folder) -> None:
        super().__init__(table)
        self._io = ConfinedFileIO(roots)
        self._listed = ListedFiles(table.path)
        self._shares_files = False
        names = [name for name in self._watch(METADATA_FOLDER) if is_metadata_file(name)]
        snapshots, superseded = self._gather(names)
        heads = [name for name in names if name not in superseded]
        if not heads:
            raise BadInput(f"{table.path} is an Iceberg table, but its current metadata file is missing.")
        retained = {snapshot.manifest_list for name in heads for snapshot in self._read_head(name)}
        # Expiry removes manifests that superseded metadata files still name. Only those may be missing.
        read: set[str] = set()
        self._follow([s for s in snapshots if s.manifest_list in retained], read, tolerated=())
        self._follow([s for s in snapshots if s.manifest_list not in retained], read, (FileNotFoundError,))

    def lists(self, path: str) -> bool:
        return self._listed.has_path(path)

    def standing(self, path: str, *, corrupt: bool) -> Standing:
        if self._listed.has_name_of(path):
            return NAMESAKE
        if self._shares_files:
            return Standing(True, "The table has gc.enabled=false: other tables may use its files.")
        return Standing(True)

    def _gather(self, names: list[str]) -> tuple[list[SnapshotOutline], set[str]]:
        """Every snapshot, and the names of the metadata files that a later one follows."""
        snapshots: dict[str, SnapshotOutline] = {}
        superseded: set[str] = set()
        for name in names:
            outline = read_outline(self._io, self._table.path / METADATA_FOLDER / name)
            snapshots.update((snapshot.manifest_list, snapshot) for snapshot in outline.snapshots)
            superseded.update(basename(earlier.metadata_file) for earlier in outline.metadata_log)
            for file in outline.partition_statistics:
                self._add(file.statistics_path)
        return list(snapshots.values()), superseded

    def _read_head(self, name: str) -> list[SnapshotOutline]:
        """The snapshots of a metadata file that may be the current one."""
        outline = read_outline(self._io, self._table.path / METADATA_FOLDER / name)
        if os.path.realpath(local_path(outline.location, literal=True)) != str(self._table.path):
            raise BadInput(
                f"{name} says that the table is at {outline.location}, not {self._table.path}. "
                "A copied or moved Iceberg table still lists the files of its old place."
            )
        if outline.properties.get("write.metadata.path"):
            home = os.path.realpath(local_path(outline.properties["write.metadata.path"], literal=True))
            if home != str(self._table.path / METADATA_FOLDER):
                raise BadInput(
                    f"{self._table.path} keeps its newer metadata elsewhere (write.metadata.path)."
                )
        self._shares_files |= outline.properties.get("gc.enabled", "true").lower() != "true"
        return outline.snapshots

    def _follow(
        self, snapshots: list[SnapshotOutline], read: set[str], tolerated: tuple[type[OSError], ...]
    ) -> None:
        lists = ManifestLists(self._io, snapshots)
        file_counts: dict[int | None, float] = {}
        for snapshot in snapshots:
            try:
                listed = lists.read(snapshot)
            except tolerated:
                continue
            # A list cut between two blocks is still valid Avro, and its lost files would look uncommitted.
            count = sum(inf if m.live_data_files is None else m.live_data_files for m in listed.manifests)
            count += file_counts[snapshot.parent_snapshot_id] if listed.extends_parent else 0
            expected = snapshot.summary.get("total-data-files", "")
            if expected.isdecimal() and count < int(expected):
                raise BadInput(
                    f"The manifest list {snapshot.manifest_list} reaches {count} data files, "
                    f"but its snapshot has {expected}."
                )
            file_counts[snapshot.snapshot_id] = count
            for manifest in listed.manifests:
                if manifest.location not in read:
                    read.add(manifest.location)
                    with suppress(*tolerated):
                        for location in listed_locations(self._io, manifest):
                            self._add(location)

    def _add(self, location: str) -> None:
        try:
            self._listed.add(local_path(location, literal=True))
        except BadInput:  # Another scheme may be this folder under another name, so the name still protects.
            self._listed.add("/elsewhere/" + basename(location))
