"""What the user asks of init."""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args
from urllib.parse import urlsplit

from memwell.agents.setup.config import Config
from memwell.errors import InvalidInput
from memwell.records import Scope

ClientName = Literal["claude-desktop", "codex", "cursor", "vscode", "gemini", "windsurf"]
Times = tuple[tuple[int, int], ...]


class Remote(NamedTuple):
    url: str
    variable: str | None  # the one that holds the token
    token: str | None


class Wishes(NamedTuple):
    in_project: bool = False
    clients: tuple[ClientName, ...] = ()
    remote: Remote | None = None
    has_skill: bool = True
    registers: bool = True


def times_from(text: str) -> Times:
    found = [re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", part.strip()) for part in text.split(",")]
    if not all(found):
        raise InvalidInput("--schedule takes times of day as HH:MM, such as 03:00 or 03:00,15:30.")
    return tuple(sorted({(int(time[1]), int(time[2])) for time in found if time}))


def endpoint(url: str) -> str:
    """A server's MCP address. Raises ValueError."""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in url.strip():
        raise ValueError(url)
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/mcp") + "/mcp", fragment="").geturl()


def remote_from(url: str | None, variable: str | None, token: str | None, no_auth: bool) -> Remote | None:
    ways = (variable is not None) + (token is not None) + no_auth
    if url is None:
        if ways:
            raise InvalidInput("--token-env, --token and --no-auth go with --remote URL.")
        return None
    if ways > 1:
        raise InvalidInput("Give only one of --token-env, --token and --no-auth.")
    if variable is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable):
        raise InvalidInput("--token-env takes the name of a variable, such as MEMORY_MCP_TOKEN, not its value.")
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise InvalidInput("--token must be ASCII text without spaces, and not empty.")
    try:
        return Remote(endpoint(url), variable if ways else "MEMORY_MCP_TOKEN", token)
    except ValueError:
        raise InvalidInput("--remote takes a URL such as https://memory.example.com.") from None


_YES_OR_NO = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


class Question(NamedTuple):
    key: str
    text: str
    parse: Callable[[str], object]  # raises ValueError or KeyError
    accepts: str


def interview(config: Config, ask: Callable[[str], str], complain: Callable[[str], None] | None = None) -> None:
    """With `complain`, a question whose answer is of no use is asked again. Without, that is an error."""
    values = config.values
    for question in _questions(config):
        is_team = values["sharing.mode"] == "team"
        if question.key == "sharing.remote_endpoint" and not is_team:
            continue
        if question.key == "sharing.commit_graph" and values["sharing.mode"] != config.existing.get("sharing.mode"):
            values[question.key] = is_team
        while answer := ask(f"{question.text} [{shown(values[question.key])}]: ").strip():
            try:
                values[question.key] = question.parse(answer)
                break
            except (ValueError, KeyError):
                message = f'The answer to "{question.text}" must be {question.accepts}.'
                if complain is None:
                    raise InvalidInput(f"{message} Nothing was changed; --yes takes the defaults.") from None
                complain(message)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def _questions(config: Config) -> list[Question]:
    def choice(key: str, text: str, meanings: dict[str, Any], accepts: str) -> Question:
        return Question(key, text, lambda answer: meanings[answer.lower()], accepts)

    def path(answer: str) -> str:
        # A URL may hold a password, and the config has no key for one.
        if "://" in answer or "\0" in answer:
            raise ValueError(answer)
        return str(config.located(answer))

    scopes = {scope: scope for scope in get_args(Scope)}
    return [
        choice("sharing.mode", "Solo or team", {"solo": "solo", "team": "team"}, "solo or team"),
        choice("defaults.scope", "Default scope of new memories", scopes, f"one of {', '.join(scopes)}"),
        Question("defaults.namespace", "Namespace (auto is each project's own)", str, "a name"),
        Question("storage.db_path", "Database file", path, "a path (for PostgreSQL, give --db URL)"),
        Question("vault.path", "Vault folder", path, "a path"),
        choice("sharing.commit_graph", "Commit the graph to git", _YES_OR_NO, "yes or no"),
        Question("sharing.remote_endpoint", "The team's server", endpoint, "an http or https URL"),
        choice("capture.auto_capture", "Learn from sessions automatically", _YES_OR_NO, "yes or no"),
    ]
