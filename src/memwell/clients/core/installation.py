"""How a client says where its settings are and what `init` is to put there. `agents/setup` does the writing."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

SERVER = "memory-server"
# An agent that was started from Claude Code's shell would pass that session's project on to its own server.
NO_INHERITED_PROJECT = {"CLAUDE_PROJECT_DIR": ""}
HOOK_PROGRAM = "memwell-hook"
# The hook stops itself sooner than this.
HOOK_SECONDS = 10
# Memwell's section in a rule file.
GUIDANCE_SECTION = r"<!-- memwell:start -->(?:(?!<!-- memwell:start -->).)*?<!-- memwell:end -->"

Entry = dict[str, Any]


class Places(NamedTuple):
    home: Path
    # The root of the current project, or else the working directory.
    root: Path
    environ: Mapping[str, str]
    system: str = sys.platform

    def folder(self, variable: str, default: str) -> Path:
        """The folder that a variable names, or else `default` within the home folder."""
        return self.home / (self.environ.get(variable) or default).removeprefix("~/")

    @property
    def app_folder(self) -> Path:
        """Where desktop apps keep their settings."""
        if self.system == "darwin":
            return self.home / "Library/Application Support"
        if self.system == "win32":
            return self.folder("APPDATA", "AppData/Roaming")
        return self.folder("XDG_CONFIG_HOME", ".config")


class ServerFile(NamedTuple):
    """A JSON or TOML file that lists MCP servers under `group`."""

    path: Path
    group: str = "mcpServers"


class Launch(NamedTuple):
    """How a local server is started."""

    words: Sequence[str]
    env: Mapping[str, str]
    # The variable with the team's token, which has to reach the server from the client's environment.
    token_variable: str | None = None


class Remote(NamedTuple):
    url: str
    variable: str | None  # the environment variable that holds the token
    token: str | None
    # The project's name, percent-encoded, for an entry in that project's files.
    project: str | None = None

    def headers(self, token: str | None) -> dict[str, str]:
        values = {"Authorization": token and f"Bearer {token}", "X-Memwell-Project": self.project}
        return {name: value for name, value in values.items() if value}


class HookCommand(NamedTuple):
    """`memwell-hook` with the arguments that name its registration. Both lines succeed even if it is missing."""

    words: Sequence[str]
    sh: str
    powershell: str
    token_variable: str | None = None


class SharedHooks(NamedTuple):
    """Hooks for a JSON file that also holds the user's own. Each entry is added to the list `hooks.<event>`."""

    entries: dict[str, Entry]
    # Keys that the file needs at its top.
    header: Mapping[str, object] = {}


class Guidance(NamedTuple):
    """Where the advice on using the memory goes: a section of this file, or with `front_matter` all of it."""

    path: Path
    front_matter: str | None = None


def has_users_text(rule_file: Path) -> bool:
    """Whether the file is there, and holds more than Memwell's section."""
    try:
        text = rule_file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return rule_file.is_file()
    return bool(re.sub(GUIDANCE_SECTION, "", text, flags=re.S).strip())


def hook_group(command: str, matcher: str | None, timeout: int = HOOK_SECONDS, **fields: object) -> Entry:
    """An entry in the shape that Claude Code introduced."""
    hooks = [{"type": "command", "command": command, "timeout": timeout, **fields}]
    return {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}
