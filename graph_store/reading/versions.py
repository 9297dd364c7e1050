"""Versions of datasets and jobs. A dataset's history is the union of those of its names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.keys import KEY_WIDTH, ListOf, time_of
from graph_store.model.versions import JobVersion, Version
from graph_store.reading.paging import END, Page, around

_VERSIONS = """
UNWIND $keys AS key MATCH (v:Version {key: key}) WHERE v.slot IS NOT NULL RETURN collect(v.state)
"""
_COUNT_VERSIONS = f"""
UNWIND $lists AS list
RETURN collect(COUNT {{
  UNWIND list.sources AS source
  MATCH (v:Version) USING INDEX v:Version(slot)
  WHERE v.slot > source + list.low AND v.slot < source + list.high
  RETURN DISTINCT substring(v.slot, {KEY_WIDTH})
}})
"""
_JOB_VERSIONS = "UNWIND $keys AS key MATCH (v:JobVersion {key: key}) RETURN collect([v.state, v.slot])"
_OF_JOB = "MATCH (v:JobVersion) USING INDEX v:JobVersion(slot) WHERE v.slot > job AND v.slot < job + $before"
_JOB_VERSION_PAGES = f"""
UNWIND $jobs AS job
RETURN collect(COLLECT {{
  {_OF_JOB} RETURN [substring(v.slot, {KEY_WIDTH}), v.state, v.slot] ORDER BY v.slot DESC LIMIT $limit
}})
"""
_COUNT_JOB_VERSIONS = f"UNWIND $jobs AS job RETURN collect(COUNT {{ {_OF_JOB} }})"


@cache
def _version_pages(index: str, order: str) -> str:
    """A run that writes two names of one dataset has one position in both lists, and makes one version."""
    return f"""
    UNWIND $lists AS list
    CALL (list) {{
      UNWIND list.sources AS source
      CALL (list, source) {{
        MATCH (v:Version) USING INDEX v:Version({index})
        WHERE v.{index} > source + list.low AND v.{index} < source + list.high AND v.slot IS NOT NULL
          AND (NOT list.withSchema OR v.hasSchema)
        RETURN v, substring(v.{index}, {KEY_WIDTH}) AS position ORDER BY v.{index} {order} LIMIT $limit
      }}
      WITH position, collect(v) AS twins ORDER BY position {order} LIMIT $limit
      RETURN collect([position, [v IN twins | v.state]]) AS page
    }}
    RETURN collect(page)
    """


def shown_version(twins: Iterable[Version]) -> Version:
    return max(twins, key=lambda version: (version.schema or "", version.key))


def _version(twins: list[bytes]) -> Version:
    return shown_version(codec.decode(state, Version) for state in twins)


@dataclass(frozen=True)
class VersionList:
    """The versions under these names whose positions lie between two bounds."""

    names: Sequence[str]
    low: str = ""
    high: str = END
    snapshot: str | None = None
    with_schema: bool = False
    oldest_first: bool = False
    order = "version"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[Version]]:
        if not listings:
            return []
        model = listings[0]
        statement = _version_pages(
            "snapshot" if model.snapshot else "slot", "" if model.oldest_first else "DESC"
        )
        lists = [replace(each, high=min(each.high, after or END))._row() for each in listings]
        return [
            Page.of(rows, first, _version)
            for rows in await database.run(statement, lists=lists, limit=first + 1)
        ]

    @classmethod
    async def firsts(cls, database: Runs, listings: Sequence[Self]) -> list[Version | None]:
        return [
            page.items[0] if page.items else None for page in await cls.pages(database, listings, 1, None)
        ]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return list(await database.run(_COUNT_VERSIONS, lists=[each._row() for each in listings]))

    @classmethod
    def at(cls, names: Sequence[str], position: str) -> Self:
        return cls(names, *around(position))

    def _row(self) -> dict[str, object]:
        sources = [
            ListOf.SNAPSHOT_VERSIONS.of_text(name, self.snapshot)
            if self.snapshot
            else ListOf.VERSIONS.of(name)
            for name in self.names
        ]
        return {"sources": sources, "low": self.low, "high": self.high, "withSchema": self.with_schema}


async def versions(database: Runs, keys: Iterable[str]) -> dict[str, Version]:
    found = [codec.decode(state, Version) for state in await database.run(_VERSIONS, keys=list(keys))]
    return {version.key: version for version in found}


@dataclass(slots=True)
class DatedJobVersion:
    version: JobVersion
    created_at: int

    @classmethod
    def of(cls, state: bytes, slot: str) -> Self:
        return cls(codec.unpack(state, JobVersion), time_of(slot[KEY_WIDTH:]))


async def job_versions(database: Runs, keys: Iterable[str]) -> dict[str, DatedJobVersion]:
    found = [DatedJobVersion.of(*row) for row in await database.run(_JOB_VERSIONS, keys=list(keys))]
    return {dated.version.key: dated for dated in found}


@dataclass(frozen=True)
class JobVersionList:
    job: str
    order = "jobVersion"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[DatedJobVersion]]:
        jobs = [each.job for each in listings]
        answers = await database.run(_JOB_VERSION_PAGES, jobs=jobs, before=after or END, limit=first + 1)
        return [Page.of(rows, first, DatedJobVersion.of) for rows in answers]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return list(await database.run(_COUNT_JOB_VERSIONS, jobs=[each.job for each in listings], before=END))
