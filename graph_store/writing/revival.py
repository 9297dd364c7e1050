"""What new events do to deleted things: an update brings one back; a read, replay or backfill does not."""

from graph_store.model.keys import Ref
from graph_store.writing.catalog import Catalog, Entry

# By name: when it was deleted, and the time from which an event is a new update.
HIDDEN_NAMESPACES = """
CALL () {
  MATCH (n:Namespace) USING INDEX n:Namespace(deletedAt) WHERE n.deletedAt IS NOT NULL
  RETURN collect([n.name, n.deletedAt, n.barrier]) AS hiddenNamespaces
}
"""
_REVIVE = """
MATCH (n:Namespace) USING INDEX n:Namespace(deletedAt) WHERE n.deletedAt IS NOT NULL AND n.name IN $names
REMOVE n.deletedAt, n.barrier
"""


async def revive(catalog: Catalog, hidden_namespaces: list[tuple[str, int, int]]) -> None:
    hidden = {name: (deleted_at, barrier) for name, deleted_at, barrier in hidden_namespaces}
    revived: set[str] = set()
    for entry in catalog.entries.values():
        if entry.updated_at is None or entry.ref is None:
            continue
        head = catalog.entries[entry.shown]
        if head.deleted_at and head.view.barrier and entry.updated_at >= head.view.barrier[1]:
            head.deleted_at = head.listing = None
        deletion = hidden.get(entry.ref.namespace)
        if deletion and not head.deleted_at and (not entry.is_new or entry.updated_at >= deletion[1]):
            revived.add(entry.ref.namespace)
    if revived:
        await catalog.transaction.run(_REVIVE, names=sorted(revived))
    if hidden.keys() - revived:
        new = [entry.key for entry in catalog.entries.values() if entry.is_new and entry.ref]
        for group in (await catalog.members(new)).values():
            _hide_if_born_hidden(group, {name: hidden[name] for name in hidden.keys() - revived})


def _hide_if_born_hidden(group: list[Entry], hidden: dict[str, tuple[int, int]]) -> None:
    """What a read or a backfill adds to a deleted namespace is deleted with it."""
    head = group[0]
    assert isinstance(head.ref, Ref)
    if all(entry.is_new for entry in group) and (deletion := hidden.get(head.ref.namespace)):
        head.deleted_at = deletion[0]
        head.view.barrier = head.facts.barrier = deletion
