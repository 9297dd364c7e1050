import pytest

from tests.support.schemas import AVRO, parsed, record, refusal, types


def decimal(precision, scale=0, **base):
    return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale, **base}


@pytest.mark.parametrize(
    ("avro", "spark", "nullable"),
    [
        ("bytes", "binary", False),
        ("null", "void", True),
        ({"type": "fixed", "name": "Hash", "size": 16}, "binary", False),
        ({"type": "int", "logicalType": "date"}, "date", False),
        ({"type": "long", "logicalType": "timestamp-micros"}, "timestamp", False),
        ({"type": "long", "logicalType": "local-timestamp-millis"}, "timestamp_ntz", False),
        ({"type": "string", "logicalType": "uuid"}, "string", False),
        ({"type": "string", "logicalType": "date"}, "string", False),
        (decimal(9, 2, type="fixed", name="Money", size=4), "decimal(9,2)", False),
        (["string", "null"], "string", True),
        (["string"], "string", False),
        (["null"], "void", True),
        (["int", "long"], "long", False),
        (["null", "double", "float"], "double", True),
    ],
)
def test_types_map_as_in_spark(avro, spark, nullable):
    assert [(f.type, f.nullable) for f in parsed(AVRO, record(a=avro)).fields] == [(spark, nullable)]


def test_a_wider_union_is_a_struct_of_members():
    assert types(AVRO, record(a=["int", "null", {"type": "map", "values": "long"}])) == {
        "a": "struct",
        "a.member0": "integer",
        "a.member1": "map",
        "a.member1.key": "string",
        "a.member1.value": "long",
    }


def test_names_resolve_within_their_namespace():
    schema = record(
        "shop.Order",
        ours=record("Id", number="long"),
        theirs=record("bank.Holder", id=record("Id", code="string"), again="Id"),
        short="Id",
        full={"type": "bank.Id"},
    )
    assert {"theirs.again.code", "short.number", "full.code"} <= types(AVRO, schema).keys()


def test_a_recursive_type_is_cut_at_its_first_repeat_on_each_path():
    team = record("Team", lead=record("Person", team=["null", "Team"]))
    assert list(types(AVRO, record(team=team, guest="Person"))) == [
        *("team", "team.lead", "team.lead.team"),
        *("guest", "guest.team", "guest.team.lead"),
    ]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ('"string"', "must be one record"),
        ([record(a="int")], "must be one record"),
        ({"type": "record", "name": "R"}, "At $: 'fields' is missing"),
        ({"type": "record", "fields": []}, "At $: 'name' is missing"),
        (
            record(a="int", b="Money"),
            "At $.fields[1].type: 'Money' is neither an Avro primitive nor a type defined",
        ),
        (record(a="array"), "must be written as an object"),
        (record(a=[None, "int"]), 'write "null" in quotes'),
        (record(a=["int", "int"]), "At $.fields[0].type[1]: the union already has"),
        (record(a=["int", ["long"]]), "cannot hold another union"),
        (record(a=[]), "no branches"),
        (record(a=record(b="int")), "At $.fields[0].type: the type 'Row' is already defined"),
        (record(a={"type": "enum", "name": "E", "symbols": ["A", "A"]}), "At $.fields[0].type: All symbols"),
        (record(a={"type": "fixed", "name": "F"}), "At $.fields[0].type: fixed size"),
        (record(a=decimal(2, 3)), "At $.fields[0].type: decimal scale"),
        (record(a=decimal(39)), "1 to 38 digits"),
        ({**record(), "fields": record(a="int")["fields"] * 2}, "At $.fields[1]: there is already a field"),
    ],
)
def test_mistakes_are_named_with_their_path(schema, message):
    assert message in refusal(AVRO, schema)
