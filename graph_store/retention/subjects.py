"""The jobs and datasets that a sweep's scopes cover, each with the bounds that its policy sets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from graph_store.database import Runs
from graph_store.model.keys import FOREVER, NAMESPACE, Ref, sort_key
from graph_store.reading.entities import Entity, entities
from graph_store.reading.entity_lists import EntityList
from graph_store.retention.policies import scope_levels, stored_policies
from graph_store.retention.rules import EVERYTHING, Policy, Rule, governing

CHUNK = 200


class Terms(Struct, array_like=True, frozen=True):
    """What a sweep or a preview is asked to do. Ages are reckoned from `at`."""

    scopes: list[Ref]
    at: int
    scheduled: bool = False  # then a policy that is still in its delay keeps everything
    candidate: Rule | None = None  # taken as if it were set on the scopes
    revision: int = FOREVER  # a policy that has changed since this one keeps everything


@dataclass(slots=True)
class Subject:
    """Of each of its histories, what is older than `before` and not among the newest `keep` expires."""

    entity: Entity
    rule: Rule
    before: int

    @property
    def keep(self) -> int:
        return self.rule.keep_last or 1

    @property
    def place(self) -> str:
        return sort_key(self.entity.ref)


class Subjects:
    """Soft-deleted things are left out: a preview may not show them, and a restore brings them back whole."""

    def __init__(self, database: Runs, terms: Terms) -> None:
        self._database = database
        self._terms = terms
        self._scopes = {scope.key for scope in terms.scopes}
        self._named: dict[str, list[tuple[str, str]]] = {}

    async def chunk(self, kind: str, after: str) -> tuple[list[Subject], str | None]:
        """Of the next few by name, those of which anything may expire; and the place to go on from."""
        found = {entity.ref.key: entity for entity in await self._following(kind, after)}
        ordered = sorted(found.values(), key=lambda entity: sort_key(entity.ref))[:CHUNK]
        return await self._governed(ordered), sort_key(ordered[-1].ref) if len(ordered) == CHUNK else None

    async def named(self, names: Iterable[str]) -> list[Subject]:
        found = await entities(self._database, names)
        return await self._governed(list({entity.ref.key: entity for entity in found.values()}.values()))

    async def _following(self, kind: str, after: str) -> list[Entity]:
        if EVERYTHING.key in self._scopes:
            listings, named = [EntityList(kind)], []
        else:
            scopes = self._terms.scopes
            listings = [EntityList(kind, namespace=each.name) for each in scopes if each.key[0] == NAMESPACE]
            named = await self._named_after(kind, after)
        pages = await EntityList.pages(self._database, listings, CHUNK, after) if listings else []
        return named + [entity for page in pages for entity in page.items]

    async def _named_after(self, kind: str, after: str) -> list[Entity]:
        if kind not in self._named:
            found = await entities(self._database, [key for key in self._scopes if key[0] == kind])
            self._named[kind] = sorted({(sort_key(e.ref), e.ref.key) for e in found.values()})
        keys = [key for place, key in self._named[kind] if place > after][:CHUNK]
        return list((await entities(self._database, keys)).values()) if keys else []

    async def _governed(self, found: Sequence[Entity]) -> list[Subject]:
        if not found:
            return []
        terms, levels = self._terms, await scope_levels(self._database, found)
        policies = await self._policies({key for each in levels for level in each for key in level})
        cutoffs: dict[str | None, int] = {}
        subjects = []
        for entity, own in zip(found, levels, strict=True):
            if terms.candidate and not self._scopes.isdisjoint(entity.names):
                policy: Policy | None = Policy(entity.ref, terms.candidate, terms.at)
            else:
                policy = governing(own, policies, terms.at)
            covered = any(key in self._scopes for level in own for key in level)
            if covered and entity.shows() and policy and not (rule := policy.rule).keeps_all:
                if rule.older_than not in cutoffs:
                    cutoffs[rule.older_than] = rule.cutoff(terms.at)
                subjects.append(Subject(entity, rule, cutoffs[rule.older_than]))
        return subjects

    async def _policies(self, keys: set[str]) -> dict[str, Policy]:
        terms, policies = self._terms, {}
        for key, policy in (await stored_policies(self._database, keys)).items():
            if policy.revision > terms.revision or (terms.scheduled and policy.effective_at > terms.at):
                policies[key] = Policy(policy.scope, Rule(), policy.effective_at)
            elif not policy.removed:
                policies[key] = policy
        if terms.candidate:
            policies |= {scope.key: Policy(scope, terms.candidate, terms.at) for scope in terms.scopes}
        return policies
