"""The public keys that the company's provider signs its tokens with.

PyJWT's own client for this blocks, knows no discovery, and asks a provider that is down again for every token.
"""

import json
import math
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
import jwt

from memwell.http.policy import is_loopback
from memwell.http.replies import Refusal
from memwell.log import log

# With a symmetric algorithm, whoever can check a token can also make one.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")

# A key that the provider withdraws is believed for at most this long.
_KEEP_SECONDS = 600
# Anyone can send a token with an unknown key id, so fetches are at least this far apart.
_PAUSE_SECONDS = 10
_FETCH_SECONDS = 5
_MOST_BYTES = 1024**2


class ProviderDown(Exception):
    """The keys cannot be had now, and may be later."""


class WrongProvider(ProviderDown):
    """The provider answers, and its answer contradicts the settings."""


def is_safe_url(url: str) -> bool:
    """Whether it is https, or http that stays on this machine, and can be quoted in a header."""
    try:
        parts = httpx2.URL(url)
    except (httpx2.InvalidURL, ValueError):
        return False
    is_plain = all("!" <= character <= "~" and character not in '"\\#' for character in url)
    is_private = parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.host))
    return is_plain and is_private and bool(parts.host) and not parts.userinfo and (parts.port or 0) < 65_536


class ProviderKeys:
    """For use on the event loop only."""

    def __init__(self, issuer: str, keys_url: str | None) -> None:
        self._issuer = issuer
        self._keys_url = keys_url
        self._tls = httpx2.create_ssl_context()
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching = anyio.Lock()

    async def find(self, key_id: str | None) -> jwt.PyJWK | None:
        if key := self._kept(key_id):
            return key
        async with self._fetching:
            if monotonic() - self._tried_at >= _PAUSE_SECONDS:
                # A request that is given up half way must still count as a fetch.
                with anyio.CancelScope(shield=True):
                    await self._refresh()
        key = self._kept(key_id)
        if key is None and self._fetched_at < self._tried_at:
            message = "The sign-in provider's keys cannot be fetched, so the token cannot be checked. Try again soon."
            raise Refusal("UNAVAILABLE", message, {"Retry-After": str(_PAUSE_SECONDS)})
        return key

    def _kept(self, key_id: str | None) -> jwt.PyJWK | None:
        found = [key for key in self._keys if key_id in (None, key.key_id)]
        is_clear = bool(found) if key_id else len(found) == 1
        return found[0] if is_clear and monotonic() - self._fetched_at < _KEEP_SECONDS else None

    async def _refresh(self) -> None:
        try:
            self._keys = await self.fetch()
        except ProviderDown as error:
            log("error", "provider_keys_unavailable", reason=str(error))
            self._tried_at = monotonic()
        else:
            self._fetched_at = self._tried_at = monotonic()

    async def fetch(self) -> list[jwt.PyJWK]:
        with anyio.move_on_after(_FETCH_SECONDS):
            url = self._keys_url or await self._discover()
            try:
                published = jwt.PyJWKSet.from_dict(await self._get(url) or {}).keys
            except jwt.PyJWTError:
                published = []
            keys = [key for key in published if key.algorithm_name in ALGORITHMS and key.public_key_use != "enc"]
            if not keys:
                raise WrongProvider(f"{url} lists no public signing key. Check MCP_OAUTH_JWKS_URL.")
            return keys
        raise ProviderDown(f"The provider did not answer within {_FETCH_SECONDS} s.")

    async def _discover(self) -> str:
        issuer = urlsplit(self._issuer)
        origin, path = f"{issuer.scheme}://{issuer.netloc}", issuer.path.rstrip("/")
        # OpenID Connect puts the issuer's path first, and RFC 8414 puts it last.
        for url in (
            f"{origin}{path}/.well-known/openid-configuration",
            f"{origin}/.well-known/oauth-authorization-server{path}",
        ):
            if (document := await self._get(url)) is None:
                continue
            named, keys_url = document.get("issuer"), document.get("jwks_uri")
            if named != self._issuer:
                raise WrongProvider(f"MCP_OAUTH_ISSUER is {self._issuer!r}, but the provider calls itself {named!r}.")
            if not (isinstance(keys_url, str) and is_safe_url(keys_url)):
                raise WrongProvider(f"{url} names no https address for its keys. Set MCP_OAUTH_JWKS_URL.")
            return keys_url
        raise WrongProvider(f"{self._issuer} has no discovery document. Check MCP_OAUTH_ISSUER.")

    async def _get(self, url: str) -> dict[str, Any] | None:
        """A JSON object, or None if there is no such page. Redirects are not followed, as one could leave https."""
        try:
            async with (
                httpx2.AsyncClient(verify=self._tls, trust_env=not is_loopback(httpx2.URL(url).host)) as client,
                client.stream("GET", url, headers={"Accept": "application/json"}) as response,
            ):
                if response.status_code == 404:
                    return None
                if response.status_code != 200:
                    raise ProviderDown(f"{url} answered with status {response.status_code}.")
                body = bytearray()
                async for piece in response.aiter_bytes():
                    body += piece
                    if len(body) > _MOST_BYTES:
                        raise ProviderDown(f"{url} sent more than {_MOST_BYTES} bytes.")
            document = json.loads(body)
        except (httpx2.HTTPError, OSError, ValueError) as error:
            raise ProviderDown(f"{url} cannot be read: {error!r}") from error
        if not isinstance(document, dict):
            raise ProviderDown(f"{url} did not send a JSON object.")
        return document
