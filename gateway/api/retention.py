"""The root fields of retention."""

from typing import Annotated

import strawberry

from gateway import metrics
from gateway.api.arguments import After, First, Ref, argument
from gateway.api.context import Context, Info
from gateway.api.execution import Long
from gateway.api.paging import Connection, connection
from gateway.api.retention_policies import RetentionPolicy, RetentionPolicyInput, Scopes, find_scopes
from gateway.api.retention_sweeps import RetentionPreview, RetentionSweep
from graph_store.errors import BadInput, LimitExceeded
from graph_store.model.keys import now
from graph_store.retention.policies import PolicyList, remove_policies, set_policies
from graph_store.retention.preview import exceeds
from graph_store.retention.records import SweepList
from graph_store.retention.subjects import Terms
from graph_store.retention.sweep import sweep_now


def _delay(context: Context) -> int:
    return round(context.settings.retention_delay_hours * 3600 * 10**6)


async def _terms(context: Context, scopes: Scopes, candidate: RetentionPolicyInput | None = None) -> Terms:
    rule = candidate.read() if candidate else None
    return Terms([scope.ref for scope in await find_scopes(context, scopes)], now(), candidate=rule)


@strawberry.type
class RetentionQueries:
    @strawberry.field(description="The policies that have been set.")
    async def retention_policies(
        self, info: Info, first: First = 50, after: After = None
    ) -> Connection[RetentionPolicy]:
        return await connection(info.context, PolicyList(), first, after, RetentionPolicy.of)

    @strawberry.field(description="What would expire now, under the stored policies or under a candidate.")
    async def retention_preview(
        self,
        info: Info,
        scopes: Scopes,
        policy: Annotated[
            RetentionPolicyInput | None, argument("A candidate, taken as if it were set on the scopes.")
        ] = None,
    ) -> RetentionPreview:
        return RetentionPreview.of(await _terms(info.context, scopes, policy))

    @strawberry.field(description="The sweeps of the last year, newest first.")
    async def retention_sweeps(
        self,
        info: Info,
        dataset: Annotated[
            Ref | None, argument("Only the latest that took something of this dataset.")
        ] = None,
        first: First = 50,
        after: After = None,
    ) -> Connection[RetentionSweep]:
        names = None
        if dataset:
            (found,) = await info.context.visible([dataset.dataset_key])
            names = found.names if found else []
        return await connection(info.context, SweepList(names), first, after, RetentionSweep.of)


@strawberry.type
class RetentionMutations:
    @strawberry.mutation(description="Sets a policy on all the scopes or on none. It removes nothing yet.")
    async def set_retention_policy(
        self, info: Info, scopes: Scopes, policy: Annotated[RetentionPolicyInput, argument("The policy.")]
    ) -> list[RetentionPolicy]:
        context, rule = info.context, policy.read()
        stored = await set_policies(
            context.database, await find_scopes(context, scopes), rule, _delay(context)
        )
        return list(map(RetentionPolicy.of, stored))

    @strawberry.mutation(description="Removes the scopes' own policies, and says how many there were.")
    async def remove_retention_policy(self, info: Info, scopes: Scopes) -> int:
        found = await find_scopes(info.context, scopes, include_deleted=True)
        return await remove_policies(info.context.database, found, _delay(info.context))

    @strawberry.mutation(description="Sweeps now, under the stored policies. This cannot be undone.")
    async def apply_retention(
        self,
        info: Info,
        scopes: Scopes,
        max_items: Annotated[
            Long | None, argument("Refuses, removing nothing, if more versions and runs would expire.")
        ] = None,
    ) -> RetentionSweep:
        context = info.context
        if max_items is not None and max_items < 0:
            raise BadInput(f"`maxItems` is {max_items}. It must be 0 or more.")
        terms = await _terms(context, scopes)
        if max_items is not None and await exceeds(context.database, terms, max_items):
            raise LimitExceeded(
                f"More than {max_items:,} versions and runs would expire (`maxItems`), so nothing was "
                "removed. `retentionPreview` lists them."
            )
        sweep = await sweep_now(
            context.database,
            context.service.writer,
            terms,
            context.settings.sweep_lease_seconds,
            context.viewer.name,
        )
        metrics.count_sweep(sweep)
        context.forget()
        return RetentionSweep.of(sweep)
