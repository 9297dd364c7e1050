"""Small random histories in which everything collides: names, times, parents and kinds of event."""

import os
from datetime import datetime, timedelta
from random import Random

from tests.support.events import at, dataset, entry, job, ref, run, source

START = datetime.fromisoformat(at("00:00"))
STEP = timedelta(hours=1)
TICKS = 16

JOBS = ["J", "J", "J", "K", "L"]
DATASETS = ["A", "B", "C", "D", "E"]
COLUMNS = ["x", "y", "z"]
CYCLES = [
    *["START COMPLETE"] * 6,
    "START RUNNING COMPLETE",
    "OTHER START COMPLETE OTHER",
    "COMPLETE",
    "START",
    "START RUNNING",
    "START FAIL",
    "START ABORT",
    "START FAIL COMPLETE",
    "START COMPLETE FAIL",
    "START FAIL START COMPLETE",
]


def seeds(default):
    """The seeds that a property test tries. `HISTORY_SEEDS=200` tries that many instead."""
    return range(int(os.environ.get("HISTORY_SEEDS", default)))


def history(seed, runs=12, start=START, step=STEP):
    """Events, the same for the same seed, of runs that begin within `TICKS` steps of `start`."""
    author = _Author(Random(seed), start, step)
    events = [event for number in range(runs) for event in author.run(f"run-{number}")]
    events += [event for number in range(2) for event in author.parent(number)]
    events += [author.declaration() for _ in range(runs // 4)]
    events += [author.dataset_event() for _ in range(runs // 3)]
    return sorted(events, key=lambda event: event["eventTime"])


def moments(events, count):
    """Times of events, spread evenly over a history: lineage changes only at such instants."""
    times = sorted({event["eventTime"] for event in events})
    return [times[len(times) * (n + 1) // (count + 1)] for n in range(count)]


class _Author:
    def __init__(self, random, start, step):
        self._random = random
        self._start = start
        self._step = step

    def run(self, run_id):
        """Each event of a run tells only part of it, and may contradict the others."""
        base = run(self._pick(JOBS)).id(run_id)
        inputs, outputs = self._some(DATASETS), self._some(DATASETS)
        parent = self._parent_run(self._random.randrange(3)) if self._chance(0.5) else None
        dag_run = self._pick(["monday", "tuesday"]) if self._chance(0.25) else None
        processing = "STREAMING" if self._chance(0.2) else "BATCH"
        tick = self._random.randrange(TICKS)
        for event_type in self._pick(CYCLES).split():
            told = self._job_facets(base)
            if self._chance(0.75):
                told = told.reads(*map(self._input, inputs))
            if self._chance(0.75):
                told = told.writes(*(self._output(name, inputs) for name in outputs))
            if parent and self._chance(0.7):
                told = told.under(parent if self._chance(0.9) else self._parent_run(0))
            if dag_run and self._chance(0.7):
                told = told.facet("airflow", dagRun={"run_id": dag_run})
            if self._chance(0.6):
                told = told.job_type("TEST" if self._chance(0.05) else "JOB", processing)
            if self._chance(0.3):
                told = told.facet("errorMessage", message=self._word())
            yield told.event(event_type, self._time(tick))
            tick += self._pick([0, 1, 1, 2])

    def parent(self, number):
        """Parents report in part or not at all."""
        for event_type in self._some(["START", "COMPLETE"]):
            yield self._parent_run(number).event(event_type, self._time())

    def declaration(self):
        inputs = self._some(DATASETS)
        declared = self._job_facets(job(self._pick(JOBS)).at(self._time()))
        if self._chance(0.2):
            return declared.job_facet("lineage", _deleted=True).event()
        outputs = [self._output(name, inputs) for name in self._some(DATASETS)]
        return declared.reads(*inputs).writes(*outputs).event()

    def dataset_event(self):
        described = self._dataset(self._pick(DATASETS)).at(self._time())
        if self._chance(0.4):
            described = described.derived_from(*self._some(DATASETS))
        elif self._chance(0.3):
            described = described.facet("lineage", _deleted=True)
        if self._chance(0.3):
            described = described.symlink(self._pick(DATASETS), type=self._pick(["TABLE", "LOCATION"]))
        return described.event()

    def _parent_run(self, number):
        return run("PPQ"[number]).id(f"parent-{number}")

    def _job_facets(self, told):
        if self._chance(0.1):
            target = entry(self._pick(DATASETS), *self._some(DATASETS))
            between_jobs = entry(told.name, entry(self._pick(JOBS), kind="JOB"), kind="JOB")
            told = told.lineage(target if self._chance(0.75) else between_jobs)
        if self._chance(0.2):
            told = told.job_facet("sourceCodeLocation", type="git", url=f"https://example.com/{self._word()}")
        if self._chance(0.3):
            told = told.job_facet("sql", **self._or_deleted(query=self._word()))
        return told

    def _dataset(self, name):
        described = dataset(name)
        if self._chance(0.4):
            described = described.schema(
                **{each: self._pick(["int", "text"]) for each in self._some(COLUMNS)}
            )
        if self._chance(0.15):
            described = described.version(self._pick("123"))
        if self._chance(0.15):
            described = described.facet("documentation", **self._or_deleted(description=self._word()))
        if self._chance(0.1):
            described = described.facet("ownership", **self._or_deleted(owners=[{"name": self._word()}]))
        if self._chance(0.1):
            tag = {"key": self._word(), "value": "yes"} | ({"field": "x"} if self._chance(0.5) else {})
            described = described.facet("tags", **self._or_deleted(tags=[tag]))
        if self._chance(0.04):
            namespace = self._pick(["hive://host:9083", "hdfs://host/warehouse"])
            described = described.symlink(name.lower(), namespace, self._pick(["TABLE", "LOCATION"]))
        return described

    def _input(self, name):
        described = self._dataset(name)
        if self._chance(0.15):
            result = {"assertion": "not_null", "column": self._pick(COLUMNS), "success": self._chance(0.5)}
            described = described.input_facet("dataQualityAssertions", assertions=[result])
        return described

    def _output(self, name, inputs):
        described = self._dataset(name)
        if self._chance(0.4):
            wide = [self._source(inputs)] if self._chance(0.25) else []
            described = described.column_lineage(
                *wide, **{c: self._source(inputs) for c in self._some(COLUMNS)}
            )
        if self._chance(0.3):
            change = self._pick(["CREATE", "CREATE", "CREATE", "DROP", "OVERWRITE", "RENAME"])
            previous = {"previousIdentifier": ref(self._pick(DATASETS))} if change == "RENAME" else {}
            described = described.lifecycle(change, **previous)
        if self._chance(0.2):
            described = described.output_facet("outputStatistics", rowCount=self._random.randrange(100))
        if self._chance(0.2):
            described = described.facet(
                "dataQualityMetrics", rowCount=self._random.randrange(100), columnMetrics={}
            )
        return described

    def _source(self, inputs):
        name = self._pick([*inputs, *inputs, "cte", self._pick(DATASETS)])
        return source(f"{name}.{self._pick(COLUMNS)}", *self._some(["DIRECT/IDENTITY", "INDIRECT/JOIN"]))

    def _or_deleted(self, **body):
        return {"_deleted": True} if self._chance(0.25) else body

    def _time(self, tick=None):
        return self._start + self._step * (self._random.randrange(TICKS) if tick is None else tick)

    def _word(self):
        return self._pick(["red", "green", "blue"])

    def _some(self, choices):
        return self._random.sample(choices, self._pick([0, 1, 1, 1, 2, 2]))

    def _pick(self, choices):
        return self._random.choice(choices)

    def _chance(self, probability):
        return self._random.random() < probability
