"""Paths between two entities, and the failures upstream of datasets. Each step is one statement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from graph_store import codec
from graph_store.database import Runs
from graph_store.errors import LimitExceeded
from graph_store.model.claims import Flow
from graph_store.model.keys import JOB, KEY_WIDTH, Ref
from graph_store.model.runs import RunState
from graph_store.model.trails import Stop, Surroundings, Trail, joined_path
from graph_store.reading.entities import entities
from graph_store.reading.history import runs
from graph_store.reading.run_walks import RunWalk
from graph_store.reading.scope import Scope, visible

_FAILING = (RunState.FAILED, RunState.ABORTED)


def _step_statement(downstream: bool, scope: Scope) -> str:
    def step(*types: str) -> str:
        return f"-[:{scope.types(*types)}]->" if downstream else f"<-[:{scope.types(*types)}]-"

    from_job, to_job = ("HAS", "BY") if downstream else ("BY", "HAS")
    return f"""
    CALL () {{
      UNWIND $keys AS key MATCH (:Entity {{key: key}}){step("FEEDS")}(flow) RETURN flow
      UNION
      UNWIND $jobs AS key MATCH (:Entity {{key: key}}){step(from_job)}(flow) RETURN flow
    }}
    WITH flow WHERE {scope.holds("flow")}
    WITH flow LIMIT $cap
    WITH collect(flow) AS flows
    CALL (flows) {{
      UNWIND flows AS flow
      MATCH (flow){step("FEEDS", to_job)}(e) WHERE {visible("e")}
      WITH DISTINCT e
      RETURN collect(e.card) AS cards, collect(CASE WHEN e.latestState IN $failing THEN e.key END) AS failing
    }}
    RETURN [[flow IN flows | flow.card], cards, failing]
    """


@dataclass
class _Explorer:
    """Fetches surroundings as trails come to need them, and no more than `most` flows for one step."""

    database: Runs
    around: Surroundings
    scope: Scope
    most: int
    failing: set[str] = field(default_factory=set)

    async def reach(self, stops: Iterable[Stop]) -> bool:
        """False if there is too much beyond these stops."""
        around, wanted = self.around, set(stops)
        keys = {key for key, _ in wanted if key not in around.entered}
        jobs = {key for key, whole in wanted if whole and key[0] == JOB and key not in around.own}
        if not keys and not jobs:
            return True
        flows, cards, failing = await self.database.run(
            _step_statement(around.downstream, self.scope),
            keys=list(keys),
            jobs=list(jobs),
            cap=self.most + 1,
            failing=[state.value for state in _FAILING],
            **self.scope.parameters,
        )
        around.refs.update((ref.key, ref) for ref in codec.from_cards(cards, Ref))
        around.add(codec.from_cards(sorted(flows), Flow), keys, jobs)
        self.failing.update(failing)
        return len(flows) <= self.most


async def shortest_path(
    database: Runs, source: Ref, target: Ref, scope: Scope, most_steps: int, most_nodes: int
) -> list[Ref]:
    """Searches from both ends, always on the side that has less ahead of it. Empty if there is no path."""
    down, up = Trail(source.key), Trail(target.key)
    refs = {source.key: source, target.key: target}
    explorers = {
        trail: _Explorer(database, Surroundings(trail is down, refs=refs), scope, most_nodes)
        for trail in (up, down)
    }
    while (path := joined_path(down, up)) is None:
        if not (down.frontier and up.frontier):
            return []
        if down.steps + up.steps >= most_steps:
            raise LimitExceeded(
                f"There is no path of up to {most_steps} steps (GATEWAY_MAX_WALK_DEPTH), "
                "but there may be a longer one."
            )
        trail = min(up, down, key=lambda each: len(each.frontier))
        if len(down.depths) + len(up.depths) > most_nodes or not await explorers[trail].reach(trail.frontier):
            raise LimitExceeded(
                f"The search passed the limit of {most_nodes:,} nodes (GATEWAY_MAX_WALK_NODES) "
                "before it could tell whether there is a path."
            )
        trail.advance(explorers[trail].around)
    return [refs[key] for key in path]


async def upstream_failures(
    database: Runs, datasets: Sequence[str], depth: int, limit: int, most_nodes: int
) -> list[RunWalk]:
    """For each dataset, the latest runs of the jobs upstream of it, where they failed or were aborted."""
    trails = {key: Trail(key) for key in datasets}
    explorer = _Explorer(database, Surroundings(downstream=False), Scope(), most_nodes)
    found: dict[str, dict[str, int]] = {key: {} for key in trails}
    cut: set[str] = set()
    for step in range(1, depth + 1):
        going = {key: trail for key, trail in trails.items() if trail.frontier and len(found[key]) <= limit}
        cut.update(key for key, trail in going.items() if len(trail.depths) > most_nodes)
        going = {key: trail for key, trail in going.items() if key not in cut}
        if not await explorer.reach(stop for trail in going.values() for stop in trail.frontier):
            cut.update(going)
            break
        for key, trail in going.items():
            trail.advance(explorer.around)
            for job in explorer.failing.intersection(stop.key for stop in trail.frontier):
                found[key].setdefault(job, step)
    failing = {job for jobs in found.values() for job in jobs}
    owners = (await entities(database, failing)).values() if failing else ()
    keys = [
        latest[0][-KEY_WIDTH:]
        for owner in owners
        if (latest := owner.job.latest_run) and latest[1] in _FAILING
    ]
    failed = {run.job: run for run in (await runs(database, keys)).values()} if keys else {}
    return [
        RunWalk.nearest(
            [(failed[job], steps) for job, steps in found[key].items() if job in failed], limit, key in cut
        )
        for key in datasets
    ]
