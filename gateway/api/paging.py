"""Relay connections over the store's lists."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import strawberry

from gateway.api.arguments import about
from gateway.api.context import Context
from gateway.api.execution import Long, batched
from graph_store.reading.entities import Entity, entities
from graph_store.reading.paging import Listing, Page, from_cursor, to_cursor

T = TypeVar("T")
S = TypeVar("S")


@strawberry.type(description="Where a page lies in its list.")
class PageInfo:
    has_next_page: bool = about("Whether more items follow.")
    has_previous_page: bool = about("Whether the page was asked for with `after`.")
    start_cursor: str | None = about("The first item's cursor.")
    end_cursor: str | None = about("The last item's cursor. Pass it as `after` for the next page.")


@strawberry.type(description="An item of a list, with its cursor.")
class Edge(Generic[T]):
    cursor: str = about("Pass it as `after` for the items that follow.")
    node: T = about("The item.")


@strawberry.type(description="A page of a list.")
class Connection(Generic[T]):
    nodes: list[T] = about("The items.")
    listing: strawberry.Private[Listing[Any]]
    page: strawberry.Private[Page[Any]]
    continued: strawberry.Private[bool]

    @strawberry.field(description="The items, each with its cursor.")
    def edges(self) -> list[Edge[T]]:
        return [
            Edge(cursor=to_cursor(self.listing.order, position), node=node)
            for position, node in zip(self.page.positions, self.nodes, strict=True)
        ]

    @strawberry.field(description="Where this page lies in the list.")
    def page_info(self) -> PageInfo:
        ends = [
            to_cursor(self.listing.order, at) for at in self.page.positions[:1] + self.page.positions[-1:]
        ]
        return PageInfo(
            has_next_page=self.page.more,
            has_previous_page=self.continued,
            start_cursor=ends[0] if ends else None,
            end_cursor=ends[1] if ends else None,
        )

    @batched(description="How many items the whole list has. They are counted only if this is asked for.")
    @staticmethod
    async def total_count(connections: Sequence["Connection[Any]"], context: Context) -> list[Long]:
        listings = [connection.listing for connection in connections]
        return [Long(count) for count in await listings[0].counts(context.database, listings)]


async def connections(
    context: Context, listings: Sequence[Listing[S]], first: int, after: str | None, item: Callable[[S], T]
) -> list[Connection[T]]:
    """A page of each of these lists, which are of one kind."""
    position = None if after is None else from_cursor(listings[0].order, after)
    pages = await listings[0].pages(context.database, listings, first, position)
    listed: list[Entity] = [found for page in pages for found in page.items if isinstance(found, Entity)]
    context.remember(entities, {entity.ref.key: entity for entity in listed})
    return [
        Connection(nodes=list(map(item, page.items)), listing=listing, page=page, continued=after is not None)
        for listing, page in zip(listings, pages, strict=True)
    ]


async def connection(
    context: Context, listing: Listing[S], first: int, after: str | None, item: Callable[[S], T]
) -> Connection[T]:
    return (await connections(context, [listing], first, after, item))[0]
