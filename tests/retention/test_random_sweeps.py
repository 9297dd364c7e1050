"""Over random histories and policies: the preview is what goes, lineage stays, and a replay does nothing."""

from datetime import timedelta
from random import Random

import pytest

from graph_store.retention import selection, subjects
from graph_store.writing.queue import Writer
from tests.support.answers import catalog, differences, lineage
from tests.support.histories import TICKS, history, moments, seeds
from tests.support.retention import ALL, ago

FACTS = """
    columns description facets tags owners createdAt updatedAt lastWrittenAt droppedAt
    parent inputs outputs latestRun currentVersion
"""


def any_rule(random):
    bounds = {"olderThan": f"P{random.randrange(TICKS)}DT12H", "keepLast": random.randrange(3)}
    return {name: bounds[name] for name in random.choice([["olderThan"], ["keepLast"], list(bounds)])}


def any_scopes(random, stored, count):
    scopes = [{"namespace": each["name"]} for each in stored["namespaces"]]
    for kind in ("job", "dataset"):
        scopes += [
            {kind: {part: each[part] for part in ("namespace", "name")}} for each in stored[f"{kind}s"]
        ]
    return random.sample(scopes, count)


def versions(stored):
    return {version["id"]: version for each in stored["datasets"] for version in each["versions"]["nodes"]}


def lasting(stored, kept):
    """What no sweep may change, given what it kept."""
    entities = {
        e["id"]: {name: e.get(name) for name in FACTS.split()} for e in stored["jobs"] + stored["datasets"]
    }
    of_versions = {
        key: [version[name] for name in ("createdAt", "facets", "fields", "producedBy", "statistics")]
        for key, version in versions(stored).items()
        if key in versions(kept)
    }
    of_runs = {
        run["id"]: [run[name] for name in ("state", "sql", "facets", "events", "jobVersion")]
        for run in stored["runs"]
        if run["id"] in ids(kept["runs"])
    }
    return entities | of_versions | of_runs


def ids(nodes):
    return {node["id"] for node in nodes}


@pytest.mark.parametrize("seed", seeds(3))
def test_a_sweep_takes_what_was_previewed_and_nothing_that_lineage_needs(gateway, keeper, monkeypatch, seed):
    random = Random(seed)
    monkeypatch.setattr(selection, "BATCH", random.choice([3, 250]))
    monkeypatch.setattr(subjects, "CHUNK", random.choice([3, 200]))
    monkeypatch.setattr(Writer, "is_busy", seed % 2 == 0)  # one batch at a time, or two
    events = history(seed, runs=24, start=ago(TICKS + 4), step=timedelta(days=1))
    past = moments(events, 2)
    gateway.send(events)
    before, walks = catalog(gateway), lineage(gateway, past)
    keeper.set(**any_rule(random))
    for scope in any_scopes(random, before, 2):
        keeper.set(scope, **any_rule(random) if random.random() < 0.8 else {})
    scopes = [ALL] if seed % 3 else any_scopes(random, before, 6)

    preview, sweep = keeper.preview(*scopes), keeper.apply(*scopes)
    after = catalog(gateway)

    assert ids(preview["versions"]["nodes"]) == versions(before).keys() - versions(after).keys()
    assert ids(preview["runs"]["nodes"]) == ids(before["runs"]) - ids(after["runs"])
    assert preview["eventCount"] == len(before["events"]) - len(after["events"])
    assert sweep == {
        "versionCount": preview["versions"]["totalCount"],
        "runCount": preview["runs"]["totalCount"],
        **{name: preview[name] for name in ("eventCount", "describedRecords", "describedBytes")},
    }
    assert not differences(lasting(before, after), lasting(after, after))

    stored = keeper.stored()
    replay = gateway.send(random.sample(events, len(events)))
    assert replay["expired"] + replay["duplicates"] == len(events)
    assert keeper.stored() == stored
    assert not differences(after, catalog(gateway))
    assert not differences(walks, lineage(gateway, past))
