"""Finds a table's invalid Parquet files, moves them to a backup, and puts them back. It never deletes."""

from gateway.tables.cleanup.operations import dry_run, list_backups, repair, undo
from gateway.tables.results import FileCleanup, InvalidFile, InvalidReason

__all__ = ["FileCleanup", "InvalidFile", "InvalidReason", "dry_run", "list_backups", "repair", "undo"]
