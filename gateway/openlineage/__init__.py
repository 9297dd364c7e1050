"""OpenLineage on the wire: bytes in, typed events out."""
