"""The demo company, an online bicycle shop: its tables, and the jobs that make them.

Kafka carries the shop's database to a lake that Spark keeps; dbt models the lake; Airflow runs it all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gateway.samples.wire import Name

DAYS = 14
COUPONS_DAY = 8
"""The day on which orders gain a column."""
REWIRING_DAY = 6
"""The day on which the revenue model leaves a spreadsheet of exchange rates for the bank's feed."""

SHOP, TOPICS, LAKE, WAREHOUSE = "postgres://demo", "kafka://demo", "hive://demo", "trino://demo"
BUCKET = "s3://demo"


class Column(NamedTuple):
    name: str
    type: str
    expression: str = ""
    """SQL over the job's inputs, which are `a`, `b` and `c`. Left out, it is `a`'s column of this name."""
    since_day: int = 0


@dataclass(frozen=True)
class Table:
    name: Name
    description: str
    team: str
    rows: int
    columns: Sequence[Column]

    def columns_on(self, day: int) -> list[Column]:
        return [column for column in self.columns if column.since_day <= day]


@dataclass(frozen=True)
class Job:
    name: Name
    reads: Sequence[Table]
    writes: Table | None
    """None for a test of the table that it reads."""
    joins: Sequence[str] = ()
    """For each input after the first, the column that joins it."""

    @property
    def subject(self) -> Table:
        return self.writes or self.reads[0]


_MONEY = "decimal(12,2)"
_ORDER = (
    Column("order_id", "bigint"),
    Column("customer_id", "bigint"),
    Column("product_id", "bigint"),
    Column("placed_at", "timestamp"),
    Column("coupon_code", "varchar", since_day=COUPONS_DAY),
)
_RAW_ORDER = (*_ORDER, Column("total_cents", "bigint"), Column("currency", "varchar"))
_CUSTOMER = (Column("customer_id", "bigint"), Column("country", "varchar"), Column("joined_at", "timestamp"))
_RAW_CUSTOMER = (*_CUSTOMER, Column("email", "varchar"))
_EMAIL_HASH = Column("email_hash", "varchar")
_PAYMENT = (Column("payment_id", "bigint"), Column("order_id", "bigint"), Column("method", "varchar"))
_PRODUCT = (Column("product_id", "bigint"), Column("title", "varchar"), Column("category", "varchar"))
_RATE = (Column("currency", "varchar"), Column("euros", "double"))
_VISIT = (Column("session_id", "varchar"), Column("customer_id", "bigint"), Column("product_id", "bigint"))
_SESSION = (*_VISIT, Column("views", "bigint"))
_REVENUE = (Column("day", "date"), Column("orders", "bigint"), Column("revenue", _MONEY))


def _table(namespace: str, name: str, description: str, team: str, rows: int, *columns: Column) -> Table:
    return Table(Name(namespace, name), description, f"team:{team}", rows, columns)


_shop_orders = _table(SHOP, "shop.public.orders", "Orders, as the shop takes them.", "shop", 0, *_RAW_ORDER)
_shop_customers = _table(SHOP, "shop.public.customers", "Customers' accounts.", "shop", 0, *_RAW_CUSTOMER)
_shop_payments = _table(SHOP, "shop.public.payments", "Settled payments.", "shop", 0, *_PAYMENT)
_shop_products = _table(SHOP, "shop.public.products", "Bicycles and parts on sale.", "shop", 0, *_PRODUCT)
_bank_rates = _table("sftp://demo", "/bank/rates.csv", "The bank's daily rates.", "finance", 0, *_RATE)
_sheet_rates = _table(BUCKET, "uploads/rates.xlsx", "Rates that were kept by hand.", "finance", 0, *_RATE)

_clicks = _table(
    TOPICS, "web.clicks", "Every view of a product.", "web", 0, *_VISIT, Column("url", "varchar")
)
_order_topic = _table(TOPICS, "shop.orders", "Changes to orders.", "platform", 4_200, *_RAW_ORDER)
_customer_topic = _table(TOPICS, "shop.customers", "Changes to accounts.", "platform", 600, *_RAW_CUSTOMER)
_payment_topic = _table(TOPICS, "shop.payments", "Changes to payments.", "platform", 4_000, *_PAYMENT)
_session_topic = _table(
    TOPICS,
    "web.sessions",
    "Views, counted by session and product.",
    "web",
    90_000,
    *_VISIT,
    Column("views", "bigint", "count(a.url)"),
)

LAKE_ORDERS = _table(LAKE, "lake.orders", "Every order, in Iceberg.", "platform", 4_200, *_RAW_ORDER)
_lake_customers = _table(
    LAKE,
    "lake.customers",
    "Accounts, with the email address hashed.",
    "platform",
    81_000,
    *_CUSTOMER,
    _EMAIL_HASH._replace(expression="sha2(a.email, 256)"),
)
_lake_payments = _table(LAKE, "lake.payments", "Every payment.", "platform", 4_000, *_PAYMENT)
_lake_sessions = _table(LAKE, "lake.sessions", "Sessions, a few hours behind.", "web", 11_000, *_SESSION)
_lake_products = _table(LAKE, "lake.products", "Last night's catalogue.", "platform", 2_300, *_PRODUCT)
_lake_rates = _table(LAKE, "lake.exchange_rates", "Euros for one unit of a currency.", "finance", 30, *_RATE)
_recommendations = _table(
    LAKE,
    "lake.recommendations",
    "What each customer may want next.",
    "web",
    240_000,
    *_VISIT[1:],
    Column("score", "double", "sum(a.views) + 5 * count(b.order_id)"),
)

_stg_orders = _table(
    WAREHOUSE,
    "staging.stg_orders",
    "Orders, in whole units of their currency.",
    "analytics",
    310_000,
    *_ORDER,
    Column("amount", _MONEY, "a.total_cents / 100.0"),
    Column("currency", "varchar"),
)
_stg_customers = _table(
    WAREHOUSE, "staging.stg_customers", "One row a customer.", "analytics", 81_000, *_CUSTOMER, _EMAIL_HASH
)
_stg_payments = _table(
    WAREHOUSE, "staging.stg_payments", "One row a payment.", "analytics", 298_000, *_PAYMENT
)
_stg_products = _table(WAREHOUSE, "staging.stg_products", "One row a product.", "analytics", 2_300, *_PRODUCT)
_fct_orders = _table(
    WAREHOUSE,
    "marts.fct_orders",
    "Paid orders: where every sales figure starts.",
    "analytics",
    298_000,
    *_ORDER,
    Column("amount", _MONEY),
    Column("currency", "varchar"),
    Column("payment_method", "varchar", "b.method"),
)
_dim_customers = _table(
    WAREHOUSE,
    "marts.dim_customers",
    "Customers, with how much and how lately they have ordered.",
    "analytics",
    81_000,
    *_CUSTOMER,
    _EMAIL_HASH,
    Column("orders", "bigint", "count(b.order_id)"),
    Column("last_order_at", "timestamp", "max(b.placed_at)"),
)
_product_sales = _table(
    WAREHOUSE,
    "marts.product_sales",
    "Orders for each product.",
    "analytics",
    2_300,
    *_PRODUCT,
    Column("orders", "bigint", "count(b.order_id)"),
)
_daily_revenue = _table(
    WAREHOUSE,
    "marts.daily_revenue",
    "Revenue in euros, by day. Finance reads it at eight.",
    "finance",
    730,
    Column("day", "date", "date(a.placed_at)"),
    Column("orders", "bigint", "count(a.order_id)"),
    Column("revenue", _MONEY, "sum(a.amount * b.euros)"),
)
_report = _table(
    BUCKET, "exports/revenue.csv", "The morning report for the board.", "finance", 730, *_REVENUE
)
_audience = _table(
    BUCKET,
    "exports/audience.csv",
    "Customers for the newsletter.",
    "marketing",
    81_000,
    _EMAIL_HASH,
    Column("country", "varchar"),
    Column("last_order_at", "timestamp"),
)

KAFKA, SPARK, DBT, AIRFLOW = "demo-kafka", "demo-spark", "demo-dbt", "demo-airflow"
NIGHTLY = Name(AIRFLOW, "nightly")
DBT_BUILD = Name(DBT, "dbt-build")

STREAMS = (
    Job(Name(KAFKA, "capture_orders"), [_shop_orders], _order_topic),
    Job(Name(KAFKA, "capture_customers"), [_shop_customers], _customer_topic),
    Job(Name(KAFKA, "capture_payments"), [_shop_payments], _payment_topic),
    Job(Name(KAFKA, "count_views"), [_clicks], _session_topic),
)
LOAD_SESSIONS = Job(Name(SPARK, "load_sessions"), [_session_topic], _lake_sessions)

LOAD_PAYMENTS = Job(Name(SPARK, "load_payments"), [_payment_topic], _lake_payments)
FETCH_RATES = Job(Name(AIRFLOW, "nightly.fetch_exchange_rates"), [_bank_rates], _lake_rates)
LOADS = (
    Job(Name(SPARK, "load_orders"), [_order_topic], LAKE_ORDERS),
    Job(Name(SPARK, "load_customers"), [_customer_topic], _lake_customers),
    LOAD_PAYMENTS,
    Job(Name(SPARK, "recommend"), [_lake_sessions, LAKE_ORDERS], _recommendations, ["customer_id"]),
    Job(Name(AIRFLOW, "nightly.copy_products"), [_shop_products], _lake_products),
    FETCH_RATES,
)

REVENUE = Job(Name(DBT, "daily_revenue"), [_fct_orders, _lake_rates], _daily_revenue, ["currency"])
OLD_REVENUE = Job(REVENUE.name, [_fct_orders, _sheet_rates], _daily_revenue, ["currency"])
MODELS = (
    Job(Name(DBT, "stg_orders"), [LAKE_ORDERS], _stg_orders),
    Job(Name(DBT, "stg_customers"), [_lake_customers], _stg_customers),
    Job(Name(DBT, "stg_payments"), [_lake_payments], _stg_payments),
    Job(Name(DBT, "stg_products"), [_lake_products], _stg_products),
    Job(Name(DBT, "fct_orders"), [_stg_orders, _stg_payments], _fct_orders, ["order_id"]),
    Job(Name(DBT, "fct_orders.test"), [_fct_orders], None),
    Job(Name(DBT, "dim_customers"), [_stg_customers, _fct_orders], _dim_customers, ["customer_id"]),
    Job(Name(DBT, "dim_customers.test"), [_dim_customers], None),
    Job(Name(DBT, "product_sales"), [_stg_products, _fct_orders], _product_sales, ["product_id"]),
    REVENUE,
)

EXPORT_REVENUE = Job(Name(AIRFLOW, "nightly.export_revenue"), [_daily_revenue], _report)
EXPORTS = (EXPORT_REVENUE, Job(Name(AIRFLOW, "nightly.export_audience"), [_dim_customers], _audience))
