"""How one thing reaches another, and how lineage has changed."""

from typing import Annotated

import strawberry

from gateway.api.arguments import about, argument
from gateway.api.context import Info
from gateway.api.entities import Entity
from gateway.api.execution import DateTime
from gateway.api.lineage import entity_named
from gateway.api.walks import Depth, EntityRef, Time, Way, check_size, scope_of
from graph_store.errors import BadInput
from graph_store.model.keys import Ref
from graph_store.model.walks import Direction
from graph_store.reading.differences import difference
from graph_store.reading.scope import Scope
from graph_store.reading.trails import shortest_path


@strawberry.type(description="An edge that came or went. It points the way the data flows.")
class LineageChange:
    source: Entity = about("The job or dataset that the data comes from.")
    target: Entity = about("The job or dataset that it goes to.")


@strawberry.type(
    description="An edge that held at both times is in neither list, even if one walk missed it."
)
class LineageDiff:
    added: list[LineageChange] = about("Edges of the walk at `until` that did not hold at `since`.")
    removed: list[LineageChange] = about("Edges of the walk at `since` that do not hold at `until`.")
    truncated: bool = about("True when `limit` cut either walk short.")


def _changes(edges: list[tuple[Ref, Ref]]) -> list[LineageChange]:
    return [
        LineageChange(source=entity_named(source), target=entity_named(target)) for source, target in edges
    ]


@strawberry.type
class PathQueries:
    @strawberry.field(
        description="A shortest downstream path, both ends included; empty when there is none. "
        "A search that is cut short is LIMIT_EXCEEDED."
    )
    async def lineage_path(
        self,
        info: Info,
        source: Annotated[EntityRef, argument("Where the data comes from.")],
        target: Annotated[EntityRef, argument("Where it goes to.")],
        time: Time = None,
    ) -> list[Entity]:
        context, scope = info.context, scope_of(time)
        first, last = await context.visible([await source.key(context), await target.key(context)])
        if first is None or last is None:
            raise (target if first else source).missing()
        bounds = context.settings.max_walk_depth, context.settings.max_walk_nodes
        return list(
            map(entity_named, await shortest_path(context.database, first.ref, last.ref, scope, *bounds))
        )

    @strawberry.field(description="What changed around a job or dataset between two instants.")
    async def lineage_diff(
        self,
        info: Info,
        of: Annotated[EntityRef, argument("Where to look from.")],
        since: Annotated[DateTime, argument("The earlier instant.")],
        until: Annotated[
            DateTime | None, argument("The later one. Left out, it means the current lineage.")
        ] = None,
        direction: Way = Direction.BOTH,
        depth: Depth = 3,
        limit: Annotated[
            int, argument("The most nodes in each of the two walks. The nearest are kept.")
        ] = 2000,
    ) -> LineageDiff:
        context = info.context
        check_size(context, depth, limit)
        if until is not None and until < since:
            raise BadInput("`until` must not be earlier than `since`.")
        scopes = Scope(since, since + 1), Scope() if until is None else Scope(until, until + 1)
        found = await difference(context.database, await of.key(context), direction, depth, limit, *scopes)
        if found is None:
            raise of.missing()
        return LineageDiff(
            added=_changes(found.added), removed=_changes(found.removed), truncated=found.truncated
        )
