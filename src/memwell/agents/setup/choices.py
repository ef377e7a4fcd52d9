"""The options of `memwell init`, and the checks of their values."""

import re
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from memwell.clients.core.installation import Remote
from memwell.errors import InvalidInput
from memwell.settings.team import Team

TOKEN_VARIABLE = "MEMORY_MCP_TOKEN"

Times = tuple[tuple[int, int], ...]
Tools = Literal["core", "full"]


class InitChoices(NamedTuple):
    in_project: bool = False
    clients: tuple[str, ...] = ()
    remote: Remote | None = None
    has_skill: bool = True
    registers: bool = True
    # None keeps what each client has.
    tools: Tools | None = None
    # The server to use: that of `remote`, or one that was approved before.
    team: Team | None = None
    # Go back to the local database.
    leaves: bool = False
    # The server that was approved until now.
    former: Team | None = None


def parse_times(text: str) -> Times:
    times = set()
    for part in text.split(","):
        match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", part.strip())
        if match is None:
            raise InvalidInput("--schedule takes times of day as HH:MM, such as 03:00 or 03:00,15:30.")
        times.add((int(match[1]), int(match[2])))
    return tuple(sorted(times))


def endpoint(url: str) -> str:
    """A server's MCP address. Raises ValueError."""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in url.strip():
        raise ValueError(url)
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/mcp") + "/mcp", fragment="").geturl()


def base_url(url: str) -> str:
    """A server's address, as it is approved. Raises ValueError."""
    return endpoint(url).removesuffix("/mcp")


def parse_remote(url: str | None, variable: str | None, token: str | None, no_auth: bool) -> Remote | None:
    auth_flags = [variable is not None, token is not None, no_auth].count(True)
    if url is None:
        if auth_flags:
            raise InvalidInput("--token-env, --token and --no-auth go with --remote URL.")
        return None
    if auth_flags > 1:
        raise InvalidInput("Give only one of --token-env, --token and --no-auth.")
    if variable is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable):
        raise InvalidInput("--token-env takes the name of a variable, such as MEMORY_MCP_TOKEN, not its value.")
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise InvalidInput("--token must be ASCII text without spaces, and not empty.")
    if re.search(r"[?]|//[^/]*@", url):
        raise InvalidInput("--remote takes a URL without a password or a query. Give the token with --token-env.")
    try:
        return Remote(endpoint(url), variable if auth_flags else TOKEN_VARIABLE, token)
    except ValueError:
        raise InvalidInput("--remote takes a URL such as https://memory.example.com.") from None
