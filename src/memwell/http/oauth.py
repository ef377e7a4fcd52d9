"""Signing in with the company's provider. Memwell is an OAuth resource server: it checks tokens and issues none."""

from typing import Any
from urllib.parse import urlsplit

import anyio
import jwt
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memwell.errors import InvalidInput
from memwell.http.claims import Grants, NothingGranted
from memwell.http.provider_keys import ALGORITHMS, ProviderDown, ProviderKeys, WrongProvider, is_safe_url
from memwell.http.replies import Refusal, reply
from memwell.log import log
from memwell.operations.core.caller import Caller
from memwell.settings import HTTP_VARIABLES, HttpSettings

_METADATA = "/.well-known/oauth-protected-resource"
# Room for the 200 group ids that Entra ID may list.
_LONGEST_TOKEN = 16_384
# How far the provider's clock may differ from ours.
_LEEWAY_SECONDS = 30


def is_configured(settings: HttpSettings) -> bool:
    """Any one setting counts, so that half a configuration is an error and never an open server."""
    fields = (option.field for option in HTTP_VARIABLES if option.name.startswith("MCP_OAUTH_"))
    return any(getattr(settings, field) is not None for field in fields)


class OAuth:
    def __init__(self, settings: HttpSettings) -> None:
        self._issuer, self._resource = _checked(settings)
        self._audiences = settings.oauth_audiences or (self._resource,)
        self._scopes = settings.oauth_scopes or ()
        self._grants = Grants(settings)
        self._keys = ProviderKeys(self._issuer, settings.oauth_keys_url)
        resource = urlsplit(self._resource)
        self._metadata_path = _METADATA + resource.path.rstrip("/")
        self._metadata_url = f"{resource.scheme}://{resource.netloc}{self._metadata_path}"

    def check_provider(self) -> None:
        """For the start. A provider that is merely down does not stop it, because API keys still work."""
        try:
            anyio.run(self._keys.fetch)
        except WrongProvider as error:
            raise InvalidInput(str(error)) from error
        except ProviderDown as error:
            log("warn", "provider_keys_unavailable", reason=str(error))

    def routes(self) -> list[Route]:
        document = {
            "resource": self._resource,
            "resource_name": "Memwell",
            "authorization_servers": [self._issuer],
            "bearer_methods_supported": ["header"],
            **({"scopes_supported": self._scopes} if self._scopes else {}),
        }

        async def metadata(_: Request) -> Response:
            return reply(document)

        return [Route(path, metadata) for path in dict.fromkeys((self._metadata_path, f"{_METADATA}/mcp", _METADATA))]

    def challenge(self, error: str | None = None) -> dict[str, str]:
        """The header that tells a client where to sign in."""
        fields = {"error": error, "resource_metadata": self._metadata_url, "scope": " ".join(self._scopes)}
        return {"WWW-Authenticate": "Bearer " + ", ".join(f'{name}="{text}"' for name, text in fields.items() if text)}

    async def caller(self, token: str) -> Caller | None:
        """None if the token is not valid."""
        try:
            return self._grants.caller(await self._claims(token))
        except jwt.PyJWTError as error:
            # The error's own text may quote the token.
            log("info", "token_refused", reason=type(error).__name__)
            return None
        except NothingGranted as error:
            raise Refusal("NO_ACCESS", str(error), self.challenge("insufficient_scope")) from error

    async def _claims(self, token: str) -> dict[str, Any]:
        if len(token) > _LONGEST_TOKEN:
            raise jwt.DecodeError
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in ALGORITHMS:
            raise jwt.InvalidAlgorithmError
        key = await self._keys.find(header.get("kid"))
        if key is None:
            raise jwt.InvalidKeyError
        return jwt.decode(
            token,
            key,
            algorithms=ALGORITHMS,
            issuer=self._issuer,
            audience=self._audiences,
            leeway=_LEEWAY_SECONDS,
            options={"require": ["iss", "aud", "exp"], "enforce_minimum_key_length": True},
        )


def _checked(settings: HttpSettings) -> tuple[str, str]:
    """The issuer and the resource."""
    issuer, resource = settings.oauth_issuer, settings.oauth_resource
    needed = {
        "MCP_OAUTH_ISSUER (the provider's address)": issuer,
        "MCP_OAUTH_RESOURCE (this server's address, such as https://memory.example.com/mcp)": resource,
        "MCP_OAUTH_NAMESPACES (such as developers=shop)": settings.oauth_namespaces,
        "MCP_OAUTH_LEVELS (such as *=internal)": settings.oauth_levels,
    }
    missing = [name for name, value in needed.items() if not value]
    if missing or not issuer or not resource:
        raise InvalidInput(f"Signing in with a provider also needs {', '.join(missing)}.")
    for name, url in (("ISSUER", issuer), ("RESOURCE", resource), ("JWKS_URL", settings.oauth_keys_url)):
        if url and not is_safe_url(url):
            raise InvalidInput(f"MCP_OAUTH_{name} must be an https URL (http on loopback), with no user or fragment.")
    if set("?{}") & set(issuer + resource):
        raise InvalidInput("MCP_OAUTH_ISSUER and MCP_OAUTH_RESOURCE must have no query and no {placeholder}.")
    if {"scope", "scp"} & set(settings.oauth_group_claims or ()):
        raise InvalidInput("Leave scopes out of MCP_OAUTH_GROUP_CLAIMS. Write `scope:NAME` in place of a group.")
    return issuer, resource
