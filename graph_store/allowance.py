"""Bounds the raw JSON that one query unpacks, which can be a thousand times the size that is stored."""

from collections.abc import Callable
from contextvars import ContextVar

import zstandard

from graph_store import codec
from graph_store.errors import LimitExceeded

_current: ContextVar["Allowance | None"] = ContextVar("allowance", default=None)


class Allowance:
    """Within it, and in the tasks that start within it, up to `limit` bytes may be spent."""

    __slots__ = ("_token", "limit", "spent")

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.spent = 0

    def __enter__(self) -> None:
        self._token = _current.set(self)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)


def answer_too_large(limit: int) -> LimitExceeded:
    return LimitExceeded(
        f"The answer takes more than {limit:,} bytes (GATEWAY_MAX_ANSWER_BYTES). "
        "Ask for smaller pages, or for `payload`, `facets` and `mermaid` less often."
    )


def spend(size: int) -> None:
    if allowance := _current.get():
        allowance.spent += size
        if allowance.spent > allowance.limit:
            raise answer_too_large(allowance.limit)


def inflated(
    rows: list[tuple[str, bytes]], decompress: Callable[[bytes], bytes] = codec.decompress
) -> dict[str, bytes]:
    """Each key's compressed text, unpacked only if all of them fit."""
    spend(sum(zstandard.frame_content_size(data) for _, data in rows))
    return {key: decompress(data) for key, data in rows}
