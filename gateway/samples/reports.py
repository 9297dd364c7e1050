"""What the demo company's producers report about a job and its tables."""

import re
from datetime import datetime
from random import Random

from gateway.samples import company, wire
from gateway.samples.company import Column, Job, Table
from gateway.samples.wire import Json, Name

_KINDS = {
    company.KAFKA: ("STREAMING", "KAFKA", "JOB"),
    company.SPARK: ("BATCH", "SPARK", "SQL_JOB"),
    company.DBT: ("BATCH", "DBT", "MODEL"),
    company.AIRFLOW: ("BATCH", "AIRFLOW", "TASK"),
}
_ALIASES = "abc"
_REFERENCE = re.compile(rf"\b([{_ALIASES}])\.(\w+)")
_AGGREGATE = re.compile(r"(sum|count|max)\(")
_BYTES_PER_VALUE = 9


def job(job: Job, day: int) -> Json:
    processing, integration, kind = _KINDS[job.name.namespace]
    table = job.subject
    return job.name.json(
        facets=wire.job_facets(
            jobType={
                "processingType": processing,
                "integration": integration,
                "jobType": kind if job.writes else "TEST",
            },
            documentation={"description": f"{'Writes' if job.writes else 'Checks'} {table.name.name}."},
            ownership=_ownership(table),
            sql={"query": _sql(job, day)} if job.writes and integration != "AIRFLOW" else None,
        )
    )


def inputs(job: Job, day: int) -> list[Json]:
    return [_dataset(table, job, day) for table in job.reads]


def outputs(job: Job, day: int) -> list[Json]:
    if job.writes is None:
        return []
    output = _dataset(job.writes, job, day)
    output["facets"] |= wire.facets(columnLineage=_column_lineage(job, day))
    return [output]


def results(job: Job, day: int, time: datetime) -> tuple[list[Json], list[Json]]:
    """The inputs and outputs of a run that went well, with its statistics or the outcome of its checks."""
    if job.writes is None:
        key = job.subject.columns[0].name
        checks = [{"assertion": check, "column": key, "success": True} for check in ("unique", "not_null")]
        # An order that is paid in two parts is counted twice, and the test notices.
        checks[0]["success"] = not (key == "order_id" and day == company.DAYS - 1)
        assertions = wire.facets(dataQualityAssertions={"assertions": checks})
        return [table | {"inputFacets": assertions} for table in inputs(job, day)], []
    [output] = outputs(job, day)
    row_size = len(job.writes.columns) * _BYTES_PER_VALUE
    rows = _rows(job.writes, day, time.hour)
    statistics = {"rowCount": rows, "size": rows * row_size, "fileCount": 1}
    output["outputFacets"] = wire.facets(outputStatistics=statistics)
    if job.writes is company.LAKE_ORDERS:
        total = 250_000 + sum(_rows(job.writes, earlier, time.hour) for earlier in range(day + 1))
        snapshot = Random(str(time)).getrandbits(63)
        metrics = {
            "addedRecords": rows,
            "addedDataFiles": 1,
            "addedFilesSizeInBytes": rows * row_size,
            "totalRecords": total,
            "totalDataFiles": 61 + day,
            "totalFilesSizeInBytes": total * row_size,
        }
        commit = {"snapshotId": snapshot, "operation": "append", "commitMetrics": metrics}
        output["facets"] |= wire.facets(version={"datasetVersion": str(snapshot)})
        output["outputFacets"] |= wire.facets(icebergCommitReport=commit)
    return inputs(job, day), [output]


def _rows(table: Table, day: int, hour: int) -> int:
    return round(table.rows * (1 + 0.012 * day + Random(f"{table.name} {day} {hour}").uniform(0, 0.01)))


def _name(table: Table, job: Job) -> Name:
    """Spark knows a table in the lake by its folder; everyone else, by its name in the catalog."""
    if job.name.namespace == company.SPARK and table.name.namespace == company.LAKE:
        return Name(company.BUCKET, table.name.name.replace(".", "/"))
    return table.name


def _ownership(table: Table) -> Json:
    return {"owners": [{"name": table.team, "type": "MAINTAINER"}]}


def _dataset(table: Table, job: Job, day: int) -> Json:
    name = _name(table, job)
    columns = table.columns_on(day)
    tags = [{"key": "pii", "value": "email", "field": c.name} for c in columns if c.name == "email"]
    if table.name.name.startswith("marts."):
        tags.append({"key": "tier", "value": "gold"})
    return name.json(
        facets=wire.facets(
            schema=wire.schema((column.name, column.type) for column in columns),
            documentation={"description": table.description},
            ownership=_ownership(table),
            tags={"tags": tags} if tags else None,
            symlinks={"identifiers": [table.name.json(type="TABLE")]} if name != table.name else None,
        )
    )


def _expression(column: Column) -> str:
    return column.expression or f"a.{column.name}"


def _sql(job: Job, day: int) -> str:
    columns = job.subject.columns_on(day)
    terms = [f"{c.expression} AS {c.name}" if c.expression else _expression(c) for c in columns]
    lines = ["SELECT " + ",\n       ".join(terms), f"FROM {job.reads[0].name.name} a"]
    for table, alias, key in zip(job.reads[1:], _ALIASES[1:], job.joins, strict=False):
        lines.append(f"JOIN {table.name.name} {alias} ON {alias}.{key} = a.{key}")
    keys = [str(place) for place, c in enumerate(columns, 1) if not _AGGREGATE.match(c.expression)]
    if len(keys) < len(columns):
        lines.append(f"GROUP BY {', '.join(keys)}")
    return "\n".join(lines)


def _column_lineage(job: Job, day: int) -> Json:
    names = dict(zip(_ALIASES, (_name(table, job) for table in job.reads), strict=False))
    fields = {}
    for column in job.subject.columns_on(day):
        expression = _expression(column)
        subtype = "IDENTITY" if _REFERENCE.fullmatch(expression) else "TRANSFORMATION"
        subtype = "AGGREGATION" if _AGGREGATE.match(expression) else subtype
        fields[column.name] = [
            wire.input_field(names[alias], source, subtype, masking=expression.startswith("sha2("))
            for alias, source in _REFERENCE.findall(expression)
        ]
    join_keys = [
        wire.input_field(names[side], key, "JOIN")
        for alias, key in zip(_ALIASES[1:], job.joins, strict=False)
        for side in ("a", alias)
    ]
    return wire.column_lineage(fields) | ({"dataset": join_keys} if join_keys else {})
