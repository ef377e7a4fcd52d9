"""Claude Code."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from memwell.clients.core.claude_records import turns_in
from memwell.clients.core.client import Client
from memwell.clients.core.events import Event, Kind
from memwell.clients.core.installation import (
    HOOK_PROGRAM,
    HOOK_SECONDS,
    Guidance,
    HookCommand,
    Places,
    ServerFile,
    SharedHooks,
    has_users_text,
    hook_group,
)
from memwell.clients.core.payload import Payload
from memwell.clients.core.reviews import ReviewCommand, ReviewReply, ReviewRequest
from memwell.clients.core.rules import LoadedRules, RulePlaces
from memwell.clients.core.transcripts import Reading, Transcript, Turn, files, json_lines

# Within a project: where the guidance goes if there are no rule files, and a file for it that hides no other.
USUAL_RULES, OWN_RULE = ".claude/CLAUDE.md", ".claude/rules/memwell.md"
_MATCHERS = {
    "PreToolUse": "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUse": "mcp__.*__memory_search$",
    "PostToolUseFailure": "Bash|PowerShell",
}
# Where an organisation lists the only MCP servers that Claude Code may use.
MANAGED_SERVERS = {
    "darwin": "/Library/Application Support/ClaudeCode/managed-mcp.json",
    "linux": "/etc/claude-code/managed-mcp.json",
    "win32": "C:/Program Files/ClaudeCode/managed-mcp.json",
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

    def token_reference(self, variable: str | None) -> dict[str, str]:
        """Its servers inherit its environment."""
        return {}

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
        """Claude Code runs a command in sh or Git Bash, and in PowerShell where Windows has no Git Bash."""
        program, *arguments = (word.replace("\\", "/") for word in command.words)
        line, fields = command.sh, {}
        if program == HOOK_PROGRAM or (places.system == "win32" and re.fullmatch(r"[\w./:-]+", program)):
            # Every one of those shells reads this line, so it also suits a file that is shared between systems.
            line = f"{' '.join([program, *arguments])}; exit 0"
        elif places.system == "win32":
            line, fields = command.powershell, {"shell": "powershell"}
        # Without a timeout, Claude Code gives SessionEnd only 1.5 seconds.
        return SharedHooks(
            {event: hook_group(line, _MATCHERS.get(event), HOOK_SECONDS, **fields) for event in self.events}
        )

    def guidance(self, places: Places, in_project: bool) -> Guidance | None:
        """Claude Code reads `AGENTS.md` only while there is no `CLAUDE.md` of any kind, here or in a folder above."""
        if not in_project:
            return None
        root = places.root
        agents, usual, plain = root / "AGENTS.md", root / USUAL_RULES, root / "CLAUDE.md"
        if has_users_text(usual):
            return Guidance(usual)
        if plain.is_file():
            imports_agents = agents.is_file() and b"@AGENTS.md" in plain.read_bytes().split()
            return Guidance(agents if imports_agents else plain)
        if agents.is_file() and not (root / "CLAUDE.local.md").exists():
            return Guidance(agents)
        nearby = [folder / "AGENTS.md" for folder in (root, *root.parents)]
        would_hide = any(map(Path.exists, nearby)) or any(root.glob("*/AGENTS.md")) or any(root.glob("*/*/AGENTS.md"))
        return Guidance(root / OWN_RULE if would_hide else usual)

    def transcripts(self, places: Places) -> Iterator[Transcript]:
        saved = sorted(self._transcript_base(places).glob("*/*.jsonl"))
        return files(self.name, ((path.stem, path) for path in saved if not is_subagents(path)))

    def transcript_of(self, places: Places, session: str, path: str) -> Transcript | None:
        if not path:
            return super().transcript_of(places, session, path)
        named = Path(path).resolve()
        is_own = named.is_relative_to(self._transcript_base(places).resolve()) and not is_subagents(named)
        return next(files(self.name, [(session, named)]), None) if is_own else None

    def _transcript_base(self, places: Places) -> Path:
        return places.folder("MCP_MEMORY_TRANSCRIPT_BASE", str(self.own_folder(places) / "projects"))

    def turns(self, transcript: Transcript, reading: Reading, after: int) -> Iterator[Turn]:
        return turns_in(json_lines(transcript.path, reading, after), reading)

    can_review = True

    def review_command(self, request: ReviewRequest, places: Places) -> ReviewCommand:
        instructions = request.scratch / "instructions"
        instructions.write_text(request.instructions, encoding="utf-8")
        switches = ["-p", "--disable-slash-commands", "--no-session-persistence"]
        # Claude Code refuses these two where servers are managed. Their tools are then kept out by name alone.
        if not Path(MANAGED_SERVERS.get(places.system, MANAGED_SERVERS["linux"])).exists():
            switches += ["--strict-mcp-config", "--mcp-config", '{"mcpServers":{}}']
        options = {
            "--tools": "",
            "--disallowedTools": "mcp__*",
            "--settings": '{"disableAllHooks":true}',
            "--permission-mode": "dontAsk",
            "--model": "haiku",
            "--max-turns": "3",
            "--max-budget-usd": "0.25",
            "--system-prompt-file": str(instructions),
            "--output-format": "json",
            "--json-schema": json.dumps(request.schema),
        }
        without_memory = {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}
        arguments = [*switches, *(word for option in options.items() for word in option)]
        return ReviewCommand(arguments, request.text, without_memory)

    def review_reply(self, output: str) -> ReviewReply:
        try:
            printed = json.loads(output)
        except (ValueError, RecursionError):
            return ReviewReply(failure="Its answer was not JSON.")
        # With the setting `verbose`, it prints a list of all messages, and the result comes last.
        reply = Payload(printed[-1] if printed and isinstance(printed, list) else printed)
        cost, subtype = reply.fields.get("total_cost_usd"), reply.text("subtype") or "success"
        cost_usd = cost if isinstance(cost, int | float) else None
        if reply.value("is_error") or subtype != "success":
            return ReviewReply(None, cost_usd, f"It failed ({subtype}): {reply.text('result')[:300]}")
        return ReviewReply(reply.value("structured_output", "result"), cost_usd)


def is_subagents(transcript: Path) -> bool:
    return transcript.name.startswith("agent-")


CLIENT = ClaudeCode()
