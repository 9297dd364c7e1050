"""Drift: how the fields that jobs report differ from the registered ones, spelling aside."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from gateway.registry.faults import MAX_DEPTH
from gateway.registry.spellings import NESTED, Shape, read_type
from gateway.registry.structure import ELEMENT
from graph_store.model.versions import ChangeKind, FieldChange

Columns = Iterable[tuple[str, str | None]]


@dataclass(frozen=True, slots=True)
class _Store:
    """What the system that holds a dataset cannot tell apart."""

    merged: tuple[frozenset[str], ...] = ()
    reports_arrays_as_elements: bool = False


_INTEGERS = frozenset({"byte", "short", "integer", "long"})
_FLOATS = frozenset({"float", "double"})
_NO_TINYINT = _Store((frozenset({"byte", "short"}),))
_STORES = {
    "bigquery": _Store((_INTEGERS, _FLOATS, frozenset({"struct", "map"})), reports_arrays_as_elements=True),
    "snowflake": _Store((_INTEGERS, _FLOATS, *(frozenset({"variant", kind}) for kind in NESTED))),
    "postgres": _NO_TINYINT,
    "redshift": _NO_TINYINT,
}
_ELEMENT_NAMES = (ELEMENT, "element")


def same_type(a: str | None, b: str | None, namespace: str = "") -> bool:
    """Whether two spellings can mean one type. This is not transitive: `numeric` is any decimal."""
    first, second = read_type(a), read_type(b)
    comparison = _Comparison(namespace)
    return not any(comparison.field("", "", first, second)) or not any(
        comparison.field("", "", second, first)
    )


def drift(registered: Columns, reported: Columns, namespace: str = "") -> list[FieldChange]:
    """The changes that lead from the registered (name, type) pairs to the reported ones.

    `namespace` is the dataset's. It tells BigQuery's 64-bit INTEGER from Spark's 32-bit one, and the like.
    """
    columns = list(reported)
    changes = _Comparison(namespace).parts("", "", _tree(registered), _tree(columns))
    if any(spelling for _, spelling in columns):
        return list(changes)
    # A list without a single type comes from documentation (dbt with no catalog), which may skip columns.
    return [change for change in changes if change.kind != ChangeKind.REMOVED]


def _tree(columns: Columns) -> Shape:
    """Dotted names as a tree. A parent that is not listed has no spelling; an untyped field's is empty."""
    root = Shape()
    for name, spelling in columns:
        *ancestors, last = name.split(".", MAX_DEPTH)
        parent = root
        for step in ancestors:
            if parent.sealed:
                break
            parent = parent.parts.get(step) or parent.parts.setdefault(step, Shape())
        if not parent.sealed:
            shape = read_type(spelling or "")
            if last in parent.parts and not shape.sealed:
                shape.parts = parent.parts[last].parts
            parent.parts[last] = shape
    return root


class _Comparison:
    """Walks two trees together. Each side keeps its own name for a field, as their letter case may differ."""

    def __init__(self, namespace: str) -> None:
        self._store = _STORES.get(namespace.partition(":")[0].lower(), _Store())

    def parts(self, old_prefix: str, new_prefix: str, before: Shape, after: Shape) -> Iterator[FieldChange]:
        partners = _pair(before.parts, after.parts)
        for name, old in before.parts.items():
            if name in partners:
                partner = partners[name]
                yield from self.field(old_prefix + name, new_prefix + partner, old, after.parts[partner])
            else:
                for gone, spelling in _listed(old_prefix + name, old):
                    yield FieldChange(gone, ChangeKind.REMOVED, spelling, None)
        taken = set(partners.values())
        for name, new in after.parts.items():
            if name not in taken:
                for added, spelling in _listed(new_prefix + name, new):
                    yield FieldChange(added, ChangeKind.ADDED, None, spelling)

    def field(self, old_name: str, new_name: str, before: Shape, after: Shape) -> Iterator[FieldChange]:
        if "array" in before.kinds and (element := self._element(new_name, after)):
            if ELEMENT in before.parts:
                yield from self.field(f"{old_name}.{ELEMENT}", element[0], before.parts[ELEMENT], element[1])
            return
        agree = self._agree(before, after)
        if not agree:
            yield FieldChange(old_name, ChangeKind.RETYPED, before.spelling, after.spelling)
        # A nested type with nothing listed inside it says nothing of its fields. Beneath a plain type
        # there can only be columns with a dot in their names, which are compared like any other.
        if not (before.kinds | after.kinds) & NESTED or (agree and before.parts and after.parts):
            yield from self.parts(f"{old_name}.", f"{new_name}.", before, after)

    def _element(self, name: str, after: Shape) -> tuple[str, Shape] | None:
        """What stands for an array's element in a reported field, if that field can be an array."""
        if after.kinds and "array" not in after.kinds:
            return (name, after) if self._store.reports_arrays_as_elements else None
        if len(after.parts) == 1:
            [(step, element)] = after.parts.items()
            if step in _ELEMENT_NAMES:
                return f"{name}.{step}", element
        return name, replace(after, kinds=frozenset())

    def _agree(self, before: Shape, after: Shape) -> bool:
        if not before.kinds or not after.kinds:
            return True
        if before.digits and after.digits:
            return before.digits == after.digits
        return bool(before.kinds & after.kinds) or any(
            before.kinds & merged and after.kinds & merged for merged in self._store.merged
        )


def _pair(before: dict[str, Shape], after: dict[str, Shape]) -> dict[str, str]:
    """Each name's partner: the same name, or else an unclaimed one that differs only in letter case."""
    unclaimed = {name.casefold(): name for name in after if name not in before}
    partners = {}
    for name in before:
        partner = name if name in after else unclaimed.pop(name.casefold(), None)
        if partner is not None:
            partners[name] = partner
    return partners


def _listed(name: str, shape: Shape) -> Iterator[tuple[str, str | None]]:
    """A field and those that were listed beneath it."""
    if shape.spelling is not None:
        yield name, shape.spelling or None
    if not shape.sealed:
        for step, part in shape.parts.items():
            yield from _listed(f"{name}.{step}", part)
