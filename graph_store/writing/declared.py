"""What registering a dataset and importing its snapshots have in common: no event names it."""

from collections.abc import Sequence

from graph_store import codec
from graph_store.errors import Conflict
from graph_store.model.events import Facet, Field, blob_key
from graph_store.model.keys import Ref, digest
from graph_store.writing.catalog import Entry
from graph_store.writing.changes import Changes
from graph_store.writing.revival import HIDDEN_NAMESPACES


async def open_dataset(changes: Changes, ref: Ref) -> Entry:
    """Locks the name and makes it exist. Unlike an event, this brings nothing back from deletion."""
    catalog = changes.catalog
    await catalog.lock([ref.key])
    head = catalog.head(ref.key)
    if head.view.is_listed and head.deleted_at:
        raise Conflict(f"The dataset {ref.name!r} is deleted. Bring it back with restoreDataset.")
    if not head.view.is_listed:
        hidden = await catalog.transaction.run(HIDDEN_NAMESPACES + "RETURN hiddenNamespaces")
        if any(namespace == ref.namespace for namespace, _, _ in hidden):
            raise Conflict(
                f"The namespace {ref.namespace!r} is deleted. Bring it back with restoreNamespace."
            )
        head.deleted_at = None
    return catalog.touch(ref)


def add_schema(changes: Changes, name: str, fields: Sequence[Field]) -> str:
    """Stores fields as a `schema` facet's are, and returns their blob."""
    facet = Facet(b"null", digest(codec.encode(fields)), meaning=lambda: fields)
    blob = blob_key(name, facet)
    changes.history.add_blob(blob, facet, stored=False)
    return blob
