"""When claims hold: supersession, worked out a page at a time.

Each run or declaration with a claim is a *span*. An owner's ledger lists its spans by time, cut into
small pages; a page also carries the earlier spans that still hold when it starts. So one page is
enough to tell what held during it. The usual event settles the last page alone. A late one settles
its own page, and the next ones only for as long as what they carry changes.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise

from msgspec import Struct

from graph_store.model.claims import Flow, MappingSource
from graph_store.model.keys import BEGINNING, FOREVER, time_of
from graph_store.model.runs import Run

# Sorted bounds: from, until, from, until… The last is FOREVER for what is current.
Periods = list[int]

_READS, _WRITES, _DECLARED = 1, 2, 4
_PAGE_SPANS = 6
_SPARE_SPANS = 2  # stay behind when a page is cut, so that slightly late events find the last page


class Span(Struct, array_like=True, frozen=True, omit_defaults=True, gc=False):
    id: str  # a run's key or a declaration's stamp
    first: int
    last: int
    supersedes_at: int | None
    sides: int
    claims: tuple[str, ...]
    parent: str = ""
    dag_run: str = ""


class Page(Struct, array_like=True):
    start: int = BEGINNING
    end: int = FOREVER
    carried: list[Span] = []
    spans: list[Span] = []
    held: dict[str, Periods] = {}


class Ledger(Struct, array_like=True):
    last_page: Page
    # Retention has dropped the pages before this one. What held then no longer changes.
    floor: int = BEGINNING


class Amendment(Struct):
    """A span is added, changed or (with no `span`) withdrawn."""

    id: str
    was_first: int | None
    span: Span | None


def span_of_run(run: Run, claims: Mapping[str, Flow | MappingSource]) -> Span | None:
    if not claims:
        return None
    flows = [claim for claim in claims.values() if isinstance(claim, Flow)]
    sides = _READS * any(flow.inputs for flow in flows) + _WRITES * any(flow.outputs for flow in flows)
    effective = run.effective
    return Span(
        id=run.key,
        first=time_of(run.first),
        last=time_of(run.terminal or run.last),
        supersedes_at=time_of(effective) if effective and flows else None,
        sides=sides,
        claims=tuple(sorted(claims)),
        parent=run.parent_run,
        dag_run=run.dag_run[1] if run.dag_run else "",
    )


def span_of_declaration(stamp: str, claims: Iterable[str]) -> Span:
    """With no claims, it retracts the declaration before it."""
    at = time_of(stamp)
    return Span(stamp, at, at, None, _DECLARED, tuple(sorted(claims)))


def _supersedes(later: Span, span: Span) -> bool:
    return (
        later.first > span.last
        and later.sides & span.sides == span.sides
        and not (span.parent and span.parent == later.parent)
        and not (span.dag_run and span.dag_run == later.dag_run)
    )


def _untils(spans: list[Span]) -> list[tuple[Span, int]]:
    """Each span, with the time at which one of the others ends it."""
    declared = sorted((span for span in spans if span.sides == _DECLARED), key=lambda span: span.id)
    untils = [(span, after.first) for span, after in pairwise(declared)] + [
        (s, FOREVER) for s in declared[-1:]
    ]
    rivals = sorted(
        ((at, span) for span in spans if (at := span.supersedes_at) is not None), key=lambda r: r[0]
    )
    times = [at for at, _ in rivals]
    # A rival that fails against one span fails against every later span of the same kind.
    tried: dict[tuple[int, str, str], int] = {}
    for span in sorted((span for span in spans if span.sides != _DECLARED), key=lambda span: span.last):
        kind = span.sides, span.parent, span.dag_run
        index = bisect_right(times, span.last, tried.get(kind, 0))
        while index < len(rivals) and not _supersedes(rivals[index][1], span):
            index += 1
        tried[kind] = index
        untils.append((span, times[index] if index < len(rivals) else FOREVER))
    return untils


def settle(page: Page) -> list[Span]:
    """Works out what held during the page, and returns what it hands on to the next."""
    untils = _untils(page.carried + page.spans)
    page.held = {}
    for span, until in sorted(untils, key=lambda pair: pair[0].first):
        since, until = max(span.first, page.start), min(until, page.end)
        if since < until:
            for claim in span.claims:
                _extend(page.held.setdefault(claim, []), since, until)
    return [] if page.end == FOREVER else _essential([s for s, until in untils if until > page.end], page.end)


def _essential(holding: list[Span], at: int) -> list[Span]:
    """Of spans that are alike and can supersede no more, the one that ended last outlasts the rest."""
    kept: dict[object, Span] = {}
    for span in sorted(holding, key=lambda span: (span.last, span.id)):
        pending = span.supersedes_at is not None and span.supersedes_at >= at
        kept[span.id if pending else (span.sides, span.parent, span.dag_run, span.claims)] = span
    return list(kept.values())


def _extend(periods: Periods, since: int, until: int) -> None:
    if periods and since <= periods[-1]:
        periods[-1] = max(periods[-1], until)
    else:
        periods += since, until


def spliced(periods: Periods, start: int, end: int, inside: Periods) -> Periods:
    """The periods, with those between start and end replaced."""
    pairs = list(zip(periods[::2], periods[1::2], strict=True))
    parts = [(since, min(until, start)) for since, until in pairs if since < start]
    parts += zip(inside[::2], inside[1::2], strict=True)
    parts += [(max(since, end), until) for since, until in pairs if until > end]
    result: Periods = []
    for since, until in parts:
        _extend(result, since, until)
    return result


def is_current(periods: Periods) -> bool:
    return periods[-1:] == [FOREVER]


def _cut(page: Page) -> list[Page]:
    """The page as pages of about the usual size. One that carries much may be as large again."""
    if len(page.spans) <= max(_PAGE_SPANS, len(page.carried)) + _SPARE_SPANS:
        return [page]
    spans = sorted(page.spans, key=lambda span: span.first)
    firsts = [span.first for span in spans]
    pages, start, carried, taken = [], page.start, page.carried, 0
    while (wanted := taken + max(_PAGE_SPANS, len(carried))) + _SPARE_SPANS < len(spans):
        wanted = bisect_left(firsts, max(firsts[wanted - 1], start) + 1)
        if wanted == len(spans):
            break
        pages.append(Page(start, firsts[wanted], carried, spans[taken:wanted]))
        start, carried, taken = firsts[wanted], settle(pages[-1]), wanted
    pages.append(Page(start, page.end, carried, spans[taken:]))
    settle(pages[-1])
    return pages


class Revision:
    """Applies amendments to a ledger, asking for earlier pages as it needs them."""

    def __init__(self, ledger: Ledger, amendments: list[Amendment]) -> None:
        self._ledger = ledger
        self._amendments = amendments
        self._pages = {ledger.last_page.start: ledger.last_page}
        self._unsettled: set[int] = set()
        self._settled: set[int] = set()
        # For each claim whose periods changed: the start and end of a page, and its periods there.
        self.shifts: dict[str, list[tuple[int, int, Periods]]] = defaultdict(list)

    def advance(self, loaded: Iterable[Page] = ()) -> list[int]:
        """Goes as far as it can, and returns the times whose pages it needs next; none when done."""
        for page in loaded:
            self._pages.setdefault(page.start, page)
        if self._amendments and (missing := self._amend()):
            return missing
        while self._unsettled:
            page = self._pages[min(self._unsettled)]
            if page.end != FOREVER and page.end not in self._pages:
                return [page.end]
            self._settle(page)
        return []

    def finish(self) -> list[Page]:
        """Puts the last page in the ledger, and returns the earlier pages that changed."""
        pages = [part for start in sorted(self._settled) for part in _cut(self._pages[start])]
        if pages and pages[-1].end == FOREVER:
            self._ledger.last_page = pages.pop()
        return pages

    def _amend(self) -> list[int]:
        floor, starts = self._ledger.floor, sorted(self._pages)
        times = {a.was_first for a in self._amendments if a.was_first is not None}
        times |= {a.span.first for a in self._amendments if a.span}
        homes = {at: self._pages[starts[bisect_right(starts, max(at, floor)) - 1]] for at in times}
        if missing := [
            max(at, floor) for at, page in homes.items() if not page.start <= max(at, floor) < page.end
        ]:
            return missing
        amended = {amendment.id for amendment in self._amendments}
        withdrawn = set()
        for page in {page.start: page for page in homes.values()}.values():
            withdrawn |= {span.id for span in page.carried + page.spans} & amended
            page.spans = [span for span in page.spans if span.id not in amended]
            if page.start == floor:
                page.carried = [span for span in page.carried if span.id not in amended]
            self._unsettled.add(page.start)
        for amendment in self._amendments:
            # A span that had ended before the floor stays ended.
            if (span := amendment.span) and (span.last >= floor or span.id in withdrawn):
                homes[span.first].spans.append(span)
        self._amendments = []
        return []

    def _settle(self, page: Page) -> None:
        before = page.held
        handed_on = settle(page)
        self._unsettled.remove(page.start)
        self._settled.add(page.start)
        if before != page.held:
            for claim in before.keys() | page.held.keys():
                if before.get(claim) != page.held.get(claim):
                    self.shifts[claim].append((page.start, page.end, page.held.get(claim, [])))
        if page.end != FOREVER and (following := self._pages[page.end]).carried != handed_on:
            following.carried = handed_on
            self._unsettled.add(page.end)
