"""Signs callers in by the JWTs of an OpenID Connect provider."""

import logging
import time
from dataclasses import dataclass, field
from typing import Any

import httpx
import jwt

from gateway.access.addresses import leads_to_loopback
from gateway.access.snapshot import Snapshot
from gateway.access.viewer import Role, Viewer
from gateway.settings import Settings
from graph_store.errors import Forbidden, SetupError, Unauthenticated, Unavailable

log = logging.getLogger(__name__)

RENEW_SECONDS = 300
# While the provider is down, the keys that it last gave stay good for this long.
_TRUST_SECONDS = 3600
# A token with an unknown key has the keys fetched again, but no more often than this.
ROTATION_SECONDS = 2
_CLOCK_SKEW_SECONDS = 30
_REMEMBERED_TOKENS = 10_000
_BY_PRECEDENCE = (Role.ADMIN, Role.EDITOR, Role.READER, Role.PRODUCER)


@dataclass
class _Keys:
    by_id: dict[str | None, jwt.PyJWK] = field(default_factory=dict)
    # Whom each token that these keys have verified names, and until when.
    verified: dict[str, tuple[Viewer, float]] = field(default_factory=dict)

    def named(self, key_id: str | None) -> jwt.PyJWK | None:
        if key_id is None and len(self.by_id) == 1:
            return next(iter(self.by_id.values()))
        return self.by_id.get(key_id)


def check_provider(settings: Settings) -> None:
    if bool(settings.oidc_issuer) != bool(settings.oidc_audience):
        raise SetupError("Set both GATEWAY_OIDC_ISSUER and GATEWAY_OIDC_AUDIENCE, or neither.")
    if settings.oidc_issuer and not _is_secure(settings.oidc_issuer):
        raise SetupError("GATEWAY_OIDC_ISSUER must be an https:// address, unless it is on loopback.")


def _is_secure(url: str) -> bool:
    return url.startswith("https://") or (url.startswith("http://") and leads_to_loopback(url))


class Provider:
    """It is first asked when a JWT comes, so the gateway starts, and takes its own tokens, without it."""

    def __init__(self, issuer: str, settings: Settings) -> None:
        self._issuer = issuer.rstrip("/")
        self._settings = settings
        self._keys = Snapshot(self._fetch_keys, _Keys(), "The identity provider")

    async def identify(self, token: str, digest: str) -> Viewer:
        self._keys.renew(RENEW_SECONDS)
        keys = await self._keys.within(_TRUST_SECONDS)
        if (known := keys.verified.get(digest)) and time.time() < known[1]:
            return known[0]
        try:
            key_id = jwt.get_unverified_header(token).get("kid")
            if not keys.named(key_id):
                keys = await self._keys.within(ROTATION_SECONDS)
            if not (key := keys.named(key_id)):
                raise Unauthenticated("The token is not signed with a key of the identity provider.")
            claims = jwt.decode(
                token,
                key,
                algorithms=[key.algorithm_name],
                audience=self._settings.oidc_audience,
                issuer=[self._issuer, f"{self._issuer}/"],
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud", self._settings.oidc_name_claim]},
            )
        except (jwt.PyJWTError, RecursionError) as error:
            raise Unauthenticated(f"The token is not valid: {ascii(str(error))[1:-1]:.200}.") from None
        viewer = Viewer(str(claims[self._settings.oidc_name_claim]), self._role(claims))
        if len(keys.verified) >= _REMEMBERED_TOKENS:
            keys.verified.clear()
        keys.verified[digest] = viewer, int(claims["exp"]) + _CLOCK_SKEW_SECONDS
        return viewer

    async def close(self) -> None:
        await self._keys.close()

    def _role(self, claims: dict[str, Any]) -> Role:
        path, prefix = self._settings.oidc_role_claim, self._settings.oidc_role_prefix
        # A claim's own name may hold dots, as those that are URLs do.
        found: Any = claims
        for step in [path] if path in claims else path.split("."):
            found = found.get(step) if isinstance(found, dict) else None
        named = {
            name.lower() for name in (found if isinstance(found, list) else [found]) if type(name) is str
        }
        for role in _BY_PRECEDENCE:
            if prefix.lower() + role.value in named:
                return role
        wanted = ", ".join(prefix + role.value for role in Role)
        raise Forbidden(f"The token's `{path}` claim (GATEWAY_OIDC_ROLE_CLAIM) names none of: {wanted}.")

    async def _fetch_keys(self) -> _Keys:
        try:
            # A proxy from the environment cannot reach this machine's loopback.
            async with httpx.AsyncClient(trust_env=not leads_to_loopback(self._issuer)) as http:
                found = await http.get(f"{self._issuer}/.well-known/openid-configuration")
                url = found.raise_for_status().json()["jwks_uri"]
                if not _is_secure(url):
                    raise ValueError("its jwks_uri is not an https:// address")
                published = jwt.PyJWKSet.from_dict((await http.get(url)).raise_for_status().json())
        except Exception as error:
            log.warning("Cannot get the keys of the identity provider (GATEWAY_OIDC_ISSUER): %r", error)
            raise Unavailable("The identity provider's keys cannot be had. Try again shortly.") from None
        # Anyone could sign with a symmetric key that is published.
        signing = [key for key in published.keys if key.key_type != "oct" and key.public_key_use != "enc"]
        return _Keys({key.key_id: key for key in signing})
