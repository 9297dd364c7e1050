"""Random queries over randomly damaged objects get the same answers as from Strawberry's own executor."""

import asyncio
import itertools
import logging
import random
from types import SimpleNamespace

import orjson
import pytest
import strawberry
from graphql import get_introspection_query, get_named_type, is_abstract_type, is_leaf_type

from gateway.api.execution import Runner
from gateway.settings import Settings
from graph_store.errors import Conflict, GatewayError
from tests.support.library_schema import SCHEMA, Book, Context, Film, Genre, ask, shelf

ARGUMENTS = {
    "shout": ["", "(times: 2)", "(times: $size)"],
    "label": ["", '(prefix: "x")'],
    "page": ["(first: 2)", "(first: $size)", "(first: 3, pick: {genre: POETRY})"],
    "walk": ["(limit: 2)", "(limit: $size)"],
    "search": ["(first: 4)"],
}
DIRECTIVES = [*[""] * 8, " @skip(if: $flag)", " @include(if: $flag)", " @skip(if: true)"]
ROOT_FIELDS = ["shelves", "shelves", "walk", "search"]
# Strawberry resolves these later than their siblings, and so may report other errors among those that null.
ASYNC_FIELDS = {"walk", "search", "page", "shelf", "label", "later", "last"}
JUNK = [
    None,
    None,
    Conflict("Damaged."),
    ValueError("Damaged."),
    2**31,
    2**63,
    1.5,
    True,
    "7",
    "text",
    [],
    [None],
]


class Writer:
    """Writes a valid query."""

    def __init__(self, rng, without):
        self.rng, self.without = rng, without
        self.fragments = []
        self.numbers = itertools.count()

    def query(self):
        root = SCHEMA._schema.query_type
        names = self.rng.choices([name for name in ROOT_FIELDS if name not in self.without], k=2)
        fields = " ".join(self.field(root, name, 3) for name in names)
        unused = "search(first: $size) @skip(if: true) @include(if: $flag) { title }"
        return (
            f"query($flag: Boolean!, $size: Int!) {{ {fields} unused: {unused} }} {' '.join(self.fragments)}"
        )

    def selection(self, parent, depth):
        fields = getattr(parent, "fields", {})
        names = [n for n, f in fields.items() if depth > 0 or is_leaf_type(get_named_type(f.type))]
        names = [name for name in names if name not in self.without]
        parts = [self.field(parent, name, depth) for name in self.rng.choices(names, k=3 if names else 0)]
        if not parts or self.rng.random() < 0.3:
            parts.append("__typename")
        if is_abstract_type(parent):
            parts += [self.fragment(each, depth) for each in SCHEMA._schema.get_possible_types(parent)]
        elif depth > 0 and self.rng.random() < 0.2:
            parts.append(self.fragment(parent, depth - 1))
        self.rng.shuffle(parts)
        return "{ " + " ".join(parts) + " }"

    def field(self, parent, name, depth):
        arguments = self.rng.choice(ARGUMENTS.get(name, [""]))
        alias = f"k{next(self.numbers)}: " if arguments or self.rng.random() < 0.2 else ""
        below = get_named_type(parent.fields[name].type)
        selection = "" if is_leaf_type(below) else self.selection(below, depth - 1)
        return f"{alias}{name}{arguments}{self.rng.choice(DIRECTIVES)} {selection}"

    def fragment(self, on, depth):
        selection, directive = self.selection(on, depth), self.rng.choice(DIRECTIVES)
        if self.rng.random() < 0.5:
            return f"... on {on.name}{directive} {selection}"
        name = f"F{next(self.numbers)}"
        self.fragments.append(f"fragment {name} on {on.name} {selection}")
        return f"...{name}{directive}"


def random_book(rng):
    return Book(
        title=rng.choice(["a", "b", "c", "lost"]),
        genre=rng.choice([*Genre, None]),
        words=rng.choice([None, 0, 2**40]),
        rating=rng.choice([None, 1, 2.5]),
        added=rng.choice([None, 0, 1_700_000_000_000_001]),
        extra=rng.choice([None, {"a": [1]}, orjson.Fragment(b"[1, 2]")]),
        grid=rng.choice([None, [], [[1, None], [], (2,)]]),
    )


def random_library(rng, damage):
    books = [random_book(rng) for _ in range(4)]
    lookalike = strawberry.cast(Film, SimpleNamespace(title="cast", colour=False))
    items = [*books, Film(title="f"), lookalike]
    shelves = [shelf(name, *rng.choices(items, k=rng.randrange(4))) for name in ("s", "t", 3)]
    for book in books:
        for name in ("title", "genre", "pages", "words", "rating", "added", "grid"):
            if rng.random() < damage:
                setattr(book, name, rng.choice(JUNK))
    for each in shelves:
        for name in ("name", "items", "finds", "best"):
            if rng.random() < damage:
                setattr(each, name, rng.choice([*JUNK, Film(title="odd"), [*books, rng.choice(JUNK)]]))
            elif rng.random() < damage / 4:
                delattr(each, name)
    return Context([*shelves, shelves[0]])


def as_reported(error):
    cause = error.original_error
    known = isinstance(cause, GatewayError)
    return error.path, error.formatted["locations"], cause.code if known else "INTERNAL", known and str(cause)


def outline(error):
    code = error["extensions"]["code"]
    return error["path"], error["locations"], code, code != "INTERNAL" and error["message"]


async def both_answers(seeds, without):
    runner = Runner(SCHEMA, Settings())
    answers = []
    for seed in seeds:
        rng = random.Random(seed)
        query = Writer(rng, without).query()
        for damage in (0, 0.05, 0.2):
            variables = {"flag": rng.random() < 0.5, "size": rng.randrange(4)}
            context = random_library(rng, damage)
            ours = await runner.run(query, variables, None, context)
            stock = await SCHEMA.execute(query, variables, context)
            # As text, so that the order of keys counts.
            assert orjson.dumps(ours["data"]) == orjson.dumps(stock.data), (seed, query)
            expected = [as_reported(error) for error in stock.errors or ()]
            answers.append((ours["data"], [outline(error) for error in ours.get("errors", ())], expected))
    return answers


def nulled_places(data, errors):
    places = set()
    for path, *_ in errors:
        value, depth = data, 0
        while value is not None:
            value, depth = value[path[depth]], depth + 1
        places.add(tuple(path[:depth]))
    return places


@pytest.fixture(autouse=True)
def quiet():
    logging.disable()
    yield
    logging.disable(logging.NOTSET)


def test_sync_fields_give_the_same_data_and_the_same_errors_in_the_same_order():
    answers = asyncio.run(both_answers(range(30), without=ASYNC_FIELDS))
    for _, ours, stock in answers:
        assert ours == stock
    assert sum(bool(errors) for _, errors, _ in answers) > 20


# The stock executor abandons coroutines when a null propagates past them.
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_async_and_batched_fields_give_the_same_data_and_explain_the_same_nulls():
    answers = asyncio.run(both_answers(range(100, 130), without=set()))
    for data, ours, stock in answers:
        assert nulled_places(data, ours) == nulled_places(data, stock)
    assert sum(bool(errors) for _, errors, _ in answers) > 20


def test_introspection_is_the_same():
    assert ask(get_introspection_query())["data"] == SCHEMA.introspect()
