"""Files from Cobrix, Enceladus and Avro, against the schemas that those projects expect of them."""

import json
import re
from pathlib import Path

import pytest

from gateway.registry import format_of_file
from tests.support.schemas import SPARK, parsed, refusal

FOLDER = Path(__file__).parents[3] / "shared" / "schemas"
FILES = sorted(path for path in FOLDER.glob("*/*") if ".expected." not in path.name)
INVALID = {"copybook_bogus": "Line 22: ':BUG:' is not a valid PIC", "schema_json_bogus": "At $.type: "}
ROOT_KEPT = ("test21_copybook", "test25_copybook")
WITHOUT_METADATA = ("copybook_ok", "test19_display_num")
GENERATED = ("File_Id", "Record_Id", "Record_Byte_Length")

pytestmark = pytest.mark.skipif(not FILES, reason="the public schema files are not beside the checkout")


def without(keys, schema):
    def strip(node):
        return {key: value for key, value in node.items() if key not in keys}

    return json.loads(json.dumps(schema), object_hook=strip)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_public_file(path):
    schema_format, content = format_of_file(path.name), path.read_text()
    if path.stem in INVALID:
        assert refusal(schema_format, content).startswith(INVALID[path.stem])
        return
    schema = parsed(schema_format, content)
    assert parsed(SPARK, schema.spark_struct) == schema

    expectation = path if schema_format == SPARK else path.with_suffix(".expected.json")
    if not expectation.exists():
        columns = [field["name"] for field in json.loads(content)["fields"]]
        assert [field["name"] for field in schema.spark_struct["fields"]] == columns
        return
    expected = json.loads(re.sub(r"\[redacted\],?", "", expectation.read_text()))
    if path.stem in ROOT_KEPT:
        expected = expected["fields"][0]["type"]
    expected["fields"] = [field for field in expected["fields"] if field["name"] not in GENERATED]
    unstated = ["minElements", "maxElements", *(["maxLength"] if path.stem in WITHOUT_METADATA else [])]
    assert without(unstated, schema.spark_struct) == expected
