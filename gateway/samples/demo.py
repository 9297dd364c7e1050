"""Two weeks in the life of the demo company, as OpenLineage events.

On the way, the revenue model is rewired, orders gain a column and a load fails and is retried. Last
night the exchange rates could not be fetched, so revenue and the report made from it are late.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from random import Random

from gateway.samples import company, reports, wire
from gateway.samples.company import DAYS, Job
from gateway.samples.wire import Json, Name

_DAY = timedelta(days=1)
_NIGHT = timedelta(hours=2)
"""The nightly pipeline begins this long after midnight, UTC, and takes less than this long."""
_SESSIONS_EVERY = timedelta(hours=3)
_RETRY_DAY = 3
# A fixed date, so that an example can ask for the lineage at a past time whatever today is.
_FIRST_DEPLOYED = datetime(2025, 1, 6, 9, tzinfo=UTC)

_OUT_OF_MEMORY = "java.lang.OutOfMemoryError: Java heap space"
_NO_RATES = (
    "FileNotFoundError: /bank/rates.csv is not on the server; the bank has not published today's rates"
)


def events(now: datetime) -> Iterator[Json]:
    """The demo's events, oldest first and none after `now`, which has a time zone."""
    midnight = (now.astimezone(UTC) - 2 * _NIGHT).replace(hour=0, minute=0, second=0, microsecond=0)
    first = midnight - (DAYS - 1) * _DAY
    story = [*_deployments(first), *_streams(first, now), *_session_loads(first, now)]
    for day in range(DAYS):
        story += _Night(day, first + day * _DAY + _NIGHT).events()
    story.sort(key=lambda event: event["eventTime"])
    return (event for event in story if datetime.fromisoformat(event["eventTime"]) <= now)


def _deployments(first: datetime) -> Iterator[Json]:
    """The revenue model declares its lineage whenever it is deployed."""
    for job, time in (
        (company.OLD_REVENUE, _FIRST_DEPLOYED),
        (company.REVENUE, first + company.REWIRING_DAY * _DAY),
    ):
        inputs = [table.name.json() for table in job.reads]
        yield wire.job_event(time, reports.job(job, 0), inputs, [job.subject.name.json()])


def _streams(first: datetime, now: datetime) -> Iterator[Json]:
    """Each stream reports daily. All are restarted for the release that adds coupons."""
    release = first + company.COUPONS_DAY * _DAY
    for job in company.STREAMS:
        for started, stopped in (first, release - timedelta(minutes=2)), (release, None):
            run = {"runId": wire.run_id(job.name, started)}
            day = (started - first).days
            described = reports.job(job, day), reports.inputs(job, day), reports.outputs(job, day)
            yield wire.run_event("START", started, run, *described)
            for beat in _every(_DAY, started + _DAY, stopped or now):
                yield wire.run_event("RUNNING", beat, run, *described)
            if stopped:
                yield wire.run_event("COMPLETE", stopped, run, *described)


def _session_loads(first: datetime, now: datetime) -> Iterator[Json]:
    for time in _every(_SESSIONS_EVERY, first + timedelta(minutes=10), now):
        yield from _run(company.LOAD_SESSIONS, (time - first).days, time, {})


def _every(step: timedelta, since: datetime, until: datetime) -> Iterator[datetime]:
    return (since + count * step for count in range((until - since) // step + 1))


def _duration(job: Job, started: datetime) -> timedelta:
    longest = 60 if job.name.namespace == company.DBT else 400
    return timedelta(seconds=round(longest * Random(f"{job.name} {started}").uniform(0.4, 1), 3))


def _run(job: Job, day: int, started: datetime, facets: Json, error: str | None = None) -> list[Json]:
    run = {"runId": wire.run_id(job.name, started), "facets": facets}
    described, ended = reports.job(job, day), started + _duration(job, started)
    datasets = reports.inputs(job, day), reports.outputs(job, day)
    start = wire.run_event("START", started, run, described, *datasets)
    if error is None:
        return [start, wire.run_event("COMPLETE", ended, run, described, *reports.results(job, day, started))]
    language = "JAVA" if job.name.namespace == company.SPARK else "PYTHON"
    failure = wire.facets(errorMessage={"message": error, "programmingLanguage": language})
    return [start, wire.run_event("FAIL", ended, run | {"facets": facets | failure}, described, *datasets)]


class _Night:
    """One run of the nightly pipeline, whose jobs take turns."""

    def __init__(self, day: int, scheduled: datetime) -> None:
        self._day = day
        self._scheduled = scheduled
        self._clock = scheduled
        self._rates_missing = day == DAYS - 1

    def events(self) -> Iterator[Json]:
        nightly = self._facets(company.NIGHTLY, self._scheduled)
        dag = self._parent(
            company.NIGHTLY, "AIRFLOW", "DAG", "Loads the lake, models it and exports reports."
        )
        dag_run = {"runId": wire.run_id(company.NIGHTLY, self._scheduled)}
        yield wire.run_event("START", self._clock, dag_run, dag)
        yield from self._jobs(company.LOADS, nightly)

        build = self._parent(company.DBT_BUILD, "DBT", "JOB", "Builds and tests the warehouse.")
        build_run = {"runId": wire.run_id(company.DBT_BUILD, self._clock), "facets": nightly}
        yield wire.run_event("START", self._clock, build_run, build)
        yield from self._jobs(company.MODELS, self._facets(company.DBT_BUILD, self._clock))
        yield wire.run_event("COMPLETE", self._clock, build_run, build)

        yield from self._jobs(company.EXPORTS, nightly)
        yield wire.run_event("FAIL" if self._rates_missing else "COMPLETE", self._clock, dag_run, dag)

    def _parent(self, name: Name, integration: str, kind: str, description: str) -> Json:
        job_type = {"processingType": "BATCH", "integration": integration, "jobType": kind}
        return name.json(facets=wire.job_facets(jobType=job_type, documentation={"description": description}))

    def _facets(self, parent: Name, parent_started: datetime) -> Json:
        covered = {"nominalStartTime": self._scheduled - _DAY, "nominalEndTime": self._scheduled}
        return wire.facets(
            parent=wire.parent(parent, parent_started),
            nominalTime={key: time.isoformat() for key, time in covered.items()},
        )

    def _jobs(self, jobs: Sequence[Job], facets: Json) -> Iterator[Json]:
        for job in jobs:
            if self._rates_missing and job in (company.REVENUE, company.EXPORT_REVENUE):
                continue
            if job is company.REVENUE and self._day < company.REWIRING_DAY:
                job = company.OLD_REVENUE
            if job is company.LOAD_PAYMENTS and self._day == _RETRY_DAY:
                yield from self._attempt(job, facets, _OUT_OF_MEMORY)
            failing = self._rates_missing and job is company.FETCH_RATES
            yield from self._attempt(job, facets, _NO_RATES if failing else None)

    def _attempt(self, job: Job, facets: Json, error: str | None) -> list[Json]:
        started = self._clock + timedelta(seconds=2)
        self._clock = started + _duration(job, started) + timedelta(seconds=1)
        return _run(job, self._day, started, facets, error)
