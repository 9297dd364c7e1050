"""The words by which a job or dataset is found, as tokens of the full-text index.

A token is a letter that says where a word stands, and then the word. Names give every tail of every
word, so that a query for a prefix finds any part of a name. A token holds only letters, digits and
underscores, which is why nothing that a user types can be taken for the index's query syntax.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

from graph_store.model.events import Field, Label
from graph_store.model.facts import Facts
from graph_store.model.keys import Ref, digest, namespace_key

LOTS = 14
_LONGEST = 32
_WORD_OR_SYMBOL = re.compile(r"[^\W_]+|\S")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_BEFORE_LAST_PART = re.compile(r".*[./:](?=.)", re.DOTALL)
_SEPARATORS = frozenset("_-./")


class Place(StrEnum):
    KIND = "k"
    NAMESPACE = "s"
    NAME = "x"
    LAST_PART = "t"  # `orders` of `shop.public.orders`
    NAME_WORD = "w"
    IN_NAME = "n"
    ABOUT = "a"  # its description and tags
    COLUMN_NAME = "y"
    IN_COLUMN = "c"  # a column's name, description and tags

    def token(self, word: str) -> str:
        return self + word if word.isalnum() else f"{self}_{ord(word):x}_"

    def whole(self, text: str) -> str:
        """The token of a text as one thing, of which no other token is a prefix."""
        return self + _fingerprint(text)


@lru_cache(maxsize=4096)
def _fingerprint(text: str) -> str:
    return digest(fold(text).encode())[:12]


def fold(text: str) -> str:
    """Without letter case and accents."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part)).casefold()


def _words(text: str) -> list[str]:
    return _WORD_OR_SYMBOL.findall(fold(text))


def _pieces(word: str, every: int) -> list[str]:
    return [word[start : start + _LONGEST] for start in range(0, len(word), every)]


def terms(text: str) -> list[str]:
    """What a match must have: each word and symbol. What only separates the parts of a name is left out."""
    found = list(dict.fromkeys(piece for word in _words(text) for piece in _pieces(word, _LONGEST)))
    return [term for term in found if term not in _SEPARATORS] or found


def name_starts(names: Iterable[str]) -> set[str]:
    """A term is in one of these names if it is a prefix of one of the results, as with `prose_starts`."""
    return {piece for name in names for word in _words(name) for piece in _pieces(word, 1)}


def prose_starts(text: str) -> set[str]:
    """Words count from their start or from a capital, except in scripts that may not space them."""
    starts = set(_words(text if text.islower() else f"{text} {_HUMP.sub(' ', text)}"))
    for word in [word for word in starts if len(word) > _LONGEST or not word.isascii()]:
        starts.remove(word)
        starts.update(_pieces(word, _LONGEST if word.isascii() else 1))
    return starts


def column_texts(facts: Facts, schema: Sequence[Field]) -> dict[str, str]:
    """All that is said of each column, by its name."""
    texts = {field.name: field.description or "" for field in schema}
    texts |= {e.column: e.value for e in facts.edits if e.column and e.tag is None and e.value is not None}
    tags = defaultdict(list)
    for tag in facts.tags:
        if tag.column:
            tags[tag.column].append(tag)
    texts |= {column: f"{texts.get(column, '')} {_tag_text(each)}" for column, each in tags.items()}
    return {name: f"{name} {text}" for name, text in texts.items()}


def _tag_text(tags: Iterable[Label]) -> str:
    return " ".join(f"{tag.key} {tag.value or ''}" for tag in tags)


def tokens(refs: Sequence[Ref], facts: Facts, schema: Sequence[Field]) -> str:
    """What the index holds of the job or dataset that has these names."""
    found = {Place.KIND + refs[0].key[0]}
    for ref in refs:
        found.add(Place.NAMESPACE + namespace_key(ref.namespace))
        found.add(Place.NAME.whole(ref.name))
        found.add(Place.LAST_PART.whole(_BEFORE_LAST_PART.sub("", ref.name, count=1)))
        found.update(whole_word(word[:_LONGEST]) for word in _words(ref.name))
    found.update(map(Place.IN_NAME.token, name_starts(ref.name for ref in refs)))
    about = f"{facts.description or ''} {_tag_text(tag for tag in facts.tags if tag.column is None)}"
    found.update(map(Place.ABOUT.token, prose_starts(about)))
    columns = column_texts(facts, schema)
    found.update(map(Place.COLUMN_NAME.whole, columns))
    found.update(map(Place.IN_COLUMN.token, prose_starts(" ".join(columns.values()))))
    return " ".join(sorted(found))


def whole_word(word: str) -> str:
    return Place.NAME_WORD.token(word) + "_"


def lot(key: str) -> str | None:
    """Settles which of too many equal matches are looked at, whatever order they were stored in.

    Half of all keys draw no lot, a quarter draw 1, an eighth 2, and so on. The index scores a rarer
    token higher, so its best hits are those with the highest lots.
    """
    drawn = LOTS - (int(key[1:], 16) % 2**LOTS).bit_length()
    return str(drawn) if drawn else None
