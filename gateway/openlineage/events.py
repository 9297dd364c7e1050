"""Checks one OpenLineage event, masks its secrets and turns it into the store's `Event`."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import msgspec

from gateway.openlineage import documents, wire
from gateway.openlineage.facets import read_facets, read_mention, read_run, read_time, text_at
from gateway.openlineage.masking import mask, may_hold_secret
from gateway.settings import Settings
from graph_store.errors import BadInput, LimitExceeded
from graph_store.model.events import Event, EventType, Mention
from graph_store.model.keys import KEY_WIDTH, encode_time, job_ref, now


def read_event(source: Any, settings: Settings) -> Event:
    """From parsed JSON or `msgspec.Raw`. The error for a bad event names the JSON path at fault."""
    depth = settings.max_json_depth
    document = documents.load(source, depth) if isinstance(source, msgspec.Raw) else source
    try:
        payload = documents.canonical(document, depth)
    except TypeError:
        for path, name in _names(_envelope(document)):
            if documents.SURROGATE.search(name):
                raise BadInput(
                    f"The text at `{path}` holds a lone surrogate, which is not Unicode."
                ) from None
        document = documents.writable(document, depth)
        payload = documents.canonical(document)
    if may_hold_secret(payload):
        document = mask(document)
        payload = documents.canonical(document)
    said = _envelope(document)
    for path, name in _names(said):
        if len(name) > settings.max_name_length:
            raise LimitExceeded(
                f"The text at `{path}` is longer than {settings.max_name_length} characters "
                "(GATEWAY_MAX_NAME_LENGTH)."
            )
    return _event(said, payload, _time(said, settings))


def _envelope(document: Any) -> wire.Event:
    try:
        return msgspec.convert(document, wire.Event)
    except msgspec.ValidationError as error:
        message = str(error).replace("`str` of length >= 1", "text that is not empty")
        problem, _, path = message.partition(" - at ")
        path = path.strip("`") or "$"
        if problem.startswith("Object missing"):
            raise BadInput(f"The event has no `{path}.{problem.split('`')[1]}`.") from None
        raise BadInput(f"{problem} at `{path}`.") from None
    except UnicodeEncodeError:
        raise BadInput("A key at `$` holds a lone surrogate, which is not Unicode.") from None


def _names(said: wire.Event) -> Iterator[tuple[str, str]]:
    named: list[tuple[str, wire.Named | None]] = [("$.job", said.job), ("$.dataset", said.dataset)]
    named += [(f"$.inputs[{index}]", dataset) for index, dataset in enumerate(said.inputs or ())]
    named += [(f"$.outputs[{index}]", dataset) for index, dataset in enumerate(said.outputs or ())]
    for path, thing in named:
        if thing:
            yield path + ".namespace", thing.namespace
            yield path + ".name", thing.name
    if said.run:
        yield "$.run.runId", said.run.run_id


def _time(said: wire.Event, settings: Settings) -> int:
    try:
        at = read_time(said.event_time)
    except (ValueError, OverflowError):
        raise BadInput("Expected an ISO 8601 time, such as 2026-03-25T10:00:00Z, at `$.eventTime`.") from None
    if at > now() + settings.max_future_hours * 3_600_000_000:
        raise BadInput(
            f"The time at `$.eventTime` is more than {settings.max_future_hours:g} hours ahead "
            "(GATEWAY_MAX_FUTURE_HOURS). Check the producer's clock."
        )
    return at


def _type(said: wire.Event) -> EventType:
    try:
        return EventType[(said.event_type or "OTHER").upper()]
    except KeyError:
        raise BadInput(f"Expected one of {', '.join(EventType.__members__)} at `$.eventType`.") from None


def _event(said: wire.Event, payload: bytes, at: int) -> Event:
    type_ = _type(said)
    stamp = f"{encode_time(at)}{type_:d}{sha256(payload).hexdigest()[:KEY_WIDTH]}"
    if said.dataset and not (said.job and said.run):
        dataset = read_mention(said.dataset, None)
        return Event(stamp, at, type_, payload, dataset.ref, dataset=dataset)
    if not said.job:
        raise BadInput("The event has no `$.job`" + ("." if said.run else " and no `$.dataset`."))
    job = job_ref(said.job.namespace, said.job.name)
    event = Event(stamp, at, type_, payload, job, read_facets(job, said.job.facets))
    event.run = read_run(job, said.run) if said.run else None
    event.inputs = [read_mention(dataset, dataset.input_facets) for dataset in said.inputs or ()]
    # dbt's tests name audit tables that do not exist.
    if (text_at(said.job.facets, "jobType", "jobType") or "").upper() != "TEST":
        event.outputs = [read_mention(dataset, dataset.output_facets) for dataset in said.outputs or ()]
    event.inputs += [Mention(output.renamed_from) for output in event.outputs if output.renamed_from]
    return event
