"""Joins two CSV files into a table, and builds on it. The last step fails on purpose."""

import os
from contextlib import suppress
from pathlib import Path

from pyspark.errors import ArithmeticException
from pyspark.sql import SparkSession

DATA = Path(__file__).resolve().with_name("data")

spark = (
    SparkSession.builder.appName("shop")
    .master("local[1]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.shuffle.partitions", "1")
    .config("spark.jars", os.environ["OPENLINEAGE_JAR"])
    .config("spark.extraListeners", "io.openlineage.spark.agent.OpenLineageSparkListener")
    .config("spark.openlineage.namespace", "spark")
    .config("spark.openlineage.transport.type", "http")
    .config("spark.openlineage.transport.url", os.environ["OPENLINEAGE_URL"])
    .config("spark.openlineage.transport.auth.type", "api_key")
    .config("spark.openlineage.transport.auth.apiKey", os.environ["OPENLINEAGE_API_KEY"])
    .config("spark.openlineage.transport.compression", "gzip")
    .config("spark.openlineage.transport.timeoutInMillis", "30000")
    .getOrCreate()
)


def run(statement: str) -> None:
    # These statements are so quick that the listener would fall behind, and then it leaves events out.
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty(120_000)
    spark.sql(statement)


for name, schema in {
    "customers": "id INT, email STRING, country STRING",
    "orders": "id INT, customer_id INT, amount INT, status STRING",
}.items():
    spark.read.csv(str(DATA / f"{name}.csv"), schema, header=True).createTempView(name)

run("""
    CREATE TABLE customer_revenue USING parquet AS
    SELECT sha2(c.email, 256) AS customer, c.country, sum(o.amount) AS revenue
    FROM orders o JOIN customers c ON c.id = o.customer_id
    WHERE o.status = 'paid'
    GROUP BY c.email, c.country
""")
run("CREATE TABLE country_revenue (country STRING, revenue BIGINT) USING parquet")
run("INSERT OVERWRITE country_revenue SELECT country, sum(revenue) FROM customer_revenue GROUP BY country")
run("CREATE TABLE scratch USING parquet AS SELECT country FROM country_revenue")
run("DROP TABLE scratch")
with suppress(ArithmeticException):
    run("CREATE TABLE broken USING parquet AS SELECT revenue / 0 AS share FROM country_revenue")
spark.stop()
