"""The parts of OpenLineage's JSON that the gateway interprets, under the specification's own names."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Name = Annotated[str, Meta(min_length=1)]


class Wire(Struct, rename="camel", gc=False):
    pass


class Named(Wire):
    namespace: Name
    name: Name


# Facets are typed loosely here, since a malformed one must not cost the event.
class Dataset(Named):
    facets: Any = None
    input_facets: Any = None
    output_facets: Any = None


class Job(Named):
    facets: Any = None


class Run(Wire):
    run_id: Name
    facets: Any = None


class Event(Wire):
    event_time: str
    event_type: str | None = None
    run: Run | None = None
    job: Job | None = None
    dataset: Dataset | None = None
    inputs: list[Dataset] | None = None
    outputs: list[Dataset] | None = None


class Parent(Wire):
    run: Run
    job: Named


class NominalTime(Wire):
    nominal_start_time: str | None = None
    nominal_end_time: str | None = None


class SchemaField(Wire):
    name: str
    type: str | None = None
    description: str | None = None
    fields: "list[SchemaField] | None" = None


class Schema(Wire):
    fields: list[SchemaField] | None = None


class Transformation(Wire):
    type: str
    subtype: str | None = None
    description: str | None = None
    masking: bool | None = None


class InputField(Named):
    field: str
    transformations: list[Transformation] | None = None


class OutputField(Wire):
    input_fields: list[InputField] | None = None
    transformation_type: str | None = None
    transformation_description: str | None = None


class ColumnLineage(Wire):
    fields: dict[str, OutputField] | None = None
    dataset: list[InputField] | None = None


class LineageSource(Wire):
    type: Literal["DATASET", "JOB"] = "DATASET"
    namespace: Name | None = None
    name: Name | None = None
    field: str | None = None
    transformations: list[Transformation] | None = None


class LineageField(Wire):
    inputs: list[LineageSource] | None = None


class LineageEntry(LineageSource):
    inputs: list[LineageSource] | None = None
    fields: dict[str, LineageField] | None = None


class JobLineage(Wire):
    entries: list[LineageEntry]


class Symlink(Named):
    type: str | None = None


class Symlinks(Wire):
    identifiers: list[Symlink]


class Lifecycle(Wire):
    lifecycle_state_change: Name
    previous_identifier: Named | None = None


class Owner(Wire):
    name: str
    type: str | None = None


class Ownership(Wire):
    owners: list[Owner]


class Tag(Wire):
    key: Name
    value: str | bool | int | float | None = None
    field: str | None = None


class Tags(Wire):
    tags: list[Tag]


class Assertion(Wire):
    assertion: str
    success: bool
    name: str | None = None
    column: str | None = None


class Assertions(Wire):
    assertions: list[Assertion]
