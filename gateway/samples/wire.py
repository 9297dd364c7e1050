"""The pieces of an OpenLineage event, spelt as producers send them."""

import hashlib
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

Json = dict[str, Any]

_PRODUCER = "urn:lineage-gateway:samples"
_SPECIFICATION = "https://openlineage.io/spec"
_SCHEMAS = {
    "columnLineage": "1-2-0/ColumnLineageDatasetFacet",
    "dataQualityAssertions": "1-0-1/DataQualityAssertionsDatasetFacet",
    "documentation": "1-0-1/DocumentationDatasetFacet",
    "errorMessage": "1-0-1/ErrorMessageRunFacet",
    "icebergCommitReport": "1-0-1/IcebergCommitReportOutputDatasetFacet",
    "jobType": "2-0-3/JobTypeJobFacet",
    "nominalTime": "1-0-1/NominalTimeRunFacet",
    "outputStatistics": "1-0-2/OutputStatisticsOutputDatasetFacet",
    "ownership": "1-0-1/OwnershipDatasetFacet",
    "parent": "1-1-0/ParentRunFacet",
    "schema": "1-1-1/SchemaDatasetFacet",
    "sql": "1-0-1/SQLJobFacet",
    "symlinks": "1-0-1/SymlinksDatasetFacet",
    "tags": "1-0-0/TagsDatasetFacet",
    "version": "1-0-1/DatasetVersionDatasetFacet",
}
_SCHEMA_URLS = {name: f"{_SPECIFICATION}/facets/{schema}.json" for name, schema in _SCHEMAS.items()}
_DEFINITIONS = f"{_SPECIFICATION}/2-0-2/OpenLineage.json#/$defs"
_CUSTOM_SCHEMA_URL = f"{_DEFINITIONS}/BaseFacet"
_DIRECT = {"IDENTITY", "TRANSFORMATION", "AGGREGATION"}


class Name(NamedTuple):
    """What identifies a job or a dataset."""

    namespace: str
    name: str

    def json(self, **more: Any) -> Json:
        return {"namespace": self.namespace, "name": self.name, **more}


def facets(**bodies: Json | None) -> Json:
    """Facets by name, each with its producer and schema. Those given as None are left out."""
    return {
        name: {"_producer": _PRODUCER, "_schemaURL": _SCHEMA_URLS.get(name, _CUSTOM_SCHEMA_URL), **body}
        for name, body in bodies.items()
        if body is not None
    }


def job_facets(**bodies: Json | None) -> Json:
    """As `facets`; those that datasets have too get the schema of the job's kind."""
    return {
        name: facet | {"_schemaURL": facet["_schemaURL"].replace("DatasetFacet", "JobFacet")}
        for name, facet in facets(**bodies).items()
    }


def schema(columns: Iterable[tuple[str, str]]) -> Json:
    return {"fields": [{"name": name, "type": type_} for name, type_ in columns]}


def input_field(dataset: Name, column: str, subtype: str, *, masking: bool = False) -> Json:
    transformation: Json = {"type": "DIRECT" if subtype in _DIRECT else "INDIRECT", "subtype": subtype}
    if masking:
        transformation["masking"] = True
    return dataset.json(field=column, transformations=[transformation])


def column_lineage(input_fields: Mapping[str, Sequence[Json]]) -> Json:
    return {"fields": {column: {"inputFields": fields} for column, fields in input_fields.items()}}


def run_id(job: Name, time: datetime) -> str:
    """A version 7 UUID that the job and the time decide, so that sending a sample again adds nothing."""
    noise = int.from_bytes(hashlib.sha256(f"{job.namespace} {job.name} {time}".encode()).digest()[:10])
    milliseconds = int(time.timestamp() * 1000) % 2**48
    return str(uuid.UUID(int=milliseconds << 80 | noise & ~(0xF << 76 | 3 << 62) | 7 << 76 | 2 << 62))


def parent(job: Name, time: datetime) -> Json:
    return {"run": {"runId": run_id(job, time)}, "job": job.json()}


def job_event(time: datetime, job: Json, inputs: Sequence[Json] = (), outputs: Sequence[Json] = ()) -> Json:
    return {
        "eventTime": time.isoformat(timespec="milliseconds"),
        "producer": _PRODUCER,
        "schemaURL": f"{_DEFINITIONS}/JobEvent",
        "job": job,
        "inputs": list(inputs),
        "outputs": list(outputs),
    }


def run_event(
    event_type: str,
    time: datetime,
    run: Json,
    job: Json,
    inputs: Sequence[Json] = (),
    outputs: Sequence[Json] = (),
) -> Json:
    described = job_event(time, job, inputs, outputs)
    return {"eventType": event_type, "run": run, **described, "schemaURL": f"{_DEFINITIONS}/RunEvent"}
