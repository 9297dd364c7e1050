import orjson
import pytest

from tests.support.library_schema import ask, refusal

TYPES = {"time": "DateTime", "date": "Date", "duration": "Duration", "long": "Long", "json": "JSON"}


def as_variable_and_as_literal(field, value):
    return [
        ask(f"query($v: {TYPES[field]}!) {{ {field}(value: $v) }}", {"v": value}),
        ask(f"{{ {field}(value: {orjson.dumps(value).decode()}) }}"),
    ]


@pytest.mark.parametrize(
    ("field", "given", "shown"),
    [
        ("time", "2027-01-02T10:00:00Z", "2027-01-02T10:00:00Z"),
        ("time", "2027-01-02T10:00:00", "2027-01-02T10:00:00Z"),
        ("time", " 2027-01-02t10:00:00.000z", "2027-01-02T10:00:00Z"),
        ("time", "2027-01-02 12:00+02:00", "2027-01-02T10:00:00Z"),
        ("time", "2027-01-02", "2027-01-02T00:00:00Z"),
        ("time", "2027-01-02T10:00:00.123456789Z", "2027-01-02T10:00:00.123456Z"),
        ("time", "1969-12-31T23:59:59.999999Z", "1969-12-31T23:59:59.999999Z"),
        ("time", "9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59.999999Z"),
        ("date", "2027-01-02", "2027-01-02"),
        ("duration", "P6M", "P6M"),
        ("duration", "pt1h30m", "PT1H30M"),
        ("long", 2**63 - 1, 2**63 - 1),
        ("long", 3.0, 3),
        ("json", [1, "a", None], [1, "a", None]),
    ],
)
def test_a_value_comes_back_in_its_plain_form(field, given, shown):
    for body in as_variable_and_as_literal(field, given):
        assert body["data"] == {field: shown}


@pytest.mark.parametrize(
    ("field", "given", "words"),
    [
        ("time", "02/01/2027", "ISO 8601 time"),
        ("time", 1798884000, "ISO 8601 time"),
        ("time", "0001-01-01T00:00:00+01:00", "ISO 8601 time"),
        ("date", "2027-02-30", "ISO 8601 date"),
        ("duration", "30 days", "ISO 8601 duration"),
        ("duration", "-P1D", "ISO 8601 duration"),
        ("duration", "P", "ISO 8601 duration"),
        ("duration", "PT", "ISO 8601 duration"),
        ("duration", "P99999999999999D", "ISO 8601 duration"),
        ("long", 2**63, "64 bits"),
        ("long", 1.5, "64 bits"),
        ("long", True, "64 bits"),
        ("long", "1", "64 bits"),
    ],
)
def test_a_bad_value_is_refused_with_what_was_expected(field, given, words):
    for body in as_variable_and_as_literal(field, given):
        code, message = refusal(body)
        assert code == "BAD_INPUT"
        assert words in message


def test_a_json_literal_takes_variables_but_no_number_that_cannot_be_written_back():
    assert ask("query($n: Int) { json(value: {a: [$n]}) }", {"n": 1})["data"] == {"json": {"a": [1]}}
    assert refusal(ask(f"{{ json(value: {2**64}) }}"))[0] == "BAD_INPUT"
