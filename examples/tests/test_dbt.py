import pytest

from tests.support.questions import chains

EXAMPLE = "dbt"
DATABASE = "duckdb://shop.duckdb"


@pytest.fixture(scope="module")
def pipeline(example):
    example.run("dbt build", status=1)
    example.run("dbt docs generate")
    example.run("dbt-ol build", status=1)


def test_a_model_has_its_inputs_columns_and_description(ask):
    assert ask.dataset(
        "shop.main.country_revenue",
        "description columns { name type } producers { nodes { inputs { name } } }",
        DATABASE,
    ) == {
        "description": "Paid orders, summed by country.",
        "columns": [{"name": "country", "type": "VARCHAR"}, {"name": "revenue", "type": "HUGEINT"}],
        "producers": [["shop.main.customers", "shop.main.paid_orders"]],
    }


def test_a_column_is_traced_to_its_seed(ask):
    graph = ask.column_lineage("shop.main.country_revenue", "revenue", namespace=DATABASE)
    assert graph.edges == chains(
        "shop.main.raw_orders.amount shop.main.paid_orders.amount shop.main.country_revenue.revenue"
    )


def test_the_invocation_is_the_parent_of_each_model_and_test(ask):
    children = ask.job("dbt-run-shop", "latestRun { children { nodes { job { name } state } } }", "dbt")
    assert {child["job"].removeprefix("shop.main.shop."): child["state"] for child in children} == {
        "customers.build.run": "COMPLETED",
        "paid_orders.build.run": "COMPLETED",
        "country_revenue.build.run": "COMPLETED",
        "country_revenue.build.test": "FAILED",
        "broken.build.run": "FAILED",
    }


def test_results_of_tests_are_on_the_model_and_a_failed_model_has_no_version(ask):
    checks = ask.dataset("shop.main.country_revenue", "assertions { column success }", DATABASE)
    assert {check["column"]: check["success"] for check in checks} == {"country": False, "revenue": True}
    assert ask.versions("shop.main.country_revenue", "statistics { addedRecords }", DATABASE) == [2]
    assert ask.versions("shop.main.broken", "id", DATABASE) == []
