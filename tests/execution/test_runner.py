import asyncio
import gc
import weakref
from contextlib import aclosing

import orjson
import pytest
import strawberry
from strawberry.extensions import DisableIntrospection

from gateway.api.execution import Runner
from gateway.cache import SizedCache
from gateway.settings import Settings
from tests.support.library_schema import SCHEMA, Book, Context, Query, ask, library, refusal, shelf


def subscribe(query, context, most=None):
    async def collect():
        bodies = []
        async with aclosing(Runner(SCHEMA, Settings()).subscribe(query, None, None, context)) as stream:
            async for body in stream:
                bodies.append(body)
                if len(bodies) == most:
                    break
        context.calls.append("left")
        return bodies

    return asyncio.run(collect())


@pytest.mark.parametrize(
    ("query", "variables", "name", "words"),
    [
        ("", None, None, "Syntax Error"),
        ("{ shelves {", None, None, "Syntax Error"),
        (None, None, None, "must be strings"),
        ("{ nothing }", None, None, "Cannot query field 'nothing'"),
        ("{ broken }", [1], None, "JSON object"),
        ("{ broken }", None, "Other", "no operation named 'Other'"),
        ("query A { broken } query B { broken }", None, None, "operationName"),
        ("fragment F on Query { broken }", None, None, "never used"),
        ("query($n: Int!) { search(first: $n) { title } }", {"n": "many"}, None, "'$n'"),
        ("query($b: Boolean = true) { broken @skip(if: $b) }", {"b": None}, None, "'if'"),
        ('{ shelves { page(pick: {genre: CRIME, title: "a"}) { __typename } } }', None, None, "exactly one"),
        ("query($p: Pick) { shelves { page(pick: $p) { __typename } } }", {"p": {}}, None, "exactly one"),
        ("{ shelves { page(pick: {title: $t}) { __typename } } }", None, None, "'$t' is not defined"),
        ("subscription { arrivals { title } }", None, None, "WebSocket"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(query, variables, name, words):
    body = ask(query, variables, name=name)
    code, message = refusal(body)
    assert (code, "data" in body) == ("BAD_INPUT", False)
    assert words in message


def test_a_null_variable_for_a_required_argument_is_bad_input():
    assert refusal(ask("query($n: Int) { search(first: $n) { title } }", {"n": None}))[0] == "BAD_INPUT"


def test_an_unexpected_failure_is_masked_and_logged_without_the_request(caplog):
    body = ask("query Private($s: String!) { broken(secret: $s) }", {"s": "hunter2"})
    code, message = refusal(body)
    assert code == "INTERNAL"
    assert "MATCH" not in message
    assert "Traceback" in caplog.text
    assert "hunter2" not in caplog.text
    assert "Private" not in caplog.text


def test_a_field_that_fails_for_many_objects_is_logged_once(caplog):
    context = Context([shelf("s", *(Book(title=None) for _ in range(30)))])
    assert len(ask("{ shelves { books { shout } } }", context=context)["errors"]) == 30
    assert len(caplog.records) == 1


def test_authorization_sees_every_root_field_of_the_chosen_operation():
    context = library()
    query = """query A { x: broken @skip(if: true) ... { ...F } } query B { nap(seconds: 0) }
               fragment F on Query { ... on Query { shelves { name } } __typename }"""
    ask(query, context=context, name="A")
    assert context.authorized == [("query", {"broken", "shelves", "__typename"})]


def test_authorization_is_asked_each_time_and_nothing_runs_after_a_refusal():
    runner = Runner(SCHEMA, Settings())
    query = 'mutation { add(title: "a") { title } }'
    allowed, refused = Context(), Context(forbidden=frozenset({"add"}))
    asyncio.run(runner.run(query, None, None, allowed))
    assert refusal(asyncio.run(runner.run(query, None, None, refused))) == ("FORBIDDEN", "Not for you.")
    assert (allowed.calls, refused.calls) == (["a"], [])


def test_a_permission_on_a_plain_attribute_holds():
    body = ask("{ search(first: 1) { price } }")
    assert (body["data"], refusal(body)[0]) == ({"search": [{"price": None}]}, "FORBIDDEN")


def test_a_schema_whose_extensions_would_be_skipped_is_refused():
    plain = strawberry.Schema(Query, config=SCHEMA.config, extensions=[DisableIntrospection])
    with pytest.raises(ValueError, match="extensions"):
        Runner(plain, Settings())


def test_a_mutation_can_be_disallowed():
    context = Context()
    query = 'mutation { add(title: "a") { title } }'
    body = asyncio.run(Runner(SCHEMA, Settings()).run(query, None, None, context, allow_mutation=False))
    assert (refusal(body), context.calls) == (("BAD_INPUT", "A mutation must be sent with POST."), [])


def test_mutations_run_in_order_and_stop_at_a_failure():
    context = Context()
    query = """mutation { a: add(title: "a", seconds: 0.01) { title } b: add(title: "b") { title }
                          c: add(title: "") { title } d: add(title: "d") { title } }"""
    body = ask(query, context=context)
    assert (body["data"], refusal(body)[0], context.calls) == (None, "NOT_FOUND", ["a", "b"])


def test_sibling_fields_wait_at_the_same_time():
    context = Context()
    ask("{ a: nap(seconds: 0) b: nap(seconds: 0) }", context=context)
    assert context.calls == ["asleep", "asleep", "awake", "awake"]


def test_a_cached_plan_follows_each_requests_variables():
    runner = Runner(SCHEMA, Settings())
    query = "query($on: Boolean!, $n: Int) { search(first: $n) { title pages @include(if: $on) } }"

    def first_book(**variables):
        body = asyncio.run(runner.run(query, variables, None, library()))
        return list(body["data"]["search"][0]), body["extensions"]["cost"]

    assert first_book(on=True, n=1) == (["title", "pages"], 1)
    assert first_book(on=False, n=1) == (["title"], 1)
    assert first_book(on=True) == (["title", "pages"], 20)


def test_a_json_fragment_passes_untouched():
    context = Context([shelf("s", Book(title="a", extra=orjson.Fragment(b'{"a":  1}')))])
    assert (
        orjson.dumps(ask("{ search { extra } }", context=context)["data"])
        == b'{"search":[{"extra":{"a":  1}}]}'
    )


def test_a_subscription_gives_each_event_and_then_its_failure():
    *events, last = subscribe("subscription { new: arrivals { label } }", Context())
    assert [body["data"] for body in events] == [{"new": {"label": "#b0"}}, {"new": {"label": "#b1"}}]
    assert refusal(last) == ("UNAVAILABLE", "The feed is gone.")


def test_leaving_a_subscription_closes_its_source():
    context = Context()
    subscribe("subscription { arrivals { title } }", context, most=1)
    assert context.calls == ["closed", "left"]


def test_a_subscription_is_authorized():
    (body,) = subscribe("subscription { arrivals { title } }", Context(forbidden=frozenset({"arrivals"})))
    assert refusal(body)[0] == "FORBIDDEN"


def test_a_query_can_be_subscribed_to():
    assert [body["data"] for body in subscribe("{ long(value: 1) }", Context())] == [{"long": 1}]


def test_the_cache_drops_what_was_used_longest_ago():
    class Value:
        size_bytes = 4

    cache = SizedCache(10)
    cache.add("a", Value())
    cache.add("b", Value())
    cache.get("a")
    cache.add("c", Value())
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]


def test_what_a_request_loaded_is_freed_without_a_collection():
    context = library()
    remains = weakref.ref(context)
    gc.disable()
    try:
        assert "errors" not in ask("{ shelves { __typename } }", context=context)
        del context
        assert remains() is None
    finally:
        gc.enable()
