"""The only code that touches users' files: Iceberg import and Parquet cleanup, inside the storage roots.

All but `storage` blocks, so requests go through that. Times are microseconds since the epoch.
"""
