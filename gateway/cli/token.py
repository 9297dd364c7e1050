"""`lineage-gateway token`: makes, lists and revokes tokens, straight in the store."""

import asyncio
import re
import sys
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, TypeVar

import isodate
import typer

from gateway.access.tokens import check_name, create_token
from gateway.access.viewer import Role
from gateway.cli.database import DataDir, database
from gateway.settings import load_settings
from graph_store.address import Address
from graph_store.database import Database
from graph_store.errors import BadInput
from graph_store.migrations import migrate
from graph_store.model.keys import now
from graph_store.tokens import StoredToken, read_tokens, revoke_token

T = TypeVar("T")

command = typer.Typer(help="Manage tokens, whether or not a gateway is running.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Whose it is, as logs will show it.")]
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


@command.command()
def create(
    name: Name,
    role: Annotated[Role, typer.Option(help="What it may do.", case_sensitive=False)],
    expires: Annotated[
        str | None, typer.Option(help="When: 12h, 90d, P6M or 2030-01-31 (UTC).", show_default="never")
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Print a new token, once. From the first one on, every gateway of the store wants a token."""
    check_name(name)
    expires_at = None if expires is None else _expiry(expires)
    print(_on_store(data_dir, lambda store: create_token(store, name, role, expires_at)))
    print(f"Made the {role.value} token {name}. Keep it now: only its hash is stored.", file=sys.stderr)


@command.command("list")
def list_(data_dir: DataDir = None) -> None:
    """List the tokens' names, roles and dates."""
    _, tokens = _on_store(data_dir, read_tokens)
    rows = [("NAME", "ROLE", "CREATED", "EXPIRES"), *map(_row, tokens)]
    width = max(len(row[0]) for row in rows)
    for name, role, created, expires in rows:
        print(f"{name:{width}}  {role:8}  {created:20}  {expires}")


@command.command()
def revoke(name: Name, data_dir: DataDir = None) -> None:
    """Revoke a token. Every gateway refuses it within 5 seconds."""
    check_name(name)
    _on_store(data_dir, lambda store: revoke_token(store, name))
    print(f"Revoked {name}.", file=sys.stderr)


def _on_store(data_dir: Path | None, work: Callable[[Database], Awaitable[T]]) -> T:
    async def run(address: Address) -> T:
        async with Database(address) as store:
            await migrate(store)
            return await work(store)

    with database(load_settings(data_dir=data_dir), share=True) as address:
        return asyncio.run(run(address))


def _expiry(given: str) -> int:
    text, present = given.strip().upper(), datetime.now(UTC)
    try:
        if short := re.fullmatch(r"(\d+) ?([HDW])", text):
            moment = present + timedelta(**{_UNITS[short[2].lower()]: int(short[1])})
        elif text.startswith("P"):
            moment = present + isodate.parse_duration(text)
        else:
            moment = datetime.fromisoformat(text)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadInput(
            f"--expires takes a form such as 12h, 90d, P6M or 2030-01-31, not {given!r}."
        ) from None
    if moment <= present:
        raise BadInput(f"--expires is not in the future: {given!r}.")
    return int(moment.timestamp()) * 1_000_000


def _row(token: StoredToken) -> tuple[str, str, str, str]:
    expires = "never" if token.expires_at is None else _date(token.expires_at)
    return token.name, token.role, _date(token.created_at), expires + " (expired)" * token.has_expired(now())


def _date(at: int) -> str:
    return f"{datetime.fromtimestamp(at // 1_000_000, UTC):%Y-%m-%dT%H:%M:%SZ}"
