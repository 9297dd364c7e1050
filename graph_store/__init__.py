"""The lineage model and its store, Neo4j. It knows no HTTP and no GraphQL."""
