"""Plain types, and the lineage rules as pure functions."""
