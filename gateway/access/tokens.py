"""Makes the gateway's own tokens, and reads the one that a container is given."""

import re
import secrets
from hashlib import sha256

from gateway.access.viewer import Role
from gateway.settings import Settings
from graph_store.database import Database
from graph_store.errors import BadInput, SetupError
from graph_store.model.keys import now
from graph_store.tokens import StoredToken, add_token

PREFIX = "lgw_"
_SHORTEST_GIVEN = 24


def digest_of(token: str) -> str:
    """A token is long and random, so a fast hash hides it as well as a slow one would."""
    return sha256(token.encode(errors="replace")).hexdigest()


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.@+-]{0,99}", name):
        raise BadInput("A token's name is 1 to 100 letters, digits and `_ . @ + -`, such as airflow-prod.")


async def create_token(database: Database, name: str, role: Role, expires_at: int | None = None) -> str:
    token = PREFIX + secrets.token_urlsafe(32)
    await add_token(database, StoredToken(name, digest_of(token), role.value, now(), expires_at))
    return token


def given_admin_token(settings: Settings) -> str | None:
    if settings.admin_token and settings.admin_token_file:
        raise SetupError("Set either GATEWAY_ADMIN_TOKEN or GATEWAY_ADMIN_TOKEN_FILE, not both.")
    if settings.admin_token:
        source, token = "GATEWAY_ADMIN_TOKEN", settings.admin_token.get_secret_value()
    elif file := settings.admin_token_file:
        source = f"{file} (GATEWAY_ADMIN_TOKEN_FILE)"
        try:
            token = file.expanduser().read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise SetupError(f"Cannot read {source}: {error.strerror}.") from None
    else:
        return None
    if not re.fullmatch(rf"[!-~]{{{_SHORTEST_GIVEN},}}", token.strip()):
        raise SetupError(
            f"{source} must hold one token of at least {_SHORTEST_GIVEN} ASCII characters, with no spaces. "
            "`openssl rand -hex 32` makes one."
        )
    return token.strip()
