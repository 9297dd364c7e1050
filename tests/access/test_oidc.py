"""JWTs, from an identity provider on loopback."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm

from gateway.access import oidc
from tests.support.gateway import Client
from tests.support.processes import eventually

RSA = rsa.generate_private_key(65537, 2048)
CURVE = ec.generate_private_key(ec.SECP256R1())
SECRET = "s" * 32
KEYS = {
    "rsa": RSAAlgorithm.to_jwk(RSA.public_key(), as_dict=True),
    "curve": ECAlgorithm.to_jwk(CURVE.public_key(), as_dict=True),
    "secret": {"kty": "oct", "k": base64.urlsafe_b64encode(SECRET.encode()).decode()},
}


class Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        provider = self.server
        provider.fetches += self.path == "/keys"
        documents = {
            "/realm/.well-known/openid-configuration": {"jwks_uri": provider.issuer.replace("realm", "keys")},
            "/keys": {"keys": [KEYS[name] | {"kid": name} for name in provider.published]},
        }
        self.send_response(200 if provider.is_up else 502)
        self.end_headers()
        self.wfile.write(json.dumps(documents[self.path]).encode())

    def log_message(self, *_):
        pass


class Provider(HTTPServer):
    published, fetches, is_up = ("rsa", "secret"), 0, True

    @property
    def issuer(self):
        return f"http://127.0.0.1:{self.server_port}/realm"

    def token(self, key=RSA, algorithm="RS256", kid="rsa", **claims):
        usual = {
            "iss": self.issuer,
            "aud": "lineage",
            "sub": "u1",
            "roles": ["reader"],
            "exp": time.time() + 600,
        }
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode(claims, key and jwt.Key.load(key, algorithm), algorithm, {"kid": kid})


@pytest.fixture
def provider():
    with Provider(("127.0.0.1", 0), Documents) as provider:
        threading.Thread(target=provider.serve_forever, args=[0.01]).start()
        yield provider
        provider.shutdown()


@pytest.fixture
def signing_in(provider, start_gateway):
    """Starts a gateway, and gives a function from a token to its holder or the status that refuses it."""

    def start(**settings):
        client = Client(start_gateway(oidc_issuer=provider.issuer, oidc_audience="lineage", **settings).url)

        def holder(token):
            asked = {"query": "{ viewer { name role } }"}
            response = client.http.post("/graphql", json=asked, headers={"Authorization": f"Bearer {token}"})
            return (
                tuple(response.json()["data"]["viewer"].values())
                if response.is_success
                else response.status_code
            )

        return holder

    return start


def test_only_a_sound_token_of_the_provider_with_a_role_is_taken(gateway, provider, signing_in):
    holder = signing_in()
    assert holder(provider.token()) == ("u1", "READER")
    assert holder(provider.token(roles=["staff", "Editor", "reader"], aud=["other", "lineage"])) == (
        "u1",
        "EDITOR",
    )
    assert holder(provider.token(roles="admin")) == ("u1", "ADMIN")
    for roles in (None, [], ["administrator"], {"admin": True}, [["admin"]]):
        assert holder(provider.token(roles=roles)) == 403
    unsound = [
        provider.token(exp=time.time() - 60),
        provider.token(exp=None),
        provider.token(nbf=time.time() + 600),
        provider.token(aud="other"),
        provider.token(aud=None),
        provider.token(iss=provider.issuer + "2"),
        provider.token(sub=None),
        provider.token(None, "none"),
        provider.token(SECRET, "HS256"),
        provider.token(SECRET, "HS256", "secret"),
        provider.token(CURVE, "ES256"),
        provider.token(roles="admin").rpartition(".")[0] + "." + provider.token().rpartition(".")[2],
        base64.urlsafe_b64encode(b"[" * 6000).decode() + ".e30.e30",
        "a.b.c",
    ]
    assert [holder(token) for token in unsound] == [401] * len(unsound)
    own = gateway.signed_in("editor").token
    eventually(lambda: holder(own) == ("editor", "EDITOR"))


def test_the_claims_can_be_chosen(provider, signing_in):
    holder = signing_in(oidc_role_claim="realm.groups", oidc_role_prefix="lineage-", oidc_name_claim="email")
    groups, email = ["admin", "lineage-editor"], "growth@example.com"
    assert holder(provider.token(realm={"groups": groups}, email=email)) == (email, "EDITOR")
    assert holder(provider.token(**{"realm.groups": groups}, email=email)) == (email, "EDITOR")
    assert holder(provider.token(email=email)) == 403


def test_keys_rotate_and_unknown_ones_do_not_flood_the_provider(provider, signing_in, monkeypatch):
    monkeypatch.setattr(oidc, "ROTATION_SECONDS", 600)
    holder, old, new = signing_in(), provider.token(), provider.token(CURVE, "ES256", "curve")
    assert [holder(old), *map(holder, [new] * 5)] == [("u1", "READER")] + [401] * 5
    assert provider.fetches == 1
    provider.published = ["curve"]
    monkeypatch.setattr(oidc, "ROTATION_SECONDS", 0)
    assert (holder(new), holder(old)) == (("u1", "READER"), 401)


def test_an_outage_of_the_provider_is_transient_and_spares_known_keys(provider, signing_in, monkeypatch):
    provider.is_up = False
    holder = signing_in()
    assert holder(provider.token()) == 503
    provider.is_up = True
    eventually(lambda: holder(provider.token()) == ("u1", "READER"))
    provider.is_up = False
    monkeypatch.setattr(oidc, "RENEW_SECONDS", 0)
    assert [holder(provider.token(sub=name)) for name in "ab"] == [("a", "READER"), ("b", "READER")]
