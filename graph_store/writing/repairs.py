"""Reads back from history what a late event has unsettled and a fold alone cannot tell."""

from dataclasses import dataclass, field

from graph_store import codec
from graph_store.model.facts import DatasetFacts
from graph_store.model.keys import KEY_WIDTH, POSITION_WIDTH, ListOf, encode_time
from graph_store.model.runs import Run
from graph_store.model.versions import Version
from graph_store.writing.catalog import Catalog
from graph_store.writing.history import version_slot
from graph_store.writing.snapshots import Snapshots

_NEWEST_RUN = f"""
COLLECT {{
  MATCH (m:Mark) USING INDEX m:Mark(slot) WHERE m.slot > row[1] AND m.slot < row[1] + 'g'
  WITH m ORDER BY m.slot DESC
  MATCH (r:Run {{key: right(m.slot, {KEY_WIDTH})}}) WHERE %s
  RETURN r.state LIMIT 1
}}
"""
_NEWEST_RUNS = f"""
UNWIND $jobs AS row
RETURN collect([
  row[0],
  {_NEWEST_RUN % "true"} + CASE WHEN row[2] THEN {_NEWEST_RUN % "r.parentJob IS NOT NULL"} ELSE [] END
])
"""
_NEWEST_VERSION = """
COLLECT {
  MATCH (v:Version) USING INDEX v:Version(slot) WHERE v.slot > row[1] AND v.slot < row[1] + 'g' AND %s
  RETURN v.state ORDER BY v.slot DESC LIMIT 1
}
"""
_NEWEST_VERSIONS = f"""
UNWIND $names AS row
RETURN collect([
  row[0],
  {_NEWEST_VERSION % "true"} + {_NEWEST_VERSION % "v.written"}
    + CASE WHEN row[2] THEN {_NEWEST_VERSION % "v.hasSchema"} ELSE [] END
])
"""
_REDATE_JOB_VERSIONS = f"""
UNWIND $left AS row
MATCH (v:JobVersion {{key: row.key}}) WHERE v.slot = row.job + row.position
WITH v, row, head(COLLECT {{
  MATCH (m:Mark) USING INDEX m:Mark(slot) WHERE m.slot > row.runs + row.position AND m.slot < row.runs + 'g'
  WITH m ORDER BY m.slot
  MATCH (r:Run {{key: right(m.slot, {KEY_WIDTH})}}) WHERE r.jobVersion = row.key
  RETURN row.job + right(m.slot, {POSITION_WIDTH}) LIMIT 1
}}) AS earliest
SET v.slot = CASE WHEN earliest IS NULL OR v.pinned < earliest THEN v.pinned ELSE earliest END
WITH v WHERE v.slot IS NULL
DELETE v
"""
_CREATIONS = """
UNWIND $ranges AS range
MATCH (v:Version) USING INDEX v:Version(creator) WHERE v.creator >= range[0] AND v.creator < range[1]
WITH DISTINCT v
RETURN collect(v.state)
"""
_SLOT_CREATIONS = f"""
UNWIND $versions AS row
MATCH (v:Version {{key: row.key}})
WITH v, row, EXISTS {{
  UNWIND row.writers AS writers
  MATCH (m:Mark) USING INDEX m:Mark(slot)
  WHERE m.slot > writers + row.began AND m.slot < writers + row.ended + 'g' AND NOT m.slot ENDS WITH row.run
  MATCH (:Mark {{slot: row.siblings + right(m.slot, {POSITION_WIDTH})}})
}} AS doubled
SET v.slot = CASE WHEN doubled THEN null ELSE row.slot END
"""


@dataclass
class Repairs:
    jobs: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    # A job version, its job, and the position of a run that no longer belongs to it.
    job_versions: list[tuple[str, str, str]] = field(default_factory=list)
    # An output, and the parent and start of a run that has or had it. No parent means any.
    writers: set[tuple[str, str | None, int]] = field(default_factory=set)
    snapshots: Snapshots = field(default_factory=Snapshots)

    async def make(self, catalog: Catalog) -> None:
        await self._redate_job_versions(catalog)
        await self._settle_creations(catalog)
        self.names |= await self.snapshots.settle(catalog)
        await self._reread_jobs(catalog)
        await self._reread_names(catalog)

    async def _redate_job_versions(self, catalog: Catalog) -> None:
        if self.job_versions:
            left = [
                {"key": key, "job": job, "position": position, "runs": ListOf.JOB_RUNS.of(job)}
                for key, job, position in self.job_versions
            ]
            await catalog.transaction.run(_REDATE_JOB_VERSIONS, left=left)

    async def _settle_creations(self, catalog: Catalog) -> None:
        """Spark reports one create-table-as-select as two runs, of which the outer makes no version."""
        writers = [row for row in self.writers if _view(catalog, row[0]).created_by_run]
        if not writers:
            return
        groups = await catalog.members(name for name, _, _ in writers)
        ranges = [
            [prefix + (encode_time(since) if parent else ""), prefix + "g"]
            for name, parent, since in writers
            for entry in groups[catalog.head(name).key]
            for prefix in [entry.key[1:] + (parent or "")[1:]]
        ]
        versions = [
            codec.decode(row, Version) for row in await catalog.transaction.run(_CREATIONS, ranges=ranges)
        ]
        rows = [
            {
                "key": version.key,
                "slot": version_slot(version),
                "run": version.run,
                "writers": [
                    ListOf.WRITING_RUNS.of(entry.key) for entry in groups[catalog.head(version.name).key]
                ],
                "siblings": ListOf.CHILD_RUNS.of(version.creation.parent),
                "began": encode_time(version.creation.began),
                "ended": encode_time(version.creation.ended),
            }
            for version in versions
            if version.creation
        ]
        if rows:
            await catalog.transaction.run(_SLOT_CREATIONS, versions=rows)
            self.names.update(version.name for version in versions)
            self.snapshots.touched.update((each.name, each.snapshot) for each in versions if each.snapshot)

    async def _reread_jobs(self, catalog: Catalog) -> None:
        if not self.jobs:
            return
        jobs = [
            [job, ListOf.JOB_RUNS.of(job), catalog.entries[job].job.parent is not None] for job in self.jobs
        ]
        for job, states in await catalog.transaction.run(_NEWEST_RUNS, jobs=jobs):
            entry = catalog.entries[job]
            entry.job.latest_run, entry.job.parent = None, entry.job.expired_parent
            for state in states:
                entry.job.take_run(codec.unpack(state, Run))
            entry.changed = True

    async def _reread_names(self, catalog: Catalog) -> None:
        if not self.names:
            return
        names = [
            [name, ListOf.VERSIONS.of(name), bool(catalog.entries[name].dataset.schema)]
            for name in self.names
        ]
        for name, states in await catalog.transaction.run(_NEWEST_VERSIONS, names=names):
            facts = catalog.entries[name].dataset
            facts.latest_version = None
            facts.versioned_schema, facts.written = facts.expired_schema, facts.expired_written
            for state in states:
                facts.take_version(codec.decode(state, Version))
        await catalog.regroup(self.names)  # merges the names' facts again


def _view(catalog: Catalog, name: str) -> DatasetFacts:
    head = catalog.head(name)
    return head.merged or head.dataset
