"""The arguments that walks share: where they start, how far they go, and at what time."""

from typing import Annotated

import strawberry

from gateway.api.arguments import Ref, about, argument
from gateway.api.context import Context
from gateway.api.execution import DateTime
from graph_store.errors import BadInput, LimitExceeded, NotFound
from graph_store.model.keys import FOREVER, dataset_ref, job_ref
from graph_store.model.walks import Direction
from graph_store.reading.scope import Scope

strawberry.enum(
    Direction,
    description="BOTH is the upstream walk plus the downstream one. ANY ignores direction, to find siblings.",
)

Way = Annotated[Direction, argument("Which way to walk.")]
Depth = Annotated[int, argument("The most steps to take. A step crosses one job.")]
Limit = Annotated[int, argument("The most nodes to return. The nearest are kept.")]

_NODE_KINDS = {"job": job_ref, "dataset": dataset_ref}


@strawberry.input(description="A period of time.")
class TimeWindow:
    since: DateTime = about("Its start, which is part of it.")
    until: DateTime | None = about("Its end, which is not. Left out, it has none.", default=None)


@strawberry.input(one_of=True, description="A past time. Left out, it means the current lineage.")
class TimeSelector:
    as_of: strawberry.Maybe[DateTime] = about("What held at this instant.")
    during: strawberry.Maybe[TimeWindow] = about("Everything that held at some moment of the window.")


Time = Annotated[TimeSelector | None, argument("When. Left out, it means the current lineage.")]


def scope_of(time: TimeSelector | None, include_deleted: bool = False) -> Scope:
    if time and time.as_of:
        return Scope(time.as_of.value, time.as_of.value + 1, include_deleted)
    if time and time.during:
        window = time.during.value
        if window.until is not None and window.until <= window.since:
            raise BadInput("The window's `until` must be later than its `since`.")
        return Scope(window.since, FOREVER if window.until is None else window.until, include_deleted)
    return Scope(include_deleted=include_deleted)


def check_size(context: Context, depth: int, limit: int = 1) -> None:
    """The runner has already held `limit` to its maximum."""
    if depth < 0 or limit < 1:
        raise BadInput("`depth` must be 0 or more, and `limit` 1 or more.")
    if depth > (most := context.settings.max_walk_depth):
        raise LimitExceeded(f"`depth` is past the limit of {most} (GATEWAY_MAX_WALK_DEPTH).")


@strawberry.input(one_of=True, description="A job or a dataset, named in one of four ways.")
class EntityRef:
    job: strawberry.Maybe[Ref] = about("A job.")
    dataset: strawberry.Maybe[Ref] = about("A dataset, by any of its names.")
    id: strawberry.Maybe[strawberry.ID] = about("The id of either.")
    node_id: strawberry.Maybe[str] = about(
        "Marquez's form: job:namespace:name or dataset:namespace:name. Colons are settled by what exists."
    )

    async def key(self, context: Context, include_deleted: bool = False) -> str:
        """The key of a name, which may turn out not to exist."""
        if self.job:
            return self.job.value.job_key
        if self.dataset:
            return self.dataset.value.dataset_key
        if self.id:
            return self.id.value
        assert self.node_id
        readings = _readings(self.node_id.value, context.settings.max_name_length)
        found = {entity.ref for entity in await context.visible(readings, include_deleted) if entity}
        if len(found) > 1:
            choices = " or ".join(sorted(f"{ref.name!r} in {ref.namespace!r}" for ref in found))
            raise BadInput(f"`nodeId` could mean {choices}. Name it with `job` or `dataset`.")
        if not found:
            raise self.missing()
        return found.pop().key

    def missing(self) -> NotFound:
        if self.job:
            return self.job.value.missing("job")
        if self.dataset:
            return self.dataset.value.missing("dataset")
        if self.node_id:
            kind, _, rest = self.node_id.value.partition(":")
            # A namespace has more colons than a name does, as in postgres://host:5432.
            namespace, _, name = rest.rpartition(":")
            return Ref(namespace=namespace, name=name).missing(kind)
        return NotFound(f"There is no job or dataset with the id {self.id and self.id.value!r}.")


def _readings(node_id: str, longest: int) -> list[str]:
    kind, _, rest = node_id.partition(":")
    if kind not in _NODE_KINDS or ":" not in rest:
        raise BadInput("`nodeId` must look like job:namespace:name or dataset:namespace:name.")
    colons = range(max(len(rest) - longest - 1, 0), min(longest + 1, len(rest)))
    return [_NODE_KINDS[kind](rest[:at], rest[at + 1 :]).key for at in colons if rest[at] == ":"]
