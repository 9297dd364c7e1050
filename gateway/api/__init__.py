"""The GraphQL API: Strawberry types by subject, which `schema` gathers."""
