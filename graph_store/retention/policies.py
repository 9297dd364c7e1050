"""The stored policies, each under the key of its scope."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from msgspec.structs import replace

from graph_store import codec
from graph_store.database import Database, Runs, Transaction
from graph_store.model.keys import Ref, namespace_key, now
from graph_store.reading.entities import Entity, refs
from graph_store.reading.paging import Page
from graph_store.reading.scope import owner_visible, undeleted
from graph_store.retention.rules import EVERYTHING, Policy, Rule, governing

# Taken by every change to a policy and by every batch of a sweep before it commits, so they take turns.
LOCK = "MERGE (retention:Retention {key: 'retention'}) SET retention.locked = true"

_REVISION = f"{LOCK} RETURN coalesce(retention.revision, 0)"
_REVISE = f"{LOCK} SET retention.revision = coalesce(retention.revision, 0) + 1 RETURN retention.revision"
_POLICIES = "UNWIND $keys AS key MATCH (p:Policy {key: key}) RETURN collect(p.state)"
_REPLACE = """
CALL () { UNWIND $keys AS key MATCH (p:Policy {key: key}) DELETE p }
UNWIND $rows AS row
CREATE (:Policy {key: row[0], state: row[1], removed: row[2]})
"""
_LISTED = f"""
MATCH (p:Policy) USING INDEX p:Policy(key) WHERE p.key > $after AND NOT p.removed
WITH p ORDER BY p.key
WITH p WHERE p.key = '{EVERYTHING.key}' OR {owner_visible("p.key")}
  OR EXISTS {{ MATCH (n:Namespace {{key: p.key}}) WHERE {undeleted("n")} }}
"""
_PAGE = f"{_LISTED} WITH p LIMIT $limit RETURN collect([p.key, p.state])"
_COUNT = f"{_LISTED} RETURN count(p)"


@dataclass(frozen=True)
class Scope:
    """Everything, a namespace, a job or a dataset. A dataset has one policy, whichever name sets it."""

    ref: Ref
    names: Sequence[str] = ()

    @property
    def keys(self) -> Sequence[str]:
        return self.names or [self.ref.key]


def _policy(state: bytes) -> Policy:
    return codec.decode(state, Policy)


async def stored_policies(database: Runs, keys: Iterable[str]) -> dict[str, Policy]:
    """Removed ones too."""
    return {found.scope.key: found for found in map(_policy, await database.run(_POLICIES, keys=list(keys)))}


async def scope_levels(database: Runs, entities: Sequence[Entity]) -> list[list[list[str]]]:
    """The keys of the scopes that each lies in, from the narrowest kind to the widest."""
    aliases = [name for entity in entities for name in entity.names[1:]]
    named = {entity.ref.key: entity.ref for entity in entities}
    named |= await refs(database, aliases) if aliases else {}
    namespaces = {namespace: namespace_key(namespace) for namespace in {r.namespace for r in named.values()}}
    return [
        [entity.names, [namespaces[named[n].namespace] for n in entity.names if n in named], [EVERYTHING.key]]
        for entity in entities
    ]


async def in_force(database: Runs, entities: Sequence[Entity]) -> list[Policy | None]:
    """Each one's own policy, or the one that it inherits."""
    levels = await scope_levels(database, entities)
    stored = await stored_policies(database, {key for each in levels for level in each for key in level})
    policies = {key: policy for key, policy in stored.items() if not policy.removed}
    return [governing(each, policies, now()) for each in levels]


async def current_revision(transaction: Transaction) -> int:
    return int(await transaction.run(_REVISION))


async def set_policies(database: Database, scopes: Sequence[Scope], rule: Rule, delay: int) -> list[Policy]:
    """Setting the same bounds again does not start their delay afresh."""

    async def work(transaction: Transaction) -> list[Policy]:
        revision, before = await _revise(transaction, scopes)
        policies = []
        for scope in scopes:
            held = [before[key] for key in scope.keys if key in before]
            if held and all(old.rule.bounds == rule.bounds and not old.removed for old in held):
                policies.append(
                    replace(max(held, key=lambda old: old.effective_at), scope=scope.ref, rule=rule)
                )
            else:
                policies.append(Policy(scope.ref, rule, now() + delay, revision=revision))
        await _replace(transaction, before, policies)
        return policies

    return await database.write(work)


async def remove_policies(database: Database, scopes: Sequence[Scope], delay: int) -> int:
    """Returns how many of the scopes had one."""

    async def work(transaction: Transaction) -> int:
        revision, before = await _revise(transaction, scopes)
        held = {key: old for key, old in before.items() if not old.removed}
        removed = [Policy(old.scope, Rule(), now() + delay, True, revision) for old in held.values()]
        await _replace(transaction, held, removed)
        return sum(not held.keys().isdisjoint(scope.keys) for scope in scopes)

    return await database.write(work)


async def _revise(transaction: Transaction, scopes: Sequence[Scope]) -> tuple[int, dict[str, Policy]]:
    revision = await transaction.run(_REVISE)
    return revision, await stored_policies(transaction, [key for scope in scopes for key in scope.keys])


async def _replace(transaction: Transaction, keys: Iterable[str], policies: list[Policy]) -> None:
    rows = [[policy.scope.key, codec.encode(policy), policy.removed] for policy in policies]
    await transaction.run(_REPLACE, keys=list(keys), rows=rows)


@dataclass(frozen=True)
class PolicyList:
    """The policies of all scopes that are not hidden."""

    order = "policy"

    @classmethod
    async def pages(
        cls, database: Runs, listings: Sequence[Self], first: int, after: str | None
    ) -> list[Page[Policy]]:
        return [Page.of(await database.run(_PAGE, after=after or "", limit=first + 1), first, _policy)]

    @classmethod
    async def counts(cls, database: Runs, listings: Sequence[Self]) -> list[int]:
        return [await database.run(_COUNT, after="")] * len(listings)
