"""The soak in short. It leaves the shared Neo4j alive, whose death tests/formats tries."""

from soak.deployment import SETTINGS
from soak.trial import run_trial


def test_nothing_is_lost_while_gateways_die_and_connections_fail(tmp_path, neo4j, gateway, start_gateway):
    trial = run_trial(tmp_path, neo4j, None, events=400, faults=5, seed=1)

    assert trial.problems() == []
    assert len(trial.answers["events"]) == 400
    assert {"told to retry", "gateway down"} <= set(trial.record.outcomes)
    assert "applyRetention" in trial.record.operations
    gateway.clear()
    assert trial.differences(start_gateway(**SETTINGS)) == []
