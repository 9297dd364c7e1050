"""A cache that is bounded in bytes."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, Protocol, TypeVar


class Weighed(Protocol):
    @property
    def size_bytes(self) -> int: ...


V = TypeVar("V", bound=Weighed)


class SizedCache(Generic[V]):
    """Drops the least recently used values first."""

    def __init__(self, capacity_bytes: int) -> None:
        self._free_bytes = capacity_bytes
        self._values: OrderedDict[Hashable, V] = OrderedDict()

    def get(self, key: Hashable) -> V | None:
        value = self._values.get(key)
        if value is not None:
            self._values.move_to_end(key)
        return value

    def add(self, key: Hashable, value: V) -> V:
        """Keeps a value under a key that `get` did not find."""
        self._values[key] = value
        self._free_bytes -= value.size_bytes
        while self._free_bytes < 0:
            self._free_bytes += self._values.popitem(last=False)[1].size_bytes
        return value
