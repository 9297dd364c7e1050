"""Builders of OpenLineage events: `run("J").reads("A").writes(dataset("B").schema("x"))`.

Every builder is an iterable of event dicts, and every method returns a changed copy. A time is a clock
reading on one fixed day ("10:05"), a datetime, or any other text, which is sent as written. A builder
that is given no time is dated after that day and after every builder made before it.
"""

import itertools
import re
import uuid
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

NAMESPACE = "ns"
DAY = "2026-01-02"
PRODUCER = "https://example.com/tests"
SPECIFICATION = "https://openlineage.io/spec/2-0-2/OpenLineage.json"

_minutes = itertools.count()


def at(time):
    """A time as events carry it and the API returns it: `at("10:05")` is "2026-01-02T10:05:00Z"."""
    if isinstance(time, datetime):
        return time.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if re.fullmatch(r"\d\d:\d\d", time):
        return f"{DAY}T{time}:00Z"
    if re.fullmatch(r"\d\d:\d\d:[\d.]+", time):
        return f"{DAY}T{time}Z"
    return time


def ref(name, namespace=NAMESPACE):
    """A name, as both events and the API's `Ref` spell it."""
    return {"namespace": namespace, "name": name}


def source(column, *transformations, namespace=NAMESPACE):
    """A column that feeds another: `source("A.x", "INDIRECT/JOIN")`. A transformation may be a dict."""
    name, _, column_name = column.rpartition(".")
    described = [
        dict(zip(("type", "subtype"), each.split("/"), strict=False)) if isinstance(each, str) else each
        for each in transformations
    ]
    return {**ref(name, namespace), "field": column_name} | (
        {"transformations": described} if described else {}
    )


def entry(target, *inputs, kind="DATASET", **rest):
    """A target or source in an explicit `lineage` facet: `entry("B", "A")` says that A feeds B."""
    sources = [entry(each) if isinstance(each, str) else each for each in inputs]
    return {"type": kind, **ref(target), **({"inputs": sources} if sources else {}), **rest}


def _next_time():
    return at(datetime.fromisoformat(at("00:00")) + timedelta(days=1, minutes=next(_minutes)))


def _with_facet(facets, name, body):
    return {**facets, name: {"_producer": PRODUCER, "_schemaURL": f"{PRODUCER}/facet.json", **body}}


def _if_any(**parts):
    return {key: part for key, part in parts.items() if part}


def _event(kind, time, **parts):
    envelope = {"eventTime": at(time), "producer": PRODUCER, "schemaURL": f"{SPECIFICATION}#/$defs/{kind}"}
    return deepcopy(envelope | parts)


def _sources(columns):
    columns = [columns] if isinstance(columns, str | dict) else columns
    return [source(each) if isinstance(each, str) else each for each in columns]


@dataclass(frozen=True)
class Dataset:
    """An input or output of a job; sent by itself, a dataset event."""

    name: str
    namespace: str = NAMESPACE
    time: str = field(default_factory=_next_time)
    facets: dict = field(default_factory=dict)
    input_facets: dict = field(default_factory=dict)
    output_facets: dict = field(default_factory=dict)

    def at(self, time):
        return replace(self, time=time)

    def facet(self, name, /, **body):
        return replace(self, facets=_with_facet(self.facets, name, body))

    def input_facet(self, name, /, **body):
        return replace(self, input_facets=_with_facet(self.input_facets, name, body))

    def output_facet(self, name, /, **body):
        return replace(self, output_facets=_with_facet(self.output_facets, name, body))

    def schema(self, *columns, **types):
        """Untyped names or whole field dicts, then typed ones: `schema("x", y="int")`."""
        fields = [{"name": each} if isinstance(each, str) else each for each in columns]
        return self.facet("schema", fields=fields + [{"name": n, "type": t} for n, t in types.items()])

    def column_lineage(self, *dataset_wide, **columns):
        """`column_lineage(y="A.x", z=["A.x", source("A.k", "INDIRECT/JOIN")])`."""
        fields = {name: {"inputFields": _sources(each)} for name, each in columns.items()}
        return self.facet("columnLineage", fields=fields, **_if_any(dataset=_sources(dataset_wide)))

    def symlink(self, name, namespace=NAMESPACE, type="TABLE"):
        known = self.facets.get("symlinks", {}).get("identifiers", [])
        return self.facet("symlinks", identifiers=[*known, {**ref(name, namespace), "type": type}])

    def lifecycle(self, change, **rest):
        return self.facet("lifecycleStateChange", lifecycleStateChange=change, **rest)

    def version(self, version):
        return self.facet("version", datasetVersion=version)

    def derived_from(self, *names):
        """The `lineage` facet of a dataset event."""
        return self.facet("lineage", inputs=[entry(name) for name in names])

    def described(self):
        return ref(self.name, self.namespace) | _if_any(
            facets=self.facets, inputFacets=self.input_facets, outputFacets=self.output_facets
        )

    def event(self):
        return _event("DatasetEvent", self.time, dataset=self.described())

    def __iter__(self):
        yield self.event()


@dataclass(frozen=True)
class Job:
    """A job event: what a job declares, without a run."""

    name: str
    namespace: str = NAMESPACE
    time: str = field(default_factory=_next_time)
    inputs: tuple = ()
    outputs: tuple = ()
    job_facets: dict = field(default_factory=dict)

    def at(self, time):
        return replace(self, time=time)

    def reads(self, *datasets):
        return replace(self, inputs=self.inputs + _datasets(datasets))

    def writes(self, *datasets):
        return replace(self, outputs=self.outputs + _datasets(datasets))

    def job_facet(self, name, /, **body):
        return replace(self, job_facets=_with_facet(self.job_facets, name, body))

    def job_type(self, kind="JOB", processing="BATCH"):
        return self.job_facet("jobType", processingType=processing, integration="TESTS", jobType=kind)

    def lineage(self, *entries):
        """The explicit `lineage` facet, of `entry(...)` values."""
        return self.job_facet("lineage", entries=list(entries))

    def _parts(self):
        return {
            "job": ref(self.name, self.namespace) | _if_any(facets=self.job_facets),
            "inputs": [each.described() for each in self.inputs],
            "outputs": [each.described() for each in self.outputs],
        }

    def event(self):
        return _event("JobEvent", self.time, **self._parts())

    def __iter__(self):
        yield self.event()


@dataclass(frozen=True)
class Run(Job):
    """A START and a COMPLETE 30 seconds later, both carrying everything, unless told otherwise."""

    run_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    end: str | None = None
    terminal: str | None = "COMPLETE"
    run_facets: dict = field(default_factory=dict)

    def at(self, time, end=None):
        return replace(self, time=time, end=end)

    def id(self, run_id):
        return replace(self, run_id=run_id)

    def fails(self):
        return replace(self, terminal="FAIL")

    def aborts(self):
        return replace(self, terminal="ABORT")

    def unfinished(self):
        return replace(self, terminal=None)

    def streaming(self):
        """A streaming run that has started and not ended."""
        return self.job_type(processing="STREAMING").unfinished()

    def facet(self, name, /, **body):
        return replace(self, run_facets=_with_facet(self.run_facets, name, body))

    def under(self, parent, key="parent"):
        """Names another run builder as its parent, without sending that run's events."""
        return self.facet(key, run={"runId": parent.run_id}, job=ref(parent.name, parent.namespace))

    def event(self, event_type="START", time=None):
        """One event of this run, for stories that tell each event apart. A type of None is left out."""
        described = {"runId": self.run_id} | _if_any(facets=self.run_facets)
        parts = _if_any(eventType=event_type) | {"run": described} | self._parts()
        return _event("RunEvent", time or self.time, **parts)

    def __iter__(self):
        yield self.event("START")
        if self.terminal:
            end = self.end or datetime.fromisoformat(at(self.time)) + timedelta(seconds=30)
            yield self.event(self.terminal, end)


def _datasets(datasets):
    return tuple(Dataset(each, time="") if isinstance(each, str) else each for each in datasets)


def dataset(name, namespace=NAMESPACE):
    return Dataset(name, namespace)


def job(name, namespace=NAMESPACE):
    return Job(name, namespace)


def run(name, namespace=NAMESPACE):
    return Run(name, namespace)
