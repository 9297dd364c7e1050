"""Reads Spark's StructType JSON, as `df.schema.json()` writes it."""

import re
from typing import Any

from gateway.registry.faults import Fault, check_extent, quote
from gateway.registry.json_document import expect, name_of, optional, required
from gateway.registry.spellings import read_type
from gateway.registry.structure import DataType, Member, array_of, decimal_of, map_of, struct_of

_ATOMIC = re.compile(
    r"""string | boolean | binary | byte | short | integer | long | float | double | variant | void
      | date | timestamp | timestamp_ntz | time\([0-9]\) | (var)?char\([0-9]{1,10}\)
      | string\ collate\ \w{1,100} | (geometry|geography)\([\w:,]{1,100}\)
      | interval(\ (year(\ to\ month)? | month | day(\ to\ (hour|minute|second))?
                  | hour(\ to\ (minute|second))? | minute(\ to\ second)? | second))?""",
    re.VERBOSE,
)
_DECIMAL = re.compile(r"decimal\(([0-9]{1,9}),(-?[0-9]{1,9})\)")
_SYNONYMS = {"null": "void", "timestamp_ltz": "timestamp", "decimal": "decimal(10,0)"}
_KEYS = {
    "field": ("name", "type", "nullable", "metadata"),
    "struct": ("type", "fields"),
    "array": ("type", "elementType", "containsNull"),
    "map": ("type", "keyType", "valueType", "valueContainsNull"),
    "udt": ("type", "class", "pyClass", "serializedClass", "sqlType"),
}


def read(document: Any) -> DataType:
    kind = required(expect(document, dict, "$"), "type", "$")
    if not isinstance(kind, str) or kind.lower() != "struct":
        raise Fault("$.type", f"a Spark schema's type is 'struct', not {quote(kind)}")
    return _type(document, "$", 0)


def _type(node: Any, path: str, depth: int) -> DataType:
    check_extent(path, depth)
    if isinstance(node, str):
        return _atomic(node, path)
    if not isinstance(node, dict):
        raise Fault(path, "a type is a name such as 'string', or an object for a struct, array or map")
    kind = expect(required(node, "type", path), str, f"{path}.type").lower()
    if kind not in ("struct", "array", "map", "udt"):
        raise Fault(f"{path}.type", f"expected 'struct', 'array', 'map' or 'udt', found {quote(kind)}")
    _check_keys(node, kind, path)

    def inner(key: str) -> DataType:
        return _type(required(node, key, path), f"{path}.{key}", depth + 1)

    if kind == "array":
        return array_of(inner("elementType"), optional(node, "containsNull", True, path), path)
    if kind == "map":
        nullable = optional(node, "valueContainsNull", True, path)
        return map_of(inner("keyType"), inner("valueType"), nullable, path)
    if kind == "udt":
        inner("sqlType")
        return DataType(_class_type_name(node, path), definition=node)
    members = []
    for index, field in enumerate(expect(required(node, "fields", path), list, f"{path}.fields")):
        members.append(_field(field, f"{path}.fields[{index}]", depth + 1))
        check_extent(path, depth, len(members))
    return struct_of(members)


def _field(node: Any, path: str, depth: int) -> Member:
    name = name_of(expect(node, dict, path), path)
    data_type = _type(required(node, "type", path), f"{path}.type", depth)
    _check_keys(node, "field", path)
    nullable = optional(node, "nullable", True, path)
    return Member(name, data_type, nullable, path, optional(node, "metadata", {}, path))


def _check_keys(node: dict[str, Any], kind: str, path: str) -> None:
    """A misspelt `nullable` would otherwise pass as its default."""
    for key in node:
        if key not in _KEYS[kind]:
            raise Fault(path, f"{quote(key)} is not a key of a Spark {kind} ({', '.join(_KEYS[kind])})")


def _atomic(spelling: str, path: str) -> DataType:
    name = re.sub(r" ?([(),]) ?", r"\1", " ".join(spelling.lower().split()))
    name = _SYNONYMS.get(name, name)
    if _ATOMIC.fullmatch(name):
        return DataType(name)
    if decimal := _DECIMAL.fullmatch(name):
        return decimal_of(int(decimal[1]), int(decimal[2]), path)
    meant = min(read_type(name[:100]).kinds, default="")
    if meant in ("struct", "array", "map"):
        raise Fault(path, f'{quote(spelling)} must be written as an object: {{"type": "{meant}", …}}')
    hint = f"; Spark's JSON calls it {meant!r}" if _ATOMIC.fullmatch(meant) else ""
    raise Fault(path, f"{quote(spelling)} is not a Spark type{hint}")


def _class_type_name(node: dict[str, Any], path: str) -> str:
    """Spark's `typeName` for a user-defined type: `vector` for `org.apache.spark.ml.linalg.VectorUDT`."""
    class_name = optional(node, "class", "", path) or optional(node, "pyClass", "", path)
    return class_name.rpartition(".")[2].removesuffix("Type").removesuffix("UDT").lower() or "udt"
