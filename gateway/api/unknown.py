"""NOT_FOUND for a job, dataset or column, with the nearest names that exist."""

from gateway.api.context import Context
from gateway.api.execution.failures import Explicable
from graph_store.errors import NotFound
from graph_store.model.keys import JOB, Ref
from graph_store.reading.suggestions import nearest_columns, nearest_names


def _question(choices: list[str]) -> str:
    return f" Did you mean {' or '.join(choices)}?" if choices else ""


class UnknownName(NotFound, Explicable):
    def __init__(self, ref: Ref) -> None:
        kind = "job" if ref.key[0] == JOB else "dataset"
        super().__init__(f"There is no {kind} named {ref.name!r} in the namespace {ref.namespace!r}.")
        self._ref = ref

    async def advice(self, context: Context) -> str:
        return _question(
            [
                repr(near.name) + ("" if near.namespace == self._ref.namespace else f" in {near.namespace!r}")
                for near in await nearest_names(context.database, self._ref)
            ]
        )


class UnknownColumn(NotFound, Explicable):
    def __init__(self, dataset: Ref, column: str) -> None:
        super().__init__(f"The dataset {dataset.name!r} has no column named {column!r}.")
        self._dataset, self._column = dataset, column

    async def advice(self, context: Context) -> str:
        (dataset,) = await context.entities([self._dataset.key])
        return _question(list(map(repr, await nearest_columns(context.database, dataset, self._column))))
