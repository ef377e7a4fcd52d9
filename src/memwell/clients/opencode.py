"""OpenCode. It has no command hooks, so the plugin in `opencode.js` passes its events on."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell.clients.core.client import Client
from memwell.clients.core.events import Event, Kind
from memwell.clients.core.installation import (
    HOOK_SECONDS,
    NO_INHERITED_PROJECT,
    SERVER,
    Entry,
    Guidance,
    HookCommand,
    Launch,
    Places,
    Remote,
    ServerFile,
)
from memwell.clients.core.payload import Payload
from memwell.clients.core.reviews import ReviewCommand, ReviewReply, ReviewRequest
from memwell.clients.core.transcripts import Reading, Transcript, Turn, edited, ran, said
from memwell.errors import StorageError

# Of the settings files in one folder, an earlier one overrides a later one.
_SETTINGS = ("opencode.jsonc", "opencode.json")
# It loads only the first of these names that it finds.
_RULES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_EDITING = ("edit", "multiedit", "write", "patch", "apply_patch")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*\S)"
# The name of the review's agent, the title of its session, and a part of its folder's name.
_REVIEW = "memwell-review"
# A part's position is the millisecond of its creation times this, plus its place among the parts of that millisecond.
_PLACES_IN_MILLISECOND = 1_000


class OpenCode(Client):
    name, title, program = "opencode", "OpenCode", "opencode"

    events: Mapping[str, Kind] = {
        "session.start": "start",
        "chat.message": "prompt",
        "tool.execute.before": "before_tool",
        "tool.execute.after": "after_tool",
        "experimental.session.compacting": "compact",
        "session.idle": "stop",
        "dispose": "end",
    }
    delivers = frozenset({"start", "prompt", "after_tool", "failure"})
    connection_keys = ("type", "command", "environment", "cwd", "url", "headers")
    variable_syntax = "{env:%s}"
    can_review = True

    def own_folder(self, places: Places) -> Path:
        return places.folder("XDG_CONFIG_HOME", ".config") / "opencode"

    def event(self, payload: Payload) -> Event | None:
        event = super().event(payload)
        if not (event and event.subagent):
            return event
        # A subagent's prompt was written by its parent, and its start and end are not the session's.
        if event.kind in ("start", "compact", "stop", "end") and not event.is_reset:
            return None
        return event._replace(text="") if event.kind == "prompt" else event

    def tool_event(self, event: Event, payload: Payload) -> Event:
        tool = payload.text("tool_name")
        if tool == "bash" and payload.value("exit_code"):
            return event._replace(kind="failure", text=payload.text("tool_response"))
        if tool in _EDITING:
            return event._replace(action="edit", paths=_edited_paths(payload.part("tool_input")))
        return super().tool_event(event, payload)

    def context_reply(self, event: Event, text: str) -> dict[str, object]:
        return {"context": text}

    def hold_reply(self, event: Event, text: str) -> dict[str, object]:
        return {"hold": text}

    def server_variables(self, in_project: bool) -> dict[str, str]:
        return dict(NO_INHERITED_PROJECT)

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        folders = (places.root, places.root / ".opencode") if in_project else (self.own_folder(places),)
        present = [folder / name for folder in folders for name in _SETTINGS if (folder / name).is_file()]
        with_entry = [file for file in present if f'"{SERVER}"' in _text_of(file)]
        return ServerFile((with_entry or present or [folders[0] / "opencode.json"])[0], "mcp")

    def local_entry(self, launch: Launch, in_project: bool) -> Entry:
        entry: Entry = {"type": "local", "command": list(launch.words)}
        return entry | {"environment": dict(launch.env)} if launch.env else entry

    def launch_of(self, entry: Entry) -> Launch:
        command = entry.get("command")
        words = [str(word) for word in command] if isinstance(command, list) else []
        return Launch(words or [""], Payload(entry.get("environment")).fields)

    def remote_entry(self, remote: Remote) -> Entry:
        return {"type": "remote"} | super().remote_entry(remote)

    def hook_file(self, places: Places, in_project: bool) -> Path:
        return (places.root / ".opencode" if in_project else self.own_folder(places)) / "plugins/memwell.js"

    def hooks(self, command: HookCommand, places: Places) -> str:
        settings = json.dumps({"hooks": list(command.words), "seconds": HOOK_SECONDS})
        return Path(__file__).with_suffix(".js").read_text(encoding="utf-8").replace("SETTINGS", settings, 1)

    def guidance(self, places: Places, in_project: bool) -> Guidance | None:
        """Where a new AGENTS.md would hide another file, the server's instructions serve, which OpenCode shows."""
        file = (places.root if in_project else self.own_folder(places)) / "AGENTS.md"
        others = [places.root / name for name in _RULES[1:]] if in_project else [places.home / ".claude/CLAUDE.md"]
        return Guidance(file) if file.exists() or not any(other.exists() for other in others) else None

    def rule_files(self, own_folder: Path, folders: Sequence[Path]) -> list[Path]:
        found = ([folder / name for folder in folders if (folder / name).is_file()] for name in _RULES)
        return [own_folder / "AGENTS.md", *next(filter(None, found), [])]

    def transcripts(self, places: Places) -> Iterator[Transcript]:
        return iter(self._sessions(places, ""))

    def transcript_of(self, places: Places, session: str, path: str) -> Transcript | None:
        found = self._sessions(places, session) if session else []
        return found[0] if found else None

    def _sessions(self, places: Places, wanted: str) -> list[Transcript]:
        from memwell.storage.sqlite import foreign

        folder = places.folder("XDG_DATA_HOME", ".local/share") / "opencode"
        path = folder / (places.environ.get("OPENCODE_DB") or "opencode.db")
        if not path.is_file():
            return []
        with suppress(StorageError, KeyError, TypeError, ValueError), foreign.reading(path) as database:
            if "session" in database.tables:
                rows = database.rows("session", "WHERE id = ?", wanted) if wanted else database.rows("session")
                return [
                    Transcript(self.name, row["id"], path, int(row["time_updated"]), 0)
                    for row in rows
                    if not (row["parent_id"] or row["title"] == _REVIEW or f"{_REVIEW}-" in row["directory"])
                ]
        # The whole database stands in for the sessions that cannot be listed, and reading it tells what is wrong.
        return [Transcript(self.name, wanted, path, path.stat().st_mtime_ns // 1_000_000, 0)]

    def turns(self, transcript: Transcript, reading: Reading, after: int) -> Iterator[Turn]:
        from memwell.storage.sqlite import foreign

        with foreign.reading(transcript.path) as database:
            if not (transcript.session and {"session", "message", "part"} <= database.tables):
                reading.broken += 1
                return iter(())
            own = "WHERE session_id = ?"
            try:
                sessions = list(database.rows("session", "WHERE id = ?", transcript.session))
                messages = database.rows("message", f"{own} ORDER BY time_created, id", transcript.session)
                by_id = {row["id"]: _parsed(row["data"]) for row in messages}
                later = f"{own} AND time_created >= ? ORDER BY time_created, id"
                parts = database.rows("part", later, transcript.session, after // _PLACES_IN_MILLISECOND)
                for session in sessions:
                    reading.folder = session["directory"]
                    # If a model has answered and there are no messages, they are now kept somewhere else.
                    reading.broken += bool(session.get("tokens_output") and not by_id)
                return iter(list(_turns(by_id, parts, reading)))
            except (KeyError, TypeError, ValueError):
                reading.known, reading.broken = 0, reading.broken + 1
                return iter(())

    def review_command(self, request: ReviewRequest, places: Places) -> ReviewCommand:
        prompt = f"{request.instructions}\n\nAnswer only with JSON that fits this schema:\n{json.dumps(request.schema)}"
        settings = {
            "agent": {_REVIEW: {"mode": "primary", "prompt": prompt, "permission": {"*": "deny"}}},
            "mcp": {name: {"enabled": False} for name in self._possible_servers(places)},
            "share": "disabled",
            "snapshot": False,
        }
        # A title that is not given, or a compaction, would be asked of a model that may be another provider's.
        arguments = ["run", "--pure", "--format=json", f"--agent={_REVIEW}", f"--title={_REVIEW}"]
        disabled = ("AUTOCOMPACT", "AUTOUPDATE", "PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")
        variables = {f"OPENCODE_DISABLE_{feature}": "1" for feature in disabled}
        # It takes an inherited PWD for its working directory.
        variables |= {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "PWD": ""}
        return ReviewCommand(arguments + [f"--model={request.model}"] * bool(request.model), request.text, variables)

    def _possible_servers(self, places: Places) -> list[str]:
        """Servers can be turned off only by name. Naming too many does no harm, so this is every object's key."""
        folders = [
            self.own_folder(places),
            places.home / ".opencode",
            places.folder("OPENCODE_CONFIG_DIR", ".opencode"),
        ]
        files = [folder / name for folder in folders for name in (*_SETTINGS, "config.json")]
        if custom := places.environ.get("OPENCODE_CONFIG"):
            files.append(Path(custom))
        return re.findall(r'"([^"\\\n{]+)"\s*:\s*\{', "\n".join(map(_text_of, files)))

    def review_reply(self, output: str) -> ReviewReply:
        answer, costs = "", []
        for record in map(_parsed, output.split("\n")):
            part, error = record.part("part"), record.part("error")
            match record.text("type"):
                case "text":
                    answer = part.text("text")
                case "step_finish" if isinstance(cost := part.fields.get("cost"), int | float):
                    costs.append(cost)
                case "error":
                    cause = error.part("data").text("message") or error.text("name") or "OpenCode reported an error."
                    return ReviewReply(failure=cause)
        return ReviewReply(
            answer or None, sum(costs) if costs else None, None if answer else "OpenCode gave no answer."
        )


def _turns(messages: dict[str, Payload], parts: Iterator[dict[str, Any]], reading: Reading) -> Iterator[Turn]:
    unfinished = None
    for message in messages.values():
        if (model := message.part("model")).text("providerID"):
            reading.model = f"{model.text('providerID')}/{model.text('modelID')}"
        if message.text("role") == "assistant":
            unfinished = None if message.part("time").value("completed") else message
    position = 0
    for row in parts:
        part, time = _parsed(row["data"]), int(row["time_created"])
        message = messages.get(row["message_id"], Payload(None))
        position = max(position + 1, time * _PLACES_IN_MILLISECOND)
        reading.records += 1
        kind, state = part.text("type"), part.part("state")
        if message.text("role") not in ("user", "assistant"):
            continue
        if not (isinstance(part.fields.get("text"), str) if kind == "text" else kind == "tool" and state.fields):
            # A later reading may begin with the bookkeeping of a step, and find nothing else.
            reading.known += reading.records == 1 and kind in ("step-start", "step-finish", "patch")
            continue
        reading.known += 1
        # A part is rewritten as it grows, so reading stops before one that is not complete.
        if message is unfinished and not (part if kind == "text" else state).part("time").value("end"):
            return
        if kind == "tool":
            yield from _tool_turns(part.text("tool"), state, position, time)
        elif not (part.value("synthetic", "ignored") or message.value("summary") is True):
            yield from said(part.text("text"), position, time, is_users=message.text("role") == "user")


def _tool_turns(tool: str, state: Payload, position: int, time: int) -> Iterator[Turn]:
    """A call that was held back or refused has the status `error`, and a command that was cut short no exit code."""
    if state.text("status") != "completed":
        return
    given, code = state.part("input"), state.part("metadata").fields.get("exit")
    if tool == "bash" and isinstance(code, int):
        yield ran(given.text("command"), state.text("output"), position, time, has_failed=code != 0)
    elif tool in _EDITING:
        yield from edited(_edited_paths(given), position, time)


def _edited_paths(given: Payload) -> tuple[str, ...]:
    return tuple(filter(None, (given.text("filePath"), *re.findall(_PATCHED, given.text("patchText")))))


def _parsed(text: str) -> Payload:
    with suppress(ValueError, TypeError, RecursionError):
        return Payload(json.loads(text))
    return Payload(None)


def _text_of(file: Path) -> str:
    with suppress(OSError):
        return file.read_bytes().decode(errors="replace")
    return ""


CLIENT = OpenCode()
