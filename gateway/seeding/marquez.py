"""Reads the raw events of a running Marquez.

It orders them by time alone, so its `offset` skips and repeats events that share a time, and shifts as events
arrive or expire. Each request here starts at the time that the last one reached instead.
"""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, Self

import httpx

from gateway.seeding.splitter import Event, Place
from graph_store.errors import BadInput, SetupError, Unavailable

PAGE_EVENTS = 200
# Left to itself, Marquez lists only what lies between 1970 and 2030.
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
# PostgreSQL rounds a time to this, where Python cuts it short.
_TICK = timedelta(microseconds=1)
_EXAMPLE = "http://localhost:5000"


class _Listed(NamedTuple):
    time: datetime
    job: str
    json: bytes


class Marquez:
    """Its run events, oldest first. The `size` and `position` are in events."""

    def __init__(self, url: str, since: str | None = None) -> None:
        base = _base_url(url)
        self._name = str(base.copy_with(userinfo=b"")).rstrip("/")
        self._since = _EARLIEST if since is None else _since(since)
        remote = base.host not in ("127.0.0.1", "localhost", "::1")
        self._http = httpx.Client(base_url=base, timeout=httpx.Timeout(600, connect=10), trust_env=remote)
        self.size = self.position = 0

    def __enter__(self) -> Self:
        self.size = self._count()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def __iter__(self) -> Iterator[Event]:
        seen: Counter[_Listed] = Counter()
        for page in self._overlapping_pages():
            listed = Counter(page)
            for event in (listed - seen).elements():
                self.position += 1
                yield Event(Place(f"{event.job!r} at {event.time.isoformat()}"), event.json)
            if page:
                reached = page[-1].time
                seen = Counter(
                    {e: count for e, count in (seen | listed).items() if reached - e.time <= _TICK}
                )

    def left_behind(self) -> Iterator[str]:
        """Sentences on what a finished copy lacks."""
        total = self._count()
        if total > self.size:
            yield (
                f"Marquez gained {total - self.size:,} events during the copy."
                " Run it again once producers have stopped sending there."
            )
        elif total > self.position:
            yield (
                f"Marquez holds {total - self.position:,} more events than it lists:"
                " its API does not give out job and dataset events."
            )
        yield (
            "Not copied, as they are not run events: tags, descriptions and deletions made in Marquez,"
            " and whatever was written through its other endpoints."
        )

    def _overlapping_pages(self) -> Iterator[list[_Listed]]:
        # Marquez counts the whole range for every page, so the range is kept to a few pages' worth.
        after, span, limit = self._since, _LATEST - self._since, PAGE_EVENTS
        while after < _LATEST:
            span = min(span, _LATEST - after)
            page, _ = self._list(after, after + span, limit)
            yield page
            if len(page) < limit:
                after, span, limit = after + span, span * 8, PAGE_EVENTS
            elif page[-1].time > after:
                after, span, limit = page[-1].time, 4 * abs(page[-1].time - page[0].time) + _TICK, PAGE_EVENTS
            else:
                # A whole page shares one time. Only a single answer is sure to hold all such events.
                limit *= 2

    def _count(self) -> int:
        return self._list(self._since, _LATEST, limit=0)[1]

    def _list(self, after: datetime, before: datetime, limit: int) -> tuple[list[_Listed], int]:
        """The first run events of [after, before), and how many events of all kinds it has."""
        query = {"after": after.isoformat(), "before": before.isoformat(), "sortDirection": "asc"}
        try:
            response = self._http.get("api/v1/events/lineage", params={**query, "limit": limit})
        except httpx.RequestError as error:
            raise Unavailable(f"Marquez does not answer at {self._name} ({error}).") from None
        status = f"{self._name} answered {response.status_code} {response.reason_phrase}"
        if response.is_server_error:
            raise Unavailable(f"{status} for the events from {query['after']} on. Marquez's log says why.")
        try:
            answer = json.loads(response.content, object_hook=_without_nulls)
            return list(map(_listed, answer["events"])), int(answer["totalCount"])
        except (ValueError, LookupError, TypeError):
            raise SetupError(
                f"{status}, and no list of events. --from-marquez must be Marquez's API, such as {_EXAMPLE}."
            ) from None


def _without_nulls(members: dict[str, Any]) -> dict[str, Any]:
    """Marquez adds a null for each facet and field that it knows of and the producer did not send."""
    return {key: value for key, value in members.items() if value is not None}


def _listed(event: dict[str, Any]) -> _Listed:
    time = datetime.fromisoformat(event["eventTime"].partition("[")[0])
    return _Listed(time, event["job"]["name"], json.dumps(event, separators=(",", ":")).encode())


def _base_url(url: str) -> httpx.URL:
    try:
        base = httpx.URL(url.strip().rstrip("/").removesuffix("/lineage").removesuffix("/api/v1"))
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host or (base.port or 0) > 65535:
        raise SetupError(f"--from-marquez must be an address such as {_EXAMPLE}.")
    return base


def _since(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise BadInput(f"--since must be a time such as 2026-03-01T12:00:00Z, not {text!r}.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
