"""What goes into the kept store: a little of everything that the API can put there."""

import json
import sys
from pathlib import Path
from typing import Any

from graphql import GraphQLSchema, get_named_type, is_leaf_type

from tests.support.events import dataset, entry, job, ref, run, source
from tests.support.gateway import Client
from tests.support.tables import iceberg_table, local, trips

# These move files, and store nothing.
_NOT_STORING = {"cleanFiles", "undoCleanFiles"}


def _events() -> list[dict[str, Any]]:
    nightly = run("nightly").id("nightly-1").at("09:59", "12:30")
    orders = (
        dataset("orders")
        .symlink("/orders", "s3://lake", "LOCATION")
        .facet("ownership", owners=[{"name": "team:sales", "type": "MAINTAINER"}])
        .facet("documentation", description="Every order, née 注文.")
        .facet("tags", tags=[{"key": "pii", "value": "no"}, {"key": "money", "field": "amount"}])
    )
    old = orders.schema(id="int", amount="int").column_lineage(id="legacy.id", amount="legacy.total")
    new = orders.schema(id="int", amount="decimal", city="text").column_lineage(
        source("raw.valid", "INDIRECT/FILTER"), amount=source("raw.cents", "DIRECT/TRANSFORMATION")
    )
    load = run("load").job_facet("sql", query="INSERT INTO orders SELECT * FROM raw")
    checks = [{"assertion": "not_null", "column": "id", "success": True}]
    stories = [
        load.id("load-1").at("09:00").reads("legacy").writes(old.lifecycle("CREATE")),
        load.id("load-2").at("10:00").reads("legacy").writes(old.version("7")).under(nightly),
        load.id("load-3")
        .at("11:00")
        .job_facet("sourceCodeLocation", type="git", url="https://example.com/load")
        .facet("nominalTime", nominalStartTime="2026-01-02T11:00:00Z")
        .reads("raw")
        .writes(new.output_facet("outputStatistics", rowCount=12, size=3400))
        .under(nightly),
        nightly,
        run("summarise")
        .id("summarise-1")
        .at("12:00")
        .reads(dataset("orders").input_facet("dataQualityAssertions", assertions=checks))
        .writes(dataset("report").schema("total").column_lineage(total="orders.amount"))
        .facet("errorMessage", message="Out of disk")
        .fails(),
        run("tail").id("tail-1").at("12:10").streaming().reads("orders").writes("topic"),
        job("export").at("13:00").lineage(entry("extract", "report")),
        dataset("view").at("13:05").derived_from("orders").facet("custom", level=3),
        run("tidy").id("tidy-1").at("13:10").writes(dataset("legacy").lifecycle("DROP")),
        *(
            run(name).id(f"{name}-1").at("14:00").writes(f"{name}-out")
            for name in ("hidden", "purged", "back")
        ),
        *(run("retired", name).id(name).at("14:00").writes(dataset("t", name)) for name in ("gone", "again")),
    ]
    return [event for story in stories for event in story]


EVENTS = _events()


def _struct(**types: str) -> str:
    fields = [{"name": name, "type": kind, "nullable": True, "metadata": {}} for name, kind in types.items()]
    return json.dumps({"type": "struct", "fields": fields})


def tell(gateway: Client, lake: Path, schema: GraphQLSchema) -> None:
    assert schema.mutation_type
    mutations = schema.mutation_type.fields
    unused = set(mutations) - _NOT_STORING

    def mutate(field: str, /, **arguments: object) -> None:
        unused.discard(field)
        declared = ", ".join(f"${name}: {mutations[field].args[name].type}" for name in arguments)
        passed = ", ".join(f"{name}: ${name}" for name in arguments)
        selection = "" if is_leaf_type(get_named_type(mutations[field].type)) else "{ __typename }"
        gateway.query(f"mutation ({declared}) {{ {field}({passed}) {selection} }}", **arguments)

    mutate("ingestEvents", events=EVENTS)
    ids = gateway.query("""{
      orders: dataset(namespace: "ns", name: "orders") { id column(name: "amount") { id } }
      purged: job(namespace: "ns", name: "purged") { id }
      namespace(name: "ns") { id }
    }""")
    orders, amount = ids["orders"]["id"], ids["orders"]["column"]["id"]

    mutate("addTag", id=orders, key="gold", value="yes")
    mutate("addTag", id=amount, key="audited")
    mutate("removeTag", id=orders, key="pii")
    for each in (amount, ids["namespace"]["id"]):
        mutate("setDescription", id=each, description="As the finance team means it.")
    mutate("linkAlias", dataset=ref("report"), alias=ref("extract"))
    mutate("linkAlias", dataset=ref("report"), alias=ref("view"))
    mutate("unlinkAlias", alias=ref("view"))

    for name in ("hidden", "purged", "back"):
        mutate("deleteJob", job=ref(name))
        mutate("deleteDataset", dataset=ref(f"{name}-out"))
    mutate("restoreJob", job=ref("back"))
    mutate("restoreDataset", dataset=ref("back-out"))
    mutate("purge", id=ids["purged"]["id"], confirmName="purged")
    for name in ("gone", "again"):
        mutate("deleteNamespace", name=name)
    mutate("restoreNamespace", name="again")

    for name in ("orders", "retired"):
        mutate("createSchema", name=name, description="Agreed with the sales team.")
        mutate("deleteSchema", name=name)
    mutate("restoreSchema", name="orders")
    for content in (_struct(id="integer"), _struct(id="long", amount="double")):
        mutate("uploadSchema", name="orders", format="SPARK_STRUCT", content=content, fileName="orders.json")
    paths = {"rawPath": "/lake/raw/orders", "publishPath": "/lake/publish/orders"}
    mutate("registerDataset", input={"dataset": ref("orders"), "schemaName": "orders", **paths})

    table = iceberg_table(lake)
    table.append(trips(1, 2))
    table.append(trips(3))
    mutate("importIcebergSnapshots", dataset=ref("trips"), metadataPath=str(local(table.metadata_location)))

    scopes = [{"job": ref("load")}, {"dataset": ref("orders")}]
    mutate("setRetentionPolicy", scopes=[*scopes, {"all": True}], policy={"rule": {"keepLast": 2}})
    mutate("removeRetentionPolicy", scopes=[{"all": True}])
    mutate("applyRetention", scopes=scopes)
    if unused:
        sys.exit(f"The story in {__file__} does not use {', '.join(sorted(unused))}. Add them.")
