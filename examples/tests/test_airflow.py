import json
from contextlib import ExitStack

import pytest

from benchmarks.servers.postgres import DATABASE, USER, Postgres
from tests.support.questions import chains

EXAMPLE = "airflow"
SCHEMA = f"{DATABASE}.public."


@pytest.fixture(scope="module")
def pipeline(example):
    """Returns the warehouse's namespace."""
    settings = example.environment
    transport = {
        "type": "http",
        "url": settings.pop("OPENLINEAGE_URL"),
        "auth": {"type": "api_key", "apiKey": settings.pop("OPENLINEAGE_API_KEY")},
    }
    with ExitStack() as cleanup:
        warehouse = Postgres(cleanup)
        address = f"127.0.0.1:{warehouse.port}"
        settings |= {
            "AIRFLOW_HOME": str(example.folder),
            "AIRFLOW_CONN_WAREHOUSE": f"postgres://{USER}:{warehouse.password}@{address}/{DATABASE}",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__OPENLINEAGE__NAMESPACE": "airflow",
            "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
            "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "120",
        }
        example.run("airflow db migrate")
        example.run("airflow dags test shop", status=1)
    return f"postgres://{address}"


def short(edges):
    return {tuple(name.removeprefix(SCHEMA) for name in edge) for edge in edges}


def test_the_tasks_join_the_tables_and_each_mapped_task_counts(ask, pipeline):
    graph = ask.lineage(f"{SCHEMA}customers", namespace=pipeline)
    assert short(graph.edges) >= chains(
        "shop.load customers shop.join revenue shop.split revenue_de", "shop.split revenue_se"
    )
    assert ask.job("shop.join", "inputs { name }", "airflow") == [f"{SCHEMA}customers", f"{SCHEMA}orders"]


def test_a_table_has_its_columns_and_their_origins(ask, pipeline):
    assert ask.dataset(f"{SCHEMA}revenue", "columns { name }", pipeline) == ["country", "total"]
    graph = ask.column_lineage(f"{SCHEMA}revenue_se", "total", namespace=pipeline, direction="UPSTREAM")
    assert short(graph.edges) == chains("orders.amount revenue.total revenue_se.total")


def test_the_dag_run_is_the_parent_of_each_task(ask):
    children = ask.job("shop", "latestRun { children { nodes { job { name } state } } }", "airflow")
    assert sorted((child["job"], child["state"]) for child in children) == [
        ("shop.broken", "FAILED"),
        ("shop.join", "COMPLETED"),
        ("shop.load", "COMPLETED"),
        ("shop.split", "COMPLETED"),
        ("shop.split", "COMPLETED"),
    ]


def test_the_failure_has_its_cause_and_owner_and_makes_no_version(ask, pipeline):
    broken = ask.job("shop.broken", "owners { name } latestRun { errorMessage }", "airflow")
    assert broken["owners"] == ["finance"] and "division by zero" in broken["latestRun"]
    assert ask.versions(f"{SCHEMA}orders", "producedBy { job { name } }", pipeline) == ["shop.load"]
