"""What a policy keeps, Narrative's JSON form of it, and which of several policies governs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import isodate
from msgspec import Struct

from graph_store.errors import BadInput
from graph_store.model.keys import BEGINNING, Ref

# The scope of the global policy. Any other is a namespace, a job or a dataset name.
EVERYTHING = Ref("all", "", "")

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
# A part of a calendar month or year has no length.
_PERIOD = re.compile(
    r"P(?=.)(#Y)?(#M)?(%W)?(%D)?(T(?=.)(%H)?(%M)?(%S)?)?".replace("%", "#([.,]#)?").replace("#", "[0-9]{1,9}")
)
_OPERATORS = {"expire_when": ">", "retain_when": "<"}
_FORMS = (
    'A policy looks like {"type": "expire_when", "expression": {"type": "snapshot_age", "operator": ">", '
    '"period": "P30D"}}. The others are "retain_when" with the operator "<", and {"type": '
    '"expire_everything"} or {"type": "retain_everything"}.'
)


class Rule(Struct, array_like=True, frozen=True):
    """An item expires when it passes every bound that is set. With neither set, all is kept."""

    older_than: str | None = None
    keep_last: int | None = None
    sent: dict[str, Any] | None = None  # the document that it was given as

    @classmethod
    def of(cls, older_than: str | None, keep_last: int | None) -> "Rule":
        if keep_last is not None and keep_last < 0:
            raise BadInput(f"`keepLast` is {keep_last}. It must be 0 or more, as in {{keepLast: 10}}.")
        return cls(older_than and _period(older_than), keep_last)

    @classmethod
    def from_document(cls, document: Any) -> "Rule":
        kind = _part(document, "type", *_OPERATORS, "expire_everything", "retain_everything")
        if kind not in _OPERATORS:
            _refuse_others(document, "type")
            return cls("PT0S" if kind == "expire_everything" else None, None, document)
        expression = _part(document, "expression")
        _part(expression, "type", "snapshot_age")
        _part(expression, "operator", _OPERATORS[kind])
        period = _period(_part(expression, "period"), _FORMS)
        _refuse_others(document, "type", "expression")
        _refuse_others(expression, "type", "operator", "period")
        return cls(period, None, document)

    @property
    def document(self) -> dict[str, Any] | None:
        """Narrative's form has no counts."""
        if self.sent or self.keep_last is not None:
            return self.sent
        if self.older_than is None:
            return {"type": "retain_everything"}
        expression = {"type": "snapshot_age", "operator": ">", "period": self.older_than}
        return {"type": "expire_when", "expression": expression}

    @property
    def bounds(self) -> tuple[str | None, int | None]:
        return self.older_than, self.keep_last

    @property
    def keeps_all(self) -> bool:
        return self.bounds == (None, None)

    def cutoff(self, at: int) -> int:
        """What is older than this passes the bound on age. Nothing dated after `at` does."""
        if self.older_than is None:
            return at
        try:
            moment: datetime = _EPOCH + at * _MICROSECOND - isodate.parse_duration(self.older_than)
        except (OverflowError, ValueError):
            return BEGINNING  # it reaches back past the year 1
        return (moment - _EPOCH) // _MICROSECOND


class Policy(Struct, array_like=True, frozen=True):
    scope: Ref
    rule: Rule
    effective_at: int
    # Until `effective_at`, a removed policy still holds scheduled sweeps back from applying a wider one.
    removed: bool = False
    revision: int = 0  # the count of changes to policies when its bounds last changed


def governing(levels: Iterable[Sequence[str]], policies: Mapping[str, Policy], at: int) -> Policy | None:
    """That of the narrowest of these levels of scopes to have one. What any of one level keeps, stays."""
    for scopes in levels:
        if found := [policies[scope] for scope in scopes if scope in policies]:
            return _kindest(found, at)
    return None


def _kindest(policies: list[Policy], at: int) -> Policy:
    """The one that keeps all that the others do; with none such, one made of their widest bounds."""
    rules = [policy.rule for policy in policies]
    aged = [rule for rule in rules if rule.older_than]
    widest = Rule(
        min(aged, key=lambda rule: rule.cutoff(at)).older_than if aged else None,
        max((rule.keep_last for rule in rules if rule.keep_last is not None), default=None),
    )
    if any(rule.keeps_all for rule in rules):
        widest = Rule()
    kindest = next((each for each in policies if each.rule.bounds == widest.bounds), None)
    effective_at = max(policy.effective_at for policy in policies)
    return Policy((kindest or policies[0]).scope, kindest.rule if kindest else widest, effective_at)


def _period(given: object, advice: str = "") -> str:
    text = given.strip().upper() if isinstance(given, str) else ""
    if not _PERIOD.fullmatch(text):
        raise BadInput(
            f"The period {given!r:.80} is not an unsigned ISO 8601 duration in whole years and months, "
            f"such as P30D, P6M or PT12H. {advice}".rstrip()
        )
    return text


def _part(document: Any, name: str, *allowed: str) -> Any:
    if not isinstance(document, dict):
        raise BadInput(f"The policy has {document!r:.80} where an object belongs. {_FORMS}")
    if name not in document:
        raise BadInput(f"The policy lacks `{name}`. {_FORMS}")
    if allowed and document[name] not in allowed:
        raise BadInput(f"The policy has the unknown {name} {document[name]!r:.80}. {_FORMS}")
    return document[name]


def _refuse_others(document: dict[str, Any], *known: str) -> None:
    """A key that was ignored might have been meant to keep something."""
    if unknown := sorted(document.keys() - known):
        raise BadInput(f"The policy has the unknown key {unknown[0]!r:.80}. {_FORMS}")
