"""What a cleanup reports."""

from dataclasses import dataclass
from enum import StrEnum


class InvalidReason(StrEnum):
    CORRUPT = "CORRUPT"
    UNCOMMITTED = "UNCOMMITTED"
    CORRUPT_COMMITTED = "CORRUPT_COMMITTED"


@dataclass(frozen=True, slots=True)
class InvalidFile:
    path: str
    """Relative to the table's folder."""
    size_bytes: int
    reason: InvalidReason
    moved: bool = False
    """It is in the backup now."""
    kept_because: str | None = None
    """Why it was, or would be, left where it is."""


@dataclass(frozen=True, slots=True)
class FileCleanup:
    backup: str | None
    """None for a dry run, and for a repair that found nothing to move."""
    table_path: str
    backup_path: str | None
    at: int
    undone_at: int | None
    """Set once every file is back."""
    files: tuple[InvalidFile, ...]
