"""Reads an Iceberg table's snapshots, and never writes to it."""

from gateway.tables.iceberg.columns import ColumnStatistics
from gateway.tables.iceberg.fields import Field
from gateway.tables.iceberg.snapshots import IcebergTable, Snapshot, Statistics, read_snapshots

__all__ = ["ColumnStatistics", "Field", "IcebergTable", "Snapshot", "Statistics", "read_snapshots"]
