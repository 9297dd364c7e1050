import asyncio

import pytest
from graphql import get_introspection_query

from gateway.api.execution import Runner
from gateway.settings import Settings
from tests.support.library_schema import SCHEMA, Book, Context, ask, refusal, shelf


def nested(levels):
    """A query whose deepest field is at twice `levels`, plus two."""
    return "{ shelves { " + "best { shelf { " * levels + "name" + " } }" * levels + " } }"


def numbered(template, count):
    return " ".join(template.replace("#", str(n)).replace("+", str(n + 1)) for n in range(count))


def assert_refused(body, words, code="LIMIT_EXCEEDED"):
    assert refusal(body)[0] == code
    assert words in refusal(body)[1]
    assert body.get("data") is None


@pytest.mark.parametrize(
    ("query", "variables", "cost"),
    [
        ("{ long(value: 1) }", None, 0),
        ("{ search { title } }", None, 20),
        ("{ search(first: 7) { shelf { name } } }", None, 14),
        ("query($n: Int = 3) { search(first: $n) { title } }", None, 3),
        ("query($n: Int = 3) { search(first: $n) { title } }", {"n": 9}, 9),
        ("{ search @skip(if: true) { title } }", None, 0),
        ("{ walk { truncated } }", None, 2000),
        ("{ walk(limit: 10) { nodes { page(first: 5) { last { title } nodes { title } } } } }", None, 81),
        ("{ walk(limit: 50000) { nodes { best { title } books { title } } } }", None, 150_001),
        ("{ shelves { finds { ... on Book { shelf { name } } ... on Film { shelf { name } } } } }", None, 3),
        ("{ search(first: 10) { " + numbered("t#: title", 40) + " } }", None, 30),
    ],
)
def test_cost_is_multiplied_down_the_tree(query, variables, cost):
    assert ask(query, variables)["extensions"] == {"cost": cost}


REFUSED = {
    "deep": (nested(10), "limit of 20 (GATEWAY_MAX_QUERY_DEPTH)"),
    "very deep": (nested(3000), "GATEWAY_MAX_QUERY_DEPTH"),
    "deep by fragments": (
        "{ shelves { ...F0 } }" + numbered("fragment F# on Shelf { best { shelf { ...F+ } } }", 30),
        "GATEWAY_MAX_QUERY_DEPTH",
    ),
    "large page": ("{ search(first: 1001) { title } }", "1,000 items (GATEWAY_MAX_PAGE_SIZE)"),
    "large walk": ("{ walk(limit: 50001) { truncated } }", "50,000 nodes (GATEWAY_MAX_WALK_NODES)"),
    "nested pages": (
        "{ search(first: 1000) { shelf { page(first: 1000) { nodes { title } } } } }",
        "1,000,000 (GATEWAY_MAX_QUERY_COST)",
    ),
    "many walks": (
        "{" + numbered("w#: walk(limit: 50000) { truncated }", 21) + "}",
        "GATEWAY_MAX_QUERY_COST",
    ),
    "deep value": ("{ json(value: " + "[" * 3000 + "]" * 3000 + ") }", "nested"),
    "a large value used often": (
        "{" + numbered("s#: shelves { ...F }", 100) + "} fragment F on Shelf { a(b: [" + "1 " * 1000 + "]) }",
        "values in its arguments",
    ),
    "long text": ("{ broken }" + " " * 1_000_000, "characters"),
    "many tokens": ("{ json(value: [" + "1 " * 20_000 + "]) }", "tokens"),
    "many aliases": ("{" + numbered("a#: broken", 3000) + "}", "aliases"),
    "repeated fields": ("{" + "broken " * 3000 + "}", "to merge"),
    "repeats that meet by merging": ("{" + ("shelves {" + "name " * 50 + "}") * 50 + "}", "to merge"),
    "repeats in an unused fragment": (
        "{ broken } fragment F on Query {" + "broken " * 3000 + "}",
        "to merge",
    ),
    "many fragments": (
        "{" + numbered("...F#", 900) + "}" + numbered("fragment F# on Query { ...G }", 900),
        "to merge",
    ),
    "chained fragments": (
        "{ ...F0 }" + numbered("fragment F# on Query { ...F+ }", 1500),
        "within one another",
    ),
    "doubling fragments": (
        "{ shelves { ...F0 } }"
        + numbered("fragment F# on Shelf { books { shelf { ...F+ } } best { shelf { ...F+ } } }", 9)
        + ("fragment F9 on Shelf {" + "name " * 10 + "}"),
        "fields and fragments",
    ),
    "deep introspection": ("{ __schema { types {" + "ofType {" * 40 + "name" + "}" * 43, "introspection"),
    "wide introspection": (
        "{" + numbered("s#: __schema { types { fields { type { ofType { name } } } } }", 300) + "}",
        "introspection",
    ),
}


@pytest.mark.parametrize(("query", "words"), REFUSED.values(), ids=REFUSED)
def test_a_query_past_a_limit_is_refused(query, words):
    assert_refused(ask(query), words)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("{ search(first: -1) { title } }", "GATEWAY_MAX_PAGE_SIZE"),
        ("{ ...F } fragment F on Query { ...G } fragment G on Query { ...F }", "within itself"),
        ("{ shelves { ...F } } fragment F on Shelf { best { shelf { ...F } } }", "within itself"),
        ("{ __schema { types {" + "fields { type {" * 4 + "name" + "}" * 11, "introspection depth"),
    ],
    ids=["negative page", "cycle", "cycle through fields", "nested introspection"],
)
def test_a_query_that_no_setting_would_allow_is_bad_input(query, words):
    assert_refused(ask(query), words, code="BAD_INPUT")


def test_variables_are_counted_for_each_use_but_json_is_one_value():
    def titles(uses):
        return "query($t: [String!]!) {" + numbered("c#: count(titles: $t)", uses) + "}"

    assert ask(titles(1), {"t": ["a"] * 1000})["data"] == {"c0": 1000}
    assert_refused(ask(titles(51), {"t": ["a"] * 1000}), "50,000 values")
    assert_refused(ask(titles(1), {"t": ["a"] * 50_001}), "50,000 values")
    assert "errors" not in ask("query($j: JSON!) { json(value: $j) }", {"j": ["a"] * 50_001})


def test_a_query_at_the_limits_passes():
    assert "errors" not in ask(nested(9))
    assert "errors" not in ask("{ search(first: 1000) { title } }", max_query_cost=1000)
    assert ask("{ search(first: 0) { title } }")["data"] == {"search": []}


def test_introspection_passes_whatever_the_settings():
    assert "errors" not in ask(get_introspection_query(), max_query_depth=1, max_query_cost=1)


def test_lists_without_a_size_are_counted_as_they_come():
    context = Context([shelf("s", *(Book(title="a") for _ in range(2000)))])
    body = ask("{ shelves { books { shelf { books { shelf { books { label } } } } } } }", context=context)
    assert_refused(body, "1,000,000 objects (GATEWAY_MAX_QUERY_COST)")


def test_a_mutation_whose_answer_is_too_large_says_that_it_was_made():
    context = Context([shelf("s", *(Book(title="a") for _ in range(20)))])
    query = 'mutation { add(title: "a") { shelf { books { title } } } }'
    assert_refused(ask(query, context=context, max_query_cost=10), "changes made up to that point stand")


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        ("{ a: nap(seconds: 60) b: nap(seconds: 60) }", {"query_timeout_seconds": 0.02}),
        ("{ a: nap(seconds: 60) b: nap(seconds: 60) shelves { books { later } } }", {"max_query_cost": 10}),
    ],
)
def test_a_query_that_is_stopped_leaves_no_task(query, limit):
    context = Context([shelf("s", *(Book(title="a") for _ in range(20)))])

    async def run():
        body = await Runner(SCHEMA, Settings(**limit)).run(query, None, None, context)
        return body, len(asyncio.all_tasks()), list(context.calls)

    body, tasks, calls = asyncio.run(run())
    assert_refused(body, f"GATEWAY_{next(iter(limit)).upper()}")
    assert (tasks, calls) == (1, ["asleep", "asleep", "awake", "awake"])


def test_a_caller_that_gives_up_ends_the_query():
    context = Context()

    async def give_up():
        query = "{ a: nap(seconds: 60) b: nap(seconds: 60) }"
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(Runner(SCHEMA, Settings()).run(query, None, None, context), 0.05)
        return len(asyncio.all_tasks())

    assert asyncio.run(give_up()) == 1
    assert context.calls.count("awake") == 2


def test_a_mutation_is_not_timed():
    body = ask('mutation { add(title: "a", seconds: 0.02) { title } }', query_timeout_seconds=0.001)
    assert body["data"] == {"add": {"title": "a"}}
