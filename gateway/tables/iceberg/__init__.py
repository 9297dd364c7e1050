"""Reads an Iceberg table's snapshots, and never writes to it."""

from gateway.tables.iceberg.snapshots import IcebergTable, Snapshot, Statistics, read_snapshots

__all__ = ["IcebergTable", "Snapshot", "Statistics", "read_snapshots"]
