"""Claude Code."""

from collections.abc import Mapping
from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.events import Event, Kind
from memwell.clients.core.installation import (
    Guidance,
    HookCommand,
    Places,
    ServerFile,
    SharedHooks,
    hook_group,
)
from memwell.clients.core.payload import Payload
from memwell.clients.core.rules import LoadedRules, RulePlaces

_MATCHERS = {
    "PreToolUse": "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUse": "mcp__.*__memory_search$",
    "PostToolUseFailure": "Bash|PowerShell",
}


class ClaudeCode(Client):
    name, title, program = "claude", "Claude Code", "claude"

    events: Mapping[str, Kind] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "PostToolUseFailure": "failure",
        "PreCompact": "compact",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    delivers = frozenset({"start", "prompt", "before_tool", "after_tool", "failure"})
    has_entry_type = True
    variable_syntax = "${%s}"

    def own_folder(self, places: Places) -> Path:
        return places.folder("CLAUDE_CONFIG_DIR", ".claude")

    def hook_files_run(self, places: Places) -> list[Path]:
        return [*super().hook_files_run(places), places.root / ".claude/settings.local.json"]

    def event(self, payload: Payload) -> Event | None:
        event = super().event(payload)
        is_untyped = event and event.kind == "prompt" and payload.text("source") not in ("", "user", "sdk")
        return event._replace(text="") if event and (is_untyped or payload.value("is_interrupt")) else event

    def loaded_rules(self, places: RulePlaces) -> LoadedRules:
        from memwell.clients.core import claude_rules

        return claude_rules.load(places)

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        """The user's file is only ever read. Claude Code rewrites it often, so changes go through `claude mcp`."""
        if in_project:
            return ServerFile(places.root / ".mcp.json")
        return ServerFile(places.folder("CLAUDE_CONFIG_DIR", ".") / ".claude.json")

    def hook_file(self, places: Places, in_project: bool) -> Path:
        return (places.root / ".claude" if in_project else self.own_folder(places)) / "settings.json"

    def hooks(self, command: HookCommand, places: Places) -> SharedHooks:
        # Without a timeout, Claude Code gives SessionEnd only 1.5 seconds.
        return SharedHooks({event: hook_group(command.sh, _MATCHERS.get(event)) for event in self.events})

    def guidance(self, places: Places, in_project: bool) -> Guidance | None:
        return Guidance(places.root / ".claude/CLAUDE.md") if in_project else None


CLIENT = ClaudeCode()
