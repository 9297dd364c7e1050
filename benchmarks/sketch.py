"""Short ways to write the events of tables and jobs that the layered estate does not have."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from gateway.samples import wire
from gateway.samples.wire import Json, Name


def column(number: int) -> str:
    return f"column_{number}"


def table(name: Name, columns: int, *, copy_of: Name | None = None, aliases: Sequence[Name] = ()) -> Json:
    """A dataset with a schema and, if it is a copy, column lineage."""
    names = [column(number) for number in range(columns)]
    return name.json(
        facets=wire.facets(
            schema=wire.schema((each, "string") for each in names),
            columnLineage=copy_of
            and wire.column_lineage({each: [wire.input_field(copy_of, each, "IDENTITY")] for each in names}),
            symlinks={"identifiers": [alias.json(type="TABLE") for alias in aliases]} if aliases else None,
        )
    )


def run(
    job: Name, time: datetime, inputs: Sequence[Json] = (), outputs: Sequence[Json] = (), **facets: Json
) -> Iterator[Json]:
    """A run of ten seconds that, as Airflow's do, names its datasets only at the end."""
    described = {"runId": wire.run_id(job, time), "facets": wire.facets(**facets)}
    yield wire.run_event("START", time, described, job.json())
    yield wire.run_event("COMPLETE", time + timedelta(seconds=10), described, job.json(), inputs, outputs)
