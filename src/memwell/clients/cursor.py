"""Cursor. Its hooks are described from its documentation, and its transcripts from other people's reports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.events import Event, Kind
from memwell.clients.core.installation import (
    HOOK_PROGRAM,
    HOOK_SECONDS,
    Entry,
    Guidance,
    HookCommand,
    Launch,
    Places,
    ServerFile,
    SharedHooks,
)
from memwell.clients.core.payload import Payload
from memwell.clients.core.rules import read_start
from memwell.clients.core.transcripts import Reading, Transcript, Turn, edited, files, json_lines, said

# `postToolUse` has none, since any call may bring the notes that a prompt could not.
_MATCHERS = {"preToolUse": "Shell|Read|Write|Delete", "postToolUseFailure": "Shell"}
_EDITING_TOOLS = ("Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook")
_ALWAYS_APPLIES = r"\A---[ \t]*\n(?:(?!---).*\n)*?alwaysApply:[ \t]*true[ \t]*\n"


class Cursor(Client):
    name, title, program = "cursor", "Cursor", "cursor"

    events: Mapping[str, Kind] = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "before_tool",
        "postToolUse": "after_tool",
        "postToolUseFailure": "failure",
        "preCompact": "compact",
        "stop": "stop",
        "sessionEnd": "end",
    }
    delivers = frozenset({"start", "after_tool", "failure"})
    runs_hooks_of = ("claude",)
    # Some versions pass on only 40 tools, from all servers together.
    default_tools = "core"

    def own_folder(self, places: Places) -> Path:
        return places.home / ".cursor"

    def recognises(self, payload: Payload, environ: Mapping[str, str]) -> bool:
        # Its variables would also reach another agent that runs in its terminal.
        return "cursor_version" in payload.fields

    def hook_files_run(self, places: Places) -> list[Path]:
        claudes = [places.home / ".claude/settings.json", places.root / ".claude/settings.json"]
        return [*super().hook_files_run(places), *claudes, places.root / ".claude/settings.local.json"]

    def event(self, payload: Payload) -> Event | None:
        event = super().event(payload)
        if event is None or payload.value("is_interrupt") or payload.text("failure_type") == "permission_denied":
            return None
        return event._replace(
            session=payload.text("conversation_id")[:200] or event.session,
            cwd=_folder_of(event, payload),
            # No start follows a compaction.
            is_reset=event.kind == "compact",
        )

    def tool_event(self, event: Event, payload: Payload) -> Event:
        event, tool = super().tool_event(event, payload), payload.text("tool_name")
        # The `path` or `command` of another server's tool may mean anything.
        if tool.startswith("MCP:") and event.action != "search":
            return event._replace(action="other", text="", paths=())
        if event.kind == "after_tool" and tool == "Shell" and (result := payload.part("tool_output")).value("exitCode"):
            output = "\n".join(filter(None, map(result.text, ("output", "stdout", "stderr"))))
            return event._replace(kind="failure", text=output)
        return event

    def context_reply(self, event: Event, text: str) -> dict[str, object]:
        return {"additional_context": text}

    def hold_reply(self, event: Event, text: str) -> dict[str, object]:
        for_user = "Memwell held this call back once, so that the agent reads a note first."
        return {"permission": "deny", "agent_message": text, "user_message": for_user}

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        return ServerFile((places.root if in_project else places.home) / ".cursor/mcp.json")

    def local_entry(self, launch: Launch, in_project: bool) -> Entry:
        # Cursor may start the server in the home folder, and its notes would then belong to no project.
        env = {"MCP_MEMORY_PROJECT_DIR": "${workspaceFolder}", **launch.env}
        return super().local_entry(launch._replace(env=env), in_project)

    def hook_file(self, places: Places, in_project: bool) -> Path:
        return (places.root if in_project else places.home) / ".cursor/hooks.json"

    def hooks(self, command: HookCommand, places: Places) -> SharedHooks:
        line = command.sh
        if places.system == "win32":
            # A teammate's sh would exit with 2 at PowerShell's syntax, and Cursor takes that for a refusal.
            line = " ".join(command.words) if command.words[0] == HOOK_PROGRAM else command.powershell
        entries: dict[str, Entry] = {event: {"command": line, "timeout": HOOK_SECONDS} for event in self.events}
        for event, matcher in _MATCHERS.items():
            entries[event]["matcher"] = matcher
        return SharedHooks(entries, {"version": 1})

    def guidance(self, places: Places, in_project: bool) -> Guidance | None:
        return Guidance(places.root / ".cursor/rules/memwell.mdc", "alwaysApply: true") if in_project else None

    def rule_files(self, own_folder: Path, folders: Sequence[Path]) -> list[Path]:
        """Those of the root only. Others are loaded when the agent works on certain files, or asks for them."""
        if not folders:
            return []
        rules = sorted((folders[0] / ".cursor/rules").glob("*.mdc"))
        return [folders[0] / "AGENTS.md", *(one for one in rules if re.match(_ALWAYS_APPLIES, read_start(one, 4_000)))]

    def transcripts(self, places: Places) -> Iterator[Transcript]:
        projects = self.own_folder(places) / "projects"
        found = (*projects.glob("*/agent-transcripts/*.jsonl"), *projects.glob("*/agent-transcripts/*/*.jsonl"))
        return files(self.name, ((path.stem, path) for path in found))

    def turns(self, transcript: Transcript, reading: Reading, after: int) -> Iterator[Turn]:
        """Commands are left out, since Cursor does not record whether they succeeded."""
        for position, record in json_lines(transcript.path, reading, after):
            role, parts = record.text("role"), record.part("message").parts("content")
            if role not in ("user", "assistant") or not parts:
                reading.known += record.text("type") == "turn_ended"
                continue
            reading.known += 1
            text = "\n".join(part.text("text") for part in parts if part.text("type") == "text")
            words = _typed(text) if role == "user" else text.rstrip().removesuffix("[REDACTED]")
            yield from said(words, position, None, is_users=role == "user")
            for call in (part for part in parts if part.text("type") == "tool_use"):
                given = call.part("input")
                path = given.text("path", "file_path", "target_notebook")
                reading.folder = reading.folder or _workspace(transcript, path or given.text("working_directory"))
                if call.text("name") in _EDITING_TOOLS:
                    yield from edited([path], position, None)


def _folder_of(event: Event, payload: Payload) -> str:
    """Hooks start in `~/.cursor`, and only some events name a working folder."""
    listed = payload.value("workspace_roots")
    roots = [_native(root) for root in listed if isinstance(root, str)] if isinstance(listed, list) else []
    root = roots[0] if roots else ""
    if holding := [one for one in roots if any(Path(path).is_relative_to(one) for path in event.paths)]:
        return max(holding, key=len)
    cwd = _native(payload.part("tool_input").text("working_directory") or event.cwd)
    return str(Path(root, cwd)) if cwd else root


def _native(folder: str) -> str:
    """On Windows a root comes as `/c:/work`."""
    return folder[1:] if folder.startswith("/") and folder[2:4] == ":/" else folder


def _typed(text: str) -> str:
    """Cursor puts the time and attached files around the prompt, and does not escape its tags within it."""
    _, opening, rest = text.partition("<user_query>")
    if opening:
        return rest.rpartition("</user_query>")[0] or rest
    return "" if text.lstrip().startswith("<") else text


def _workspace(transcript: Transcript, path: str) -> str:
    """A transcript's folder is named after its workspace. The name cannot be decoded, but a path can be matched."""
    place = next((one.parent.name for one in transcript.path.parents if one.name == "agent-transcripts"), "")
    folders = (Path(path), *Path(path).parents) if Path(path).is_absolute() else ()
    return next((str(folder) for folder in folders if _letters(str(folder)) == _letters(place)), "")


def _letters(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())


CLIENT = Cursor()
