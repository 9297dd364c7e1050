"""How much is stored and how it has run. What is hidden is little, so is counted and taken off."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from graph_store.database import Runs
from graph_store.model.keys import JOB, KEY_WIDTH, ListOf, encode_time, namespace_key
from graph_store.model.runs import STATE_LISTS, RunState
from graph_store.reading.scope import HIDDEN, visible


def _marks(list_id: str, low: str, high: str) -> str:
    return f"""
    MATCH (m:Mark) USING INDEX m:Mark(slot) WHERE m.slot >= {list_id} + {low} AND m.slot < {list_id} + {high}
    """


def _total(label: str, owned: ListOf) -> str:
    return f"""
    CALL () {{ MATCH (n:{label}) RETURN count(n) AS stored }}
    CALL () {{
      {HIDDEN}
      WITH '{owned}' + substring(e.key, 1) AS list
      MATCH (m:Mark) USING INDEX m:Mark(slot) WHERE m.slot STARTS WITH list
      RETURN count(m) AS hidden
    }}
    RETURN stored - hidden
    """


_RUNS = _total("Run", ListOf.JOB_RUNS)
_EVENTS = _total("Event", ListOf.OWN_EVENTS)
_TAGS = f"""
MATCH (e:Entity) USING INDEX e:Entity(tagged) WHERE e.tagged = true AND {visible("e")}
UNWIND e.tagKeys AS key
WITH key, count(*) AS count
RETURN collect([key, count])
"""

# Which of `$states` has the run that the mark `m` stands for.
_STATE = f"""
head(COLLECT {{
  UNWIND $states AS state MATCH (:Mark {{slot: state + substring(m.slot, {KEY_WIDTH})}}) RETURN state LIMIT 1
}})
"""
_HIDDEN_RUNS = f"""
COLLECT {{
  {HIDDEN} WHERE e.key STARTS WITH '{JOB}' AND e.inNamespace STARTS WITH $namespace
  WITH '{ListOf.JOB_RUNS}' + substring(e.key, 1) AS list
  {_marks("list", "$bounds[0]", "$bounds[-1]")}
  RETURN [substring(m.slot, {KEY_WIDTH}), {_STATE}]
}}
"""
_ALL_ACTIVITY = f"""
RETURN [{_HIDDEN_RUNS}, COLLECT {{
  UNWIND $periods AS period
  RETURN COLLECT {{
    UNWIND $states AS state
    RETURN [state, COUNT {{ {_marks("state", "period[0]", "period[1]")} }}]
  }}
}}]
"""
_NAMESPACE_ACTIVITY = f"""
RETURN [{_HIDDEN_RUNS}, COLLECT {{
  UNWIND $periods AS period
  RETURN COLLECT {{
    {_marks("$list", "period[0]", "period[1]")}
    WITH {_STATE} AS state
    WITH state, count(*) AS count
    RETURN [state, count]
  }}
}}]
"""
_LIKELIEST_FIRST = sorted(RunState, key=lambda state: state is not RunState.COMPLETED)


async def run_count(database: Runs) -> int:
    return int(await database.run(_RUNS))


async def event_count(database: Runs) -> int:
    return int(await database.run(_EVENTS))


async def tag_counts(database: Runs) -> dict[str, int]:
    """How many jobs, datasets and columns have each tag, by key."""
    return dict(sorted(await database.run(_TAGS)))


async def activity(
    database: Runs, times: Sequence[int], namespace: str | None = None
) -> list[dict[RunState, int]]:
    """The runs of each state that began between each of these times and the next."""
    bounds = list(map(encode_time, times))
    key = "" if namespace is None else namespace_key(namespace)
    hidden, found = await database.run(
        _NAMESPACE_ACTIVITY if key else _ALL_ACTIVITY,
        bounds=bounds,
        periods=list(map(list, pairwise(bounds))),
        states=[STATE_LISTS[state] for state in _LIKELIEST_FIRST],
        namespace=key,
        list=ListOf.NAMESPACE_RUNS.of(key),
    )
    counts = [Counter(dict(period)) for period in found]
    for position, state in hidden:
        counts[bisect_right(bounds, position) - 1][state] -= 1
    return [{state: max(period[STATE_LISTS[state]], 0) for state in RunState} for period in counts]
