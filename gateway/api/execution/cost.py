"""What a query may cost, in objects: estimated before it runs, and counted while it does."""

from dataclasses import dataclass
from typing import Any

from graphql import FieldNode, GraphQLField, IntValueNode, VariableNode
from graphql.pyutils import Undefined
from graphql.utilities.coerce_input_value import coerce_default_value

from gateway.settings import Settings
from graph_store import allowance
from graph_store.errors import BadInput, LimitExceeded

SIZE_ARGUMENTS = ("first", "limit")
VALUES_PER_OBJECT = 16
"""A wider object counts as several, so that aliases cannot multiply an answer for free."""
MAX_INTROSPECTED_OBJECTS = 25_000
_ADVICE = "(GATEWAY_MAX_QUERY_COST). Ask for smaller pages (`first`) or walks (`limit`), or nest fewer lists."


@dataclass(frozen=True, slots=True)
class Estimate:
    """The cost of one object and all below it. A list of unknown length counts as one item."""

    fixed: int
    lists: int
    """The part that lies in the object's own lists, such as a page's `nodes` or a walk's `edges`."""

    def of_field(self, size: int | None, is_list: bool) -> int:
        if size is None:
            return self.fixed + self.lists
        if is_list:
            return size * (self.fixed + self.lists)
        # A walk is made even if none of its lists is selected.
        return max(size, self.fixed + size * self.lists)


def requested_size(
    field: GraphQLField, node: FieldNode, variables: dict[str, Any], settings: Settings
) -> int | None:
    """The field's page size or walk limit, if it takes one."""
    name = next((name for name in SIZE_ARGUMENTS if name in field.args), None)
    if name is None:
        return None
    given = next((argument.value for argument in node.arguments or () if argument.name.value == name), None)
    size: Any = Undefined
    if isinstance(given, IntValueNode):
        size = int(given.value)
    elif isinstance(given, VariableNode):
        size = variables.get(given.name.value, Undefined)
    if size is Undefined:
        size = coerce_default_value(field.args[name])
    if not isinstance(size, int):
        return None
    if name == "first":
        most, limit = settings.max_page_size, "a page holds 0 to {:,} items (GATEWAY_MAX_PAGE_SIZE)"
    else:
        most, limit = settings.max_walk_nodes, "a walk holds up to {:,} nodes (GATEWAY_MAX_WALK_NODES)"
    if not 0 <= size <= most:
        refusal = BadInput if size < 0 else LimitExceeded
        raise refusal(f"`{name}` of `{node.name.value}` is {size:,}, but {limit.format(most)}.")
    return size


def check_estimate(cost: int, limit: int) -> None:
    if cost > limit:
        raise LimitExceeded(f"The query could cost {cost:,} objects, and the limit is {limit:,} {_ADVICE}")


class Budget:
    """The objects and bytes that one answer may still hold. Introspection has objects of its own."""

    __slots__ = ("_introspected", "_limit", "_max_bytes", "size", "spent")

    def __init__(self, settings: Settings) -> None:
        self._limit = settings.max_query_cost
        self._max_bytes = settings.max_answer_bytes
        self.spent = self.size = self._introspected = 0

    def fill(self, size: int) -> None:
        self.size += size
        if self.size > self._max_bytes:
            raise allowance.answer_too_large(self._max_bytes)

    def check_room(self) -> None:
        """Ends the whole query once any of its fields has filled the answer, or unpacked too much."""
        self.fill(0)
        allowance.spend(0)

    def require(self, objects: int) -> None:
        if self.spent + objects > self._limit:
            raise LimitExceeded(f"The answer grew past the cost limit of {self._limit:,} objects {_ADVICE}")

    def spend(self, objects: int) -> None:
        self.require(objects)
        self.spent += objects

    def introspect(self, objects: int) -> None:
        self._introspected += objects
        if self._introspected > MAX_INTROSPECTED_OBJECTS:
            raise LimitExceeded(
                f"The introspection grew past the fixed limit of {MAX_INTROSPECTED_OBJECTS:,} objects. "
                "Ask for each type once."
            )
