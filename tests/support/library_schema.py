"""A schema of shelves, books and films that uses every kind of field the executor tells apart."""

from __future__ import annotations

import asyncio
import enum
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, TypeVar

import strawberry

from gateway.api.execution import JSON, Date, DateTime, Duration, Long, Runner, batched, build_schema
from gateway.settings import Settings
from graph_store.errors import Forbidden, NotFound, Unavailable

T = TypeVar("T")


@dataclass
class Context:
    shelves: list = field(default_factory=list)
    forbidden: frozenset = frozenset()
    calls: list = field(default_factory=list)
    authorized: list = field(default_factory=list)

    def authorize(self, operation_type, root_fields, inner_fields):
        self.authorized.append((operation_type.value, set(root_fields)))
        if self.forbidden & root_fields:
            raise Forbidden("Not for you.")

    def audit(self, field, arguments, outcome):
        pass


class Staff(strawberry.BasePermission):
    def has_permission(self, source, info, **arguments):
        return False

    def on_unauthorized(self):
        raise Forbidden("Staff only.")


@strawberry.enum
class Genre(enum.Enum):
    CRIME = "crime"
    POETRY = "poetry"


@strawberry.input(one_of=True)
class Pick:
    genre: Genre | None = strawberry.UNSET
    title: str | None = strawberry.UNSET


@strawberry.type
class Page(Generic[T]):
    nodes: list[T]

    @batched()
    @staticmethod
    def last(pages: Sequence[Page], context: Context) -> list[T | None]:
        return [page.nodes[-1] if page.nodes else None for page in pages]


@strawberry.interface
class Item:
    title: str
    place: strawberry.Private[Any] = None

    @batched(description="Where it stands.")
    @staticmethod
    async def shelf(
        items: Sequence[Item], context: Context
    ) -> list[Annotated[Shelf, strawberry.lazy("tests.support.library_schema")] | None]:
        context.calls.append(("shelf", len(items)))
        return [item.place for item in items]


@strawberry.type
class Labelled:
    @batched()
    @staticmethod
    def label(things: Sequence[Any], context: Context, prefix: str = "#") -> list[str | Exception]:
        context.calls.append(("label", len(things)))
        return [prefix + each.title if each.title != "lost" else NotFound("No label.") for each in things]


@strawberry.type
class Book(Labelled, Item):
    genre: Genre | None = Genre.CRIME
    pages: int = 100
    words: Long | None = None
    rating: float | None = None
    added: DateTime | None = None
    extra: JSON | None = None
    grid: list[list[int | None]] | None = None
    price: int | None = strawberry.field(default=5, permission_classes=[Staff])

    @strawberry.field
    def shout(self, times: int = 1) -> str | None:
        return self.title.upper() * times

    @strawberry.field
    def where(self, info: strawberry.Info) -> str:
        return "/".join(map(str, info.path.as_list()))

    @strawberry.field
    async def later(self) -> int:
        await asyncio.sleep(0)
        return self.pages


@strawberry.type
class Film(Item):
    colour: bool = True


Found = Annotated[Book | Film, strawberry.union("Found")]


@strawberry.type
class Shelf:
    __slots__ = ("best", "books", "finds", "items", "name")
    name: strawberry.ID
    books: list[Book]
    items: list[Item | None] | None
    finds: list[Found] | None
    best: Book | None

    @batched()
    @staticmethod
    async def page(
        shelves: Sequence[Shelf],
        context: Context,
        pick: Pick | None = None,
        first: Annotated[int, strawberry.argument(description="The page's size.")] = 50,
    ) -> list[Page[Book]]:
        context.calls.append(("page", len(shelves)))
        return [Page(nodes=[book for book in s.books if _picked(book, pick)][:first]) for s in shelves]


def _picked(book, pick):
    return pick is None or book.genre is pick.genre or book.title == pick.title


@strawberry.type
class Walk:
    nodes: list[Shelf]
    truncated: bool = False


@strawberry.type
class Query:
    @strawberry.field
    def shelves(self, info: strawberry.Info) -> list[Shelf | None]:
        return info.context.shelves

    @strawberry.field
    async def walk(self, info: strawberry.Info, limit: int = 2000) -> Walk:
        return Walk(nodes=info.context.shelves[:limit])

    @strawberry.field
    async def search(self, info: strawberry.Info, first: int = 20) -> list[Book]:
        return [book for shelf in info.context.shelves for book in shelf.books][:first]

    @strawberry.field
    async def nap(self, info: strawberry.Info, seconds: float) -> bool | None:
        info.context.calls.append("asleep")
        try:
            await asyncio.sleep(seconds)
        finally:
            await asyncio.sleep(0)
            info.context.calls.append("awake")
        return True

    @strawberry.field
    def broken(self, secret: str = "") -> int | None:
        raise RuntimeError("MATCH (n) went wrong")

    @strawberry.field
    def count(self, titles: list[str]) -> int:
        return len(titles)

    @strawberry.field
    def time(self, value: DateTime) -> DateTime:
        return value

    @strawberry.field
    def date(self, value: Date) -> Date:
        return value

    @strawberry.field
    def duration(self, value: Duration) -> Duration:
        return value

    @strawberry.field
    def long(self, value: Long) -> Long:
        return value

    @strawberry.field
    def json(self, value: JSON) -> JSON:
        return value


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def add(self, info: strawberry.Info, title: str, seconds: float = 0) -> Book:
        await asyncio.sleep(seconds)
        if not title:
            raise NotFound("No title.")
        info.context.calls.append(title)
        return Book(title=title, place=next(iter(info.context.shelves), None))


@strawberry.type
class Subscription:
    @strawberry.subscription
    async def arrivals(self, info: strawberry.Info, count: int = 2) -> AsyncGenerator[Book, None]:
        try:
            for number in range(count):
                yield Book(title=f"b{number}")
            raise Unavailable("The feed is gone.")
        finally:
            info.context.calls.append("closed")


SCHEMA = build_schema(Query, Mutation, Subscription)


def shelf(name, *items):
    books = [item for item in items if isinstance(item, Book)]
    made = Shelf(name=name, books=books, items=items, finds=list(items), best=next(iter(books), None))
    for item in items:
        item.place = made
    return made


def library():
    crime = shelf("crime", Book(title="a"), Film(title="f"), Book(title="b", genre=Genre.POETRY))
    return Context([crime, shelf("empty"), shelf("odd", Book(title="c"), Film(title="g"))])


def ask(query, variables=None, context=None, name=None, **settings):
    runner = Runner(SCHEMA, Settings(**settings))
    return asyncio.run(runner.run(query, variables, name, context or library()))


def refusal(body):
    """The code and message of a body's only error."""
    (error,) = body["errors"]
    return error["extensions"]["code"], error["message"]
