import pytest

from gateway.kafka.properties import read_properties
from gateway.kafka.source import Source
from graph_store.errors import SetupError


def test_a_value_is_all_after_the_first_equals_sign(tmp_path):
    (tmp_path / "client").write_text("  SASL.Password = c2VjcmV0==#1 \n")
    assert read_properties(tmp_path / "client") == {"sasl.password": "c2VjcmV0==#1"}


@pytest.mark.parametrize("content", [b"sasl.username=me\nhunter2\n", "a=b\nc=hunter2".encode("utf-16-le")])
def test_a_bad_line_is_named_and_not_quoted(tmp_path, content):
    (tmp_path / "client").write_bytes(content)
    with pytest.raises(SetupError, match=r"^Line \d of .* name=value") as refusal:
        read_properties(tmp_path / "client")
    assert "hunter2" not in str(refusal.value)


def test_an_unknown_setting_is_named():
    with pytest.raises(SetupError, match=r"sasl\.pasword"):
        Source({"bootstrap.servers": "", "group.id": "g", "sasl.pasword": "x"}, ["lineage"])
