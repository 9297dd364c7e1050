"""Search, and the tags in use."""

from enum import Enum
from typing import Annotated

import strawberry

from gateway.api.arguments import First, about, argument
from gateway.api.columns import Column
from gateway.api.context import Info
from gateway.api.datasets import Dataset
from gateway.api.execution import Long
from gateway.api.jobs import Job
from graph_store.errors import LimitExceeded
from graph_store.model import keys
from graph_store.reading.counts import tag_counts
from graph_store.reading.search import Match, search

SearchResult = Annotated[
    Job | Dataset | Column, strawberry.union("SearchResult", description="Something that a search found.")
]


@strawberry.enum(description="What a search may find.")
class SearchKind(Enum):
    JOB = keys.JOB
    DATASET = keys.DATASET
    COLUMN = keys.COLUMN


@strawberry.type(description="A tag that is in use.")
class TagCount:
    key: str = about("Its name.")
    count: Long = about("How many jobs, datasets and columns have it.")


def _result(match: Match) -> Job | Dataset | Column:
    if match.ref.key[0] == keys.JOB:
        return Job.named(match.ref)
    dataset = Dataset.named(match.ref)
    return dataset if match.column is None else Column(dataset=dataset, name=match.column, field=None)


@strawberry.type
class SearchQueries:
    @strawberry.field(description="Names, aliases, column names, descriptions and tags; best match first.")
    async def search(
        self,
        info: Info,
        text: Annotated[
            str,
            argument(
                "Words, all of which must match: any part of a job's or dataset's name, or the start of "
                "any other word. Letter case and accents are ignored, and no character is an operator."
            ),
        ],
        kinds: Annotated[list[SearchKind] | None, argument("Only things of these kinds.")] = None,
        namespace: Annotated[str | None, argument("Only what has a name in this namespace.")] = None,
        first: First = 20,
    ) -> list[SearchResult]:
        if len(text) > (most := info.context.settings.max_name_length):
            raise LimitExceeded(f"`text` takes up to {most:,} characters (GATEWAY_MAX_NAME_LENGTH).")
        wanted = {kind.value for kind in (SearchKind if kinds is None else kinds)}
        return list(map(_result, await search(info.context.database, text, wanted, namespace, first)))

    @strawberry.field(description="The tags in use, by key.")
    async def tags(self, info: Info) -> list[TagCount]:
        counts = await tag_counts(info.context.database)
        return [TagCount(key=key, count=Long(count)) for key, count in counts.items()]
