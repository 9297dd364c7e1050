import pytest

from graph_store.reading import entity_lists
from graph_store.reading import search as searching
from tests.support.events import dataset, job, ref, run

SEARCH = """query ($text: String!, $kinds: [SearchKind!], $namespace: String, $first: Int! = 20) {
  search(text: $text, kinds: $kinds, namespace: $namespace, first: $first) {
    ... on Entity { name } ... on Column { column: name dataset { name } }
  }
}"""
CONTAINING = """query ($text: String, $namespace: String, $order: EntityOrder! = NAME) {
  datasets(filter: {nameContains: $text, namespace: $namespace}, orderBy: $order) {
    totalCount nodes { name }
  }
}"""


@pytest.fixture
def search(gateway):
    def names(text, **options):
        found = gateway.query(SEARCH, text=text, **options)["search"]
        return [each.get("name") or f"{each['dataset']['name']}/{each['column']}" for each in found]

    return names


def test_better_matches_come_first(gateway, search):
    gateway.send(
        dataset("preorders"),
        dataset("shop.public.daily_orders"),
        dataset("sales").facet("documentation", description="Orders, by day."),
        dataset("people").schema("id", "orders", "orders_total"),
        dataset("shop.public.orders"),
        dataset("orders"),
        job("Orders"),
        dataset("unrelated").schema("borders"),
    )
    assert search("orders") == [
        "orders",
        "Orders",
        "shop.public.orders",
        "people/orders",
        "shop.public.daily_orders",
        "preorders",
        "sales",
        "people/orders_total",
    ]
    assert search("ORDERS", first=4) == ["Orders", "orders", "shop.public.orders", "people/orders"]
    assert search("orders", first=1) == ["orders"]
    assert search("orders", kinds=["JOB"]) == ["Orders"]
    assert search("orders", kinds=["COLUMN"]) == ["people/orders", "people/orders_total"]
    assert search("orders", kinds=["DATASET"])[-2:] == ["sales", "people"]
    assert search("orders", kinds=[]) == search("orders", first=0) == search("  ") == []


def test_every_word_must_match(gateway, search):
    gateway.send(
        dataset("orders").schema(
            "customer_id", "placedAt", {"name": "sum", "description": "Gross, in euros"}
        ),
        dataset("customers").schema("id").facet("tags", tags=[{"key": "tier", "value": "gold"}]),
        dataset("visits").schema("ip").facet("tags", tags=[{"key": "pii", "value": "yes", "field": "ip"}]),
    )
    assert search("cust") == ["customers", "orders/customer_id"]
    assert search("id orders") == ["orders/customer_id"]
    assert search("gold cust") == ["customers"]
    assert search("gold orders") == []
    assert search("placed_at") == search("placedat") == ["orders/placedAt"]
    assert search("euro") == ["orders/sum"]
    assert search("pii") == ["visits/ip"]
    # No one column has both, but the dataset does.
    assert search("gross placed") == ["orders"]
    assert search("gross placed", kinds=["COLUMN"]) == []


def test_whatever_is_typed_is_text(gateway, search):
    odd = ['a"b', "a*b", "a:b", "a\\b", "a AND b", "(a)~b^2", "Café", "订单明细", "😀", "x" * 100 + "yz"]
    gateway.send(*map(dataset, [*odd, "a_b"]))
    for name in odd:
        assert search(name) == [name]
    assert search("*") == ["a*b"]
    assert search("AND") == ["a AND b"]
    assert search("_") == ["a_b"]
    assert search("words:n*") == search("a OR b") == []
    assert search("cafe") == search("CAFE\u0301") == ["Café"]
    assert search("明细") == ["订单明细"]
    assert search("xyz") == [odd[-1]]
    many = " ".join(f"w{number}" for number in range(65))
    assert search(many.rpartition(" ")[0]) == []
    assert gateway.error(SEARCH, text=many)["extensions"]["code"] == "LIMIT_EXCEEDED"


def test_it_follows_aliases_schemas_and_deletion(gateway, search):
    gateway.send(dataset("/warehouse/t1", "s3://lake").schema("old"))
    gateway.send(dataset("/warehouse/t1", "s3://lake").schema("new").symlink("db.trips"))
    assert search("warehouse") == search("trips", namespace="s3://lake") == ["db.trips"]
    assert search("trips", namespace="elsewhere") == search("old") == []
    assert search("new") == ["db.trips/new"]
    gateway.query('mutation { deleteNamespace(name: "ns") { id } }')
    assert search("trips") == search("new") == []
    gateway.query('mutation { restoreNamespace(name: "ns") { id } }')
    assert search("trips") == ["db.trips"]


def test_of_many_equal_matches_the_same_are_shown_in_any_order_of_arrival(gateway, search):
    tables = [dataset(f"orders_{number}").schema("total") for number in range(100, 250)]
    answers = []
    for order in (tables, tables[::-1]):
        gateway.clear()
        gateway.send(*order, dataset("orders"))
        answers.append([search("orders", first=5), search("total", first=5)])
    assert answers[0] == answers[1]
    assert answers[0][0][0] == "orders"
    assert list(map(len, answers[0])) == [5, 5]
    assert len(search("orders", first=1000)) == 151


def test_trying_a_sample_first_changes_no_answer(gateway, search, monkeypatch):
    gateway.send(
        *(dataset(f"orders_{number}").schema("total", f"c{number}") for number in range(200)),
        *(dataset(name) for name in ("orders", "shop.orders", "ord_1", "preorders")),
        *(dataset(f"t{number}").schema("orders") for number in range(3)),
    )
    asked = [*((text, None) for text in ("orders", "ord", "orde", "total", "c7")), ("tot", ["COLUMN"])]
    whole = [search(text, kinds=kinds, first=8) for text, kinds in asked]
    monkeypatch.setattr(searching, "_LARGE_STORE", 0)
    monkeypatch.setattr(searching, "_SAMPLED_LOT", 1)
    assert [search(text, kinds=kinds, first=8) for text, kinds in asked] == whole
    assert whole[0][:5] == ["orders", "shop.orders", "t0/orders", "t1/orders", "t2/orders"]
    assert whole[1][0] == "ord_1"


def test_hidden_matches_do_not_crowd_out_a_visible_one(gateway, search):
    gateway.send(*(dataset(f"orders_{number}", "old") for number in range(60)), dataset("preorders"))
    gateway.query('mutation { deleteNamespace(name: "old") { id } }')
    assert search("orders", first=1) == ["preorders"]


@pytest.mark.parametrize("most_from_the_index", [1000, 1])
def test_name_contains_wants_the_very_text(gateway, ask, monkeypatch, most_from_the_index):
    monkeypatch.setattr(entity_lists, "_MOST_CANDIDATES", most_from_the_index)
    gateway.send(dataset("b.Daily_Orders"), dataset("a.daily_orders", "other"), dataset("orders daily"))
    both = {"totalCount": 2, "nodes": ["a.daily_orders", "b.Daily_Orders"]}
    assert ask(CONTAINING, text="LY_ord") == both
    assert ask(CONTAINING, text="y_o", order="RECENTLY_UPDATED") == both
    assert ask(CONTAINING, text="y_o", namespace="ns")["nodes"] == ["b.Daily_Orders"]
    assert ask(CONTAINING, text=" ")["nodes"] == ["orders daily"]


def test_a_namespace_lists_by_the_latest_event_under_any_name(gateway, ask):
    def recent(namespace):
        return ask(CONTAINING, namespace=namespace, order="RECENTLY_UPDATED")["nodes"]

    gateway.send(
        dataset("/a", "s3").symlink("A").at("10:00"),
        dataset("/b", "s3").at("11:00"),
        dataset("C").at("11:00"),
    )
    assert (recent("s3"), recent("ns")) == (["/b", "A"], ["C", "A"])
    gateway.send(run("J").reads("A").at("12:00"))
    assert (recent("s3"), recent("ns")) == (["A", "/b"], ["A", "C"])


def test_an_unknown_name_suggests_the_nearest(gateway):
    gateway.send(
        run("load_orders").writes(dataset("shop.orders").schema("customer_id", "total")),
        dataset("shop.secrets"),
        dataset("Refunds", "other"),
    )
    gateway.query("mutation ($d: Ref!) { deleteDataset(dataset: $d) { id } }", d=ref("shop.secrets"))

    def advice(document, **variables):
        error = gateway.error(document, **variables)
        assert error["extensions"]["code"] == "NOT_FOUND"
        return error["message"].partition(" Did you mean ")[2]

    walk = "query ($of: EntityRef!) { lineage(of: $of) { truncated } }"
    assert advice(walk, of={"dataset": ref("shop.ordrs")}) == "'shop.orders'?"
    assert advice(walk, of={"dataset": ref("orders")}) == "'shop.orders'?"
    assert advice(walk, of={"dataset": ref("refunds")}) == "'Refunds' in 'other'?"
    assert advice(walk, of={"nodeId": "job:ns:load_order"}) == "'load_orders'?"
    assert advice(walk, of={"dataset": ref("secret")}) == advice(walk, of={"job": ref('" * (')}) == ""
    assert (
        advice("mutation ($j: Ref!) { deleteJob(job: $j) { id } }", j=ref("laod_orders")) == "'load_orders'?"
    )
    columns = 'query ($d: Ref!) { columnLineage(dataset: $d, column: "CustomerId") { truncated } }'
    assert advice(columns, d=ref("shop.orders")) == "'customer_id'?"
