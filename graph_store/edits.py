"""What users correct by hand: tags, descriptions and aliases. False means that there is no such thing."""

from collections.abc import Callable, Sequence

from graph_store.database import Database, Transaction
from graph_store.model.facts import Edit
from graph_store.model.keys import now
from graph_store.writing.catalog import Entry
from graph_store.writing.changes import Changes

_DESCRIBE_NAMESPACE = """
MATCH (n:Namespace {key: $key}) WHERE n.deletedAt IS NULL
SET n.description = $description
RETURN true
"""


async def _change(
    database: Database, keys: Sequence[str], change: Callable[[Changes, list[Entry]], None]
) -> bool:
    """Locks all the names of these jobs or datasets and changes them, unless one is absent or hidden."""

    async def work(transaction: Transaction) -> bool:
        changes = Changes(transaction)
        catalog = changes.catalog
        await catalog.lock(keys)
        found = all(catalog.entries[key].ref and not catalog.head(key).deleted_at for key in keys)
        if found:
            change(changes, [entry for group in (await catalog.members(keys)).values() for entry in group])
        await changes.write()
        return found

    return await database.write(work)


async def _edit(database: Database, key: str, edit: Edit) -> bool:
    def change(changes: Changes, names: list[Entry]) -> None:
        head, subject = changes.catalog.head(key), (edit.column, edit.tag)
        if edit.removed and all((tag.column, tag.key) != subject for tag in head.view.tags):
            return
        earlier = {
            entry: old.at for entry in names for old in entry.facts.edits if (old.column, old.tag) == subject
        }
        # It outranks every earlier edit, whatever the clock of the gateway that made that one said.
        edit.at = max(edit.at, max(earlier.values(), default=0) + 1)
        # Each name that was edited takes it, so that no split brings back what it replaced.
        for entry in {changes.catalog.entries[key], *earlier}:
            entry.facts.edit(edit)
            entry.changed = True
        head.listing = None

    return await _change(database, [key], change)


async def add_tag(database: Database, key: str, column: str | None, tag: str, value: str | None) -> bool:
    return await _edit(database, key, Edit(column, tag, now(), value))


async def remove_tag(database: Database, key: str, column: str | None, tag: str) -> bool:
    return await _edit(database, key, Edit(column, tag, now(), None, removed=True))


async def describe(database: Database, key: str, column: str | None, description: str | None) -> bool:
    return await _edit(database, key, Edit(column, None, now(), description))


async def describe_namespace(database: Database, key: str, description: str | None) -> bool:
    return bool(await database.run(_DESCRIBE_NAMESPACE, key=key, description=description))


async def link_alias(database: Database, dataset: str, alias: str) -> bool:
    def change(changes: Changes, _: list[Entry]) -> None:
        entries = changes.catalog.entries
        # A name that links to another ranks below it, so an earlier link the other way gives way.
        _drop_link(entries[dataset], alias)
        _drop_link(entries[alias], dataset)
        entries[alias].dataset.user_links.append(dataset)
        changes.relinked |= {dataset, alias}

    return await _change(database, [dataset, alias], change)


async def unlink_alias(database: Database, alias: str) -> bool:
    def change(changes: Changes, names: list[Entry]) -> None:
        for entry in names:
            _drop_link(entry, alias)
        facts = changes.catalog.entries[alias].dataset
        facts.user_links, facts.unlinked = [], True
        changes.relinked.update(entry.key for entry in names)

    return await _change(database, [alias], change)


def _drop_link(entry: Entry, other: str) -> None:
    entry.dataset.user_links = [key for key in entry.dataset.user_links if key != other]
