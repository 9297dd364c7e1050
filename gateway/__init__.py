"""The service: OpenLineage over HTTP, GraphQL, pages and commands. It holds no Cypher."""
