from datetime import date

import pytest

from gateway.registry import check_schema_name, publish_path_for, raw_path_for
from graph_store.errors import BadInput

DAY = date(2024, 3, 7)


@pytest.mark.parametrize("base", ["s3://lake/payments", "s3://lake/payments/"])
def test_month_and_day_are_padded_and_the_version_is_not(base):
    assert raw_path_for(base, DAY) == "s3://lake/payments/2024/03/07/v1"
    assert publish_path_for(base, DAY, 12) == (
        "s3://lake/payments/enceladus_info_date=2024-03-07/enceladus_info_version=12"
    )


@pytest.mark.parametrize("path_for", [raw_path_for, publish_path_for])
def test_versions_start_at_one(path_for):
    with pytest.raises(BadInput, match="start at 1"):
        path_for("/lake", DAY, 0)


@pytest.mark.parametrize("name", ["", "a b", "a/b", "..", "-a", "größe", "a\n", "a" * 256])
def test_schema_names(name):
    check_schema_name("Payments_2.orders-value")
    with pytest.raises(BadInput, match="cannot name a schema"):
        check_schema_name(name)
