"""Reads the facets of runs, jobs and datasets. One that is malformed is kept, and not interpreted."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import msgspec

from gateway.cache import SizedCache
from gateway.openlineage import wire
from gateway.openlineage.documents import canonical
from gateway.openlineage.lineage_facets import read_column_lineage, read_dataset_lineage, read_job_lineage
from gateway.openlineage.statistics_facets import read_figures
from graph_store.model.events import Check, Facet, Field, Label, Mention, RunReport
from graph_store.model.keys import JOB, Ref, dataset_ref, digest, job_ref, run_key

W = TypeVar("W", bound=wire.Wire)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_ZONE_NAME = re.compile(r"\[[^\[\]]*\]$")
_TEXT_FIELDS = {"documentation": "description", "sourceCodeLocation": "url", "jobType": "processingType"}
_ABOUT_THE_MENTION = {
    "symlinks",
    "lifecycleStateChange",
    "dataQualityAssertions",
    "version",
    "icebergCommitReport",
}
# Flink's default catalog lives only as long as one job, so its names join nothing.
_LOCAL_NAMES = "default_catalog."
# A job sends the same facets with every event of every run, and each is read only the first time.
_KNOWN: SizedCache[Facet] = SizedCache(32 * 2**20)


def read_time(text: str) -> int:
    """Microseconds since 1970. No zone means UTC, and Java's `[Europe/London]` suffix is ignored."""
    moment = datetime.fromisoformat(_ZONE_NAME.sub("", text.strip()).upper())
    return (
        (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC) - _EPOCH
    ) // _MICROSECOND


def text_at(value: object, *path: str) -> str | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return str(value) if type(value) in (str, int) and value != "" else None


def read_run(job: Ref, run: wire.Run) -> RunReport:
    facets = _map(run.facets)
    report = RunReport(run_key(job.key, run.run_id), run.run_id, list(facets))
    if parent := _shaped(facets.get("parent"), wire.Parent) or _shaped(facets.get("parentRun"), wire.Parent):
        report.parent = job_ref(parent.job.namespace, parent.job.name), parent.run.run_id
    if nominal := _shaped(facets.get("nominalTime"), wire.NominalTime):
        report.nominal = _optional_time(nominal.nominal_start_time), _optional_time(nominal.nominal_end_time)
    report.error = text_at(facets, "errorMessage", "message") or text_at(facets, "spark.exception", "message")
    report.dag_run = text_at(facets, "airflow", "dagRun", "run_id")
    return report


def read_facets(owner: Ref, facets: object) -> dict[str, Facet]:
    read = _map(facets).items()
    return {name: facet for name, said in read if said is not None and (facet := _facet(owner, name, said))}


def read_mention(dataset: wire.Dataset, access_facets: object) -> Mention:
    ref = dataset_ref(dataset.namespace, dataset.name)
    own, access = _map(dataset.facets), _map(access_facets)
    mention = Mention(ref, read_facets(ref, own), list(access))
    facets = own | access  # producers disagree on where some facets belong
    mention.figures = read_figures(facets)
    if facets.keys().isdisjoint(_ABOUT_THE_MENTION):
        return mention
    if symlinks := _shaped(own.get("symlinks"), wire.Symlinks):
        mention.symlinks = [
            (dataset_ref(link.namespace, link.name), (link.type or "").upper())
            for link in symlinks.identifiers
            if not link.name.startswith(_LOCAL_NAMES) and not ref.name.startswith(_LOCAL_NAMES)
        ]
    if lifecycle := _shaped(own.get("lifecycleStateChange"), wire.Lifecycle):
        mention.lifecycle = lifecycle.lifecycle_state_change.upper()
        if mention.lifecycle == "RENAME" and (previous := lifecycle.previous_identifier):
            mention.renamed_from = dataset_ref(previous.namespace, previous.name)
    if checks := _shaped(facets.get("dataQualityAssertions"), wire.Assertions):
        mention.checks = [
            Check(c.name or c.assertion, c.column or None, c.success) for c in checks.assertions
        ]
    mention.snapshot = text_at(own, "version", "datasetVersion") or text_at(
        facets, "icebergCommitReport", "snapshotId"
    )
    return mention


def _facet(owner: Ref, name: str, said: Any) -> Facet | None:
    if type(said) is dict and said.get("_deleted") is True:
        return Facet(b"", "")
    raw = canonical(said)
    key = digest(name.encode() + raw)
    if name == "lineage":  # what it means depends on its owner
        return _read_facet(Facet(raw, key), name, said, owner)
    if known := _KNOWN.get(key):
        return known
    # A copy, as orjson's own holds on to a buffer many times its length.
    facet = _read_facet(Facet(bytes(memoryview(raw)), key), name, said, owner)
    return facet and _KNOWN.add(key, facet)


def _read_facet(facet: Facet, name: str, said: Any, owner: Ref) -> Facet | None:
    raw = facet.raw
    with suppress(msgspec.ValidationError, ValueError):
        if name == "schema":
            if not msgspec.convert(said, wire.Schema).fields:
                return None  # an empty schema is no schema
            facet.meaning = lambda: _fields(msgspec.json.decode(raw, type=wire.Schema))
        elif name == "columnLineage":
            read_column_lineage(facet, msgspec.convert(said, wire.ColumnLineage))
        elif name in _TEXT_FIELDS:
            text = text_at(said, _TEXT_FIELDS[name])
            facet.text = text.upper() if text and name == "jobType" else text
        elif name == "sql" and (query := text_at(said, "query")):
            facet.meaning = lambda: query
        elif name == "ownership":
            owners = msgspec.convert(said, wire.Ownership).owners
            facet.labels = tuple(dict.fromkeys(Label(owner.name, owner.type) for owner in owners))
        elif name == "tags":
            facet.labels = tuple(dict.fromkeys(map(_tag, msgspec.convert(said, wire.Tags).tags)))
        elif name == "lineage" and owner.key[0] == JOB:
            read_job_lineage(facet, msgspec.convert(said, wire.JobLineage), owner)
        elif name == "lineage":
            read_dataset_lineage(facet, msgspec.convert(said, wire.LineageEntry), owner)
    return facet


def _fields(schema: wire.Schema) -> list[Field]:
    return list({field.name: field for field in _flattened(schema.fields or [], "")}.values())


def _flattened(fields: list[wire.SchemaField], prefix: str) -> Iterator[Field]:
    for field in fields:
        yield Field(prefix + field.name, field.type or None, field.description or None)
        if field.fields:
            yield from _flattened(field.fields, f"{prefix}{field.name}.")


def _tag(tag: wire.Tag) -> Label:
    value = tag.value if tag.value is None or isinstance(tag.value, str) else canonical(tag.value).decode()
    return Label(tag.key, value, tag.field or None)


def _map(facets: object) -> dict[str, Any]:
    return facets if isinstance(facets, dict) else {}


def _shaped(said: object, shape: type[W]) -> W | None:
    try:
        return None if said is None else msgspec.convert(said, shape)
    except msgspec.ValidationError:
        return None


def _optional_time(text: str | None) -> int | None:
    try:
        return read_time(text) if text else None
    except (ValueError, OverflowError):
        return None
