"""What Copilot CLI and the agent in VS Code have in common: their hook file, their rules and their transcripts."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.events import Action, Event, Kind
from memwell.clients.core.installation import HOOK_SECONDS, Guidance, HookCommand, Places
from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import Reading, Transcript, Turn, edited, json_lines, ran, said, time_of

# Copilot CLI starts no hook for other tools. VS Code ignores matchers.
_MATCHERS = {
    "PreToolUse": "Bash|Read|Edit|Write|powershell|apply_patch|str_replace_editor",
    "PostToolUse": "Bash|powershell|.*memory_search",
}
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
_RECORDS = ("session.start", "user.message", "assistant.message", "tool.execution_start", "tool.execution_complete")


class GitHubAgent(Client):
    events: Mapping[str, Kind] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "PreCompact": "compact",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    has_entry_type = True
    # What its tools do, by their names in lower case.
    actions: Mapping[str, Action]
    # Finds the line with a command's exit code in what the model is shown of it.
    exit_line: str

    def copilot_folder(self, places: Places) -> Path:
        """Where it looks for the user's hooks and instructions."""
        raise NotImplementedError

    def tool_event(self, event: Event, payload: Payload) -> Event:
        tool, given = payload.text("tool_name", "toolName"), _arguments(payload, "tool_input", "toolInput")
        result = payload.part("tool_result").text("text_result_for_llm") or payload.value("tool_response")
        if tool.endswith("memory_search"):
            return event._replace(action="search", arguments=given.fields, result=result)
        action = self._action(tool, given)
        if action != "command":
            return event._replace(action=action, paths=() if action == "other" else _paths(given))
        code, output = self._ending(result if isinstance(result, str) else "")
        if code:
            return event._replace(kind="failure", action=action, text=output)
        return event._replace(action=action, text=given.text("command"))

    def _action(self, tool: str, given: Payload) -> Action:
        action = self.actions.get(tool.lower(), "other")
        # Some models get one tool that both shows and changes files.
        return "read" if action == "edit" and given.text("command") == "view" else action

    def _ending(self, text: str) -> tuple[int | None, str]:
        """A command's exit code if the text states one, and what the command printed."""
        found = list(re.finditer(self.exit_line, text))
        return (int(found[-1][1]), text[: found[-1].start()].strip()) if found else (None, text)

    def hook_file(self, places: Places, in_project: bool) -> Path:
        return (places.root / ".github" if in_project else self.copilot_folder(places)) / "hooks/memwell.json"

    def hooks(self, command: HookCommand, places: Places) -> str:
        """Both agents run this one file. It names Copilot CLI whichever it was written for, and the hook can tell."""
        sh, powershell = (
            line.replace(f" --client {self.name}", " --client copilot") for line in (command.sh, command.powershell)
        )
        lines = {"command": sh, "powershell": powershell, "windows": powershell}
        handler = {"type": "command", **lines, "timeout": HOOK_SECONDS}
        hooks = {name: [handler | ({"matcher": _MATCHERS[name]} if name in _MATCHERS else {})] for name in self.events}
        return json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"

    def guidance(self, places: Places, in_project: bool) -> Guidance:
        if in_project:
            return Guidance(places.root / ".github/copilot-instructions.md")
        return Guidance(self.copilot_folder(places) / "instructions/memwell.instructions.md", 'applyTo: "**"')

    def turns(self, transcript: Transcript, reading: Reading, after: int) -> Iterator[Turn]:
        calls: dict[str, Payload] = {}
        for position, record in json_lines(transcript.path, reading, after):
            kind, data, time = record.text("type"), record.part("data"), time_of(record.text("timestamp"))
            reading.known += kind in _RECORDS
            if record.value("agentId") or data.value("parentToolCallId"):
                continue
            match kind:
                case "session.start":
                    context = data.part("context")
                    reading.folder, reading.branch = context.text("cwd") or reading.folder, context.text("branch")
                    reading.model = data.text("selectedModel")
                case "session.model_change":
                    reading.model = data.text("newModel") or reading.model
                # Messages that no person typed, such as a skill's text, name their source.
                case "user.message" if data.text("source") in ("", "user"):
                    yield from said(data.text("content"), position, time, is_users=True)
                case "assistant.message":
                    reading.model = data.text("model") or reading.model
                    yield from said(data.text("content"), position, time, is_users=False)
                case "tool.execution_start":
                    calls[data.text("toolCallId")] = data
                case "tool.execution_complete":
                    # A call that was held back or refused has no success. A command that ran and failed does.
                    if (call := calls.pop(data.text("toolCallId"), None)) and data.value("success"):
                        yield from self._tool_turns(call, data, position, time)

    def _tool_turns(self, call: Payload, outcome: Payload, position: int, time: int | None) -> Iterator[Turn]:
        given = _arguments(call, "arguments")
        action = self._action(call.text("toolName"), given)
        if action == "edit":
            yield from edited(_paths(given), position, time)
        elif action == "command" and given.text("command"):
            code, output = self._ending(outcome.part("result").text("content"))
            has_failed = bool(outcome.part("shellExecution").value("exitCode") or code)
            yield ran(given.text("command"), output, position, time, has_failed=has_failed)


def _arguments(holder: Payload, *names: str) -> Payload:
    """A patch may come as bare text in place of an object."""
    given = holder.part(*names)
    return given if given.fields else Payload({"input": holder.text(*names)})


def _paths(given: Payload) -> tuple[str, ...]:
    listed = given.value("files")
    paths = [path for path in listed if isinstance(path, str)] if isinstance(listed, list) else []
    paths += [one.text("path", "filePath", "file_path") for one in (given, *given.parts("replacements"))]
    paths += [path.strip() for path in re.findall(_PATCHED_FILE, given.text("input", "patch"))]
    return tuple(dict.fromkeys(filter(None, paths)))
