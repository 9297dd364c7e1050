"""Generated and damaged schemas: the right fields or BadInput, and nothing else."""

import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.registry import drift, same_type
from graph_store.errors import BadInput
from tests.support.schemas import AVRO, COBOL, SPARK, parsed, types

SAMPLES = Path(__file__).parent / "samples"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)

PICTURES = {
    "PIC X(3)": "string",
    "PIC S9(4) COMP": "integer",
    "PIC 9(5).99": "decimal(7,2)",
    "COMP-2": "double",
}
groups = st.recursive(
    st.sampled_from(sorted(PICTURES)), lambda items: st.lists(items, min_size=1, max_size=3), max_leaves=8
)
layouts = st.sampled_from(
    [
        str,
        str.lower,
        lambda line: "\t" + line.replace(" ", "\t"),
        lambda line: f"004200 {line}",
        lambda line: f"FIX 42 {line}".ljust(72) + "00004200",
    ]
)
COBOL_PIECES = [*"\n\t .,'\"-*()9XVPS$0", "*>", " 05 ", " 88 ", " PIC ", " OCCURS ", " VALUE ", " REDEFINES "]
JSON_VALUES = [
    None,
    True,
    -1,
    1.5,
    "",
    "null",
    "Fee",
    "enum",
    "fixed",
    "map",
    "udt",
    [],
    [[]],
    {},
    {"type": {}},
]
TYPE_PIECES = [*"<>()[],: `'\"_1", "struct", "array", "map", "decimal", "int", "row", "nullable"]


def entries(items, level, prefix):
    """For each item: its entry, and the name and type that it should get."""
    for index, item in enumerate(items):
        name = f"F{index}"
        if isinstance(item, str):
            yield f"{level:02} {name} {item}.", prefix + name, PICTURES[item]
        else:
            yield f"{level:02} {name}.", prefix + name, "struct"
            yield from entries(item, level + 1, f"{prefix}{name}.")


def assert_read_or_refused(schema_format, content):
    try:
        schema = parsed(schema_format, content)
    except BadInput as error:
        assert len(str(error)) < 1000
    else:
        assert parsed(SPARK, schema.spark_struct) == schema
        columns = [(field.name, field.type) for field in schema.fields]
        assert drift(columns, columns) == []


def slots(node):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            yield from slots(child)


@seeded
@given(st.lists(groups, min_size=1, max_size=3), layouts, st.booleans())
def test_a_copybook_gives_its_fields_in_any_layout(items, lay_out, wrapped):
    written = list(entries(items, 2, ""))
    lines = ["01 R.", *(entry for entry, _, _ in written)]
    text = "\n".join(map(lay_out, " ".join(lines).split() if wrapped else lines))
    assert list(types(COBOL, text).items()) == [(name, kind) for _, name, kind in written]


@seeded
@given(
    st.lists(st.tuples(st.integers(0, 1200), st.integers(0, 9), st.sampled_from(COBOL_PIECES)), max_size=4)
)
def test_a_damaged_copybook_is_read_or_refused(edits):
    text = (SAMPLES / "payment.cpy").read_text()
    for start, length, piece in edits:
        text = text[:start] + piece.ljust(length) + text[start + max(length, len(piece)) :]
    assert_read_or_refused(COBOL, text)


def test_any_value_in_any_place_of_a_json_schema_is_read_or_refused():
    for schema_format, name in [(SPARK, "payment.json"), (AVRO, "payment.avsc")]:
        document = json.loads((SAMPLES / name).read_text())
        for node, key in list(slots(document)):
            for value in [*JSON_VALUES, node[key]]:
                node[key] = value
                assert_read_or_refused(schema_format, document)


@seeded
@given(st.lists(st.sampled_from(TYPE_PIECES), max_size=12).map("".join))
def test_any_spelling_is_the_same_type_as_itself_in_upper_case(spelling):
    assert same_type(spelling, spelling.upper())
