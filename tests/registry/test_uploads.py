"""What holds for every format: one result, wrong formats, the ways files are saved, and the limits."""

from itertools import permutations
from pathlib import Path

import pytest

from gateway.registry import format_of_file
from graph_store.errors import BadInput
from tests.support.schemas import AVRO, COBOL, SPARK, parsed, record, refusal, struct, types

SAMPLES = {
    format_of_file(path.name): path.read_text() for path in (Path(__file__).parent / "samples").iterdir()
}
FORMATS = [SPARK, AVRO, COBOL]


@pytest.mark.parametrize("schema_format", FORMATS)
def test_every_format_gives_the_names_and_types_that_spark_reports(schema_format):
    assert [(name.lower(), kind) for name, kind in types(schema_format, SAMPLES[schema_format]).items()] == [
        ("payment_id", "long"),
        ("status", "string"),
        ("payer", "struct"),
        ("payer.name", "string"),
        ("fee_count", "integer"),
        ("fees", "array"),
        ("fees._element", "struct"),
        ("fees._element.amount", "decimal(9,2)"),
    ]


def test_avro_and_spark_agree_on_nullability_and_descriptions():
    schema = parsed(AVRO, SAMPLES[AVRO])
    assert schema == parsed(SPARK, SAMPLES[SPARK])
    assert (schema.fields[0].description, schema.fields[0].nullable) == (
        "Given by the clearing house.",
        False,
    )


@pytest.mark.parametrize("schema_format", FORMATS)
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "  \n\n"),
    ],
    ids=["crlf", "cr", "bom", "no last newline", "blank lines"],
)
def test_how_a_file_was_saved_changes_nothing(schema_format, resave):
    assert parsed(schema_format, resave(SAMPLES[schema_format])) == parsed(
        schema_format, SAMPLES[schema_format]
    )


@pytest.mark.parametrize(("actual", "claimed"), list(permutations(FORMATS, 2)))
def test_a_file_in_another_format_says_which(actual, claimed):
    assert refusal(claimed, SAMPLES[actual]).endswith(f"Use format {actual}.")


@pytest.mark.parametrize("schema_format", FORMATS)
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\ufeff \n", "is empty"),
        ("Dear team,\nthe schema follows.", "Line 1: "),
        ("{\0}\0", "saved as UTF-8"),
        ("\n\ud800", "Line 2: "),
        ("é" * (4 * 2**20 + 1), "limit of 8 MB"),
    ],
    ids=["empty", "prose", "utf-16", "surrogate", "too large"],
)
def test_what_is_no_schema_is_refused(schema_format, content, message):
    assert message in refusal(schema_format, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"type": "struct",\n"fields": [,]}', "Line 3: not valid JSON at column 12"),
        ('{"fields": [{"name": "a", "name": "b"}]}', "At $.fields[0].name: this key is given twice"),
        ('{"a": NaN}', "At $.a: the number is not finite"),
        ('{"a": [9223372036854775808]}', "At $.a[0]: the number is not finite or does not fit"),
        ('{"a": ' + "9" * 5000 + "}", "does not fit in 64 bits"),
        ('{"a": {"\\ud800": 1}}', "At $.a: '\\ud800' holds half of a surrogate pair"),
        ("[" * 201 + "]" * 201, "nested more than 200"),
        ("[" * 100_000, "nested more than 200"),
    ],
    ids=lambda value: value[:30],
)
def test_json_that_is_broken_or_cannot_be_kept_is_refused(content, message):
    assert message in refusal(SPARK, content)


def test_json_may_have_comments():
    content = '/* a */ {"type": "record", "name": "R", // b\n"fields": [{"name": "a//b", "type": "int"}]}'
    assert types(AVRO, content) == {"a//b": "integer"}
    assert refusal(AVRO, "/* a\nlicence */\n{,}").startswith("Line 3")


@pytest.mark.parametrize(
    ("schema_format", "wrap"),
    [
        (SPARK, lambda level, inner: struct(a=inner)),
        (AVRO, lambda level, inner: record(f"R{level}", a=inner)),
    ],
)
def test_fields_nest_fifty_deep(schema_format, wrap):
    schema = "string"
    for level in range(50):
        schema = wrap(level, schema)
    assert len(types(schema_format, schema)) == 50
    assert "more than 50 levels" in refusal(schema_format, wrap(50, schema))


def test_named_types_that_double_at_each_level_are_refused():
    schema = record("R0", a="int")
    for level in range(1, 40):
        schema = record(f"R{level}", a=schema, b=f"R{level - 1}")
    assert "more than 50,000 fields" in refusal(AVRO, schema)


def test_a_long_description_repeated_by_a_named_type_is_refused():
    note = {**record("Note"), "fields": [{"name": "a", "type": "int", "doc": "x" * 100_000}]}
    schema = record(first=note, **{f"f{index}": "Note" for index in range(200)})
    assert "more than 16,000,000 characters" in refusal(AVRO, schema)


def test_the_limit_on_a_name_counts_its_parents():
    assert "over 4,096" in refusal(SPARK, struct(**{"a" * 3000: struct(**{"b" * 3000: "long"})}))


@pytest.mark.parametrize(
    ("name", "expected"), [("a/b.JSON", SPARK), ("b.avsc", AVRO), ("b.avsc.json", AVRO), ("B.CPY", COBOL)]
)
def test_the_extension_gives_the_format(name, expected):
    assert format_of_file(name) == expected


def test_an_unknown_extension_asks_for_the_format():
    with pytest.raises(BadInput, match="Name its format"):
        format_of_file("payment.txt")
