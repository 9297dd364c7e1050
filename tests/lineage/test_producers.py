"""Events from real producers give the graph, versions and states that a reading of them calls for."""

import json
import re
from collections import Counter

import pytest

from tests.support.events import ref
from tests.support.questions import chains

# For each file: what to cut from names; each job's `inputs > outputs`; version counts; run states.
READINGS = {
    "airflow-bigquery-gcs": (
        r"^BQ\.|mock-project\.test\.",
        {
            "upload": "copied.csv test.csv > upload",
            "copy": "upload > upload_cp",
            "download": "upload_cp > result.csv",
        },
        {"copied.csv": 0, "test.csv": 0, "upload": 1, "upload_cp": 1, "result.csv": 1},
        {"COMPLETED": 4},
    ),
    "airflow-legacy-2022": ("", {}, {}, {"RUNNING": 1, "UNKNOWN": 1}),
    "airflow-no-datasets": ("", {}, {}, {"COMPLETED": 2}),
    "airflow-postgres": (
        r".*\.",
        {"mytask": "top_delivery_times > popular_orders_day_of_week"},
        {"top_delivery_times": 0, "popular_orders_day_of_week": 1},
        {"COMPLETED": 2},
    ),
    "dbt-bigquery-build": (
        r".*dbt_test1\.(dbt_bigquery_test\.)?|test_|_dbt_model|\.build",
        {
            "first.run": "> first",
            "first.test": "first >",
            "orders_snapshot.snapshot": "first > orders_snapshot",
        },
        {"first": 1, "orders_snapshot": 1},
        {"COMPLETED": 3},
    ),
    "dbt-bigquery-failed-model": (
        r".*\.(test_)?|_dbt_model",
        {"first": "> first", "second": "first > second", "second_parallel": "source_table > second_parallel"},
        {"first": 1, "second": 1, "second_parallel": 0, "source_table": 0},
        {"COMPLETED": 2, "FAILED": 1},
    ),
    "dbt-bigquery-tests": (
        r".*\.test_|.*dbt_test2\.|_dbt_model|\.test$",
        {name: f"{name} >" for name in ("first", "second", "second_parallel", "third", "source_table")},
        {"first": 0, "second": 0, "second_parallel": 0, "third": 0, "source_table": 0},
        {"COMPLETED": 3, "FAILED": 2},
    ),
    "dbt-postgres-jaffle-shop": (
        r".*\.",
        {name: f"> {name}" for name in ("stg_customers", "stg_orders", "stg_payments")}
        | {
            "customers": "stg_customers stg_orders stg_payments > customers",
            "orders": "stg_orders stg_payments > orders",
        },
        {"stg_customers": 1, "stg_orders": 1, "stg_payments": 1, "customers": 1, "orders": 1},
        {"COMPLETED": 5},
    ),
    "dbt-spark-model": (
        r".*\.",
        {"target_table": "source_table > target_table"},
        {"source_table": 0, "target_table": 1},
        {"COMPLETED": 2},
    ),
    "flink-kafka-sql": (
        r".*\.",
        {"kafka_output": "input_topic > output_topic"},
        {"input_topic": 0, "output_topic": 1},
        {"COMPLETED": 1},
    ),
    "hive-ctas": (
        r"\.mydatabase.*",
        {"createtable_as_select": "mydatabase.source_table > mydatabase.target_table"},
        {"mydatabase.source_table": 0, "mydatabase.target_table": 1},
        {"COMPLETED": 1},
    ),
    "live-airflow": (
        r"airflowdemo\.public\.|^shop\.",
        {
            "setup": "> customer_revenue customers orders revenue_de revenue_se",
            "load": "> customers orders",
            "join": "customers orders > customer_revenue",
            "split": "customer_revenue > revenue_de revenue_se",
            "report": "revenue_de revenue_se > report",
            "scratch": "report > scratch",
            "cleanup": "> scratch",
            "broken": "report > revenue_de",
            "rerun.split": "customer_revenue > part_de part_se",
        },
        dict.fromkeys(["customer_revenue", "customers", "orders", "revenue_de", "revenue_se", "scratch"], 4)
        | {"report": 2, "part_de": 1, "part_se": 1},
        {"COMPLETED": 19, "FAILED": 6},
    ),
    "live-dbt-structured": (
        r".*shop\.(main\.)?|_customer_revenue_.*",
        {
            "raw_customers": "> raw_customers",
            "raw_orders": "> raw_orders",
            "stg_customers": "raw_customers > stg_customers",
            "stg_orders": "raw_orders > stg_orders",
            "customer_revenue": "stg_orders > customer_revenue",
            "accepted_values": "customer_revenue >",
            "not_null": "customer_revenue >",
        },
        dict.fromkeys(["raw_customers", "raw_orders", "stg_customers", "stg_orders", "customer_revenue"], 2),
        {"COMPLETED": 76, "FAILED": 4},
    ),
    "live-spark": (
        r"^shop\.(execute_)?|^default\.|/data/in/|_data_source\w+|_into_hadoop\w+|_spark_plan|default_|warehouse_",
        {
            "collect_limit": "customers.csv orders.csv >",
            "deserialize_to_object": "customers.csv orders.csv >",
            "map_partitions_sql_execution_map_partitions_file_scan": "/data/in >",
            "create.customer_revenue": "customers.csv orders.csv > customer_revenue",
            "adaptive.customer_revenue": "customers.csv orders.csv > customer_revenue",
            "create.country_revenue": "customer_revenue > country_revenue",
            "adaptive.country_revenue": "customer_revenue > country_revenue",
            "create.top_countries": "> top_countries",
            "insert.top_countries": "country_revenue > top_countries",
            "create.scratch": "customer_revenue > scratch",
            "insert.scratch": "customer_revenue > scratch",
            "create.broken": "top_countries > broken",
            "insert.broken": "top_countries > broken",
        },
        dict.fromkeys(["/data/in", "customers.csv", "orders.csv", "broken"], 0)
        | {"customer_revenue": 1, "country_revenue": 1, "top_countries": 2, "scratch": 2},
        {"COMPLETED": 15, "RUNNING": 2, "FAILED": 1},
    ),
    "marquez-accumulating-run": (
        r".*/|_file|\.txt",
        {"myjob": "in1 in2 in3 > out1 out2"},
        {"in1": 0, "in2": 0, "in3": 0, "out1": 1, "out2": 1},
        {"COMPLETED": 1},
    ),
    "marquez-large-facets": (
        r".*\.",
        {"mytask": "table > table"},
        {"table": 1},
        {"COMPLETED": 1, "UNKNOWN": 1},
    ),
    "marquez-no-event-type": ("", {}, {}, {"UNKNOWN": 1}),
    "marquez-static-events": (
        r".*\.",
        {"myjob": "input-1 > output-1"},
        {"my-dataset-name": 1, "input-1": 0, "output-1": 0},
        {},
    ),
    "spark-databricks-replace-table": (
        r".*[./]",
        {"atomic_replace_table_as_select": "> temp"},
        {"temp": 1},
        {"COMPLETED": 1},
    ),
    "spark-dataproc-drop-create-insert": (
        r".*\.execute_|_(table|into|hive)\w+|warehouse_|default[._]",
        {"create.t1": "> t1", "insert.t1": "> t1", "create.t2": "> t2", "insert.t2": "t1 > t2"},
        {"t1": 3, "t2": 2},
        {"COMPLETED": 7},
    ),
    "spark-hive-ctas": (
        r".*[._]",
        {"source1": "> source1", "source2": "> source2", "tbl1": "source1 source2 > tbl1"},
        {"source1": 1, "source2": 1, "tbl1": 1},
        {"COMPLETED": 4},
    ),
    "spark-unfinished-application": (
        "",
        {"cli_test_application": "> default.t1"},
        {"default.t1": 1},
        {"COMPLETED": 1, "RUNNING": 2},
    ),
    "spec-process-taxes": (
        r".*\.",
        {"process_taxes": "taxes > unpaid_taxes"},
        {"taxes": 0, "unpaid_taxes": 1},
        {"COMPLETED": 1},
    ),
}

CATALOG = """{
  jobs(first: 100) { nodes { name inputs { name } outputs { name } } }
  datasets(first: 100) { nodes { name versions { totalCount } } }
  runs(first: 100) { nodes { state } }
}"""


@pytest.fixture
def load(gateway, shared):
    def send(pattern):
        files = sorted((shared / "events").glob(f"{pattern}.jsonl"))
        events = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
        assert events
        gateway.send(events)
        return events

    return send


def test_no_event_of_any_producer_is_rejected(load, gateway):
    events = load("*")
    assert gateway.send(events)["duplicates"] == len(events)


@pytest.mark.parametrize("file", READINGS)
def test_the_graph_versions_and_states_are_right(load, ask, file):
    noise, flows, versions, states = READINGS[file]

    def short(*names):
        return sorted(re.sub(noise, "", name) for name in names)

    load(file)
    catalog = ask(CATALOG)
    assert {
        short(job["name"])[0]: " ".join([*short(*job["inputs"]), ">", *short(*job["outputs"])])
        for job in catalog["jobs"]
        if job["inputs"] or job["outputs"]
    } == flows
    assert sorted((*short(each["name"]), each["versions"]) for each in catalog["datasets"]) == sorted(
        versions.items()
    )
    assert Counter(catalog["runs"]) == states


def test_a_spark_column_is_traced_to_its_source_file(load, ask):
    load("live-spark")
    options = {"namespace": "file:/data/warehouse", "direction": "UPSTREAM", "includeIndirect": False}
    graph = ask.column_lineage("default.customer_revenue", "revenue", **options)
    assert graph.edges == chains("/data/in/orders.csv.amount default.customer_revenue.revenue")


def test_spark_reports_sizes_drops_and_errors(load, ask):
    load("live-spark")
    assert ask.versions("/data/warehouse/customer_revenue", "statistics { addedRecords }", "file") == [2]
    assert ask.dataset("/data/warehouse/scratch", "droppedAt", "file") is not None
    [error] = ask("{ runs(filter: {states: [FAILED]}) { nodes { errorMessage } } }")
    assert error.startswith("[DIVIDE_BY_ZERO]")


def test_a_dataproc_table_is_shown_under_its_metastore_name(load, ask):
    load("spark-dataproc-drop-create-insert")
    found = ask.dataset(
        "/user/hive/warehouse/t1", "namespace name droppedAt", "hdfs://dataproc-producer-test-m"
    )
    assert found == ref("default.t1", "hive://dataproc-producer-test-m:9083") | {"droppedAt": None}


def test_dbt_test_results_are_on_the_model(load, ask):
    load("live-dbt-structured")
    checks = ask.dataset(
        "shop.main.customer_revenue", "assertions { success }", "duckdb:///data/dbt/shop.duckdb"
    )
    assert sorted(checks) == [False, True]


def test_marquezs_sample_company_is_one_pipeline(load, ask):
    load("marquez-food-delivery")
    assert ask("{ datasets { nodes { versions { totalCount } } } }") == [1] * 13
    graph = ask.lineage("public.menus", namespace="food_delivery", direction="DOWNSTREAM")
    assert {name.removeprefix("public."): n for name, n in graph.depths.items() if "." in name} == {
        "menus": 0,
        "orders_7_days": 1,
        "delivery_7_days": 2,
        "top_delivery_times": 3,
        "discounts": 3,
        "popular_orders_day_of_week": 4,
    }


def test_the_specifications_explicit_lineage_examples(load, ask):
    load("spec-explicit-lineage-*")
    warehouse = "postgresql://warehouse:5432"
    assert ask.lineage("table_a", namespace=warehouse).edges == chains("table_a bulk_etl table_c")
    assert ask.lineage("source_table", namespace=warehouse).edges == chains(
        "source_table daily_etl output_table"
    )
    assert ask.lineage("public.orders", namespace=warehouse).edges == chains(
        "public.orders public.customer_view"
    )
    assert ("dag_a.task_3", "dag_b.task_1") in ask.lineage(
        job="dag_a.task_3", namespace="airflow://prod"
    ).edges
    view = ask.column_lineage("analytics.active_customers", namespace="postgresql://warehouse")
    assert view.edges == chains("raw.customers.id analytics.active_customers.customer_id")
