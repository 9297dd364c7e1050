import pytest

from tests.support.events import dataset, run
from tests.support.registry import DELETE, REGISTER, about, code, create, declaration, register, upload
from tests.support.retention import Keeper

LATEST = "{ registration { version publishPath schemaVersion { number schema { name } } } }"


@pytest.fixture(autouse=True)
def _schema(gateway):
    create(gateway, "S", id="integer", city="string")


def columns(gateway, name):
    return [column["name"] for column in about(gateway, name, "{ columns { name } }")["columns"]]


def drift(gateway, name, namespace="ns"):
    found = about(gateway, name, "{ registration { drift { name kind } } }", namespace)
    return [(change["name"], change["kind"]) for change in found["registration"]["drift"]]


def users(gateway, schema):
    document = "query ($name: String!) { schema(name: $name) { usedIn { nodes { name } } } }"
    return [node["name"] for node in gateway.query(document, name=schema)["schema"]["usedIn"]["nodes"]]


def test_a_registered_dataset_is_an_ordinary_one(gateway):
    register(gateway, "A", description="Trips")
    listed = """{ namespaces { nodes { datasets { nodes {
      name description lastWrittenAt currentVersion { id } column(name: "id") { type }
    } } } } }"""
    assert gateway.query(listed)["namespaces"]["nodes"][0]["datasets"]["nodes"] == [
        {
            "name": "A",
            "description": "Trips",
            "lastWrittenAt": None,
            "currentVersion": None,
            "column": {"type": "integer"},
        }
    ]
    gateway.send(run("J").writes("A"))
    assert columns(gateway, "A") == ["id", "city"]
    assert about(gateway, "A", "{ producers { nodes { name } } }")["producers"]["nodes"] == [{"name": "J"}]
    gateway.send(run("J").writes(dataset("A").schema("x")))
    register(gateway, "A")
    assert (columns(gateway, "A"), about(gateway, "A", "{ description }")["description"]) == (["x"], "Trips")


def test_it_is_found_by_its_columns_and_takes_tags(gateway):
    register(gateway, "A")
    found = gateway.query('{ search(text: "city") { ... on Column { id dataset { id name } } } }')
    (column,) = filter(None, found["search"])
    assert column["dataset"]["name"] == "A"
    for node in column, column["dataset"]:
        gateway.query('mutation ($id: ID!) { addTag(id: $id, key: "pii") { id } }', id=node["id"])
    tagged = gateway.query('{ datasets(filter: {tag: "pii"}) { nodes { columns { tags { key } } } } }')
    assert tagged["datasets"]["nodes"] == [{"columns": [{"tags": []}, {"tags": [{"key": "pii"}]}]}]


def test_it_outlives_a_sweep_but_not_a_purge(gateway):
    register(gateway, "A")
    gateway.send(run("J").writes("A"), run("J").writes("A"))
    keeper = Keeper(gateway)
    assert keeper.sweep(keepLast=1)["versionCount"] == 1
    assert columns(gateway, "A") == ["id", "city"]
    keeper.purge("dataset", "A")
    gateway.send(dataset("A"))
    assert (about(gateway, "A", LATEST), users(gateway, "S")) == ({"registration": None}, [])
    assert register(gateway, "A") == 1


def test_the_caller_is_the_author(gateway):
    editor = gateway.signed_in("editor", "team-finance")
    upload(editor, "S", id="long")
    register(editor, "A")
    found = about(editor, "A", "{ registration { createdBy schemaVersion { createdBy } } }")
    assert found["registration"] == {
        "createdBy": "team-finance",
        "schemaVersion": {"createdBy": "team-finance"},
    }


def test_a_name_that_only_column_lineage_gave_can_be_registered(gateway):
    gateway.send(run("J").writes(dataset("B").column_lineage(id="A.id")))
    assert about(gateway, "A", "{ name }") is None
    register(gateway, "A")
    assert gateway.query("{ datasets { nodes { name } } }")["datasets"]["nodes"][0] == {"name": "A"}


def test_each_edit_is_a_version_that_keeps_its_schema(gateway):
    assert register(gateway, "A", baseVersion=0) == 1
    upload(gateway, "S", id="long")
    assert columns(gateway, "A") == ["id", "city"]
    assert register(gateway, "A", publishPath="/new/", baseVersion=1) == 2
    assert columns(gateway, "A") == ["id"]
    register(gateway, "B", schemaVersion=2)
    assert columns(gateway, "B") == ["id", "city"]
    found = about(
        gateway,
        "A",
        """{ old: registration(version: 1) { publishPath schemaVersion { number } }
          none: registration(version: 3) { version }
          registration { rawPathFor(reportDate: "2024-03-07") rawPathExists
                         publishPathFor(reportDate: "2024-03-07", reportVersion: 2) } }""",
    )
    assert (found["old"], found["none"]) == (
        {"publishPath": "/published", "schemaVersion": {"number": 2}},
        None,
    )
    assert list(found["registration"].values()) == [
        "/raw/2024/03/07/v1",
        None,
        "/new/enceladus_info_date=2024-03-07/enceladus_info_version=2",
    ]


def test_what_is_refused_registers_nothing(gateway):
    create(gateway, "Gone")
    gateway.query(DELETE, name="Gone")
    gateway.send(run("J").writes("hidden", dataset("X", "closed")))
    gateway.query("""mutation {
      deleteDataset(dataset: {namespace: "ns", name: "hidden"}) { id } deleteNamespace(name: "closed") { id }
    }""")
    for declared, expected, cause in [
        (declaration("A", "Absent"), "NOT_FOUND", "no schema"),
        (declaration("A", schemaVersion=3), "NOT_FOUND", "no version 3"),
        (declaration("A", "Gone"), "CONFLICT", "restoreSchema"),
        (declaration("A", baseVersion=1), "CONFLICT", "version 0, not 1"),
        (declaration("A", rawPath=" "), "BAD_INPUT", "`rawPath` is empty"),
        (declaration("A\ud800"), "BAD_INPUT", "surrogate"),
        (declaration("A" * 5000), "LIMIT_EXCEEDED", "`dataset.name`"),
        (declaration("hidden"), "CONFLICT", "restoreDataset"),
        (declaration("A", namespace="closed"), "CONFLICT", "restoreNamespace"),
    ]:
        error = gateway.error(REGISTER, input=declared)
        assert (code(error), cause in error["message"]) == (expected, True), error
    everything = "{ datasets(filter: {deleted: INCLUDE}) { nodes { registration { version } } } }"
    assert gateway.query(everything)["datasets"]["nodes"] == [{"registration": None}] * 2


def test_passwords_are_masked_as_in_events(gateway):
    register(gateway, "A", namespace="postgres://me:sesame@db", publishPath="sftp://me:sesame@host/a")
    gateway.send(run("J").writes(dataset("A", "postgres://me:sesame@db")))
    (found,) = gateway.query("{ datasets { nodes { namespace registration { publishPath } } } }")["datasets"][
        "nodes"
    ]
    assert found == {
        "namespace": "postgres://me:***@db",
        "registration": {"publishPath": "sftp://me:***@host/a"},
    }


def test_drift_is_what_writers_report(gateway):
    register(gateway, "A")
    gateway.send(run("reader").reads(dataset("A").schema(id="int")))
    assert drift(gateway, "A") == []
    gateway.send(run("J").writes(dataset("A").schema(ID="INTEGER", city="varchar(20)")))
    assert drift(gateway, "A") == []
    gateway.send(run("J").writes(dataset("A").schema(id="bigint", fare="double")))
    gateway.send(run("reader").reads(dataset("A").schema(id="int")))
    assert drift(gateway, "A") == [("id", "RETYPED"), ("city", "REMOVED"), ("fare", "ADDED")]


def test_drift_reads_types_as_the_writers_store_spells_them(gateway):
    register(gateway, "A")
    gateway.send(run("J").writes(dataset("p.d.a", "bigquery").symlink("A").schema(id="INT64", city="STRING")))
    assert drift(gateway, "A") == drift(gateway, "p.d.a", "bigquery") == []


def test_names_that_become_aliases_have_one_line_of_registrations(gateway):
    create(gateway, "T", z="long")
    register(gateway, "A")
    register(gateway, "B", "T")
    gateway.send(dataset("B").symlink("A"))
    assert about(gateway, "A", LATEST)["registration"]["schemaVersion"]["schema"] == {"name": "T"}
    assert (columns(gateway, "A"), users(gateway, "S"), users(gateway, "T")) == (["z"], [], ["A"])
    assert register(gateway, "A", baseVersion=1) == 2
    assert about(gateway, "B", LATEST) == about(gateway, "A", LATEST)
    assert (columns(gateway, "B"), users(gateway, "S"), users(gateway, "T")) == (["id", "city"], ["A"], [])


def test_a_schema_in_use_cannot_be_deleted(gateway):
    create(gateway, "T")
    register(gateway, "A")
    register(gateway, "B")
    error = gateway.error(DELETE, name="S")
    assert (code(error), "'A' in 'ns', 'B' in 'ns'." in error["message"]) == ("CONFLICT", True)
    register(gateway, "A", "T")
    gateway.query('mutation { deleteDataset(dataset: {namespace: "ns", name: "B"}) { id } }')
    assert gateway.query(DELETE, name="S")["deleteSchema"]["deletedAt"]
    old = about(gateway, "A", "{ registration(version: 1) { schemaVersion { schema { deletedAt } } } }")
    assert old["registration"]["schemaVersion"]["schema"]["deletedAt"]


def test_paths_are_looked_for_inside_the_storage_roots_only(start_gateway, tmp_path):
    lake = tmp_path / "lake"
    (lake / "trips").mkdir(parents=True)
    (lake / "out").symlink_to(tmp_path)
    gateway = start_gateway(storage_roots=[lake])
    expected = {
        f"{lake}/trips": True,
        f"file://{lake}/absent/../trips": True,
        f"{lake}/absent": False,
        f"{lake}/..": None,
        f"{lake}/out": None,
        "hdfs:///lake": None,
    }
    for path in expected:
        register(gateway, path, rawPath=path, publishPath=path)
    found = gateway.query("{ datasets { nodes { name registration { rawPathExists publishPathExists } } } }")
    assert {node["name"]: set(node["registration"].values()) for node in found["datasets"]["nodes"]} == {
        path: {exists} for path, exists in expected.items()
    }
