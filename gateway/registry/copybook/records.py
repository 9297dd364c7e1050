"""Nests a copybook's entries by their levels and turns them into a Spark struct."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from gateway.registry.copybook.entries import FILLER, Entry
from gateway.registry.copybook.pictures import Usage, elementary_type
from gateway.registry.faults import Fault
from gateway.registry.structure import DataType, Member, array_of, struct_of


@dataclass(slots=True)
class _Item:
    entry: Entry
    children: list[_Item] = field(default_factory=list)
    child_names: set[str] = field(default_factory=set)


def build_record(entries: list[Entry]) -> DataType:
    _check_counters(entries)
    filler_numbers = count(1)
    columns = [
        (item.entry, member) for item in _nest(entries) if (member := _member(item, None, filler_numbers))
    ]
    match columns:
        case []:
            raise Fault(entries[0].line, "the copybook holds nothing but FILLER")
        case [(Entry(level=1), Member(type=DataType(name="struct") as record))]:
            return record
    return struct_of([member for _, member in columns])


def _check_counters(entries: list[Entry]) -> None:
    names = {entry.name for entry in entries}
    for entry in entries:
        if entry.occurs and entry.occurs.counter and entry.occurs.counter not in names:
            raise Fault(entry.line, f"{entry.name} depends on {entry.occurs.counter}, which is not defined")


def _nest(entries: list[Entry]) -> list[_Item]:
    top = _Item(Entry(line=0, level=0, name=""))
    open_items = [top]
    for entry in entries:
        level = 1 if entry.level == 77 else entry.level
        while open_items[-1].entry.level >= level:
            open_items.pop()
        parent = open_items[-1]
        if parent.entry.picture:
            raise Fault(
                entry.line, f"{entry.name} is under {parent.entry.name}, which has a PIC and is no group"
            )
        # At the top, what is redefined may be in the program that copies this file.
        if entry.redefines and parent is not top and entry.redefines not in parent.child_names:
            cause = f"{entry.name} redefines {entry.redefines}, which is no earlier item of the same group"
            raise Fault(entry.line, cause)
        item = _Item(entry)
        parent.children.append(item)
        parent.child_names.add(entry.name)
        open_items.append(item)
    return top.children


def _member(item: _Item, group_usage: Usage | None, filler_numbers: Iterator[int]) -> Member | None:
    """None for what makes no column: an elementary FILLER, or a group of nothing else."""
    entry = item.entry
    name = entry.name.replace("-", "_").replace(":", "")
    usage = entry.usage or group_usage
    metadata = {}
    if item.children:
        members = [member for child in item.children if (member := _member(child, usage, filler_numbers))]
        if not members:
            return None
        if name == FILLER:
            name = f"{FILLER}_{next(filler_numbers)}"
        data_type = struct_of(members)
    else:
        data_type, length = elementary_type(entry.picture, usage, entry.line)
        if name == FILLER:
            return None
        if length is not None:
            metadata["maxLength"] = length
    if entry.occurs:
        data_type = array_of(data_type, True, entry.line)
        metadata["minElements"] = entry.occurs.least
        if entry.occurs.most is not None:
            metadata["maxElements"] = entry.occurs.most
    return Member(name, data_type, True, entry.line, metadata)
