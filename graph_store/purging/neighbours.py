"""The steps that take a doomed name out of others' runs and claims, and leave the rest of those as it was.

Ids are derived from names, so what still held the name would lead to whatever is given it next.
"""

from collections.abc import Iterable, Sequence, Set

from msgspec.structs import replace

from graph_store import codec
from graph_store.model.claims import Claim, Flow
from graph_store.model.keys import DATASET, KEY_WIDTH, namespace_key
from graph_store.model.runs import Access, Report, Run
from graph_store.model.versions import JobVersion, job_version, job_version_of_run
from graph_store.reading.history import runs
from graph_store.reading.paging import END
from graph_store.retention.scanning import Lists
from graph_store.retention.selection import BATCH
from graph_store.writing.changes import Changes
from graph_store.writing.lineage import load_claims
from graph_store.writing.wiring import HeldClaim, unwire, wire

_CLAIM_BATCH = 100

_CLAIMS = """
UNWIND $names AS name
CALL (name) {
  MATCH (c:Claim) USING INDEX c:Claim(key) WHERE c.key STARTS WITH name RETURN c.key AS claim
  UNION ALL
  MATCH (:Entity {key: name})-[:FEEDS|PAST_FEEDS|HAS|PAST_HAS]-(flow) RETURN flow.key AS claim
  UNION ALL
  MATCH (c:Column) USING INDEX c:Column(key) WHERE c.key STARTS WITH name
  MATCH (c)-[r]-() RETURN r.claim AS claim
}
WITH DISTINCT claim LIMIT $limit
RETURN collect(claim)
"""
_DELETE_CLAIMS = "UNWIND $keys AS key MATCH (c:Claim {key: key}) DELETE c"
_JOBS_OF_RUNS = "UNWIND $keys AS key MATCH (r:Run {key: key}) RETURN collect(DISTINCT r.owner)"
_JOB_VERSIONS = f"""
UNWIND $jobs AS job
MATCH (v:JobVersion) USING INDEX v:JobVersion(slot) WHERE v.slot STARTS WITH job
RETURN collect([v.state, substring(v.slot, {KEY_WIDTH})])
"""
_DELETE_JOB_VERSIONS = "UNWIND $keys AS key MATCH (v:JobVersion {key: key}) DELETE v"


async def leave_runs(changes: Changes, names: Sequence[str]) -> bool:
    catalog, transaction = changes.catalog, changes.catalog.transaction
    stretches = [([name], END) for name in names if name[0] == DATASET]
    page = await Lists.READERS.page(transaction, stretches, BATCH)
    page += await Lists.WRITERS.page(transaction, stretches, BATCH)
    if not page:
        return False
    keys = list({position[-KEY_WIDTH:] for _, position in page})
    jobs = await transaction.run(_JOBS_OF_RUNS, keys=keys)
    await _part_from(changes, jobs, set(names))
    for run in (await runs(transaction, keys)).values():
        if job := catalog.entries[run.job].ref:
            before = run.marks(namespace := namespace_key(job.namespace))
            _forget(run, set(names))
            changes.history.move_marks(before, run.marks(namespace))
            changes.history.save_run(run, job_version_of_run(run))
    return len(page) >= BATCH


async def leave_claims(changes: Changes, names: Sequence[str]) -> bool:
    """Erases their own claims, too."""
    catalog, doomed = changes.catalog, set(names)
    keys = await catalog.transaction.run(_CLAIMS, names=names, limit=_CLAIM_BATCH)
    if not keys:
        return False
    await _part_from(changes, {key[:KEY_WIDTH] for key in keys} - doomed, doomed)
    claims = await load_claims(catalog, keys)
    await unwire(catalog, claims)
    await catalog.transaction.run(_DELETE_CLAIMS, keys=keys)
    others = [(held, _without(held.claim, doomed)) for held in claims if held.key[:KEY_WIDTH] not in doomed]
    await wire(catalog, [HeldClaim(held.key, rest, held.periods) for held, rest in others if rest])
    return len(keys) == _CLAIM_BATCH


async def _part_from(changes: Changes, owners: Iterable[str], doomed: Set[str]) -> None:
    """Their next reports claim lineage afresh, and their job versions lose the names."""
    catalog, owners = changes.catalog, list(owners)
    await catalog.lock(owners)
    for entry in (catalog.entries[owner] for owner in owners):
        if entry.ref:
            entry.facts.generation += 1
            entry.changed = True
    outdated = []
    for state, position in await catalog.transaction.run(_JOB_VERSIONS, jobs=owners):
        old = codec.unpack(state, JobVersion)
        if not doomed.isdisjoint(old.inputs + old.outputs):
            inputs, outputs = (
                {n: Access() for n in side if n not in doomed} for side in (old.inputs, old.outputs)
            )
            report = Report(inputs, outputs, code_url=None if old.code_url is None else ("", old.code_url))
            changes.history.add_job_version(job_version(old.job, report), position, declared=True)
            catalog.entries[old.job].job.version = None
            outdated.append(old.key)
    if outdated:
        await catalog.transaction.run(_DELETE_JOB_VERSIONS, keys=outdated)


def _forget(run: Run, doomed: Set[str]) -> None:
    for side in (run.report.inputs, run.report.outputs):
        for name in doomed & side.keys():
            del side[name]


def _without(claim: Claim, doomed: Set[str]) -> Claim | None:
    if not isinstance(claim, Flow):
        links = [link for link in claim.links if link.source not in doomed]
        return None if claim.output in doomed else replace(claim, links=links)
    inputs, outputs = (tuple(n for n in side if n not in doomed) for side in (claim.inputs, claim.outputs))
    stands = claim.job not in doomed and (inputs or outputs) if claim.job else inputs and outputs
    return Flow(claim.job, inputs, outputs) if stands else None
