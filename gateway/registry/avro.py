"""Reads an Avro schema and maps it to Spark's types, as Spark's Avro source does.

Reading gives a graph in which each named type exists once. Expanding turns that into a tree, and stops
as soon as the tree passes a limit.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import fastavro
from fastavro.schema import SchemaParseException, fullname

from gateway.registry.faults import MAX_NAME_LENGTH, Fault, check_extent, quote, shorten
from gateway.registry.json_document import expect, name_of, optional, required
from gateway.registry.structure import DataType, Member, array_of, decimal_of, map_of, struct_of

_PRIMITIVES = {
    "null": "void",
    "boolean": "boolean",
    "int": "integer",
    "long": "long",
    "float": "float",
    "double": "double",
    "bytes": "binary",
    "string": "string",
}
_PLAIN = {**_PRIMITIVES, "enum": "string", "fixed": "binary"}
_LOGICAL = {
    ("int", "date"): "date",
    ("long", "timestamp-millis"): "timestamp",
    ("long", "timestamp-micros"): "timestamp",
    ("long", "local-timestamp-millis"): "timestamp_ntz",
    ("long", "local-timestamp-micros"): "timestamp_ntz",
}
_WIDENED = {frozenset({"int", "long"}): "long", frozenset({"float", "double"}): "double"}
_CONTENTS = {"array": "items", "map": "values"}
_NAMED = ("record", "error", "enum", "fixed")
_LEAF_KEYS = ("type", "name", "symbols", "size", "logicalType", "precision", "scale")


@dataclass(eq=False, slots=True)
class _Type:
    kind: str
    label: str
    """What tells the branches of a union apart: the full name, or else the kind."""
    leaf: DataType | None = None
    parts: list[_Part] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Part:
    """A record's field, a union's branch, or what an array or map holds."""

    type: _Type
    path: str
    name: str = ""
    doc: str = ""


def read(document: Any) -> DataType:
    if not isinstance(document, dict) or required(document, "type", "$") not in ("record", "error"):
        raise Fault("$", "the top level of an Avro schema must be one record, whose fields are the columns")
    root = _Reader().type(document, "$", "")
    return _Expansion().expand(_Part(root, "$"), 0)[0]


class _Reader:
    """Hands fastavro one definition at a time, since its errors do not say where they arose."""

    def __init__(self) -> None:
        self._named: dict[str, _Type] = {}

    def type(self, node: Any, path: str, namespace: str) -> _Type:
        if isinstance(node, str):
            return self._reference(node, path, namespace)
        if isinstance(node, list):
            return self._union(node, path, namespace)
        if not isinstance(node, dict):
            hint = '; write "null" in quotes' if node is None else ""
            raise Fault(path, f"a type is a name, an object or a union's array{hint}")
        kind = expect(required(node, "type", path), str, f"{path}.type")
        if kind in _CONTENTS:
            inside = f"{path}.{_CONTENTS[kind]}"
            content = self.type(required(node, _CONTENTS[kind], path), inside, namespace)
            return _Type(kind, kind, parts=[_Part(content, inside)])
        if kind in _NAMED:
            return self._define(kind, node, path, namespace)
        if kind in _PRIMITIVES:
            return _Type(kind, kind, _leaf(kind, node, path))
        return self._reference(kind, f"{path}.type", namespace)

    def _reference(self, name: str, path: str, namespace: str) -> _Type:
        if name in _PRIMITIVES:
            return _Type(name, name, DataType(_PRIMITIVES[name]))
        known = self._named.get(fullname({"name": name, "namespace": namespace})) or self._named.get(name)
        if known:
            return known
        if name in _CONTENTS or name in _NAMED:
            raise Fault(path, f'{name!r} must be written as an object: {{"type": "{name}", …}}')
        raise Fault(
            path, f"{quote(name)} is neither an Avro primitive nor a type defined earlier in the file"
        )

    def _union(self, branches: list[Any], path: str, namespace: str) -> _Type:
        parts: dict[str, _Part] = {}
        for index, node in enumerate(branches):
            place = f"{path}[{index}]"
            if isinstance(node, list):
                raise Fault(place, "a union cannot hold another union")
            branch = self.type(node, place, namespace)
            if branch.label in parts:
                raise Fault(place, f"the union already has a branch of type {quote(branch.label)}")
            parts[branch.label] = _Part(branch, place)
        if not parts:
            raise Fault(path, "the union has no branches")
        return _Type("union", "union", parts=list(parts.values()))

    def _define(self, kind: str, node: dict[str, Any], path: str, namespace: str) -> _Type:
        namespace = optional(node, "namespace", namespace, path)
        name = fullname({"name": name_of(node, path), "namespace": namespace})
        if len(name) > MAX_NAME_LENGTH:
            raise Fault(path, f"the name {quote(name)} is over {MAX_NAME_LENGTH:,} characters long")
        if name in self._named or name in _PRIMITIVES:
            raise Fault(path, f"the type {quote(name)} is already defined")
        defined = self._named[name] = _Type(kind, name)
        if kind in _PLAIN:
            defined.leaf = _leaf(kind, node, path)
            return defined
        for index, entry in enumerate(expect(required(node, "fields", path), list, f"{path}.fields")):
            place = f"{path}.fields[{index}]"
            check_extent(place, 0, index + 1)
            field_name = name_of(expect(entry, dict, place), place)
            field_type = self.type(required(entry, "type", place), f"{place}.type", name.rpartition(".")[0])
            defined.parts.append(_Part(field_type, place, field_name, optional(entry, "doc", "", place)))
        return defined


def _leaf(kind: str, node: dict[str, Any], path: str) -> DataType:
    if kind == "enum":
        expect(required(node, "symbols", path), list, f"{path}.symbols")
    logical = optional(node, "logicalType", "", path)
    try:
        fastavro.parse_schema({key: node[key] for key in _LEAF_KEYS if key in node})
    except SchemaParseException as error:
        raise Fault(path, shorten(str(error), 200)) from None
    if logical == "decimal" and kind in ("bytes", "fixed"):
        return decimal_of(node["precision"], node.get("scale", 0), path)
    return DataType(_LOGICAL.get((kind, logical), _PLAIN[kind]))


class _Expansion:
    def __init__(self) -> None:
        self._open_records: set[_Type] = set()
        self._fields = -1  # The root is not one.

    def expand(self, part: _Part, depth: int) -> tuple[DataType, bool]:
        """A part's Spark type, and whether it may be null."""
        self._fields += 1
        check_extent(part.path, depth, self._fields)
        branches = part.type.parts if part.type.kind == "union" else [part]
        present = [branch for branch in branches if branch.type.kind != "null"]
        return self._either(present, depth), len(present) < len(branches)

    def _either(self, branches: list[_Part], depth: int) -> DataType:
        if not branches:
            return DataType("void")
        if len(branches) == 1:
            return self._single(branches[0].type, depth)
        if wider := _WIDENED.get(frozenset(branch.type.kind for branch in branches)):
            return DataType(wider)
        return struct_of(
            [
                Member(f"member{index}", self.expand(branch, depth + 1)[0], True, branch.path)
                for index, branch in enumerate(branches)
            ]
        )

    def _single(self, avro: _Type, depth: int) -> DataType:
        if avro.leaf:
            return avro.leaf
        if avro.kind in _CONTENTS:
            [content] = avro.parts
            held, nullable = self.expand(content, depth + 1)
            if avro.kind == "array":
                return array_of(held, nullable, content.path)
            self._fields += 1
            return map_of(DataType("string"), held, nullable, content.path)
        if avro in self._open_records:
            return struct_of([])
        self._open_records.add(avro)
        members = [
            Member(
                part.name, *self.expand(part, depth + 1), part.path, {"comment": part.doc} if part.doc else {}
            )
            for part in avro.parts
        ]
        self._open_records.remove(avro)
        return struct_of(members)
