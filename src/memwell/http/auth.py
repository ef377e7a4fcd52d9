"""Who a request comes from. Keys are looked up every time, so creating and revoking act at once."""

import hashlib
import hmac
from typing import Literal

import anyio.to_thread
from starlette.datastructures import Headers
from starlette.routing import Route

from memwell.http import oauth
from memwell.http.policy import is_loopback
from memwell.http.replies import Refusal
from memwell.operations.admin import api_keys
from memwell.operations.core.caller import Caller
from memwell.operations.runtime import Runtime
from memwell.records import View
from memwell.settings import HttpSettings
from memwell.storage.api_keys import Key

NOT_CONFIGURED = (
    "Memwell does not serve beyond loopback without authentication. Set MCP_AUTH_TOKEN or run "
    "`memwell keys create`; MCP_AUTH_OPTIONAL=1 opens it to everyone who can reach it."
)


class Auth:
    def __init__(self, runtime: Runtime, settings: HttpSettings, *, own_token: str | None = None) -> None:
        """Other accounts of this machine can reach `memwell ui` too. Its own user is the one with a token."""
        is_dashboard = own_token is not None
        # A key is someone else's, so even at the dashboard it never counts as this machine's user.
        self._full_access = Caller(is_remote=True, is_at_dashboard=is_dashboard)
        self._own_token = own_token
        self._runtime = runtime
        self._token = settings.token
        # The provider's tokens are meant for the server's public address. `memwell ui` makes a token of its own.
        self._oauth = oauth.OAuth(settings) if oauth.is_configured(settings) and not is_dashboard else None
        self.may_be_open = settings.is_auth_optional or is_loopback(settings.bind)

    def mode(self) -> Literal["bearer", "api-keys", "oauth", "none"]:
        if self._oauth:
            return "oauth"
        if self._token:
            return "bearer"
        return "api-keys" if self._look_up(None)[1] else "none"

    def check_provider(self) -> None:
        if self._oauth:
            self._oauth.check_provider()

    def routes(self) -> list[Route]:
        return self._oauth.routes() if self._oauth else []

    async def caller(self, headers: Headers) -> Caller:
        token = _bearer(headers)
        if self._is_shared(token) or _is_same(token, self._own_token):
            return self._full_access
        if (self._token or self._oauth) and not token:
            raise self._unauthorized(token)
        if self._oauth and token and not token.startswith(api_keys.TOKEN_PREFIX):
            if caller := await self._oauth.caller(token):
                return caller
            raise self._unauthorized(token)
        key, has_keys = await anyio.to_thread.run_sync(self._look_up, token)
        if key:
            return Caller(
                View(key.namespaces, key.max_access_level), key.principal, is_remote=True, is_read_only=key.is_read_only
            )
        # A revoked key must not gain full access by having been the last one.
        was_key = self.may_be_open and (token or "").startswith(api_keys.TOKEN_PREFIX)
        if self._token or self._oauth or has_keys or was_key:
            raise self._unauthorized(token)
        if not self.may_be_open:
            raise Refusal("AUTH_NOT_CONFIGURED", NOT_CONFIGURED)
        return self._full_access._replace(is_at_dashboard=False)

    def require_shared_token(self, headers: Headers) -> None:
        if (self._token or self._oauth) and not self._is_shared(_bearer(headers)):
            message = "Send the server's MCP_AUTH_TOKEN as `Authorization: Bearer`."
            raise Refusal("UNAUTHORIZED", message, {"WWW-Authenticate": "Bearer"})

    def _unauthorized(self, token: str | None) -> Refusal:
        error = "invalid_token" if token else None
        challenge = self._oauth.challenge(error) if self._oauth else {"WWW-Authenticate": "Bearer"}
        return Refusal("UNAUTHORIZED", "Send a valid token as `Authorization: Bearer`.", challenge)

    def _look_up(self, token: str | None) -> tuple[Key | None, bool]:
        return api_keys.look_up(self._runtime.store().database, token)

    def _is_shared(self, token: str | None) -> bool:
        return _is_same(token, self._token)


def _is_same(token: str | None, known: str | None) -> bool:
    if not (known and token):
        return False
    # Hashes are of one length, so the time tells nothing of the token's length either.
    given, expected = hashlib.sha256(token.encode("latin-1")), hashlib.sha256(known.encode())
    return hmac.compare_digest(given.digest(), expected.digest())


def _bearer(headers: Headers) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None
