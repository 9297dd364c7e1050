"""Every field and route with every role. The operations are derived from the schema, the rules are not."""

import json

import pytest
from graphql import (
    get_named_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_non_null_type,
)

from gateway.access.permissions import FILE_FIELDS, ROOT_FIELDS, check_operation
from gateway.access.viewer import Role, Viewer
from gateway.api.schema import schema
from gateway.app import create_app
from graph_store.errors import Forbidden
from tests.support.events import run
from tests.support.gateway import Client
from tests.support.subscriber import socket_to

SCHEMA = schema._schema
ROOTS = {
    "query": SCHEMA.query_type,
    "mutation": SCHEMA.mutation_type,
    "subscription": SCHEMA.subscription_type,
}
ROLES = ["reader", "producer", "editor", "admin"]
LITERALS = {"Int": "1", "Long": "1", "Boolean": "true", "DateTime": '"2026-01-02"', "Duration": '"P9D"'}


def allowed(kind, name):
    if kind != "mutation":
        return {"reader", "editor", "admin"}
    if name == "ingestEvents":
        return {"producer", "editor", "admin"}
    if any(word in name.lower() for word in ("purge", "retention", "files", "iceberg")):
        return {"admin"}
    return {"editor", "admin"}


def required(arguments):
    return ", ".join(f"{name}: {literal(each.type)}" for name, each in arguments.items() if is_required(each))


def is_required(argument):
    return is_non_null_type(argument.type) and argument.default is None and not argument.default_value


def literal(declared):
    named = get_named_type(declared)
    if is_input_object_type(named):
        name, first = next(iter(named.fields.items()))
        return f"{{{name}: {literal(first.type)}}}" if named.is_one_of else f"{{{required(named.fields)}}}"
    return next(iter(named.values)) if is_enum_type(named) else LITERALS.get(named.name, '"x"')


def selection(name, field):
    arguments = required(field.args)
    below = "" if is_leaf_type(get_named_type(field.type)) else " { __typename }"
    return name + (f"({arguments})" if arguments else "") + below


def operations(kind):
    """Each root field, behind an alias and a fragment."""
    root = ROOTS[kind]
    for name, field in root.fields.items():
        yield name, f"{kind} {{ ...F }} fragment F on {root.name} {{ viewer: {selection(name, field)} }}"


def by_post(client, document):
    return client.post(document)


def by_get(client, document):
    return client.http.get("/graphql", params={"query": document}).json()


def by_websocket(client, document):
    with socket_to(client) as socket:
        # A cursor that is refused ends a subscription that has been let in.
        socket.subscribe(document.replace("runTransitions", 'runTransitions(after: "x")'))
        payload = socket.receive()["payload"]
        return {"errors": payload} if isinstance(payload, list) else payload


@pytest.fixture
def clients(gateway):
    return {role: gateway.signed_in(role) for role in ROLES}


@pytest.mark.parametrize(
    ("kind", "ask"),
    [
        ("query", by_post),
        ("query", by_get),
        ("query", by_websocket),
        ("mutation", by_post),
        ("mutation", by_websocket),
        ("subscription", by_websocket),
    ],
)
def test_every_root_field_with_every_role(clients, kind, ask):
    for name, document in operations(kind):
        admitted = set()
        for role, client in clients.items():
            body = ask(client, document)
            message = body["errors"][0]["message"] if "errors" in body else ""
            if "needs the role" in message:
                assert body == {"errors": [{"message": message, "extensions": {"code": "FORBIDDEN"}}]}
            else:
                assert "data" in body or "`after`" in message, (document, body)
                admitted.add(role)
        assert admitted == allowed(kind, name), name


def test_every_root_field_is_in_the_table_and_any_other_is_for_admins():
    assert not [name for kind, root in ROOTS.items() for name in root.fields if name not in ROOT_FIELDS[kind]]
    check_operation(Viewer("a", Role.ADMIN), "query", {"brandNew"}, set())
    with pytest.raises(Forbidden, match="ADMIN"):
        check_operation(Viewer("e", Role.EDITOR), "query", {"brandNew"}, set())


def test_only_admins_have_the_gateway_look_at_files(clients):
    if "fileBackups" not in SCHEMA.get_type("Dataset").fields:
        pytest.skip("no field reads files yet")
    below = ["fileBackups { at }", "registration { rawPathExists }", "registration { publishPathExists }"]
    assert len(below) == len(FILE_FIELDS)
    for fields in below:
        document = f'{{ node(id: "x") {{ ...D }} }} fragment D on Dataset {{ a: {fields} }}'
        assert clients["editor"].error(document)["extensions"]["code"] == "FORBIDDEN"
        assert "data" in clients["admin"].post(document)


def test_a_forbidden_field_stops_those_beside_it(clients):
    document = (
        'mutation ($e: [JSON!]!) { ingestEvents(events: $e) { accepted } deleteNamespace(name: "ns") { id } }'
    )
    assert clients["producer"].error(document, e=list(run("J")))["extensions"]["code"] == "FORBIDDEN"
    assert clients["reader"].query("{ jobs { totalCount } }") == {"jobs": {"totalCount": 0}}


def test_get_never_mutates(clients):
    for _, document in operations("mutation"):
        assert "must be sent with POST" in by_get(clients["admin"], document)["errors"][0]["message"]


def test_every_route_with_every_role(gateway, clients, cache):
    senders = {"producer", "editor", "admin"}
    private = {
        ("POST", "/graphql"): set(ROLES),
        ("POST", "/api/v1/lineage"): senders,
        ("POST", "/api/v1/lineage/batch"): senders,
        ("GET", "/metrics"): {"reader", "editor", "admin"},
        ("GET", "/unheard-of"): {"admin"},
    }
    routes = create_app(gateway.service, cache).routes
    calls = {(method, route.path) for route in routes for method in getattr(route, "methods", None) or ()}
    assert calls >= private.keys() - {("GET", "/unheard-of")}
    for method, path in sorted(calls | private.keys()):
        statuses = {role: client.http.request(method, path).status_code for role, client in clients.items()}
        anonymous = gateway.http.request(method, path)
        if roles := private.get((method.replace("HEAD", "GET"), path)):
            assert {role for role, status in statuses.items() if status != 403} == roles, path
            assert (anonymous.status_code, anonymous.headers["WWW-Authenticate"]) == (401, "Bearer")
        else:
            assert path in ("/", "/graphql", "/health", "/health/live") or path.startswith("/static/")
            assert anonymous.status_code < 400


@pytest.mark.parametrize(
    "target", ["/graphql?query={viewer{role}}", "/graphql/?query={viewer{role}}", "/static/%2e%2e/metrics"]
)
def test_no_spelling_of_an_address_gets_past_sign_in(gateway, clients, target):
    assert Client(gateway.url).http.get(target).status_code in (401, 404)
    as_page = gateway.http.get(target, headers={"Accept": "text/html, application/json"})
    assert "ADMIN" not in as_page.text and "gateway_events" not in as_page.text


def test_mutations_are_logged_with_their_caller_and_no_secret(clients, caplog):
    caplog.set_level("INFO", "gateway")
    clients["producer"].query(
        "mutation ($e: [JSON!]!) { ingestEvents(events: $e) { accepted } }", e=list(run("J"))
    )
    clients["editor"].query('mutation { deleteJob(job: {namespace: "ns", name: "J"}) { job: id } }')
    clients["admin"].error(
        "mutation ($n: String!) { deleteNamespace(name: $n) { id } }", n="pg://u:hunter2@db\nx"
    )
    deleted, missed = caplog.messages
    job = json.dumps({"job": {"namespace": "ns", "name": "J"}})
    assert deleted == f'"editor" (EDITOR) ran deleteJob {job}: OK'
    assert missed.startswith('"admin" (ADMIN) ran deleteNamespace') and missed.endswith(": NOT_FOUND")
    assert "hunter2" not in missed and "\n" not in missed
