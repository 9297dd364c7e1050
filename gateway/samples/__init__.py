"""Made-up OpenLineage events: the demo company, and estates of any size."""
