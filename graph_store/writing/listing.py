"""Keeps up what the lists of jobs, datasets and namespaces are read from. A repeat run changes none of it."""

from collections.abc import Sequence
from itertools import compress

from graph_store import codec
from graph_store.model import words
from graph_store.model.events import Field
from graph_store.model.facts import DatasetFacts, JobFacts
from graph_store.model.keys import JOB, MOMENT_WIDTH, Ref, label_list, namespace_key, sort_key
from graph_store.turns import taking_turns
from graph_store.writing.catalog import Catalog, Entry
from graph_store.writing.history import History

# In `inNamespace`, this takes the place of the kind for a name that only column lineage gives.
_UNLISTED = "x"
_LABELS = "Job", "Dataset", "Aliased", "Hidden"

_RELIST = """
CALL () {
  UNWIND $namespaces AS row
  MERGE (n:Namespace {key: row[0]})
  ON CREATE SET n.name = row[1], n.sort = row[2]
}
CALL () {
  UNWIND $blank AS key
  MATCH (e:Entity {key: key})
  DELETE e
}
UNWIND $entities AS row
MATCH (e:Entity {key: row.key})
CALL (e) { UNWIND e.labels AS slot MATCH (m:Mark {slot: slot}) DELETE m }
FOREACH (slot IN row.properties.labels | CREATE (:Mark {slot: slot}))
SET e += row.properties
REMOVE e:Dataset:Aliased:Hidden
""" + "".join(f"FOREACH (_ IN [x IN row.labels WHERE x = '{label}'] | SET e:{label})\n" for label in _LABELS)


async def relist(catalog: Catalog, history: History) -> None:
    """Lists afresh whatever is new, regrouped, hidden or restored, or has changed how it is found."""
    stale = [
        entry.key
        for entry in catalog.entries.values()
        if entry.ref and entry.shown == entry.key and entry.listing != entry.view.listing
    ]
    groups = list((await catalog.members(stale)).values())
    # Locking a key makes its node, which goes again if nothing came of it.
    blank = [key for key, entry in catalog.entries.items() if entry.ref is None]
    if not groups and not blank:
        return
    await catalog.transaction.send()
    namespaces = {
        entry.ref.namespace for group in groups if group[0].view.is_listed for entry in group if entry.ref
    }
    schemas = await history.meanings(filter(None, map(_schema, groups)), list[Field])
    catalog.transaction.defer(
        _RELIST,
        namespaces=sorted(
            [key := namespace_key(name), name, sort_key(Ref(key, "", name))] for name in namespaces
        ),
        blank=blank,
        entities=[
            row
            async for group in taking_turns(groups)
            for row in _rows(group, schemas.get(_schema(group), ()))
        ],
    )
    for key in blank:
        del catalog.entries[key]
    for group in groups:
        group[0].listing = group[0].view.listing


def _schema(group: list[Entry]) -> str:
    view = group[0].view
    return view.schema or "" if isinstance(view, DatasetFacts) else ""


def _rows(group: list[Entry], schema: Sequence[Field]) -> list[dict[str, object]]:
    head, refs = group[0], [entry.ref for entry in group if entry.ref]
    view, kind, order = head.view, head.key[0], sort_key(refs[0])
    labels = {label_list(kind, "tag", tag.key) for tag in view.tags if tag.column is None}
    labels |= {label_list(kind, "owner", owner.key) for owner in view.owners}
    tag_keys = sorted(key for _, key in {(tag.column, tag.key) for tag in view.tags})
    of_head = {
        "names": [ref.key for ref in refs] if len(refs) > 1 else None,
        "sort": f"{kind}:{order}",
        "underParent": f"{view.parent[1]}:{order}" if isinstance(view, JobFacts) and view.parent else None,
        "foldedNames": [ref.name.casefold() for ref in refs],
        "labels": [list_id + "0" * MOMENT_WIDTH + head.key for list_id in sorted(labels)] or None,
        "tagKeys": tag_keys or None,
        "tagged": bool(tag_keys) or None,
        "words": words.tokens(refs, view, schema) if view.is_listed else None,
        "lot": words.lot(head.key),
    }
    rows: list[dict[str, object]] = []
    namespaces = set()
    for entry, ref in zip(group, refs, strict=True):
        listed = entry is head and head.view.is_listed
        # A dataset is listed once in each namespace that it has a name in, in the order of its shown name.
        namespace, first = namespace_key(ref.namespace), ref.namespace not in namespaces
        place = f"{namespace}{kind if head.view.is_listed else _UNLISTED}:{order}"
        properties = {
            "card": codec.to_card(ref),
            "shown": None if entry is head else head.key,
            "deletedAt": head.deleted_at,
            "inNamespace": place if first else None,
            "recentHere": namespace + recent if first and (recent := head.recent) else None,
            **(of_head if listed else dict.fromkeys(of_head)),
        }
        namespaces.add(ref.namespace)
        applying = listed and kind == JOB, listed and kind != JOB, len(group) > 1, head.deleted_at
        rows.append({"key": entry.key, "labels": list(compress(_LABELS, applying)), "properties": properties})
    return rows
