"""Fills two tables of the connection `warehouse`, joins them and splits the result. The last task fails."""

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.sdk import DAG, chain

COUNTRIES = ["de", "se"]
LOAD = """
CREATE TABLE IF NOT EXISTS customers (id int, country text);
CREATE TABLE IF NOT EXISTS orders (customer_id int, amount int);
INSERT INTO customers VALUES (1, 'de'), (2, 'se');
INSERT INTO orders VALUES (1, 30), (1, 12), (2, 25)
"""
JOIN = """
CREATE TABLE revenue AS
SELECT c.country, sum(o.amount) AS total FROM orders o JOIN customers c ON c.id = o.customer_id
GROUP BY c.country
"""
SPLIT = "CREATE TABLE revenue_{0} AS SELECT total FROM revenue WHERE country = '{0}'"
BROKEN = "INSERT INTO orders SELECT 1, total / 0 FROM revenue_de"

with DAG("shop", default_args={"conn_id": "warehouse", "owner": "finance"}):
    chain(
        Sql(task_id="load", sql=LOAD),
        Sql(task_id="join", sql=JOIN),
        Sql.partial(task_id="split").expand(sql=[SPLIT.format(country) for country in COUNTRIES]),
        Sql(task_id="broken", sql=BROKEN),
    )
