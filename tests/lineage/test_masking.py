"""Secrets are masked before anything is hashed, named or stored; nothing else is altered."""

import json

import pytest

from tests.support.events import dataset, run


def stored(gateway):
    return [node["payload"] for node in gateway.query("{ events { nodes { payload } } }")["events"]["nodes"]]


def served_config(gateway, **config):
    gateway.send(run("J").facet("config", settings=config).event())
    return stored(gateway)[0]["run"]["facets"]["config"]["settings"]


def test_the_text_of_a_key_named_like_a_credential_is_masked(gateway):
    keys = ["password", "DB_PASSWORD", "client.secret", "token", "apiKey", "access_key", "privateKey"]
    keys += ["Authorization", "sasl.jaas.config"]
    assert served_config(gateway, **dict.fromkeys(keys, "hunter2")) == dict.fromkeys(keys, "***")


@pytest.mark.parametrize(
    "url",
    [
        "postgres://etl:{}@db:5432/shop",
        "jdbc:mysql://db:3306/shop?user=etl&password={}&ssl=true",
        "jdbc:sqlserver://db:1433;user=etl;password={};encrypt=true",
    ],
)
def test_only_the_password_of_a_connection_string_is_masked(gateway, url):
    assert served_config(gateway, uris=[url.format("hunter2")]) == {"uris": [url.format("***")]}


def test_an_environment_variable_named_like_a_credential_is_masked(gateway):
    variables = [{"name": "AWS_SECRET_ACCESS_KEY", "value": "hunter2"}, {"name": "REGION", "value": "north"}]
    gateway.send(run("J").facet("environmentVariables", environmentVariables=variables).event())
    served = stored(gateway)[0]["run"]["facets"]["environmentVariables"]["environmentVariables"]
    assert [each["value"] for each in served] == ["***", "north"]


def test_nothing_else_is_altered(gateway):
    config = {
        "token": 42,
        "secret": True,
        "url": "https://db:5432/a@b?user=etl",
        "container": "abfss://raw@account.dfs.core.windows.net/x",
        "partitionKey": "day",
        "query": "SELECT password FROM users",
    }
    assert served_config(gateway, **config) == config


def test_a_namespace_is_masked_before_it_names_anything(gateway, ask):
    gateway.send(*(run("J").writes(dataset("A", f"mysql://etl:hunter{n}@db")) for n in (1, 2)))
    assert ask("{ datasets { nodes { namespace } } }") == ["mysql://etl:***@db"]
    assert "hunter" not in json.dumps([stored(gateway), ask("{ namespaces { nodes { name } } }")])


def test_events_that_differ_only_in_a_secret_are_duplicates(gateway):
    base = run("J")
    assert gateway.send(*(base.facet("config", password=each).event() for each in "ab"))["duplicates"] == 1


def test_a_column_may_be_named_like_a_credential(gateway, ask):
    users = dataset("B").schema("password").column_lineage(password="A.token")
    metrics = dataset("A").input_facet(
        "dataQualityMetrics", columnMetrics={"token": {"min": "a", "max": "z"}}
    )
    event = run("J").reads(metrics).writes(users).event()
    gateway.send(event)
    assert stored(gateway) == [event]
    assert ask.column_lineage("B", "password").edges == {("A.token", "B.password")}
