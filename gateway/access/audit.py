"""Logs each mutation but ingest, with who made it."""

import json
import logging
from collections.abc import Callable
from typing import Any

from gateway.access.viewer import Viewer
from gateway.openlineage.masking import mask

log = logging.getLogger("gateway.audit")

_UNLOGGED = ("ingestEvents", "__typename")
# These say what was changed. Any other argument is content, which could hold anything.
_SUBJECTS = frozenset(
    [
        "alias",
        "backup",
        "dataset",
        "id",
        "input",
        "job",
        "key",
        "mode",
        "name",
        "namespace",
        "all",
        "schemaName",
        "scopes",
        "policy",
        "rule",
        "olderThan",
        "keepLast",
    ]
)
_LONGEST = 2000


def log_mutation(viewer: Viewer, field: str, arguments: Callable[[], dict[str, Any]], outcome: str) -> None:
    if field in _UNLOGGED:
        return
    # As JSON, no name can break the line or pass for another entry.
    subject = json.dumps(mask(_subjects(arguments())), default=lambda member: member.name)[:_LONGEST]
    facts = {"caller": viewer.name, "role": viewer.role.name, "mutation": field, "outcome": outcome}
    caller = "anyone" if viewer.name is None else json.dumps(viewer.name)
    log.info(
        "%s (%s) ran %s %s: %s", caller, viewer.role.name, field, subject, outcome, extra={"facts": facts}
    )


def _subjects(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _subjects(item) for name, item in value.items() if name in _SUBJECTS}
    return [_subjects(item) for item in value[:100]] if isinstance(value, list) else value
