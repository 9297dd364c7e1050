"""What changed runs and new declarations mean for lists, versions and ledgers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from graph_store.model.claims import claims_of
from graph_store.model.events import Event, LineageEntry
from graph_store.model.keys import JOB, ListOf, Ref, namespace_key, time_of
from graph_store.model.ledger import Amendment, span_of_declaration, span_of_run
from graph_store.model.runs import Report, Run, RunState
from graph_store.model.statistics import Figures
from graph_store.model.versions import (
    JobVersion,
    Version,
    job_version,
    job_version_of_run,
    versions_of_declaration,
    versions_of_run,
)
from graph_store.turns import taking_turns
from graph_store.writing.changes import Changes

Explicit = Mapping[str, list[LineageEntry]]


@dataclass(slots=True)
class Footprint:
    """All that a run accounts for outside its own node. The empty one is that of a run not yet stored."""

    position: str = ""
    state: RunState | None = None
    reported_at: int | None = None
    parent_run: str = ""
    marks: dict[str, Figures | None] = field(default_factory=dict)
    versions: dict[str, Version] = field(default_factory=dict)
    job_version: JobVersion | None = None

    @classmethod
    def of(cls, run: Run, job: Ref) -> Self:
        return cls(
            run.position,
            run.state,
            time_of(run.first) if run.first else None,
            run.parent_run,
            run.marks(namespace_key(job.namespace)),
            {version.key: version for version in versions_of_run(run)},
            job_version_of_run(run),
        )


async def apply_effects(
    changes: Changes, runs: list[tuple[Run, Footprint]], declarations: list[Event]
) -> None:
    reports = [Report() for _ in declarations]
    for event, report in zip(declarations, reports, strict=True):
        if not event.run:  # a run's event is here only to retract, with a `_deleted` lineage facet
            report.take(event)
    blobs = [blob for report in (*reports, *(run.report for run, _ in runs)) for blob in report.explicit]
    explicit = await changes.history.meanings(blobs, list[LineageEntry])
    # A run's last event need not repeat the outputs that its earlier ones named.
    await changes.catalog.lock(name for run, _ in runs for name in run.report.outputs)
    async for run, before in taking_turns(runs):
        _apply_run(changes, run, before, explicit)
    for event, report in zip(declarations, reports, strict=True):
        _apply_declaration(changes, event, report, explicit)


def _apply_run(changes: Changes, run: Run, before: Footprint, explicit: Explicit) -> None:
    entry, repairs = changes.catalog.entries[run.job], changes.repairs
    assert entry.ref
    job, after = entry.job, Footprint.of(run, entry.ref)
    changes.history.save_run(run, after.job_version)
    changes.history.move_marks(before.marks, after.marks)

    if job.rests_on(before.position) and (before.position, before.parent_run) != (
        after.position,
        after.parent_run,
    ):
        repairs.jobs.add(run.job)
    job.take_run(run)
    entry.changed = True

    if before.job_version and before.job_version != after.job_version:
        repairs.job_versions.append((before.job_version.key, run.job, before.position))
        job.version = None
    if after.job_version and not job.has_version(after.job_version.key, after.position):
        changes.history.add_job_version(after.job_version, after.position, declared=False)
        job.version = after.job_version.key, after.position

    for key in before.versions.keys() | after.versions.keys():
        changes.replace_version(before.versions.get(key), after.versions.get(key))
    for print_ in (before, after):
        if print_.parent_run and print_.reported_at is not None:
            repairs.writers.update(
                (name, print_.parent_run, print_.reported_at) for name in run.report.outputs
            )

    claims = claims_of(run.job, job.generation, run.report, explicit)
    changes.claims |= claims
    if claims or (entry.stored_ledger and before.reported_at is not None):
        changes.amendments[run.job].append(Amendment(run.key, before.reported_at, span_of_run(run, claims)))


def _apply_declaration(changes: Changes, event: Event, report: Report, explicit: Explicit) -> None:
    owner, stamp = event.owner.key, event.stamp
    versions = versions_of_declaration(stamp, report)
    for version in versions:
        changes.replace_version(None, version)
    if event.dataset and not versions and (measured := event.dataset.figures.get("dataQualityMetrics")):
        changes.history.move_marks({}, {ListOf.MEASUREMENTS.of(owner) + stamp: measured})

    claims = claims_of(owner, changes.catalog.entries[owner].facts.generation, report, explicit)
    changes.claims |= claims
    lineage = event.own_facets.get("lineage")
    if claims and owner[0] == JOB:
        changes.history.add_job_version(job_version(owner, report), stamp, declared=True)
    if claims or (lineage and (not lineage.digest or (event.dataset and lineage.meaning))):
        changes.amendments[owner].append(Amendment(stamp, None, span_of_declaration(stamp, claims)))
