import pytest

from graph_store.embedded import Pins
from tests.support.questions import chains

EXAMPLE = "spark"


@pytest.fixture(scope="module")
def pipeline(example, cache):
    [jar] = cache.jars(Pins.read("Spark's OpenLineage listener", example.folder / "listener.pins"))
    example.environment |= {
        "JAVA_HOME": str(cache.java().resolve().parents[1]),
        "OPENLINEAGE_JAR": str(jar),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    example.run("python pipeline.py")
    return example.folder


@pytest.fixture
def warehouse(pipeline):
    return f"file:{pipeline}/spark-warehouse"


def test_the_files_lead_to_the_tables_under_their_catalog_names(ask, pipeline):
    graph = ask.lineage(f"{pipeline}/data/orders.csv", namespace="file", direction="DOWNSTREAM")
    assert {name: depth for name, depth in graph.depths.items() if name.startswith("default.")} == {
        "default.customer_revenue": 1,
        "default.country_revenue": 2,
        "default.scratch": 3,
        "default.broken": 3,
    }


def test_a_table_made_from_a_query_has_its_columns_and_one_version(ask, pipeline):
    path = f"{pipeline}/spark-warehouse/customer_revenue"
    assert ask.dataset(path, "columns { name }", "file") == ["customer", "country", "revenue"]
    assert ask.versions(path, "statistics { addedRecords }", "file") == [2]


def test_a_column_is_traced_to_its_file_and_a_hash_counts_as_masking(ask, pipeline, warehouse):
    options = {"namespace": warehouse, "direction": "UPSTREAM", "includeIndirect": False}
    assert ask.column_lineage("default.country_revenue", "revenue", **options).edges == chains(
        "default.customer_revenue.revenue default.country_revenue.revenue"
    ) | {(f"{pipeline}/data/orders.csv.amount", "default.customer_revenue.revenue")}
    [hashed] = ask.column_lineage("default.customer_revenue", "customer", **options).edge_details.values()
    assert any(step["masking"] for step in hashed["transformations"])


def test_the_application_is_the_parent_of_every_step(ask):
    parents = {job["name"]: job["parent"] for job in ask("{ jobs { nodes { name parent { name } } } }")}
    assert parents.pop("shop") is None
    assert set(parents.values()) == {"shop"}


def test_the_drop_and_the_failure_show(ask, warehouse):
    assert ask.dataset("default.scratch", "droppedAt", warehouse)
    [error] = ask("{ runs(filter: {states: [FAILED]}) { nodes { errorMessage } } }")
    assert "DIVIDE_BY_ZERO" in error
    assert ask.versions("default.broken", "id", warehouse) == []
