"""Search: the full-text index finds and ranks jobs and datasets, and their schemas then give the columns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple

from graph_store import codec
from graph_store.blobs import schemas
from graph_store.database import Runs
from graph_store.errors import LimitExceeded
from graph_store.model.events import Field
from graph_store.model.facts import Facts
from graph_store.model.keys import COLUMN, DATASET, JOB, Ref, namespace_key
from graph_store.model.words import (
    LOTS,
    Place,
    column_texts,
    fold,
    name_starts,
    prose_starts,
    terms,
    whole_word,
)
from graph_store.reading.entities import ENTITY, Entity
from graph_store.reading.scope import visible

MAX_TERMS = 64


def _hits(query: str) -> str:
    return (
        f"CALL db.index.fulltext.queryNodes('Entity_words', {query}, {{limit: $limit}}) "
        "YIELD node AS e, score"
    )


HITS = _hits("$query")


class _Merit(IntFlag):
    """What speaks for a match. Each outweighs all those before it."""

    OWN_TEXT = 1  # every term is in its names, description or tags
    IN_NAME = 2
    NAME_WORDS = 4
    COLUMN_NAME = 8
    LAST_PART = 16
    NAME = 32


# A merit's worth in the score. A lot adds less than this.
_UNIT = 16
# The index scores every match, and one word may have many. So in a large store it first searches a sample:
# the exact matches, and the 1 in 32 that have this lot or more.
_LARGE_STORE = 20_000
_SAMPLED_LOT = 5

# When the index stops at its limit, it has chosen among the last, equal hits by chance. They are dropped.
_BEST = f"""
CALL () {{
  MATCH (any:Entity) WITH count(any) AS stored WHERE stored > $large
  WITH EXISTS {{ {_hits("$word")} RETURN e }} AS isWord
  {_hits("$query + $sample")}
  WHERE score >= $bestOutside - CASE WHEN isWord THEN 0 ELSE {_Merit.NAME_WORDS * _UNIT} END
  RETURN collect([e, score]) AS sampled
}}
CALL (sampled) {{ WITH sampled WHERE size(sampled) < $limit {HITS} RETURN collect([e, score]) AS whole }}
WITH CASE WHEN size(sampled) < $limit THEN whole ELSE sampled END AS hits
WITH hits, hits[-1][1] AS lowest, size(hits) = $limit AS more
RETURN [more, COLLECT {{
  UNWIND hits AS hit
  WITH hit[0] AS e, hit[1] AS score WHERE (NOT more OR score > lowest + 0.01) AND {visible("e")}
  WITH toInteger(score / {_UNIT}) AS merits, e, substring(e.sort, 2) AS place
  ORDER BY merits DESC, NOT place STARTS WITH $verbatim, size(e.foldedNames[0]), place LIMIT $wanted
  RETURN [merits, e.card]
}}]
"""
_DETAILS = f"UNWIND $keys AS key MATCH (e:Entity {{key: key}}) RETURN collect([e.foldedNames, {ENTITY}])"
_KEYS = f"{HITS} RETURN collect(e.key)"


class Match(NamedTuple):
    ref: Ref
    column: str | None = None


def _has(*tokens: str) -> str:
    """A prefix query, since unlike a term query it gives every hit the same score."""
    return f"({' '.join(f'words:{token}*' for token in tokens)})"


def _lots(lowest: int) -> str:
    return " ".join(f"lot:{lot}" for lot in range(lowest, LOTS + 1))


def _each(wanted: Sequence[str], *places: Place) -> list[str]:
    return [_has(*(place.token(term) for place in places)) for term in wanted]


def within(kinds: Collection[str], namespace: str | None) -> list[str]:
    """The clauses that hold a query to jobs or datasets, and to a namespace."""
    clauses = [f"words:{Place.KIND}{kind}" for kind in kinds] if len(kinds) == 1 else []
    return clauses + ([] if namespace is None else [f"words:{Place.NAMESPACE}{namespace_key(namespace)}"])


def required(clauses: Sequence[str]) -> str:
    return " ".join(f"+{clause}^0" for clause in clauses)


@dataclass(frozen=True)
class _Search:
    text: str
    terms: list[str]
    kinds: Collection[str]  # JOB, DATASET and COLUMN
    namespace: str | None

    @property
    def only_columns(self) -> bool:
        return JOB not in self.kinds and DATASET not in self.kinds

    @property
    def parameters(self) -> dict[str, object]:
        """The sample settles a search if it fills the page with hits as good as any outside it can be."""
        owners = {DATASET if kind == COLUMN else kind for kind in self.kinds}
        needed = within(owners, self.namespace)
        merits = (
            {_Merit.COLUMN_NAME: [_has(Place.COLUMN_NAME.whole(self.text))]} if COLUMN in self.kinds else {}
        )
        if self.only_columns:
            needed += _each(self.terms, Place.IN_NAME, Place.IN_COLUMN)
            needed.append(_has(*map(Place.IN_COLUMN.token, self.terms)))
        else:
            needed += _each(self.terms, Place.IN_NAME, Place.ABOUT, Place.IN_COLUMN)
            merits |= {
                _Merit.NAME: [_has(Place.NAME.whole(self.text))],
                _Merit.LAST_PART: [_has(Place.LAST_PART.whole(self.text))],
                _Merit.NAME_WORDS: [_has(whole_word(term)) for term in self.terms],
                _Merit.IN_NAME: _each(self.terms, Place.IN_NAME),
            }
        scored = [f"(+{first}^{merit * _UNIT} {required(rest)})" for merit, (first, *rest) in merits.items()]
        if not self.only_columns:
            # A term may be in both places and would score twice, so this merit is a filter on a constant.
            own = required(_each(self.terms, Place.IN_NAME, Place.ABOUT))
            scored.append(f"(+(*:*)^{_Merit.OWN_TEXT * _UNIT} {own})")
        exact = [clauses[0] for merit, clauses in merits.items() if merit >= _Merit.COLUMN_NAME]
        return {
            "query": " ".join([required(needed), *scored, _lots(1)]),
            "sample": " " + required([f"({_lots(_SAMPLED_LOT)} {' '.join(exact)})"]),
            "word": f"words:{whole_word(self.terms[0])}",
            "bestOutside": 0 if self.only_columns else (_Merit.COLUMN_NAME - 1) * _UNIT,
            "large": _LARGE_STORE if len(self.terms) == 1 else None,
            "verbatim": self.text + "\0",
        }

    def shows(self, ref: Ref) -> bool:
        return ref.key[0] in self.kinds

    def columns(self, names: list[str], facts: Facts, schema: Sequence[Field]) -> Iterator[str]:
        """Those that have a term themselves, and every term that the dataset's names do not."""
        in_names = _found(self.terms, name_starts(names))
        for column, text in column_texts(facts, schema).items():
            folded = fold(text)
            if any(term in folded for term in self.terms):
                own = _found(self.terms, prose_starts(text))
                if own and len(own | in_names) == len(self.terms):
                    yield column


def _found(wanted: list[str], starts: set[str]) -> set[str]:
    return {term for term in wanted if any(start.startswith(term) for start in starts)}


async def search(
    database: Runs, text: str, kinds: Collection[str], namespace: str | None, first: int
) -> list[Match]:
    """The best matches first. Of equally good ones, those with shorter names come first."""
    asked = _Search(text.strip(), terms(text), kinds, namespace)
    if len(asked.terms) > MAX_TERMS:
        raise LimitExceeded(f"A search takes up to {MAX_TERMS} different words. Give the most telling ones.")
    if not (asked.terms and kinds and first):
        return []
    wanted = first
    while True:
        more, rows = await database.run(_BEST, limit=2 * wanted + 24, wanted=wanted, **asked.parameters)
        refs = codec.from_cards([card for _, card in rows], Ref)
        hits = [(merits, ref) for (merits, _), ref in zip(rows, refs, strict=True)]
        matches = await _matches(database, asked, hits, first)
        if len(matches) >= first or not (more or len(rows) == wanted):
            return matches[:first]
        wanted *= 4


async def _matches(database: Runs, asked: _Search, hits: list[tuple[int, Ref]], first: int) -> list[Match]:
    """A dataset that matches only by its columns stands for them, unless one of them can be shown."""
    ranked = [(merits & ~_Merit.COLUMN_NAME.value, Match(ref)) for merits, ref in hits if asked.shows(ref)]
    ranked = [(merits, match) for merits, match in ranked if merits]
    full = len(ranked) >= first
    # On a full page there is room only for a column whose name is exactly the text.
    opened = [
        ref
        for merits, ref in hits
        if COLUMN in asked.kinds and ref.key[0] == DATASET and (not full or merits & _Merit.COLUMN_NAME)
    ]
    columns = await _columns(database, asked, opened) if opened else {}
    exact = fold(asked.text)
    for merits, ref in hits:
        found = columns.get(ref.key, [])
        ranked += [(_Merit.COLUMN_NAME if fold(name) == exact else 0, Match(ref, name)) for name in found]
        if not found and not merits & ~_Merit.COLUMN_NAME.value and asked.shows(ref):
            ranked.append((-1, Match(ref)))

    def order(item: tuple[int, Match]) -> tuple[object, ...]:
        merits, (ref, column) = item
        name = column or ref.name
        return -merits, name != asked.text, len(name), name, len(ref.name), ref.name, ref.namespace, ref.key

    return [match for _, match in sorted(ranked, key=order)]


async def _columns(database: Runs, asked: _Search, datasets: list[Ref]) -> dict[str, list[str]]:
    rows = await database.run(_DETAILS, keys=[ref.key for ref in datasets])
    # A name that became an alias since the index was asked has no names of its own.
    found = [(names, Entity.of(*row)) for names, *row in rows if names]
    fields = await schemas(database, [schema for _, each in found if (schema := each.dataset.schema)])
    return {
        each.ref.key: list(asked.columns(names, each.facts, fields.get(each.dataset.schema or "", ())))
        for names, each in found
    }


async def named_like(
    database: Runs, kind: str, text: str, namespace: str | None, most: int
) -> list[str] | None:
    """Keys among which are all that have the text in a name, hidden or not. None if there are too many."""
    wanted = sorted(terms(text), key=len)[-MAX_TERMS:]
    if not wanted:
        return None
    query = required(within([kind], namespace) + _each(wanted, Place.IN_NAME))
    keys: list[str] = await database.run(_KEYS, query=query, limit=most + 1)
    return keys if len(keys) <= most else None
