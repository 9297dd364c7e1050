"""Retention policies: how they are written, and how they read back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Self

import strawberry

from gateway.api.arguments import Ref, about, argument
from gateway.api.context import Context
from gateway.api.entities import Entity, Node, loaded
from gateway.api.execution import JSON, DateTime, Duration, batched
from graph_store.errors import BadInput, NotFound
from graph_store.model import keys
from graph_store.reading.entities import entities, namespaces
from graph_store.retention.policies import Scope, in_force
from graph_store.retention.rules import EVERYTHING, Policy, Rule


@strawberry.input(one_of=True, description="What a policy, a preview or a sweep covers.")
class RetentionScope:
    all: strawberry.Maybe[bool] = about(
        "Must be true. Spelt out so that a forgotten argument never means everything."
    )
    namespace: strawberry.Maybe[str] = about("Its jobs, and the datasets that have a name in it.")
    job: strawberry.Maybe[Ref] = about("The job's runs and events.")
    dataset: strawberry.Maybe[Ref] = about("The dataset's versions and dataset events.")


Scopes = Annotated[list[RetentionScope], argument("One or more scopes.")]


@strawberry.input(
    description="An item expires when it passes every bound that is set. With neither set, all is kept."
)
class RetentionRuleInput:
    older_than: Duration | None = about(
        "An age, such as P30D. Months and years are the calendar's.", default=None
    )
    keep_last: int | None = about("How many of the newest to keep of each job or dataset.", default=None)


@strawberry.input(one_of=True, description="A policy, in either of two forms.")
class RetentionPolicyInput:
    rule: strawberry.Maybe[RetentionRuleInput] = about("By age, by count or by both.")
    document: strawberry.Maybe[JSON] = about(
        'Narrative\'s JSON form, such as {type: "expire_when", expression: {type: "snapshot_age", '
        'operator: ">", period: "P30D"}}.'
    )

    def read(self) -> Rule:
        if self.rule:
            return Rule.of(self.rule.value.older_than, self.rule.value.keep_last)
        return Rule.from_document(self.document.value if self.document else None)


@strawberry.type(description="How long the history of what lies in a scope is kept.")
class RetentionPolicy:
    older_than: Duration | None = about("Only what is older than this expires.")
    keep_last: int | None = about("This many of the newest are kept.")
    document: JSON | None = about("Narrative's form, where it can express the rule.")
    effective_at: DateTime = about("When scheduled sweeps begin to apply it.")
    scope_key: strawberry.Private[str | None]

    @classmethod
    def of(cls, policy: Policy) -> Self:
        rule = policy.rule
        return cls(
            older_than=Duration(rule.older_than) if rule.older_than else None,
            keep_last=rule.keep_last,
            document=JSON(rule.document),
            effective_at=DateTime(policy.effective_at),
            scope_key=None if policy.scope == EVERYTHING else policy.scope.key,
        )

    @classmethod
    async def governing(cls, context: Context, subjects: Sequence[Entity]) -> list[Self | None]:
        found = await in_force(context.database, await loaded(context, subjects))
        return [cls.of(policy) if policy else None for policy in found]

    @batched(description="A namespace, job or dataset; null for the global policy.")
    @staticmethod
    async def scope(policies: Sequence[RetentionPolicy], context: Context) -> list[Node | None]:
        from gateway.api.nodes import find_node  # it imports jobs and datasets, which import this

        wanted = [policy.scope_key for policy in policies]
        await context.load(namespaces, [key for key in wanted if key and key[0] == keys.NAMESPACE])
        await context.load(entities, [key for key in wanted if key and key[0] != keys.NAMESPACE])
        return [await find_node(context, key) if key else None for key in wanted]


async def find_scopes(
    context: Context, given: Sequence[RetentionScope], *, include_deleted: bool = False
) -> list[Scope]:
    """Each once. A name that matches nothing is refused, as it is most likely mistyped."""
    if not given:
        raise BadInput("`scopes` is empty. Give at least one, such as [{all: true}].")
    await context.load(namespaces, [keys.namespace_key(s.namespace.value) for s in given if s.namespace])
    await context.load(entities, [named[0] for scope in given if (named := _entity_of(scope))])
    found = [await _find_scope(context, scope, include_deleted) for scope in given]
    return list({scope.ref.key: scope for scope in found}.values())


def _entity_of(scope: RetentionScope) -> tuple[str, NotFound] | None:
    if scope.job:
        return scope.job.value.job_key, scope.job.value.missing("job")
    if scope.dataset:
        return scope.dataset.value.dataset_key, scope.dataset.value.missing("dataset")
    return None


async def _find_scope(context: Context, scope: RetentionScope, include_deleted: bool) -> Scope:
    if named := _entity_of(scope):
        (entity,) = await context.visible([named[0]], include_deleted)
        if entity is None:
            raise named[1]
        return Scope(entity.ref, entity.names)
    if scope.namespace:
        name = scope.namespace.value
        (namespace,) = await context.load(namespaces, [keys.namespace_key(name)])
        if namespace is None or (namespace.deleted_at and not include_deleted):
            raise NotFound(f"There is no namespace named {name!r}.")
        return Scope(keys.Ref(namespace.key, name, name))
    if not (scope.all and scope.all.value):
        raise BadInput(
            "`all` must be true. For less than everything, give a `namespace`, `job` or `dataset`."
        )
    return Scope(EVERYTHING)
