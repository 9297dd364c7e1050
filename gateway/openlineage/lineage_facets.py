"""Reads the `columnLineage` facet and the explicit `lineage` facet."""

from collections.abc import Callable

import msgspec

from gateway.openlineage import wire
from graph_store.model.events import ColumnLineage, ColumnLink, Facet, LineageEntry, Transformation
from graph_store.model.keys import DATASET, Ref, dataset_ref, job_ref


def read_column_lineage(facet: Facet, said: wire.ColumnLineage) -> None:
    fields, wide = said.fields or {}, said.dataset or []
    if not fields and not wide:
        return
    names = {(s.namespace, s.name) for field in fields.values() for s in field.input_fields or ()}
    names.update((source.namespace, source.name) for source in wide)
    refs = {name: dataset_ref(*name) for name in sorted(names)}

    def link(source: wire.InputField, target: str | None, legacy: wire.OutputField | None) -> ColumnLink:
        how = _transformations(source.transformations) or _legacy(legacy)
        return ColumnLink(refs[source.namespace, source.name].key, source.field, target, how)

    raw = facet.raw

    def meaning() -> ColumnLineage:
        # Read again from the text, so that a remembered facet does not hold on to its parsed form.
        said = msgspec.json.decode(raw, type=wire.ColumnLineage)
        fields, wide = said.fields or {}, said.dataset or []
        columns = list(fields)
        links = [link(s, name, fields[name]) for name in columns for s in fields[name].input_fields or ()]
        return ColumnLineage(columns, links + [link(source, None, None) for source in wide])

    facet.meaning, facet.names, facet.dataset_wide = meaning, tuple(refs.values()), bool(wide)


def read_job_lineage(facet: Facet, said: wire.JobLineage, job: Ref) -> None:
    _read_entries(facet, said.entries, job)


def read_dataset_lineage(facet: Facet, said: wire.LineageEntry, dataset: Ref) -> None:
    # `inputs: []` says that nothing feeds it; leaving both out says nothing.
    if said.inputs is not None or said.fields:
        said.type, said.namespace, said.name = "DATASET", dataset.namespace, dataset.name
        _read_entries(facet, [said], None)


def _read_entries(facet: Facet, entries: list[wire.LineageEntry], job: Ref | None) -> None:
    names: dict[str, Ref] = {}

    def key(source: wire.LineageSource) -> str:
        if source.namespace and source.name:
            ref = (job_ref if source.type == "JOB" else dataset_ref)(source.namespace, source.name)
        elif job and source.type == "JOB" and not source.namespace and not source.name:
            ref = job
        else:
            raise ValueError("an entry needs both a namespace and a name")
        names[ref.key] = ref
        return ref.key

    read = [_entry(entry, key) for entry in entries]
    facet.meaning, facet.names = lambda: read, tuple(names.values())


def _entry(entry: wire.LineageEntry, key: Callable[[wire.LineageSource], str]) -> LineageEntry:
    target = key(entry)
    fields = (entry.fields or {}) if target[0] == DATASET else {}
    feeding: list[tuple[wire.LineageSource, str | None]] = [(source, None) for source in entry.inputs or ()]
    feeding += [(source, column) for column in sorted(fields) for source in fields[column].inputs or ()]
    links = [
        ColumnLink(key(source), source.field, column, _transformations(source.transformations))
        for source, column in feeding
        if source.field and source.type == "DATASET" and target[0] == DATASET
    ]
    return LineageEntry(
        target, sorted({key(source) for source, _ in feeding}), ColumnLineage(sorted(fields), links)
    )


def _transformations(said: list[wire.Transformation] | None) -> tuple[Transformation, ...]:
    return tuple(
        [
            Transformation(
                step.type.upper(), step.subtype or None, step.description or None, bool(step.masking)
            )
            for step in said or ()
        ]
    )


def _legacy(field: wire.OutputField | None) -> tuple[Transformation, ...]:
    """Airflow sends the deprecated fields beside `transformations: []`."""
    if field is None or not (field.transformation_type or field.transformation_description):
        return ()
    masked = (field.transformation_type or "").upper() == "MASKED"
    subtype = "TRANSFORMATION" if masked else field.transformation_type or None
    return (Transformation("DIRECT", subtype, field.transformation_description or None, masked),)
