import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.registry import CREATE, DELETE, UPLOAD, code, create, register, upload
from tests.support.schemas import parsed, struct

SAMPLES = Path(__file__).parent / "samples"
ONE_FIELD = json.dumps(struct(x="long"))


def schema(gateway, selection, name="S"):
    return gateway.query(f"query ($name: String!) {{ schema(name: $name) {selection} }}", name=name)["schema"]


def test_creating_makes_version_one_and_each_upload_adds_one(gateway):
    gateway.query(CREATE, name="S", about="Payments")
    upload(gateway, "S", a="long", b="string")
    upload(gateway, "S", a="string", c="date")
    found = schema(
        gateway,
        """{ description latest { number } none: version(number: 4) { id }
          first: version(number: 1) { format content sparkStruct fields { name } changes { name } }
          third: version(number: 3) { schema { name } changes { name kind before after } }
          second: version(number: 2) { fields { name type } } }""",
    )
    assert (found["description"], found["latest"], found["none"]) == ("Payments", {"number": 3}, None)
    assert list(found["first"].values()) == [None, None, None, [], []]
    assert found["second"]["fields"] == [{"name": "a", "type": "long"}, {"name": "b", "type": "string"}]
    assert found["third"]["schema"] == {"name": "S"}
    assert [tuple(change.values()) for change in found["third"]["changes"]] == [
        ("a", "RETYPED", "long", "string"),
        ("c", "ADDED", None, "date"),
        ("b", "REMOVED", "string", None),
    ]


@pytest.mark.parametrize(
    ("name", "format"),
    [("payment.json", "SPARK_STRUCT"), ("payment.avsc", "AVRO"), ("payment.cpy", "COBOL_COPYBOOK")],
)
def test_an_upload_is_kept_unchanged_beside_what_it_means(gateway, name, format):
    content = "\ufeff" + (SAMPLES / name).read_text().replace("\n", "\r\n")
    create(gateway, "S")
    gateway.query(UPLOAD, name="S", content=content, format=format)
    found = schema(
        gateway, "{ latest { format content sparkStruct fields { name type nullable metadata } } }"
    )
    meaning = parsed(format, content)
    assert found["latest"] == {
        "format": format,
        "content": content,
        "sparkStruct": meaning.spark_struct,
        "fields": [
            {"name": f.name, "type": f.type, "nullable": f.nullable, "metadata": f.metadata}
            for f in meaning.fields
        ],
    }


def test_what_is_refused_makes_no_version(gateway):
    create(gateway, "S", x="long")
    for document, variables, expected, cause in [
        (UPLOAD, {"name": "S", "content": json.dumps(struct(x="lung"))}, "BAD_INPUT", "$.fields[0].type"),
        (UPLOAD, {"name": "S", "content": ONE_FIELD, "format": "AVRO"}, "BAD_INPUT", "looks like Spark"),
        (UPLOAD, {"name": "S", "content": ONE_FIELD, "base": 1}, "CONFLICT", "is 2, not 1"),
        (UPLOAD, {"name": "s", "content": ONE_FIELD}, "NOT_FOUND", "no schema named 's'"),
        (CREATE, {"name": "S"}, "CONFLICT", "already"),
        (CREATE, {"name": "two words"}, "BAD_INPUT", "cannot name a schema"),
        (CREATE, {"name": "T", "about": "x" * 70_000}, "LIMIT_EXCEEDED", "`description`"),
        (DELETE, {"name": "T"}, "NOT_FOUND", "no schema"),
    ]:
        error = gateway.error(document, **variables)
        assert (code(error), cause in error["message"]) == (expected, True), error
    assert gateway.query("{ schemas { nodes { name latest { number } } } }")["schemas"]["nodes"] == [
        {"name": "S", "latest": {"number": 2}}
    ]


def test_racing_changes_never_share_a_number(gateway):
    def race(document, **variables):
        with ThreadPoolExecutor(6) as pool:
            return list(pool.map(lambda _: gateway.post(document, name="S", **variables), range(6)))

    def outcomes(bodies):
        return sorted(code(body["errors"][0]) if "errors" in body else "made" for body in bodies)

    assert outcomes(race(CREATE)) == ["CONFLICT"] * 5 + ["made"]
    numbers = [body["data"]["uploadSchema"]["number"] for body in race(UPLOAD, content=ONE_FIELD)]
    assert sorted(numbers) == [2, 3, 4, 5, 6, 7]
    assert outcomes(race(UPLOAD, content=ONE_FIELD, base=7)) == ["CONFLICT"] * 5 + ["made"]


def test_a_deleted_schema_is_hidden_until_it_is_restored(gateway):
    version = create(gateway, "S", x="long")
    create(gateway, "T")
    deleted = gateway.query(DELETE, name="S")
    assert gateway.query(DELETE, name="S") == deleted
    found = gateway.query(
        """query ($id: ID!) {
          schema(name: "S") { name } hidden: schema(name: "S", includeDeleted: true) { deletedAt }
          schemas { totalCount nodes { name } } all: schemas(includeDeleted: true) { totalCount }
          overview { schemaCount }
          node(id: $id) { ... on SchemaVersion { schema { id } } }
        }""",
        id=version["id"],
    )
    assert (found["schema"], found["hidden"]) == (None, deleted["deleteSchema"])
    assert (found["schemas"], found["all"]) == (
        {"totalCount": 1, "nodes": [{"name": "T"}]},
        {"totalCount": 2},
    )
    assert found["overview"] == {"schemaCount": 1}
    by_id = "query ($id: ID!) { node(id: $id) { ... on Schema { name } } }"
    assert gateway.query(by_id, **found["node"]["schema"]) == {"node": {"name": "S"}}
    for error in gateway.error(CREATE, name="S"), gateway.error(UPLOAD, name="S", content=ONE_FIELD):
        assert (code(error), "restoreSchema" in error["message"]) == ("CONFLICT", True)
    gateway.query('mutation { restoreSchema(name: "S") { id } }')
    assert upload(gateway, "S", y="long")["number"] == 3


@pytest.mark.parametrize(
    ("path", "item", "expected"),
    [
        (["schemas"], "name", ["A", "S", "b"]),
        (['schema(name: "S")', "versions"], "number", [3, 2, 1]),
        (['schema(name: "S")', "usedIn"], "name", ["x", "y", "z"]),
    ],
)
def test_lists_are_paged(gateway, path, item, expected):
    for name in "SbA":
        create(gateway, name, x="long")
    upload(gateway, "S", y="long")
    for name in "zxy":
        register(gateway, name)
    page = (
        f"(first: 2, after: $after) {{ totalCount nodes {{ {item} }} pageInfo {{ hasNextPage endCursor }} }}"
    )
    document = f"query ($after: String) {{ {' { '.join(path)}{page} {'}' * len(path)}"
    items, after = [], None
    for more in True, False:
        found = gateway.query(document, after=after)
        for _ in path:
            (found,) = found.values()
        assert (found["totalCount"], found["pageInfo"]["hasNextPage"]) == (3, more)
        items += [node[item] for node in found["nodes"]]
        after = found["pageInfo"]["endCursor"]
    assert items == expected


def test_more_schemas_and_users_take_no_more_statements(gateway):
    document = """{ schemas { nodes {
      versions(first: 5) { nodes { content fields { name } changes { name } } }
      usedIn(first: 5) { nodes { registration { drift { name } schemaVersion { schema { name } } } } }
    } } }"""
    counts = []
    for names in "A", "BCD":
        for name in names:
            create(gateway, name, x="long")
            register(gateway, name, name)
        before = gateway.statements
        gateway.query(document)
        counts.append(gateway.statements - before)
    assert counts[1] <= counts[0]
