"""What the soak's callers send: events that must be kept, queries, and removals in a namespace apart."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import count, islice
from random import Random
from typing import Any

from tests.support.events import dataset, ref, run
from tests.support.histories import START, history
from tests.support.questions import LINEAGE

Json = dict[str, Any]
Operation = tuple[str, Json]

DOOMED = "doomed"
_EVENTS_PER_JOB = 400
_TANGLED_RUNS = 60


def kept_events(total: int, seed: int) -> list[Json]:
    """Pipelines in time order, and strewn among them a history in which everything collides."""
    random = Random(seed)
    told = history(seed, runs=min(_TANGLED_RUNS, total // 50))
    tangled = [event for number, event in enumerate(told) if event not in told[:number]]
    events = list(islice(_pipelines(4 + total // _EVENTS_PER_JOB, random), total - len(tangled)))
    for event in tangled:
        events.insert(random.randrange(len(events)), event)
    return events


def _pipelines(jobs: int, random: Random) -> Iterator[Json]:
    for round_ in count():
        for number in range(jobs):
            # Every twenty rounds, a job changes one of its inputs.
            inputs = [f"table-{number // 2}", f"table-{(number + 1 + round_ // 20) % jobs}"]
            output = dataset(f"table-{number}").schema("id").column_lineage(id=f"{inputs[1]}.id")
            story = run(f"job-{number}").id(f"run-{round_}").reads(*inputs)
            story = story.at(START + timedelta(minutes=round_, milliseconds=number))
            story = story.writes(output if round_ % 10 == 0 else output.name)
            yield from story.fails() if random.random() < 0.05 else story


def queries() -> Iterator[Operation]:
    for number in count():
        yield LINEAGE, {"of": {"dataset": ref(f"table-{number % 4}")}, "depth": 2}
        yield "{ jobs(first: 10) { nodes { latestRun { state } } } runs(first: 10) { nodes { state } } }", {}


def _doomed_runs(round_: int) -> Operation:
    stories = [
        run(f"job-{number % 2}", DOOMED)
        .at(START + timedelta(minutes=6 * round_ + number))
        .reads(dataset("source", DOOMED))
        .writes(dataset(f"table-{number % 2}", DOOMED))
        for number in range(6)
    ]
    events = [event for story in stories for event in story]
    return "mutation ($events: [JSON!]!) { ingestEvents(events: $events) { accepted } }", {"events": events}


HIDE_DOOMED: Operation = (f'mutation {{ deleteNamespace(name: "{DOOMED}") {{ id }} }}', {})
_SCOPES = f'scopes: [{{namespace: "{DOOMED}"}}]'
_JOB = f'job: {{namespace: "{DOOMED}", name: "job-0"}}'
_REMOVALS = [
    f"setRetentionPolicy({_SCOPES}, policy: {{rule: {{keepLast: 2}}}})",
    f"applyRetention({_SCOPES})",
    f"deleteJob({_JOB})",
    f"restoreJob({_JOB})",
    f'deleteDataset(dataset: {{namespace: "{DOOMED}", name: "table-1"}})',
    f'deleteNamespace(name: "{DOOMED}")',
]


def removals() -> Iterator[Operation]:
    for round_ in count():
        yield _doomed_runs(round_)
        for field in _REMOVALS:
            yield f"mutation {{ {field} {{ __typename }} }}", {}
        yield f'mutation {{ restoreNamespace(name: "{DOOMED}") {{ id }} }}', {}
