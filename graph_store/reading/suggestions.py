"""The names that exist and are nearest to one that does not."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from graph_store import codec
from graph_store.blobs import schemas
from graph_store.database import Runs
from graph_store.model.keys import KEY_WIDTH, Ref
from graph_store.model.words import Place, fold, terms, whole_word
from graph_store.reading.entities import Entity
from graph_store.reading.scope import owner_visible, visible
from graph_store.reading.search import HITS, required, within

_SHOWN = 3
_CANDIDATES = 50
_WORDS = 8
_COMPARED_LENGTH = 200
_LIKE_ENOUGH = 0.6

_NAMES = f"""
{HITS} WHERE {visible("e")}
UNWIND coalesce(e.names, [e.key]) AS key
MATCH (name:Entity {{key: key}})
RETURN collect(name.card)
"""
_LINKED_COLUMNS = f"""
MATCH (c:Column) USING INDEX c:Column(key) WHERE c.key STARTS WITH $key
  AND EXISTS {{ MATCH (c)-[r]-() WHERE {owner_visible(f"left(r.claim, {KEY_WIDTH})")} }}
RETURN collect(substring(coalesce(c.card, c.key), {KEY_WIDTH}))
"""


def _likeness(given: str, name: str) -> float:
    """From 0 to 1. A name given without its schema or database is still like it."""
    given, name = fold(given).strip()[-_COMPARED_LENGTH:], fold(name)[-_COMPARED_LENGTH:]
    ratio = SequenceMatcher(None, given, name, autojunk=False).ratio()
    shorter, longer = sorted((given, name), key=len)
    ending = SequenceMatcher(None, shorter, longer[-len(shorter) :], autojunk=False).ratio()
    partly = len(shorter) > 2 and (shorter in longer or ending > 0.75)
    return max(ratio, _LIKE_ENOUGH + ratio / 10) if partly else ratio


async def nearest_names(database: Runs, given: Ref) -> list[Ref]:
    """Of the visible jobs, or datasets, in any namespace."""
    words = sorted(terms(given.name), key=len)[-_WORDS:]
    alike = [f"words:{Place.NAME.whole(given.name)}^10"]
    alike += [f"words:{whole_word(word)}~{1 + (len(word) > 4)}" for word in words if len(word) > 2]
    alike += [f"words:{Place.IN_NAME.token(word)}*" for word in words]
    query = f"{required(within([given.key[0]], None))} +({' '.join(alike)}) {within([], given.namespace)[0]}"
    refs = codec.from_cards(await database.run(_NAMES, query=query, limit=_CANDIDATES), Ref)
    likeness = {ref: _likeness(given.name, ref.name) for ref in refs}
    near = [ref for ref in refs if likeness[ref] >= _LIKE_ENOUGH]
    near.sort(key=lambda ref: (-likeness[ref], ref.namespace != given.namespace, ref.name, ref.namespace))
    return near[:_SHOWN]


async def nearest_columns(database: Runs, dataset: Entity, given: str) -> list[str]:
    schema = dataset.dataset.schema
    fields = (await schemas(database, [schema])).get(schema, []) if schema else []
    linked: Iterable[str] = await database.run(_LINKED_COLUMNS, key=dataset.ref.key)
    ranked = sorted((-_likeness(given, name), name) for name in {*linked, *(field.name for field in fields)})
    return [name for likeness, name in ranked[:_SHOWN] if -likeness >= _LIKE_ENOUGH]
