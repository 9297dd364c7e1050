"""The only code that touches users' files: Iceberg import and Parquet cleanup, inside the storage roots.

Every function here blocks, so call it off the event loop. Times are microseconds since the epoch.
"""
