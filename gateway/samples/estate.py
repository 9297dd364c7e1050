"""A data estate of any size: layers of Spark jobs, each making one table from those of the layer before.

Every job and run is derived from the seed and its own number, so nothing is held between events.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from random import Random

import orjson

from gateway.samples import wire
from gateway.samples.wire import Json, Name

_LAYERS = 10
_HUBS = 5
_HUB_READERS = 0.03
_DERIVED_COLUMNS = 0.2
_JOBS_PER_PIPELINE = 20

_TEAMS = ("sales", "finance", "growth", "supply", "support", "risk", "product", "ads")
_SUBJECTS = ("orders", "users", "visits", "refunds", "stock", "invoices", "clicks", "tickets", "parcels")
_NOUNS = ("order", "user", "item", "store", "cart", "promo", "tax", "ship", "visit", "plan", "fee")
_MEASURES = (
    ("id", "long"),
    ("name", "string"),
    ("total", "double"),
    ("at", "timestamp"),
    ("count", "integer"),
    ("code", "string"),
    ("day", "date"),
)
_OPERATORS = ("Project", "Filter", "Join", "Aggregate", "Window", "SubqueryAlias", "Sort")
_ERRORS = (
    "java.lang.OutOfMemoryError: Java heap space",
    "org.apache.spark.shuffle.FetchFailedException: an executor was lost",
    "java.io.FileNotFoundException: a partition was rewritten while it was being read",
)


@dataclass(frozen=True)
class Table:
    name: Name
    columns: list[tuple[str, str]]


@dataclass(frozen=True)
class Job:
    name: Name
    pipeline: Name
    inputs: list[Table]
    output: Table
    sources: dict[str, list[tuple[Table, str]]]
    """For each column of the output, the input columns that it is made from."""
    usual_rows: int


@dataclass(frozen=True, kw_only=True)
class Estate:
    jobs: int
    runs_per_job: int
    since: datetime
    until: datetime
    columns: int = 20
    failure_rate: float = 0.02
    bytes_per_event: int = 0
    seed: int = 0

    @property
    def event_count(self) -> int:
        return 2 * self.jobs * self.runs_per_job

    def events(self, rounds: Iterable[int] | None = None) -> Iterator[Json]:
        """Two events for each run, oldest run first. In a round, every job runs once."""
        for round_ in range(self.runs_per_job) if rounds is None else rounds:
            for number in range(self.jobs):
                yield from self.run(number, round_)

    def job(self, number: int) -> Job:
        random = Random(f"{self.seed} job {number}")
        width = self._layer_width
        # Tables are numbered after the job that writes them; sources, which none writes, are negative.
        layer_before = range((number // width - 1) * width, number // width * width)
        read = random.sample(layer_before, min(width, random.choice((1, 2, 2, 2, 3))))
        if number >= width and random.random() < _HUB_READERS:
            read.append(-1 - random.randrange(min(width, _HUBS)))
        inputs = [self._table(table) for table in read]
        output = self._table(number)
        sources = {}
        for position, (column, _) in enumerate(output.columns):
            table = inputs[position % len(inputs)]
            sources[column] = [(table, table.columns[position][0])]
            if self.columns > 1 and random.random() < _DERIVED_COLUMNS:
                table = random.choice(inputs)
                sources[column].append((table, table.columns[position - 1][0]))
        pipeline = Name(_team(number), f"pipeline_{number // _JOBS_PER_PIPELINE}")
        name = Name(pipeline.namespace, f"{pipeline.name}.build_{output.name.name.partition('.')[2]}")
        return Job(name, pipeline, inputs, output, sources, int(10 ** random.uniform(3, 8)))

    def run(self, number: int, round_: int) -> tuple[Json, Json]:
        """The first and the last event of one job's run."""
        job = self.job(number)
        random = Random(f"{self.seed} run {number} {round_}")
        interval = (self.until - self.since) / self.runs_per_job
        scheduled = self.since + interval * round_
        # A job's turn is short enough for a whole layer to end before the next begins.
        turn = interval / (self.jobs + self._layer_width * _LAYERS)
        started = scheduled + turn * (number + number // self._layer_width * self._layer_width)
        ended = started + turn * self._layer_width * random.uniform(0.05, 0.5)
        run: Json = {
            "runId": wire.run_id(job.name, started),
            "facets": wire.facets(
                parent=wire.parent(job.pipeline, scheduled),
                nominalTime={"nominalStartTime": scheduled.isoformat(timespec="seconds")},
            ),
        }
        job_json, inputs, output = _describe(job)
        start = wire.run_event("START", started, run, job_json, inputs, [output])
        if self.bytes_per_event:
            run["facets"] = run["facets"] | _plan(
                job, random, self.bytes_per_event - len(orjson.dumps(start))
            )
        if random.random() < self.failure_rate:
            error = {"message": random.choice(_ERRORS), "programmingLanguage": "JAVA"}
            failed = run | {"facets": run["facets"] | wire.facets(errorMessage=error)}
            return start, wire.run_event("FAIL", ended, failed, job_json, inputs, [output])
        rows = int(job.usual_rows * random.uniform(0.8, 1.2))
        size = int(rows * self.columns * random.uniform(5, 7))
        statistics = {"rowCount": rows, "size": size, "fileCount": 1 + size // 2**27}
        written = output | {"outputFacets": wire.facets(outputStatistics=statistics)}
        return start, wire.run_event("COMPLETE", ended, run, job_json, inputs, [written])

    @property
    def _layer_width(self) -> int:
        return -(-self.jobs // _LAYERS)

    def _table(self, number: int) -> Table:
        subject = _SUBJECTS[number % len(_SUBJECTS)]
        name = f"{_team(number)}.{subject}_{number}" if number >= 0 else f"raw.{subject}_{-number}"
        columns = []
        for position in range(self.columns):
            measure, type_ = _MEASURES[position % len(_MEASURES)]
            lap = position // (len(_NOUNS) * len(_MEASURES))
            columns.append((f"{_NOUNS[(number + position) % len(_NOUNS)]}_{measure}{lap or ''}", type_))
        return Table(Name("s3://lake", name), columns)


def _team(number: int) -> str:
    return _TEAMS[number // _JOBS_PER_PIPELINE % len(_TEAMS)]


def _describe(job: Job) -> tuple[Json, list[Json], Json]:
    """The job, its inputs and its output, as every one of its events has them."""
    lineage = {
        column: [
            wire.input_field(table.name, source, "IDENTITY" if len(sources) == 1 else "TRANSFORMATION")
            for table, source in sources
        ]
        for column, sources in job.sources.items()
    }
    job_facets = wire.facets(
        jobType={"processingType": "BATCH", "integration": "SPARK", "jobType": "SQL_JOB"},
        sql={"query": _sql(job)},
    )
    output_facets = wire.facets(
        schema=wire.schema(job.output.columns), columnLineage=wire.column_lineage(lineage)
    )
    inputs = [table.name.json(facets=wire.facets(schema=wire.schema(table.columns))) for table in job.inputs]
    return job.name.json(facets=job_facets), inputs, job.output.name.json(facets=output_facets)


def _sql(job: Job) -> str:
    alias = {table.name: letter for table, letter in zip(job.inputs, "abcd", strict=False)}
    selected = []
    for sources in job.sources.values():
        terms = ", ".join(f"{alias[table.name]}.{column}" for table, column in sources)
        selected.append(terms if len(sources) == 1 else f"coalesce({terms})")
    first, *others = job.inputs
    joins = "".join(
        f" JOIN {table.name.name} {alias[table.name]}"
        f" ON {alias[table.name]}.{table.columns[0][0]} = a.{first.columns[0][0]}"
        for table in others
    )
    return f"INSERT INTO {job.output.name.name} SELECT {', '.join(selected)} FROM {first.name.name} a{joins}"


def _plan(job: Job, random: Random, size: int) -> Json:
    """A logical plan of about `size` bytes. As in Spark, its expression ids are new in every run."""
    steps: list[Json] = []
    facet = wire.facets(**{"spark.logicalPlan": {"plan": steps}})
    size -= len(orjson.dumps(facet))
    while size > 0:
        column, type_ = random.choice(random.choice(job.inputs).columns)
        step = {
            "class": f"org.apache.spark.sql.catalyst.plans.logical.{random.choice(_OPERATORS)}",
            "num-children": random.randint(1, 2),
            "output": [{"name": column, "dataType": type_, "exprId": {"id": random.randrange(100_000)}}],
        }
        steps.append(step)
        size -= len(orjson.dumps(step)) + 1
    return facet if steps else {}
