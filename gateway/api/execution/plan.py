"""Works out once what an operation selects, how each field is resolved, and what it could cost."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import strawberry
from graphql import (
    FieldNode,
    GraphQLField,
    GraphQLInterfaceType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLOutputType,
    GraphQLUnionType,
    is_introspection_type,
    is_leaf_type,
)
from graphql.execution import Executor
from graphql.execution.collect_fields import FieldDetailsList, GroupedFieldSet, collect_fields
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.field import StrawberryField

from gateway.api.execution.arguments import Arguments
from gateway.api.execution.batching import BatchResolver
from gateway.api.execution.cost import VALUES_PER_OBJECT, Estimate, requested_size
from gateway.api.execution.document import too_large
from gateway.api.execution.leaves import Shortcut, shortcut_for
from gateway.settings import Settings

MAX_STEPS = 20_000
_BYTES_PER_STEP = 1500
_BYTES_PER_VALUE = 8
_DEFINITION = GraphQLCoreConverter.DEFINITION_BACKREF


@dataclass(slots=True)
class Shape:
    """A field's type, or its items' type. It has `item`, `shortcut` or `selections`."""

    type: Any
    nullable: bool
    item: "Shape | None" = None
    shortcut: Shortcut | None = None
    selections: "dict[str, Selection]" = field(default_factory=dict)
    """By the name of the object type."""
    by_class: "dict[Any, Selection] | None" = None
    """The classes that settle an object's type. None if there is one type, and it takes any object."""

    @property
    def innermost(self) -> "Shape":
        return self.item.innermost if self.item else self


@dataclass(slots=True)
class Step:
    """One field of a selection. With no `function`, `with_info` or `batch`, the stock resolver is called."""

    key: str
    parent_type: GraphQLObjectType
    definition: GraphQLField
    details: FieldDetailsList
    nodes: list[FieldNode]
    shape: Shape
    size: int | None
    function: Callable[..., Any] | None = None
    """Takes the parent, and `arguments` if there are any."""
    with_info: Callable[..., Any] | None = None
    """Takes the parent, graphql-core's info and `arguments`."""
    batch: BatchResolver | None = None
    arguments: Arguments | None = None
    waits: bool = False
    """Whether it, or a field below it, is async."""


@dataclass(slots=True)
class Selection:
    """The fields selected on one object type."""

    steps: list[Step]
    blank: dict[str, None]
    waiting: list[Step]
    weight: int
    key_bytes: int
    """What one object's keys, which aliases can make long, and its short values take in the answer."""
    estimate: Estimate
    introspective: bool


@dataclass(frozen=True, slots=True)
class Plan:
    root: Selection
    cost: int
    size_bytes: int


def make_plan(
    schema: strawberry.Schema, stock: Executor[Any], settings: Settings, document_bytes: int
) -> Plan:
    """The plan holds for all requests that agree on the operation's `plan_variables`."""
    operation = stock.operation
    root_type = stock.schema.get_root_type(operation.operation)
    assert root_type is not None
    fields = collect_fields(stock.schema, stock.fragments, stock.variable_values, root_type, operation)
    planner = _Planner(schema, stock, settings)
    root = planner.selection(root_type, fields.grouped_field_set)
    cost = root.estimate.fixed + root.estimate.lists - root.weight
    # A plan keeps its document alive.
    return Plan(root, cost, document_bytes + _BYTES_PER_STEP * planner.step_count)


class _Planner:
    def __init__(self, schema: strawberry.Schema, stock: Executor[Any], settings: Settings) -> None:
        self._schema = schema
        self._stock = stock
        self._settings = settings
        # Without this, interfaces within interfaces would multiply the plan by their types at each level.
        self._known: dict[tuple[object, ...], Selection] = {}
        self.step_count = 0

    def selection(self, object_type: GraphQLObjectType, fields: GroupedFieldSet) -> Selection:
        self.step_count += len(fields) + 1
        if self.step_count > MAX_STEPS:
            raise too_large(MAX_STEPS, "fields over all the types that it could meet")
        steps = [self._step(object_type, key, details) for key, details in fields.items()]
        weight = max(1, -(-len(steps) // VALUES_PER_OBJECT))
        introspective = is_introspection_type(object_type)
        estimate = Estimate(0, 0) if introspective else _estimate(steps, weight)
        waiting = [step for step in steps if step.waits]
        key_bytes = sum(len(key) + _BYTES_PER_VALUE for key in fields)
        return Selection(steps, dict.fromkeys(fields), waiting, weight, key_bytes, estimate, introspective)

    def _step(self, parent_type: GraphQLObjectType, key: str, details: FieldDetailsList) -> Step:
        nodes = [detail.node for detail in details]
        definition = self._stock.schema.get_field(parent_type, nodes[0].name.value)
        assert definition is not None
        size = requested_size(definition, nodes[0], self._stock.variable_values.coerced, self._settings)
        shape = self._shape(definition.type, details)
        step = Step(key, parent_type, definition, details, nodes, shape, size)
        _choose_resolver(step, self._schema)
        step.waits |= any(selection.waiting for selection in shape.innermost.selections.values())
        return step

    def _shape(self, declared: GraphQLOutputType, details: FieldDetailsList) -> Shape:
        nullable = not isinstance(declared, GraphQLNonNull)
        shape = Shape(declared.of_type if isinstance(declared, GraphQLNonNull) else declared, nullable)
        if isinstance(shape.type, GraphQLList):
            shape.item = self._shape(shape.type.of_type, details)
        elif is_leaf_type(shape.type):
            shape.shortcut = shortcut_for(shape.type, nullable)
        else:
            abstract = isinstance(shape.type, GraphQLInterfaceType | GraphQLUnionType)
            types = self._stock.schema.get_possible_types(shape.type) if abstract else [shape.type]
            shape.selections = {each.name: self._subselection(each, details) for each in types}
            if abstract or shape.type.is_type_of:
                shape.by_class = _by_class(shape, types)
        return shape

    def _subselection(self, object_type: GraphQLObjectType, details: FieldDetailsList) -> Selection:
        key = (object_type.name, *(id(detail.node) for detail in details))
        if key not in self._known:
            fields = self._stock.collect_subfields(object_type, details).grouped_field_set
            self._known[key] = self.selection(object_type, fields)
        return self._known[key]


def _estimate(steps: list[Step], weight: int) -> Estimate:
    fixed, lists = weight, 0
    for step in steps:
        is_list = step.shape.item is not None
        below = step.shape.innermost.selections.values()
        cost = max((each.estimate.of_field(step.size, is_list) for each in below), default=step.size or 0)
        if is_list and step.size is None:
            lists += cost
        else:
            fixed += cost
    return Estimate(fixed, lists)


def _by_class(shape: Shape, types: list[GraphQLObjectType]) -> dict[Any, Selection]:
    """Leaves out every type for which code of the schema's own has a say."""
    if getattr(shape.type.extensions[_DEFINITION], "resolve_type", None):
        return {}
    definitions = {each.name: each.extensions[_DEFINITION] for each in types}
    return {
        definition.origin: shape.selections[name]
        for name, definition in definitions.items()
        if not definition.is_type_of and not definition.concrete_of
    }


def _choose_resolver(step: Step, schema: strawberry.Schema) -> None:
    """Calls the field's code directly, but only where Strawberry would add nothing to it."""
    if step.nodes[0].name.value == "__typename":
        type_name = step.parent_type.name
        step.function = lambda _: type_name
        return
    declared = step.definition.extensions.get(_DEFINITION)
    if declared is None or declared.is_subscription:
        return
    # Permissions are extensions too.
    if declared.extensions or type(declared) is not StrawberryField:
        step.waits = True
        return
    resolver = declared.base_resolver
    if resolver is None:
        if declared.default_resolver is getattr:
            step.function = attrgetter(declared.python_name)
        return
    function: Any = resolver.wrapped_func
    step.waits = inspect.iscoroutinefunction(function)
    if isinstance(resolver, BatchResolver):
        step.batch = resolver
    elif not resolver.self_parameter or resolver.root_parameter or resolver.parent_parameter:
        return
    elif resolver.info_parameter:
        name, make_info = resolver.info_parameter.name, schema.config.info_class
        step.with_info = lambda parent, raw, given: function(
            parent, **given, **{name: make_info(raw, declared)}
        )
    else:
        step.function = function
    if declared.arguments:
        step.arguments = Arguments(schema, declared.arguments, step.definition, step.nodes[0])
