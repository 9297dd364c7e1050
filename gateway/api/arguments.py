"""Arguments and input types that several subjects share."""

from typing import Annotated, Any

import strawberry

from gateway.api.unknown import UnknownName
from graph_store.errors import NotFound
from graph_store.model.keys import dataset_ref, job_ref


def about(description: str, **options: Any) -> Any:
    """A field that is a plain attribute."""
    return strawberry.field(description=description, **options)


def argument(description: str) -> object:
    return strawberry.argument(description=description)


First = Annotated[int, argument("The most items to return.")]
After = Annotated[str | None, argument("The `endCursor` of the page before.")]
IncludeDeleted = Annotated[bool, argument("Whether to include what is soft-deleted.")]
FacetNames = Annotated[list[str] | None, argument("Only the facets of these names.")]
NamespaceName = Annotated[str, argument("The namespace, exactly as it was reported.")]
Name = Annotated[str, argument("The name, exactly as it was reported.")]


@strawberry.input(description="A job or a dataset, by namespace and name.")
class Ref:
    namespace: str = about("The namespace, exactly as it was reported.")
    name: str = about("The name, exactly as it was reported. A dataset answers to any of its names.")

    @property
    def job_key(self) -> str:
        return job_ref(self.namespace, self.name).key

    @property
    def dataset_key(self) -> str:
        return dataset_ref(self.namespace, self.name).key

    def missing(self, kind: str) -> NotFound:
        return UnknownName((job_ref if kind == "job" else dataset_ref)(self.namespace, self.name))


JobRef = Annotated[Ref, argument("The job.")]
DatasetRef = Annotated[Ref, argument("The dataset, by any of its names.")]
