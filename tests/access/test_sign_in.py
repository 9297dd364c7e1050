"""Open gateways, the gateway's own tokens, and the command that manages them."""

import re

import pytest
from openlineage.client.transport.http import HttpConfig, HttpTransport
from typer.testing import CliRunner
from websockets.exceptions import InvalidStatus

from gateway.access.gate import check_sign_in
from gateway.cli.token import command
from gateway.settings import Settings
from graph_store.errors import BadInput, Conflict, NotFound, SetupError
from graph_store.model.keys import now
from tests.support.events import run
from tests.support.gateway import Client
from tests.support.processes import eventually
from tests.support.subscriber import socket_to

VIEWER = "{ viewer { name role } }"
ADMIN_TOKEN = "0123456789abcdef" * 2


def viewer(client):
    """Who the client is taken for, or why it is not let in."""
    body = client.post(VIEWER)
    return (
        tuple(body["data"]["viewer"].values()) if "data" in body else body["errors"][0]["extensions"]["code"]
    )


@pytest.fixture
def token(gateway, neo4j):
    """Runs `lineage-gateway token`, and gives its standard output."""
    own = {"NEO4J_URI": neo4j.uri, "NEO4J_PASSWORD": neo4j.password}
    return lambda *arguments: CliRunner().invoke(command, arguments, env=own, catch_exceptions=False).stdout


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "lineage.example"},
        {"Host": "127.0.0.1.example"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_an_open_gateway_answers_only_requests_made_straight_to_it(gateway, headers):
    assert viewer(gateway) == (None, "ADMIN")
    for method, path in [("POST", "/graphql"), ("POST", "/api/v1/lineage"), ("GET", "/health")]:
        assert gateway.http.request(method, path, headers=headers).status_code == 403
    if "Host" not in headers:
        with pytest.raises(InvalidStatus, match="403"), socket_to(gateway, additional_headers=headers):
            pass


def test_a_gateway_with_sign_in_stands_behind_a_proxy_and_takes_listed_origins(gateway, start_gateway):
    reader = gateway.signed_in("reader")
    http = Client(start_gateway(allowed_origins=["https://Portal.example/"]).url, reader.token).http
    proxied = {"Host": "lineage.example", "X-Forwarded-Proto": "https"}
    for origin, status in [
        ("https://lineage.example", 200),
        ("https://portal.example", 200),
        ("https://other.example", 403),
    ]:
        response = http.post("/graphql", json={"query": VIEWER}, headers=proxied | {"Origin": origin})
        assert response.status_code == status
        assert ("Access-Control-Allow-Origin" in response.headers) == ("portal" in origin)


def test_the_first_token_closes_a_running_gateway_and_revoking_it_does_not_open_it(
    gateway, start_gateway, token
):
    with socket_to(gateway) as anonymous:
        printed = token("create", "ana", "--role", "Reader")
        assert anonymous.closing()[0] == 4401
    assert re.fullmatch(r"lgw_[\w-]{43}\n", printed)
    reader = Client(gateway.url, printed.strip())
    assert (viewer(gateway), viewer(reader)) == ("UNAUTHENTICATED", ("ana", "READER"))
    stored = gateway.call(gateway.service.database.run("MATCH (n) RETURN collect(properties(n))"))
    assert "ana" in str(stored) and reader.token[4:] not in str(stored)

    with socket_to(reader) as socket:
        assert token("revoke", "ana") == ""
        assert socket.closing() == (4401, "The token is unknown, or has been revoked.")
    assert viewer(reader) == viewer(gateway) == viewer(start_gateway()) == "UNAUTHENTICATED"


def test_tokens_are_listed_and_a_name_is_taken_once(token):
    token("create", "spark", "--role", "producer", "--expires", "2099-01-31")
    token("create", "data-platform", "--role", "admin")
    with pytest.raises(Conflict, match="spark"):
        token("create", "spark", "--role", "admin")
    with pytest.raises(NotFound, match="flink"):
        token("revoke", "flink")
    rows = [line.split() for line in token("list").splitlines()[1:]]
    assert [(name, role, expires) for name, role, _, expires in rows] == [
        ("data-platform", "admin", "never"),
        ("spark", "producer", "2099-01-31T00:00:00Z"),
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        ["a b"],
        ["a\nb"],
        ["a", "--expires", "soon"],
        ["a", "--expires", "2001-01-01"],
        ["a", "--expires", "9" * 30 + "d"],
    ],
)
def test_a_bad_name_or_expiry_makes_no_token(gateway, token, arguments):
    with pytest.raises(BadInput):
        token("create", *arguments, "--role", "admin")
    gateway.call(gateway.service.gate.refresh())
    assert viewer(gateway) == (None, "ADMIN")


def test_only_a_whole_live_bearer_token_is_taken(gateway):
    good = gateway.signed_in("reader").token
    assert "has expired" in gateway.signed_in("admin", expires_at=now()).error(VIEWER)["message"]
    for header, status in [
        (f"bearer  {good}", 200),
        (f"Basic {good}", 401),
        (f"Bearer {good[:-1]}", 401),
        (good, 401),
        ("Bearer", 401),
        ("Bearer a.b.c", 401),
        (b"Bearer lgw_\xff", 401),
    ]:
        response = gateway.http.post("/graphql", json={"query": VIEWER}, headers={"Authorization": header})
        assert response.status_code == status
        assert good[4:-1] not in response.text


def test_an_openlineage_client_sends_its_token_as_its_api_key(gateway):
    auth = {"type": "api_key", "apiKey": gateway.signed_in("producer").token}
    transport = HttpTransport(HttpConfig.from_dict({"url": gateway.url, "auth": auth}))
    transport.session.trust_env = False
    assert transport.emit(next(iter(run("J")))).status_code == 200
    transport.close()


def test_a_given_admin_token_closes_every_gateway_of_the_store(gateway, start_gateway, tmp_path):
    file = tmp_path / "token"
    file.write_bytes(f"\ufeff{ADMIN_TOKEN}\r\n".encode())
    for settings in ({"admin_token": ADMIN_TOKEN}, {"admin_token_file": file}):
        given = start_gateway(**settings)
        assert viewer(given) == "UNAUTHENTICATED"
        assert viewer(Client(given.url, ADMIN_TOKEN)) == ("(admin token)", "ADMIN")
    eventually(lambda: viewer(gateway) == "UNAUTHENTICATED")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"admin_token": "admin"}, "at least 24"),
        ({"admin_token_file": "no-such-file"}, "No such file"),
        ({"admin_token": ADMIN_TOKEN, "admin_token_file": "token"}, "not both"),
        ({"oidc_issuer": "https://id.example"}, "GATEWAY_OIDC_AUDIENCE"),
        ({"oidc_issuer": "http://id.example", "oidc_audience": "lineage"}, "https://"),
    ],
)
def test_unsafe_sign_in_settings_are_refused(settings, cause):
    with pytest.raises(SetupError, match=cause):
        check_sign_in(Settings(**settings))
