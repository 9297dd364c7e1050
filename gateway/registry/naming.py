"""What a schema may be called, and where a registered dataset's data for one report date lies."""

import re
from datetime import date

from gateway.registry.faults import quote
from graph_store.errors import BadInput

_SCHEMA_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,254}")


def check_schema_name(name: str) -> None:
    if not _SCHEMA_NAME.fullmatch(name):
        raise BadInput(
            f"{quote(name)} cannot name a schema. Use 1 to 255 ASCII letters, digits, underscores, "
            "dots and hyphens, and start with neither a dot nor a hyphen."
        )


def raw_path_for(raw_path: str, report_date: date, report_version: int = 1) -> str:
    """`<raw_path>/2024/03/07/v1`"""
    _check_version(report_version)
    return _beneath(raw_path, f"{report_date.isoformat().replace('-', '/')}/v{report_version}")


def publish_path_for(publish_path: str, report_date: date, report_version: int = 1) -> str:
    """`<publish_path>/enceladus_info_date=2024-03-07/enceladus_info_version=1`"""
    _check_version(report_version)
    partition = f"enceladus_info_date={report_date.isoformat()}/enceladus_info_version={report_version}"
    return _beneath(publish_path, partition)


def _check_version(report_version: int) -> None:
    if report_version < 1:
        raise BadInput(f"Report versions start at 1, so {report_version} is not one.")


def _beneath(base: str, rest: str) -> str:
    return f"{base.removesuffix('/')}/{rest}"
