"""What the claims of a checked token allow. Nothing is allowed that no setting grants."""

import unicodedata
from collections.abc import Mapping

from memwell.errors import InvalidInput
from memwell.operations.core.caller import Caller
from memwell.operations.core.parameters import MAX_NAME
from memwell.records import ACCESS_LEVELS, View
from memwell.settings import HttpSettings

_EVERYONE = "*"
_SCOPE = "scope:"


class NothingGranted(Exception):
    """The token is valid, but no caller can be made of it."""


class Grants:
    def __init__(self, settings: HttpSettings) -> None:
        self._principal_claims = settings.oauth_principal_claims or ("sub",)
        self._group_claims = settings.oauth_group_claims or ("groups", "roles")
        self._namespaces = settings.oauth_namespaces or ()
        self._levels = settings.oauth_levels or ()
        self._writers = settings.oauth_writers or ()
        if not all(_is_name(namespace) for _, namespace in self._namespaces):
            raise InvalidInput(f"A namespace in MCP_OAUTH_NAMESPACES must be 1 to {MAX_NAME} printable characters.")
        if any(namespace == _EVERYONE for _, namespace in self._namespaces):
            raise InvalidInput("MCP_OAUTH_NAMESPACES must name each namespace; `*` can only stand for a group.")

    def caller(self, claims: Mapping[str, object]) -> Caller:
        groups = self._groups(claims)
        namespaces = tuple(dict.fromkeys(namespace for group, namespace in self._namespaces if group in groups))
        if not namespaces:
            raise NothingGranted(
                f"You are signed in, but nothing in your token's {' or '.join(self._group_claims)} claim gives you "
                "a namespace. Ask whoever runs this server (MCP_OAUTH_NAMESPACES)."
            )
        levels = (level for group, level in self._levels if group in groups)
        view = View(namespaces, max(levels, key=ACCESS_LEVELS.index, default="public"))
        return Caller(view, self._principal(claims), is_remote=True, is_read_only=groups.isdisjoint(self._writers))

    def _principal(self, claims: Mapping[str, object]) -> str:
        for name in self._principal_claims:
            # Some providers let people type in any address.
            if name == "email" and claims.get("email_verified") in (False, "false"):
                continue
            value = _claim(claims, name)
            if isinstance(value, str) and _is_name(value):
                return value
        raise NothingGranted(
            f"You are signed in, but your token has no usable {' or '.join(self._principal_claims)} claim to name "
            "you by. Ask whoever runs this server (MCP_OAUTH_PRINCIPAL_CLAIMS)."
        )

    def _groups(self, claims: Mapping[str, object]) -> set[str]:
        # Scopes are kept apart from groups, so that a client cannot join a group by asking for a scope of its name.
        groups = (group for name in self._group_claims for group in _texts(_claim(claims, name)))
        scopes = (scope for name in ("scope", "scp") for text in _texts(claims.get(name)) for scope in text.split())
        return {_EVERYONE, *(one for one in groups if not one.startswith(_SCOPE)), *(_SCOPE + one for one in scopes)}


def _claim(claims: object, name: str) -> object:
    """A dot leads into an object, as in `realm_access.roles`, or is part of a name, as in a URL."""
    if not isinstance(claims, Mapping):
        return None
    if name in claims:
        return claims[name]
    inner = (_claim(claims[key], name[len(key) + 1 :]) for key in claims if name.startswith(f"{key}."))
    return next((value for value in inner if value is not None), None)


def _texts(value: object) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def _is_name(text: str) -> bool:
    has_controls = any(unicodedata.category(character) in ("Cc", "Cs") for character in text)
    return bool(text.strip()) and len(text) <= MAX_NAME and not has_controls
