"""Brings a store to today's format. Every step can be repeated, so gateways may start together."""

import asyncio

from neo4j.exceptions import ClientError

from graph_store.database import Database, Transaction
from graph_store.errors import SetupError

_INDEXED = {
    "Entity": ["sort", "inNamespace", "underParent", "recent", "recentHere", "tagged", "latestState"],
    "Namespace": ["sort", "deletedAt"],
    "Mark": ["slot"],
    "Run": ["key"],
    "Version": ["key", "slot", "snapshot", "creator"],
    "JobVersion": ["key", "slot"],
    "Blob": ["key"],
    "Page": ["slot"],
    "Claim": ["key"],
    "Column": ["key"],
    "Transitions": ["last"],
    "Policy": ["key"],
    "Sweep": ["slot", "heldUntil"],
    "Schema": ["name"],
    "SchemaVersion": ["key"],
    "Registration": ["slot", "schema"],
}

# The statements that lead to format 1, 2, and so on. Those of one format share a transaction.
_MIGRATIONS = [
    [
        # All else is written under its owner's lock, and needs no constraint to stay unique.
        *(
            f"CREATE CONSTRAINT {label}_key IF NOT EXISTS FOR (n:{label}) REQUIRE n.key IS UNIQUE"
            for label in ("Format", "Entity", "Namespace", "Retention", "Schema", "Token", "TransitionLog")
        ),
        *(
            f"CREATE INDEX {label}_{name} IF NOT EXISTS FOR (n:{label}) ON (n.{name})"
            for label, names in _INDEXED.items()
            for name in names
        ),
        "CREATE INDEX EDGE_listing IF NOT EXISTS FOR ()-[r:EDGE]-() ON (r.listing)",
        "CREATE FULLTEXT INDEX Entity_words IF NOT EXISTS FOR (n:Entity) ON EACH [n.words, n.lot] "
        "OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace', `fulltext.eventually_consistent`: false}}",
    ],
]
FORMAT = len(_MIGRATIONS)

_READ_FORMAT = "MATCH (f:Format {key: 'lineage-gateway'}) RETURN f.version"
_RECORD_FORMAT = """
MERGE (f:Format {key: 'lineage-gateway'})
SET f.version = CASE WHEN f.version > $version THEN f.version ELSE $version END
"""


async def migrate(database: Database) -> None:
    stored = await database.run(_READ_FORMAT) or 0
    if stored > FORMAT:
        raise SetupError(
            f"The store has format {stored}, and this gateway knows only formats up to {FORMAT}. "
            "Upgrade lineage-gateway."
        )
    for version, statements in enumerate(_MIGRATIONS[stored:], stored + 1):
        await _apply(database, statements)
        await database.write(lambda transaction: transaction.run("CALL db.awaitIndexes(3600)"))
        await database.run(_RECORD_FORMAT, version=version)


async def _apply(database: Database, statements: list[str]) -> None:
    """`IF NOT EXISTS` still fails while another gateway is half-way through making the same thing."""

    async def work(transaction: Transaction) -> None:
        for statement in statements:
            transaction.defer(statement)

    for _ in range(50):
        try:
            return await database.write(work)
        except ClientError as error:
            if "AlreadyExists" not in (error.code or ""):
                raise SetupError(f"Neo4j refused to set up the store: {error.message}") from None
            obstacle = error.message
            await asyncio.sleep(0.1)
    raise SetupError(f"An index or constraint of another program is in the way: {obstacle}")
