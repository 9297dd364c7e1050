import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

import pytest
import strawberry

from gateway.api.execution import Runner, batched, build_schema
from gateway.settings import Settings
from tests.support.library_schema import SCHEMA, Book, Context, ask, library, refusal, shelf

if TYPE_CHECKING:
    from tests.support.library_schema import Film

T = TypeVar("T")


def test_the_schema_shows_the_item_type_and_only_the_real_arguments():
    types = SCHEMA._schema.type_map
    page = types["Shelf"].fields["page"]
    assert (str(page.type), list(page.args)) == ("BookPage!", ["pick", "first"])
    assert page.args["first"].description == "The page's size."
    assert str(types["BookPage"].fields["last"].type) == "Book"
    assert str(types["Book"].fields["label"].type) == "String!"
    assert types["Film"].fields["shelf"].description == "Where it stands."


def test_one_call_for_each_place_in_the_query():
    context = library()
    ask("{ shelves { page { nodes { label } } books { label } } }", context=context)
    assert sorted(context.calls) == [("label", 3), ("label", 3), ("page", 3)]


def test_one_call_for_each_concrete_type():
    context = library()
    ask("{ shelves { items { shelf { name } } } }", context=context)
    assert sorted(context.calls) == [("shelf", 2), ("shelf", 3)]


def test_no_call_without_parents():
    context = Context([shelf("empty")])
    assert ask("{ shelves { books { label } } }", context=context)["data"] == {"shelves": [{"books": []}]}
    assert context.calls == []


def test_an_exception_in_the_list_fails_its_parent_alone():
    context = Context([shelf("s", Book(title="lost")), shelf("t", Book(title="a"))])
    body = ask("{ shelves { best { label } } }", context=context)
    assert body["data"] == {"shelves": [{"best": None}, {"best": {"label": "#a"}}]}
    assert refusal(body) == ("NOT_FOUND", "No label.")
    assert body["errors"][0]["path"] == ["shelves", 0, "best", "label"]


def test_the_stock_executor_batches_within_a_request_and_never_across_requests():
    query = "query($p: String!) { shelves { books { label(prefix: $p) } } }"
    contexts = {"x": library(), "y": library()}

    async def both():
        return await asyncio.gather(*(SCHEMA.execute(query, {"p": p}, each) for p, each in contexts.items()))

    labels = [result.data["shelves"][0]["books"][0]["label"] for result in asyncio.run(both())]
    assert labels == ["xa", "ya"]
    assert [each.calls for each in contexts.values()] == [[("label", 3)], [("label", 3)]]


@strawberry.type
class Box(Generic[T]):
    content: strawberry.Private[T]

    @batched()
    @staticmethod
    def twice(boxes: Sequence["Box[T]"], context: object) -> list[list[T]]:
        return [[box.content, box.content] for box in boxes]


@strawberry.type
class ToyBox(Box[int]):
    @batched()
    @staticmethod
    def favourite(boxes: Sequence["ToyBox"], context: object) -> list["Toy | None"]:
        return [Toy(name="top") for _ in boxes]

    @batched()
    @staticmethod
    def toys(boxes: Sequence["ToyBox"], context: object) -> list[list["Toy"]]:
        return [[Toy(name="ball")] for _ in boxes]

    @batched()
    @staticmethod
    def film(
        boxes: Sequence["ToyBox"], context: object
    ) -> list[Annotated["Film", strawberry.lazy("tests.support.library_schema")] | None]:
        return [None for _ in boxes]

    @batched()
    @staticmethod
    def short(boxes: Sequence["ToyBox"], context: object) -> list[int | None]:
        return []


@strawberry.type
class Toy:
    name: str


@strawberry.type
class Toys:
    @strawberry.field
    def box(self) -> ToyBox:
        return ToyBox(content=7)


def ask_toys(query):
    return asyncio.run(Runner(build_schema(Toys), Settings()).run(query, None, None, Context()))


def test_forward_references_and_a_subclass_of_a_generic_type():
    body = ask_toys("{ box { twice favourite { name } toys { name } film { title } } }")
    assert body["data"] == {
        "box": {"twice": [7, 7], "favourite": {"name": "top"}, "toys": [{"name": "ball"}], "film": None}
    }


def test_too_few_values_are_an_error_and_never_another_parents_answer(caplog):
    body = ask_toys("{ box { short } }")
    assert (body["data"], refusal(body)[0]) == ({"box": {"short": None}}, "INTERNAL")
    assert "short gave 0 values for 1 parents" in caplog.text


def test_a_resolver_that_returns_no_list_is_refused_with_the_schema():
    def count(parents, context) -> int:
        return 1

    with pytest.raises(TypeError, match="must return a list"):
        build_schema(strawberry.type(type("Query", (), {"count": batched()(count)})))
