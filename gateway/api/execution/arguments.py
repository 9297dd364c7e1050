"""A field's arguments as its resolver takes them. Those that no request can change are worked out once."""

from datetime import date
from enum import Enum
from types import NoneType
from typing import Any

import strawberry
from graphql import FieldNode, GraphQLError, GraphQLField, VariableNode
from graphql.execution.values import VariableValues, coerce_argument
from graphql.language import ListValueNode, ObjectValueNode
from strawberry.types.arguments import StrawberryArgument, convert_argument

from graph_store.errors import BadInput

_IMMUTABLE = (str, int, float, NoneType, Enum, date)
_MAY_HOLD_VARIABLES = (VariableNode, ListValueNode, ObjectValueNode)


class Arguments:
    __slots__ = ("_definition", "_fixed", "_given", "_node", "_schema", "_varying")

    def __init__(
        self,
        schema: strawberry.Schema,
        declared: list[StrawberryArgument],
        definition: GraphQLField,
        node: FieldNode,
    ) -> None:
        self._schema = schema
        self._definition = definition
        self._node = node
        self._given = {argument.name.value: argument for argument in node.arguments or ()}
        self._fixed: dict[str, Any] = {}
        self._varying: list[tuple[str, StrawberryArgument]] = []
        for name, argument in zip(definition.args, declared, strict=True):
            if name not in self._given or not isinstance(self._given[name].value, _MAY_HOLD_VARIABLES):
                value = self._convert(name, argument, None)
                if isinstance(value.get(argument.python_name), _IMMUTABLE):
                    self._fixed |= value
                    continue
            self._varying.append((name, argument))

    def values(self, variables: VariableValues) -> dict[str, Any]:
        values = self._fixed.copy()
        for name, argument in self._varying:
            values |= self._convert(name, argument, variables)
        return values

    def _convert(
        self, name: str, argument: StrawberryArgument, variables: VariableValues | None
    ) -> dict[str, Any]:
        """The argument under its Python name; empty if it has neither a value nor a default."""
        coerced: dict[str, Any] = {}
        definition = self._definition.args[name]
        try:
            coerce_argument(coerced, self._node, name, definition, self._given.get(name), variables, None)
        except GraphQLError as error:
            raise BadInput(error.message) from None
        if not coerced:
            return coerced
        scalars, config = self._schema.schema_converter.scalar_registry, self._schema.config
        return {
            argument.python_name: convert_argument(
                coerced[name], argument.type, scalars, config, path=(name,)
            )
        }
