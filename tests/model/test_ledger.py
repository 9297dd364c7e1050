"""The paged ledger against the rule as it is written, over histories long enough to fill many pages."""

from copy import deepcopy
from random import Random

import pytest

from graph_store.model.keys import FOREVER
from graph_store.model.ledger import Amendment, Ledger, Page, Revision, Span, spliced


def random_span(random, id_):
    first = random.randrange(300)
    last = first + random.choice([0, 1, 2, 5, 80])
    return Span(
        id=id_,
        first=first,
        last=last,
        supersedes_at=random.choice([None, last, last, first]),
        sides=random.choice([1, 2, 3, 3]),
        claims=tuple(sorted(random.sample("abcd", random.randint(1, 2)))),
        parent=random.choice(["", "", "p", "q"]),
        dag_run=random.choice(["", "", "", "d"]),
    )


def by_the_rule(spans):
    """For each claim, the instants at which it holds."""
    held = {}
    for span in spans:
        ends = [
            later.supersedes_at
            for later in spans
            if later.supersedes_at is not None
            and later.first > span.last
            and not span.sides & ~later.sides
            and (not span.parent or span.parent != later.parent)
            and (not span.dag_run or span.dag_run != later.dag_run)
        ]
        for claim in span.claims:
            held.setdefault(claim, set()).update(range(span.first, min(ends, default=400)))
    return held


class Store:
    def __init__(self):
        self.ledger, self.pages, self.periods, self.pages_read = Ledger(Page()), {}, {}, 0

    def amend(self, amendments):
        revision = Revision(self.ledger, amendments)
        loaded = []
        while wanted := revision.advance(loaded):
            loaded = [deepcopy(p) for p in self.pages.values() if any(p.start <= at < p.end for at in wanted)]
            self.pages_read += len(loaded)
        self.pages |= {page.start: page for page in revision.finish()}
        for claim, shifts in revision.shifts.items():
            for shift in shifts:
                self.periods[claim] = spliced(self.periods.get(claim, []), *shift)
        return revision.shifts

    def held(self):
        return {
            claim: {
                at
                for since, until in zip(p[::2], p[1::2], strict=True)
                for at in range(since, min(until, 400))
            }
            for claim, p in self.periods.items()
            if p
        }


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_adding_changing_and_withdrawing_spans_follows_the_rule(seed):
    random, store, spans = Random(seed), Store(), {}
    for _ in range(50):
        amendments = []
        for id_ in random.sample([str(number) for number in range(70)], random.choice([1, 1, 3, 20])):
            old = spans.pop(id_, None)
            if random.random() < 0.9:
                spans[id_] = random_span(random, id_)
            amendments.append(Amendment(id_, old and old.first, spans.get(id_)))
        store.amend(amendments)
        assert store.held() == by_the_rule(spans.values())
    assert len(store.pages) > 2


def completed(number):
    return [
        Amendment(
            str(number), None, Span(str(number), 10 * number, 10 * number + 5, 10 * number + 5, 3, ("a",))
        )
    ]


def test_a_repeat_run_reads_no_page_and_shifts_no_claim():
    store = Store()
    store.amend(completed(0))
    assert not any(store.amend(completed(number)) for number in range(1, 200))
    assert store.pages_read == 0
    assert store.periods == {"a": [0, FOREVER]}
    assert len(store.ledger.last_page.spans) < 10


def test_a_backfill_reads_only_the_pages_beside_each_run():
    store = Store()
    for number in [*range(200, 0, -2), *range(1, 200, 2)]:
        store.amend(completed(number))
    assert store.pages_read < 3 * 200
    assert store.periods == {"a": [10, FOREVER]}
