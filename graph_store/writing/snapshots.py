"""Keeps each imported snapshot on the right version, as events arrive and names are joined or parted.

A dataset that was never imported costs no statement here.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from graph_store import codec
from graph_store.model.keys import ListOf
from graph_store.model.snapshots import settled
from graph_store.model.versions import ImportedSnapshot, Version
from graph_store.writing.catalog import Catalog, Entry
from graph_store.writing.history import History

_OF_SNAPSHOTS = """
UNWIND $lists AS list
MATCH (v:Version) USING INDEX v:Version(snapshot) WHERE v.snapshot > list AND v.snapshot < list + 'g'
RETURN collect([v.state, v.slot IS NOT NULL])
"""
_OF_NAMES = """
UNWIND $lists AS list
MATCH (v:Version) USING INDEX v:Version(slot) WHERE v.slot > list AND v.slot < list + 'g'
WITH v WHERE v.snapshot IS NOT NULL
RETURN collect(v.state)
"""

Snapshot = tuple[str, str]  # a dataset name, and the id of a snapshot


@dataclass
class Snapshots:
    # Those whose versions, or whose protection, may have changed.
    touched: set[Snapshot] = field(default_factory=set)
    # Those of stored versions that are about to be overwritten or withdrawn.
    replaced: set[Snapshot] = field(default_factory=set)
    imports: dict[Snapshot, ImportedSnapshot] = field(default_factory=dict)
    # Those of versions that carried an import, which may now belong to another dataset.
    _carriers: set[Snapshot] = field(default_factory=set)

    def note(self, old: Version | None, new: Version | None) -> None:
        if old and old.snapshot:
            self.replaced.add((old.name, old.snapshot))
        if new and new.snapshot:
            self.touched.add((new.name, new.snapshot))

    async def lift(self, catalog: Catalog, relinked: Iterable[str]) -> None:
        """Takes the imports off the versions that this transaction unsettles, before it writes anything."""
        states: list[bytes] = []
        if lists := [_list(*each) for each in self.replaced if _is_imported(catalog, each[0])]:
            states += [state for state, _ in await catalog.transaction.run(_OF_SNAPSHOTS, lists=lists)]
        if groups := await catalog.members(name for name in relinked if _is_imported(catalog, name)):
            lists = [ListOf.VERSIONS.of(entry.key) for group in groups.values() for entry in group]
            states += await catalog.transaction.run(_OF_NAMES, lists=lists)
        for version in (codec.decode(state, Version) for state in states):
            if version.imported and version.snapshot:
                self._carriers.add((version.name, version.snapshot))
                self._take_imports(version)

    async def settle(self, catalog: Catalog) -> set[str]:
        """Returns the names whose versions it has changed."""
        touched = {each for each in self.touched | self.replaced if _is_imported(catalog, each[0])}
        if not (unsettled := touched | self._carriers | self.imports.keys()):
            return set()
        groups = await catalog.members(name for name, _ in unsettled)
        subjects = {(catalog.head(name).key, snapshot) for name, snapshot in unsettled}
        lists = [_list(entry.key, snapshot) for head, snapshot in subjects for entry in groups[head]]
        stored: dict[tuple[str, str | None], list[Version]] = defaultdict(list)
        unlisted = set()
        for state, listed in await catalog.transaction.run(_OF_SNAPSHOTS, lists=lists):
            version = codec.decode(state, Version)
            stored[catalog.head(version.name).key, version.snapshot].append(version)
            self._take_imports(version)
            if not listed:
                unlisted.add(version.key)

        history, changed = History(catalog.transaction), set()
        for head, snapshot in subjects:
            before = {version.key: version for version in stored[head, snapshot]}
            for version in self._settled(groups[head], snapshot, list(before.values()), unlisted):
                if (old := before.pop(version.key, None)) == version:
                    continue
                if old:
                    history.amend_version(version, listed=version.key not in unlisted)
                else:
                    history.add_version(version)
                if version.key not in unlisted:
                    catalog.entries[version.name].dataset.take_version(version)
                changed.add(version.name)
            for version in before.values():
                history.withdraw_version(version)
                changed.add(version.name)
        await history.write([])
        return changed

    def _settled(
        self, group: list[Entry], snapshot: str, stored: list[Version], unlisted: set[str]
    ) -> list[Version]:
        return settled(
            stored,
            unlisted,
            [found for entry in group if (found := self.imports.get((entry.key, snapshot)))],
            protected=any(snapshot in entry.dataset.protected_snapshots for entry in group),
            horizon=max(entry.facts.horizon for entry in group),
        )

    def _take_imports(self, version: Version) -> None:
        """What is stored wins, as a later import no longer sees the files of snapshots that have expired."""
        for each in version.imported.snapshots if version.imported else ():
            self.imports[each.name, each.id] = each


def _list(name: str, snapshot: str) -> str:
    return ListOf.SNAPSHOT_VERSIONS.of_text(name, snapshot)


def _is_imported(catalog: Catalog, name: str) -> bool:
    head = catalog.head(name)
    return bool((head.merged or head.dataset).imported_schemas)
