"""Fields whose resolver answers for all of their parents at once."""

import inspect
import operator
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property, reduce
from types import UnionType
from typing import Any, Union, get_args, get_origin
from weakref import WeakValueDictionary

import strawberry
from strawberry.annotation import StrawberryAnnotation
from strawberry.dataloader import DataLoader
from strawberry.types.fields.resolver import Parameter, Signature, StrawberryResolver

BatchFunction = Callable[..., Sequence[Any] | Awaitable[Sequence[Any]]]

# For the stock executor. A loader lives as long as a field waits for it, and keeps alive what its key names.
_loaders: WeakValueDictionary[tuple[int, int, str], DataLoader[Any, Any]] = WeakValueDictionary()


def batched(
    *, description: str | None = None, name: str | None = None, deprecation_reason: str | None = None
) -> Callable[[BatchFunction], Any]:
    """Makes a field of a static method `(parents, context, ...arguments) -> list[T]`, sync or async.

    The field's type is T. The list is in the parents' order; an exception in it fails that parent alone,
    and may be declared as `list[T | Exception]`. A parent that occurs twice in the answer is passed twice.
    """

    def decorate(function: BatchFunction) -> Any:
        resolver = BatchResolver(function.__func__ if isinstance(function, staticmethod) else function)
        return strawberry.field(
            resolver, description=description, name=name, deprecation_reason=deprecation_reason
        )

    return decorate


class _ItemAnnotation(StrawberryAnnotation):
    """The T of `list[T]`, worked out as late as any annotation, so that forward references resolve."""

    def evaluate(self) -> Any:
        try:
            whole = super().evaluate()
        except AttributeError as error:
            # Subjects import each other's modules. Strawberry tries again later only after a NameError.
            raise NameError(*error.args) from error
        if get_origin(whole) not in (list, Sequence):
            raise TypeError(f"A batched resolver must return a list, not {whole}.")
        # The item may be a string of its own, as in `list["Run"]`.
        item = StrawberryAnnotation(get_args(whole)[0], namespace=self.namespace).evaluate()
        if get_origin(item) not in (Union, UnionType):
            return item
        return reduce(operator.or_, (member for member in get_args(item) if not _is_exception(member)))


def _is_exception(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Exception)


class BatchResolver(StrawberryResolver[Any]):
    """Looks to Strawberry like `async (self, info, ...arguments) -> T`."""

    @cached_property
    def signature(self) -> inspect.Signature:
        declared = Signature.from_callable(self._unbound_wrapped_func)
        parent = Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)
        info = Parameter("info", Parameter.POSITIONAL_OR_KEYWORD, annotation=strawberry.Info)
        return declared.replace(parameters=[parent, info, *list(declared.parameters.values())[2:]])

    @cached_property
    def type_annotation(self) -> StrawberryAnnotation:
        return _ItemAnnotation(self.signature.return_annotation, namespace=self._namespace)

    @cached_property
    def is_async(self) -> bool:
        return True

    async def answer(self, parents: Sequence[Any], context: object, arguments: dict[str, Any]) -> list[Any]:
        """One value or exception for each parent."""
        values = self._unbound_wrapped_func(parents, context, **arguments)
        values = list(await values if inspect.isawaitable(values) else values)
        if len(values) != len(parents):
            raise ValueError(f"{self.name} gave {len(values)} values for {len(parents)} parents.")
        return values

    async def __call__(self, parent: Any, *, info: strawberry.Info, **arguments: Any) -> Any:  # type: ignore[override]
        raw = info._raw_info
        # Each request has its own variables, and within it a field's node settles the arguments.
        key = id(raw.variable_values), id(raw.field_nodes[0]), raw.parent_type.name
        loader = _loaders.get(key)
        if loader is None:

            async def load(parents: list[Any]) -> list[Any]:
                return await self.answer(parents, raw.context, arguments)

            loader = _loaders[key] = DataLoader(load, cache=False)
        return await loader.load(parent)
