"""`make soak`: load on two gateways and one Neo4j while all three fail, and a check that nothing is lost."""
