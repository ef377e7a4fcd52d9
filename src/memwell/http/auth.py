"""Who a request comes from. Keys are looked up every time, so creating and revoking act at once."""

import hashlib
import hmac
from typing import Literal

import anyio.to_thread
from starlette.datastructures import Headers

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
    def __init__(self, runtime: Runtime, settings: HttpSettings, *, is_dashboard: bool = False) -> None:
        # A key is someone else's, so even at the dashboard it never counts as this machine's user.
        self._full_access = Caller(is_remote=True, is_at_dashboard=is_dashboard)
        self._runtime = runtime
        self._token = settings.token
        self.may_be_open = settings.is_auth_optional or is_loopback(settings.bind)

    def mode(self) -> Literal["bearer", "api-keys", "none"]:
        if self._token:
            return "bearer"
        return "api-keys" if self._look_up(None)[1] else "none"

    async def caller(self, headers: Headers) -> Caller:
        token = _bearer(headers)
        if self._is_shared(token):
            return self._full_access
        if self._token and not token:
            raise _unauthorized()
        key, has_keys = await anyio.to_thread.run_sync(self._look_up, token)
        if key:
            return Caller(View(key.namespaces, key.max_access_level), key.principal, is_remote=True)
        # A revoked key must not gain full access by having been the last one.
        if self._token or has_keys or (self.may_be_open and (token or "").startswith(api_keys.TOKEN_PREFIX)):
            raise _unauthorized()
        if not self.may_be_open:
            raise Refusal("AUTH_NOT_CONFIGURED", NOT_CONFIGURED)
        return self._full_access

    def require_shared_token(self, headers: Headers) -> None:
        if self._token and not self._is_shared(_bearer(headers)):
            raise _unauthorized()

    def _look_up(self, token: str | None) -> tuple[Key | None, bool]:
        return api_keys.look_up(self._runtime.store().database, token)

    def _is_shared(self, token: str | None) -> bool:
        if not (self._token and token):
            return False
        # Hashes are of one length, so the time tells nothing of the token's length either.
        given, expected = hashlib.sha256(token.encode("latin-1")), hashlib.sha256(self._token.encode())
        return hmac.compare_digest(given.digest(), expected.digest())


def _bearer(headers: Headers) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _unauthorized() -> Refusal:
    return Refusal("UNAUTHORIZED", "Send a valid token as `Authorization: Bearer`.", {"WWW-Authenticate": "Bearer"})
