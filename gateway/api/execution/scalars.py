"""The API's own scalars, and the schema that knows them."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any, NewType

import isodate
import orjson
import strawberry
from graphql import GraphQLError, GraphQLInputObjectType, ValueNode, value_from_ast_untyped
from graphql.pyutils import inspect
from strawberry.scalars import JSON as JSON
from strawberry.schema.config import StrawberryConfig
from strawberry.types.scalar import ScalarDefinition

DateTime = NewType("DateTime", int)
"""Microseconds since the epoch."""
Duration = NewType("Duration", str)
"""ISO 8601 text in upper case, which `isodate.parse_duration` accepts."""
Long = NewType("Long", int)
Date = date

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
LONG_RANGE = range(-(2**63), 2**63)
DATE_TIME_RANGE = range((datetime.min - _EPOCH) // _MICROSECOND, (datetime.max - _EPOCH) // _MICROSECOND + 1)


def _refusal(value: object, expected: str) -> GraphQLError:
    return GraphQLError(f"{inspect(value)} is not {expected}.")


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError
    return value.strip().upper()


def _parse_date_time(value: object) -> int:
    try:
        moment = datetime.fromisoformat(_text(value))
        if moment.tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise _refusal(value, "an ISO 8601 time, such as 2027-01-02T10:00:00Z") from None
    return (moment - _EPOCH) // _MICROSECOND


def format_date_time(microseconds: int) -> str:
    return (_EPOCH + _MICROSECOND * microseconds).isoformat() + "Z"


def _parse_date(value: object) -> date:
    try:
        return date.fromisoformat(_text(value))
    except ValueError:
        raise _refusal(value, "an ISO 8601 date, such as 2027-01-02") from None


def _parse_duration(value: object) -> str:
    try:
        text = _text(value)
        isodate.parse_duration(text)
        # isodate also takes a sign, and a T with nothing after it.
        if not text.startswith("P") or text.endswith("T"):
            raise ValueError
    except (ValueError, ArithmeticError):
        raise _refusal(value, "an unsigned ISO 8601 duration, such as P30D or PT6H") from None
    return text


def _long(value: object) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int or value not in LONG_RANGE:
        raise _refusal(value, "a whole number that fits 64 bits")
    return value


def _json_literal(node: ValueNode, variables: dict[str, Any] | None = None) -> object:
    value = value_from_ast_untyped(node, variables)
    try:
        orjson.dumps(value, default=str)
    except orjson.JSONEncodeError as error:
        raise GraphQLError(f"The value cannot be kept as JSON: {error}.") from None
    return value


_SCALARS: dict[object, ScalarDefinition] = {
    DateTime: strawberry.scalar(
        name="DateTime",
        description="ISO 8601. Input without a zone is UTC; output is UTC.",
        serialize=format_date_time,
        parse_value=_parse_date_time,
    ),
    Date: strawberry.scalar(
        name="Date",
        description="An ISO 8601 date, such as 2027-01-02.",
        serialize=date.isoformat,
        parse_value=_parse_date,
    ),
    Duration: strawberry.scalar(
        name="Duration",
        description="ISO 8601, such as P30D or P6M.",
        serialize=str,
        parse_value=_parse_duration,
    ),
    Long: strawberry.scalar(
        name="Long", description="A 64-bit count, as a JSON number.", serialize=_long, parse_value=_long
    ),
    JSON: strawberry.scalar(
        name="JSON",
        description="Any JSON value.",
        parse_value=lambda value: value,
        parse_literal=_json_literal,
    ),
}


def build_schema(
    query: type, mutation: type | None = None, subscription: type | None = None, types: Iterable[type] = ()
) -> strawberry.Schema:
    """A schema for a `Runner`. `types` are those that no field names, as only an interface leads to them."""
    config = StrawberryConfig(scalar_map=_SCALARS)
    schema = strawberry.Schema(query, mutation, subscription, types=types, config=config)
    # Strawberry checks @oneOf in its own pipeline only, and never tells graphql-core's validation of it.
    for concrete in schema.schema_converter.type_map.values():
        if isinstance(concrete.implementation, GraphQLInputObjectType):
            concrete.implementation.is_one_of = getattr(concrete.definition, "is_one_of", False)
    return schema
