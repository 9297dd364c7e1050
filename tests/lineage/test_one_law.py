"""Answers depend on the set of events, never on their order, batching or number of arrivals."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from tests.support.answers import differences, everything
from tests.support.histories import history, moments, seeds


def one_by_one_in_order(gateway, events, random):
    for event in events:
        gateway.send(event)


def one_by_one_shuffled(gateway, events, random):
    one_by_one_in_order(gateway, random.sample(events, len(events)), random)


def repeated_in_uneven_batches(gateway, events, random):
    pending = events + random.choices(events, k=len(events))
    random.shuffle(pending)
    while pending:
        size = random.randint(1, 20)
        gateway.send(pending[:size])
        del pending[:size]


def concurrently(gateway, events, random):
    racing = events + random.choices(events, k=len(events) // 3)
    random.shuffle(racing)
    with ThreadPoolExecutor(8) as clients:
        list(clients.map(gateway.send, racing))


@pytest.mark.parametrize("seed", seeds(3))
def test_no_way_of_sending_a_history_changes_an_answer(gateway, seed):
    events = history(seed)
    past = moments(events, 2)
    duplicates = gateway.send(events)["duplicates"]
    expected = everything(gateway, past)
    assert len(expected["events"]) == len(events) - duplicates
    for send in (one_by_one_in_order, one_by_one_shuffled, repeated_in_uneven_batches, concurrently):
        gateway.clear()
        send(gateway, events, Random(seed))
        found = differences(expected, everything(gateway, past))
        assert not found, "\n".join([f"Sent {send.__name__}, against one batch:", *found[:20]])
