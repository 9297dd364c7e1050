"""What the demo company registered for its orders, before they gained coupons and totals grew to 64 bits."""

import json
from contextlib import suppress

from gateway.registry import SchemaFormat, read_upload
from gateway.samples.company import BUCKET, LAKE_ORDERS
from graph_store.database import Database
from graph_store.errors import Conflict
from graph_store.model.keys import dataset_ref
from graph_store.model.registry import Declaration
from graph_store.registry.registrations import register_dataset
from graph_store.registry.schemas import create_schema, upload_schema

_NAME = "demo_orders"
_ORDER = {
    "type": "record",
    "name": "Order",
    "fields": [
        {"name": "order_id", "type": "long"},
        {"name": "customer_id", "type": "long"},
        {"name": "product_id", "type": "long"},
        {"name": "placed_at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "total_cents", "type": "int", "doc": "In hundredths of the currency, with tax."},
        {"name": "currency", "type": "string", "doc": "An ISO 4217 code."},
    ],
}


async def register_orders(database: Database) -> None:
    upload = read_upload(SchemaFormat.AVRO, json.dumps(_ORDER, indent=2), "order.avsc")
    orders, team = dataset_ref(*LAKE_ORDERS.name), LAKE_ORDERS.team
    declared = Declaration(_NAME, None, f"{BUCKET}/raw/orders", f"{BUCKET}/lake/orders")
    with suppress(Conflict):  # another gateway is loading the demo too
        await create_schema(database, _NAME, "An order, as the lake should hold it.", team)
        await upload_schema(database, _NAME, upload, None, team)
        await register_dataset(database, orders, declared, None, team)
