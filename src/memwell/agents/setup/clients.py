"""The clients that init knows: where each keeps its servers and its rules, and how it spells an entry."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memwell.agents.setup import files, guidance, jsonc, toml
from memwell.agents.setup.choices import ClientName, Remote
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Part

SERVER = "memory-server"
Entry = dict[str, Any]

# The keys that say how to reach a server. An entry's other keys, such as a timeout, are the user's.
_CONNECTION_KEYS = {
    "type",
    "command",
    "args",
    "env",
    "cwd",
    "url",
    "httpUrl",
    "serverUrl",
    "headers",
    "http_headers",
    "bearer_token_env_var",
}


class Client(NamedTuple):
    title: str
    file: Path
    rules: Part | None = None
    group: str = "mcpServers"
    has_type: bool = False
    url_key: str | None = "url"
    variable_syntax: str = "${env:%s}"  # how its settings refer to an environment variable
    arguments: tuple[str, ...] = ()

    @property
    def is_toml(self) -> bool:
        return self.file.suffix == ".toml"

    def entry(self) -> Entry:
        """What is registered under our name now; empty if nothing is."""
        return files.member(files.read_object(self.file, self._loads), self.group, SERVER)

    def local_entry(self, command: list[str], env: Mapping[str, str]) -> Entry:
        """An entry that starts `command`. It keeps the variables and the tool set of the entry that it replaces."""
        old = self.entry()
        tools = flag_of(old, "--tools")
        tool_arguments = ("--tools", tools) if tools else self.arguments
        entry: Entry = {"type": "stdio"} if self.has_type else {}
        entry["command"] = command[0]
        entry["args"] = [*command[1:], *tool_arguments]
        if variables := files.member(old, "env") | dict(env):
            entry["env"] = variables
        return entry | _users_keys(old)

    def remote_entry(self, remote: Remote) -> Entry:
        assert self.url_key
        entry: Entry = {"type": "http"} if self.has_type else {}
        entry[self.url_key] = remote.url
        if remote.token:
            entry["http_headers" if self.is_toml else "headers"] = {"Authorization": f"Bearer {remote.token}"}
        elif remote.variable and self.is_toml:
            entry["bearer_token_env_var"] = remote.variable
        elif remote.variable:
            entry["headers"] = {"Authorization": f"Bearer {self.variable_syntax % remote.variable}"}
        return entry | _users_keys(self.entry())

    def part(self, entry: Entry | None = None, *, is_from_init: bool = True) -> Part:
        """A URL does not tell whose server it is, so such an entry is removed only from a file that init wrote to."""

        def add(text: str) -> str:
            if self.is_toml:
                return toml.put(text, self.group, SERVER, entry or {})
            return jsonc.put(text, (self.group, SERVER), entry)

        def remove(text: str) -> str:
            present = files.member(self._loads(text), self.group, SERVER)
            return self.without_entry(text) if runs_memwell(present) or (is_from_init and url_of(present)) else text

        return Part(self.file, add, remove)

    def without_entry(self, text: str) -> str:
        text = toml.remove(text, self.group, SERVER) if self.is_toml else jsonc.remove(text, (self.group, SERVER))
        return "" if text.strip() == "{}" else text

    def _loads(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text) if self.is_toml else jsonc.loads(text)


def _users_keys(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key not in _CONNECTION_KEYS}


def _arguments(entry: Entry) -> list[str]:
    return [str(word) for word in files.list_at(entry, "args")]


def runs_memwell(entry: Entry) -> bool:
    program = str(entry.get("command", "")).replace("\\", "/").rpartition("/")[2]
    return program.lower().removesuffix(".exe") == "memwell" or "memwell" in _arguments(entry)


def url_of(entry: Entry) -> str | None:
    return entry.get("url") or entry.get("httpUrl") or entry.get("serverUrl")


def flag_of(entry: Entry, flag: str) -> str | None:
    """The value that the entry passes to Memwell, as `--flag value` or `--flag=value`."""
    words = []
    for word in _arguments(entry):
        words += word.split("=", 1) if word.startswith("--") else [word]
    if runs_memwell(entry) and flag in words[:-1]:
        return words[words.index(flag) + 1]
    return None


def claude_code(machine: Machine, in_project: bool) -> Client:
    """The user's file is only ever read. Claude Code rewrites it all the time, so changes go through `claude mcp`."""
    if in_project:
        rules = guidance.section(machine.root / ".claude/CLAUDE.md")
        return Client("Claude Code", machine.root / ".mcp.json", rules, has_type=True, variable_syntax="${%s}")
    folder = machine.source.claude_folder if machine.source.environ.get("CLAUDE_CONFIG_DIR") else machine.home
    return Client("Claude Code", folder / ".claude.json", has_type=True, variable_syntax="${%s}")


def others(machine: Machine, in_project: bool) -> dict[ClientName, Client]:
    """The clients other than Claude Code that have settings in this scope."""
    if in_project:
        base = machine.root
        codex, gemini, code = base / ".codex", base / ".gemini", base / ".vscode"
        codex_rules = guidance.section(base / "AGENTS.md")
        gemini_rules = guidance.section(base / "GEMINI.md")
        cursor_rules = guidance.rule(base / ".cursor/rules/memwell.mdc", "alwaysApply: true")
        code_rules = guidance.section(base / ".github/copilot-instructions.md")
    else:
        base = machine.home
        codex = machine.folder("CODEX_HOME", ".codex")
        gemini = machine.folder("GEMINI_CLI_HOME", ".") / ".gemini"
        code = machine.app_folder / "Code/User"
        codex_rules = guidance.section(codex / "AGENTS.md")
        gemini_rules = guidance.section(gemini / "GEMINI.md")
        cursor_rules = None
        code_rules = guidance.rule(base / ".copilot/instructions/memwell.instructions.md", 'applyTo: "**"')
    clients: dict[ClientName, Client] = {
        "codex": Client("Codex", codex / "config.toml", codex_rules, "mcp_servers"),
        # Some versions of Cursor pass on only 40 tools, from all servers together.
        "cursor": Client("Cursor", base / ".cursor/mcp.json", cursor_rules, arguments=("--tools", "core")),
        "vscode": Client("VS Code", code / "mcp.json", code_rules, "servers", has_type=True),
        "gemini": Client(
            "Gemini CLI", gemini / "settings.json", gemini_rules, url_key="httpUrl", variable_syntax="${%s}"
        ),
    }
    if not in_project:
        windsurf = base / ".codeium/windsurf"
        rules = guidance.section(windsurf / "memories/global_rules.md")
        clients["windsurf"] = Client("Windsurf", windsurf / "mcp_config.json", rules, url_key="serverUrl")
        desktop = _desktop_folder(machine) / "claude_desktop_config.json"
        clients["claude-desktop"] = Client("Claude Desktop", desktop, url_key=None)
    return clients


def _desktop_folder(machine: Machine) -> Path:
    usual = machine.app_folder / "Claude"
    if machine.system != "win32":
        return usual
    # The packaged build for Windows has a private copy of the roaming folder.
    packaged = machine.folder("LOCALAPPDATA", "AppData/Local").glob("Packages/Claude_*/LocalCache/Roaming/Claude")
    return min(packaged, default=usual)
