"""Serves facets as JSON: those of jobs and datasets from their blobs, and a run's from its raw events."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import orjson

from gateway.api.context import Context
from gateway.api.execution import JSON
from gateway.openlineage.documents import ANY_DEPTH, canonical, load, writable
from graph_store.allowance import spend
from graph_store.blobs import raw_facets
from graph_store.database import Runs
from graph_store.reading.history import payloads

# Finds a map of facets in a raw event.
Finder = Callable[[dict[str, Any]], Iterable[object]]


def _chosen(places: Mapping[str, str], names: list[str] | None) -> dict[str, str]:
    return {
        name: places[name] for name in sorted(places) if places[name] and (names is None or name in names)
    }


async def from_blobs(
    context: Context, owners: Sequence[Mapping[str, str]], names: list[str] | None
) -> list[JSON]:
    """Each owner gives the blob of each of its facets."""
    chosen = [_chosen(blobs, names) for blobs in owners]
    keys = list({blob for blobs in chosen for blob in blobs.values()})
    raw = dict(zip(keys, await context.load(raw_facets, keys), strict=True))
    return [
        JSON({name: orjson.Fragment(text) for name, blob in blobs.items() if (text := raw[blob])})
        for blobs in chosen
    ]


async def _parsed_events(database: Runs, stamps: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {stamp: load(text, ANY_DEPTH) for stamp, text in (await payloads(database, stamps)).items()}


async def from_events(
    context: Context, owners: Sequence[tuple[Mapping[str, str], Finder]], names: list[str] | None
) -> list[JSON]:
    """Each owner gives the stamp of the event that has each of its facets, and where they are in it."""
    chosen = [_chosen(stamps, names) for stamps, _ in owners]
    keys = list({stamp for stamps in chosen for stamp in stamps.values()})
    parsed = await context.load(_parsed_events, keys)
    events = {stamp: event for stamp, event in zip(keys, parsed, strict=True) if event}
    answers = []
    for stamps, (_, find) in zip(chosen, owners, strict=True):
        facets = {
            name: found[name]
            for name, stamp in stamps.items()
            if stamp in events
            for found in find(events[stamp])
            if isinstance(found, dict) and name in found
        }
        kept = {name: facet for name, facet in facets.items() if facet is not None and not _is_deleted(facet)}
        text = canonical(writable(kept, ANY_DEPTH))
        spend(len(text))
        # A copy, as orjson's own holds on to a buffer many times its length.
        answers.append(JSON(orjson.Fragment(bytes(memoryview(text)))))
    return answers


def _is_deleted(facet: object) -> bool:
    return isinstance(facet, dict) and facet.get("_deleted") is True
