"""The gateway's own tokens, of which only hashes are stored, and the fact that sign-in is on."""

from dataclasses import dataclass

from graph_store.database import Database, Runs
from graph_store.errors import Conflict, NotFound

# It outlives every token, so that revoking the last does not open the gateway again.
_REQUIRE_SIGN_IN = "MERGE (:SignIn)"
_ADD = f"""
{_REQUIRE_SIGN_IN}
MERGE (t:Token {{key: $name}})
ON CREATE SET t.digest = $digest, t.role = $role, t.createdAt = $createdAt, t.expiresAt = $expiresAt
RETURN max(t.digest)
"""
_REVOKE = "MATCH (t:Token {key: $name}) DELETE t RETURN count(*)"
_READ = """
RETURN [
  EXISTS { MATCH (:SignIn) },
  COLLECT { MATCH (t:Token) RETURN [t.key, t.digest, t.role, t.createdAt, t.expiresAt] ORDER BY t.key }
]
"""


@dataclass(frozen=True, slots=True)
class StoredToken:
    name: str
    digest: str
    role: str
    created_at: int
    expires_at: int | None

    def has_expired(self, at: int) -> bool:
        return self.expires_at is not None and self.expires_at <= at


async def read_tokens(database: Runs) -> tuple[bool, list[StoredToken]]:
    """Whether this store has ever had a way to sign in, and its tokens by name."""
    required, rows = await database.run(_READ)
    return required, [StoredToken(*row) for row in rows]


async def require_sign_in(database: Database) -> None:
    await database.write(lambda transaction: transaction.run(_REQUIRE_SIGN_IN))


async def add_token(database: Database, token: StoredToken) -> None:
    stored = await database.write(
        lambda transaction: transaction.run(
            _ADD,
            name=token.name,
            digest=token.digest,
            role=token.role,
            createdAt=token.created_at,
            expiresAt=token.expires_at,
        )
    )
    if stored != token.digest:
        raise Conflict(f"There is a token named {token.name!r} already. Revoke it, or choose another name.")


async def revoke_token(database: Database, name: str) -> None:
    if not await database.write(lambda transaction: transaction.run(_REVOKE, name=name)):
        raise NotFound(f"There is no token named {name!r}. `lineage-gateway token list` shows them all.")
