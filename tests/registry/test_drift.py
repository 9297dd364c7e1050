from itertools import combinations

import pytest

from gateway.registry import drift, same_type

# Each row is one type, and no two rows are the same.
TYPES = [
    ["byte", "TINYINT"],
    ["short", "smallint", "int2"],
    ["integer", "INT", "int4", "int(11)", "INT NOT NULL", "Nullable(Int32)"],
    ["long", "BIGINT", "int8", "INT64"],
    ["float", "real", "float4", "FLOAT(24)"],
    ["double", "double  precision", "float8", "FLOAT64", "float(53)"],
    ["decimal(10,2)", "NUMERIC(10, 2)", "NUMBER(10,2)"],
    ["decimal(10,0)", "numeric(10)"],
    ["string", "varchar(20)", "TEXT", "character varying(5)", "bpchar", "uuid", "string collate UTF8_LCASE"],
    ["binary", "bytea", "BYTES", "BLOB", "varbinary", "fixed[16]"],
    ["boolean", "BOOL"],
    ["date", "DATE"],
    ["time", "TIME(0)", "time without time zone"],
    ["timestamptz", "timestamp(3) with time zone", "TIMESTAMP_LTZ(9)", "timestamp-millis"],
    ["timestamp_ntz", "timestamp without time zone", "DATETIME"],
    ["interval day to second", "INTERVAL"],
    ["geography", "GEOGRAPHY"],
    ["array<int>", "INTEGER[]", "INTEGER[3]", "_int4", "array(integer)", "list<int>", "ARRAY<INT NOT NULL>"],
    ["array<array<int>>", "integer[][]"],
    ["map<string,decimal(5,2)>", "MAP(VARCHAR, DECIMAL(5, 2))"],
    [
        "struct<a:bigint,b c:array<string>>",
        "STRUCT<a INT64, `b c` ARRAY<STRING>>",
        'STRUCT(A BIGINT, "b c" VARCHAR[])',
        'row("b c" array(varchar(3)), a bigint)',
        "ROW<`a` BIGINT 'the id, <sic>', `b c` ARRAY<STRING>>",
        "struct<a: bigint COMMENT 'x', `b c`: array<string>>",
        "struct<1: a: required long (the id), 2: b c: optional list<string>>",
    ],
    ["struct<a:bigint>"],
]
ORDER = [
    ("id", "long"),
    ("items", "array"),
    ("items._element", "struct"),
    ("items._element.sku", "string"),
    ("items._element.count", "integer"),
]


def changes(registered, reported, namespace=""):
    return [(c.name, c.kind, c.before, c.after) for c in drift(registered, reported, namespace)]


@pytest.mark.parametrize("spellings", TYPES, ids=lambda row: row[0])
def test_spellings_of_one_type_agree(spellings):
    assert [pair for pair in combinations(spellings, 2) if not same_type(*pair)] == []


def test_different_types_do_not():
    pairs = [(a, b) for one, other in combinations(TYPES, 2) for a in one for b in other]
    assert [pair for pair in pairs if same_type(*pair)] == []


@pytest.mark.parametrize(
    ("vague", "precise"),
    [
        ("numeric", "decimal(10,2)"),
        ("NUMBER(38,0)", "long"),
        ("timestamp", "timestamp_ntz"),
        ("timestamp", "timestamptz"),
        ("jsonb", "string"),
        ("ARRAY", "array<int>"),
        ("OBJECT", "map<string,int>"),
        ("struct<a:int,... 30 more fields>", "struct<a:int,b:int>"),
        ("struct<a:int,b:str", "struct<a:int,b:int>"),
        ("USER-DEFINED", "string"),
        (None, "long"),
    ],
)
def test_a_spelling_that_says_less_agrees_with_what_it_may_mean(vague, precise):
    assert same_type(vague, precise)
    assert same_type(precise, vague)


@pytest.mark.parametrize(
    ("registered", "reported", "namespace"),
    [
        ("long", "INTEGER", "bigquery"),
        ("integer", "INT64", "bigquery"),
        ("double", "FLOAT", "snowflake://org-account"),
        ("struct", "VARIANT", "snowflake://org-account"),
        ("byte", "int2", "postgres://db:5432"),
    ],
)
def test_the_namespace_says_what_a_store_cannot_tell_apart(registered, reported, namespace):
    assert same_type(registered, reported, namespace)
    assert not same_type(registered, reported, "s3://lake")


def test_changes_keep_each_side_s_spelling():
    registered = [("id", "long"), ("name", "string"), ("age", "integer")]
    assert changes(registered, [("email", "TEXT"), ("AGE", "TEXT"), ("ID", "BIGINT")]) == [
        ("name", "REMOVED", "string", None),
        ("age", "RETYPED", "integer", "TEXT"),
        ("email", "ADDED", None, "TEXT"),
    ]


def test_names_that_differ_only_in_case_pair_with_their_exact_twins():
    assert changes([("id", "long"), ("ID", "string")], [("ID", "text")]) == [("id", "REMOVED", "long", None)]


def test_an_untyped_column_is_never_retyped():
    assert changes(ORDER, [("id", None), ("items", ""), ("note", "text")]) == [
        ("note", "ADDED", None, "text")
    ]


def test_a_list_with_no_types_at_all_may_be_partial():
    assert changes(ORDER, [("id", None), ("note", None)]) == [("note", "ADDED", None, None)]
    assert changes(ORDER, []) == []


@pytest.mark.parametrize(
    "items",
    [
        ORDER[1:],
        [("items", "array")],
        [("items", "array<struct<sku:string,count:int>>")],
        [("ITEMS", "STRUCT(SKU VARCHAR, COUNT INTEGER)[]")],
        [("items", "ARRAY<STRUCT<sku STRING, count INT>>"), ("items.sku", "STRING"), ("items.count", "INT")],
        [("items", "list"), ("items.element", "struct<sku: string, count: int>")],
        [("items.sku", "string"), ("items.count", None)],
    ],
)
def test_however_a_nested_column_is_reported_it_is_no_drift(items):
    assert changes(ORDER, [("id", "bigint"), *items]) == []


def test_bigquery_reports_a_repeated_column_as_its_element():
    reported = [("id", "INTEGER"), ("items", "RECORD"), ("items.sku", "STRING"), ("items.count", "DATE")]
    assert changes(ORDER, reported, "bigquery") == [("items._element.count", "RETYPED", "integer", "DATE")]
    assert changes(ORDER, reported[:2], "bigquery") == []


def test_drift_is_found_inside_a_type_reported_as_one_string():
    assert changes(ORDER, [("id", "long"), ("items", "array<struct<sku:int,size:struct<cm:int>>>")]) == [
        ("items._element.sku", "RETYPED", "string", "int"),
        ("items._element.count", "REMOVED", "integer", None),
        ("items._element.size", "ADDED", None, "struct<cm:int>"),
    ]


def test_a_removed_parent_takes_its_children_and_a_retyped_one_stands_for_them():
    assert [change.name for change in drift(ORDER, ORDER[:1])] == [name for name, _ in ORDER[1:]]
    assert changes(ORDER, [("id", "long"), ("items", "text")]) == [("items", "RETYPED", "array", "text")]


def test_what_lies_beyond_the_cut_of_a_recursive_type_is_no_drift():
    assert changes([("parent", "struct")], [("parent", "struct"), ("parent.id", "long")]) == []


def test_a_dot_may_be_part_of_a_column_s_own_name():
    registered = [("price", "double"), ("price.net", "double")]
    assert changes(registered, registered[:1]) == [("price.net", "REMOVED", "double", None)]


def test_very_deep_reports_are_compared_as_far_as_a_schema_can_go():
    reported = [("a", "array<" * 2000 + "int" + ">" * 2000), ("b" + ".b" * 2000, "int")]
    assert [change.kind for change in drift([("a", "long")], reported)] == ["RETYPED", "ADDED"]
