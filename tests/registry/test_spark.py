import pytest

from tests.support.schemas import SPARK, parsed, refusal, struct, types


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("STRING", "string"),
        ("decimal", "decimal(10,0)"),
        ("Decimal( 12, 2 )", "decimal(12,2)"),
        ("varchar(20)", "varchar(20)"),
        ("null", "void"),
        ("timestamp_ltz", "timestamp"),
        ("interval day to second", "interval day to second"),
    ],
)
def test_type_names(written, expected):
    assert types(SPARK, struct(a=written)) == {"a": expected}


def test_a_map_has_a_key_and_a_value():
    prices = {"type": "map", "keyType": "date", "valueType": struct(low="float"), "valueContainsNull": True}
    assert [(f.name, f.type, f.nullable) for f in parsed(SPARK, struct(prices=prices)).fields] == [
        ("prices", "map", True),
        ("prices.key", "date", False),
        ("prices.value", "struct", True),
        ("prices.value.low", "float", True),
    ]


def test_metadata_is_kept_whole():
    metadata = {"comment": "Größe", "pattern": "dd/MM", "limits": [1, 2.5, {"id": -(2**63)}]}
    schema = {
        "type": "struct",
        "fields": [{"name": "a", "type": "date", "nullable": False, "metadata": metadata}],
    }
    result = parsed(SPARK, schema)
    assert result.spark_struct == schema
    assert (result.fields[0].description, result.fields[0].metadata) == ("Größe", metadata)


def test_a_user_defined_type_is_one_field():
    vector = {
        "type": "udt",
        "class": "org.apache.spark.ml.linalg.VectorUDT",
        "sqlType": struct(size="integer"),
    }
    assert types(SPARK, struct(features=vector)) == {"features": "vector"}
    assert parsed(SPARK, struct(features=vector)).spark_struct["fields"][0]["type"] == vector


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ([], "At $: expected an object"),
        ({"type": "array"}, "At $.type: a Spark schema's type is 'struct'"),
        ({"type": "struct"}, "At $: 'fields' is missing"),
        (struct(), "no fields"),
        (
            struct(a="long", b="bigint"),
            "At $.fields[1].type: 'bigint' is not a Spark type; Spark's JSON calls it 'long'",
        ),
        (struct(a="array<string>"), "must be written as an object"),
        (struct(a=7), "At $.fields[0].type: a type is a name"),
        (struct(a={"type": "long"}), "At $.fields[0].type.type: expected 'struct'"),
        (struct(a={"type": "array"}), "At $.fields[0].type: 'elementType' is missing"),
        (struct(a="decimal(39,0)"), "1 to 38 digits"),
        (struct(a="decimal(2,3)"), "cannot have 3 after the point"),
        (struct(**{"": "long"}), "At $.fields[0].name: the name is empty"),
        (
            struct(a=struct(b="long"), **{"a.b": "long"}),
            "At $.fields[1]: there is already a field named 'a.b'",
        ),
        (
            {"type": "struct", "fields": [{"name": "a", "type": "long", "nulable": False}]},
            "'nulable' is not a key",
        ),
        (
            {"type": "struct", "fields": [{"name": "a", "type": "long", "nullable": "no"}]},
            "expected true or false",
        ),
    ],
)
def test_mistakes_are_named_with_their_path(schema, message):
    assert message in refusal(SPARK, schema)
