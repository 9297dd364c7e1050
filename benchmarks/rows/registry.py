"""The schema registry: how an upload grows with its fields, and drift over a page of datasets.

Beside 2,000 jobs the large schemas have 10,000 fields.
"""

import json
from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle

from benchmarks import sketch
from benchmarks.connection import Connection, decode, graphql
from benchmarks.row import Part, Question, Row, asking, each
from benchmarks.stage import SINCE, Stage
from benchmarks.timing import Figure, timed
from gateway.samples.wire import Name

_ROUNDS = 3
_REGISTERED, _COLUMNS = 100, 20
_CREATE = "mutation ($name: String!) { createSchema(name: $name) { id } }"
_UPLOAD = """mutation ($name: String!, $format: SchemaFormat!, $content: String!) {
  uploadSchema(name: $name, format: $format, content: $content) { number }
}"""
_REGISTER = """mutation ($dataset: Ref!) {
  registerDataset(input: {dataset: $dataset, schemaName: "rows", rawPath: "/raw", publishPath: "/out"}) { id }
}"""
_DRIFT = f"""{{ datasets(filter: {{namespace: "registered"}}, first: {_REGISTERED}) {{
  nodes {{ name registration {{ drift {{ name kind before after }} }} }}
}} }}"""


def _spark(size: int) -> str:
    kinds = zip(range(size), cycle(["string", "long", "decimal(9,2)"]))
    fields = [{"name": f"f{i}", "type": kind, "nullable": True, "metadata": {}} for i, kind in kinds]
    return json.dumps({"type": "struct", "fields": fields}, indent=2)


def _avro(size: int) -> str:
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    kinds = zip(range(size), cycle([["null", "string"], "long", decimal]))
    fields = [{"name": f"f{i}", "type": kind} for i, kind in kinds]
    return json.dumps({"type": "record", "name": "Row", "fields": fields}, indent=2)


def _copybook(size: int) -> str:
    pictures = zip(range(size), cycle(["X(10)", "9(12)", "S9(7)V99 COMP-3"]))
    lines = ["01 ROW.", *(f"    05 F-{i} PIC {picture}." for i, picture in pictures)]
    return "\n".join(f"{number:06} {line:65}ROWCOPY1" for number, line in enumerate(lines))


@cache
def _uploads(stage: Stage, format: str, write: Callable[[int], str]) -> tuple[float, float]:
    """The least seconds that a small schema took, and one ten times as large."""
    stage.gateway.query(_CREATE, name=format)
    sizes = stage.estate.jobs // 2, stage.estate.jobs * 5
    requests = [graphql(_UPLOAD, name=format, format=format, content=write(size)) for size in sizes]
    seconds = []
    with Connection(stage.gateway.port) as connection:
        for request in requests * _ROUNDS:
            taken, answer = timed(connection, request)
            decode(answer)
            seconds.append(taken)
    return min(seconds[::2]), min(seconds[1::2])


def _upload_rows(title: str, format: str, write: Callable[[int], str]) -> Iterator[Row]:
    def large(stage: Stage, _: object) -> Figure:
        return Figure(1000 * _uploads(stage, format, write)[1], "ms", answer_size=stage.estate.jobs * 5)

    def growth(stage: Stage, _: object) -> Figure:
        small, large = _uploads(stage, format, write)
        return Figure(large / small, "×")

    yield Row(f"Upload {title}", large, part=Part.SHAPES)
    yield Row(f"Upload {title}, against a tenth of the fields", growth, bound=12, part=Part.SHAPES)


def _drift(stage: Stage) -> list[Question]:
    """No reported column is a registered one, which is the most drift that there can be."""
    names = [Name("registered", f"table_{number}") for number in range(_REGISTERED)]
    outputs = [sketch.table(name, _COLUMNS) for name in names]
    stage.load(sketch.run(Name("registered", "write"), SINCE, [], outputs))
    stage.gateway.query(_CREATE, name="rows")
    stage.gateway.query(_UPLOAD, name="rows", format="SPARK_STRUCT", content=_spark(_COLUMNS))
    for name in names:
        stage.gateway.query(_REGISTER, dataset=name.json())
    return [Question(graphql(_DRIFT))]


ROWS = [
    *_upload_rows("a Spark schema", "SPARK_STRUCT", _spark),
    *_upload_rows("an Avro schema", "AVRO", _avro),
    *_upload_rows("a copybook", "COBOL_COPYBOOK", _copybook),
    Row("Registered datasets with their drift", asking(_drift, each("name", "nodes")), part=Part.SHAPES),
]
