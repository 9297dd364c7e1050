"""Pages of a list, and the cursors between them."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

from graph_store.database import Runs
from graph_store.errors import BadInput
from graph_store.model.keys import encode_time

T = TypeVar("T")

# Sorts after every position.
END = "g"


@dataclass(slots=True)
class Page(Generic[T]):
    items: list[T]
    positions: list[str]
    more: bool

    @classmethod
    def of(cls, rows: list[list[Any]], first: int, item: Callable[..., T]) -> Self:
        """From up to `first + 1` rows, each a position and then what makes an item."""
        kept = rows[:first]
        return cls([item(*row[1:]) for row in kept], [row[0] for row in kept], len(rows) > first)


class Listing(Protocol[T]):
    """Describes one ordered list. Many of one kind are read with one statement."""

    @property
    def order(self) -> str:
        """Names its order, so that a cursor of another kind of list is refused."""

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[T]]: ...

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]: ...


def bounds(since: int | None, until: int | None) -> tuple[str, str]:
    """What the positions of [since, until) lie between."""
    return "" if since is None else encode_time(since), END if until is None else encode_time(until)


def around(position: str) -> tuple[str, str]:
    """What this position alone lies between."""
    return position[:-1] + chr(ord(position[-1]) - 1), position + END


def to_cursor(order: str, position: str) -> str:
    return base64.urlsafe_b64encode(f"{order}:{position}".encode()).decode()


def from_cursor(order: str, cursor: str) -> str:
    try:
        given, _, position = base64.b64decode(cursor, b"-_", validate=True).decode().partition(":")
    except ValueError:
        given = position = ""
    if given != order or not position:
        raise BadInput("`after` is not a cursor of this list. Pass the `endCursor` of the page before.")
    return position
