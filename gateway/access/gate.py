"""Says who a request's caller is, from a copy of the stored tokens that is never 5 s old."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from gateway.access.addresses import is_loopback
from gateway.access.oidc import Provider, check_provider
from gateway.access.snapshot import Snapshot
from gateway.access.tokens import PREFIX, digest_of, given_admin_token
from gateway.access.viewer import ANYONE, Role, Viewer
from gateway.settings import Settings
from graph_store.database import Database
from graph_store.errors import SetupError, Unauthenticated
from graph_store.model.keys import now
from graph_store.tokens import StoredToken, read_tokens, require_sign_in

_RENEW_SECONDS = 1
_TRUST_SECONDS = 3
# An unknown token may be a new one. It has the tokens read again, but no more often than this.
_NEW_TOKEN_SECONDS = 0.2
_GIVEN_ADMIN = Viewer("(admin token)", Role.ADMIN)


@dataclass(frozen=True)
class _Stored:
    sign_in_required: bool
    tokens: dict[str, tuple[StoredToken, Viewer]]  # by digest


class Gate:
    def __init__(self, stored: Snapshot[_Stored], settings: Settings, provider: Provider | None) -> None:
        self._stored = stored
        self._provider = provider
        self._admin = digest_of(token) if (token := given_admin_token(settings)) else None
        self._host = settings.host
        self.has_own_sign_in = bool(provider or self._admin)
        self._may_open = is_loopback(settings.host) and not self.has_own_sign_in

    def check_may_listen(self) -> None:
        usable = any(not token.has_expired(now()) for token, _ in self._stored.value.tokens.values())
        if not (is_loopback(self._host) or self.has_own_sign_in or usable):
            raise SetupError(
                f"With no way to sign in, the gateway listens only on loopback, not on {self._host}. "
                "Run `lineage-gateway token create NAME --role admin`, or set GATEWAY_ADMIN_TOKEN."
            )

    def seems_open(self) -> bool:
        """As far as is known without waiting for the store."""
        if self._may_open and not self._stored.value.sign_in_required:
            self._stored.renew(_RENEW_SECONDS)
            return True
        return False

    async def refresh(self) -> None:
        # The first may only join a fetch that was under way.
        await self._stored.within(0)
        await self._stored.within(0)

    async def identify(self, authorization: str) -> Viewer:
        """The caller who sent this `Authorization` header. It is `ANYONE` only on an open gateway."""
        self._stored.renew(_RENEW_SECONDS)
        if self.seems_open() and not (await self._stored.within(_TRUST_SECONDS)).sign_in_required:
            return ANYONE
        scheme, _, token = authorization.strip().partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise Unauthenticated("This gateway needs a token, sent as `Authorization: Bearer TOKEN`.")
        digest = digest_of(token)
        if digest == self._admin:
            return _GIVEN_ADMIN
        if token.startswith(PREFIX):
            return await self._holder(digest)
        if self._provider and token.isascii() and token.count(".") == 2:
            return await self._provider.identify(token, digest)
        raise Unauthenticated("The token is not of a kind that this gateway takes.")

    async def _holder(self, digest: str) -> Viewer:
        found = (await self._stored.within(_TRUST_SECONDS)).tokens.get(digest)
        found = found or (await self._stored.within(_NEW_TOKEN_SECONDS)).tokens.get(digest)
        if found is None:
            raise Unauthenticated("The token is unknown, or has been revoked.")
        token, viewer = found
        if token.has_expired(now()):
            raise Unauthenticated(f"The token {token.name!r} has expired.")
        return viewer


def check_sign_in(settings: Settings) -> None:
    """Refuses settings that are at fault, with no need of the store."""
    given_admin_token(settings)
    check_provider(settings)


@asynccontextmanager
async def open_gate(settings: Settings, database: Database) -> AsyncIterator[Gate]:
    async def read() -> _Stored:
        required, tokens = await read_tokens(database)
        return _Stored(required, {each.digest: (each, Viewer(each.name, Role(each.role))) for each in tokens})

    check_sign_in(settings)
    async with AsyncExitStack() as cleanup:
        stored = await Snapshot.taken(read, "Neo4j")
        cleanup.push_async_callback(stored.close)
        provider = Provider(settings.oidc_issuer, settings) if settings.oidc_issuer else None
        if provider:
            cleanup.push_async_callback(provider.close)
        gate = Gate(stored, settings, provider)
        if gate.has_own_sign_in:
            await require_sign_in(database)
        yield gate
