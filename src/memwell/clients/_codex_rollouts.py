"""Codex's transcripts, which it calls rollouts.

Newer ones have an `item_completed` record for each message, command and edit. Older ones have records of their own
for messages, and tell of a command only through the model's call and the text that it got back.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import LONGEST_LINE, Reading, Turn, edited, json_lines, ran, said, time_of

_FOLDERS = ("sessions", "archived_sessions")
_NAME = r"rollout-.*?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}).*\.jsonl"
# A command's record holds up to a megabyte of its output, and other commands may have ended since.
_TAIL_BYTES = 4_000_000
_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
# The editor extension puts the open files and the selection before this heading.
_REQUEST_HEADING = "## My request for Codex:"


def saved(folder: Path) -> Iterator[Path]:
    return (file for name in _FOLDERS for file in (folder / name).rglob("rollout-*.jsonl") if not file.is_symlink())


def if_saved(folder: Path, path: str) -> Iterator[Path]:
    """The file, if it lies where Codex keeps its transcripts."""
    with suppress(OSError, ValueError):
        file = Path(path).resolve()
        if any(file.is_relative_to((folder / name).resolve()) for name in _FOLDERS):
            yield file


def session_of(file: Path) -> str:
    found = re.fullmatch(_NAME, file.name)
    return found[1] if found else ""


def sessions(files: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    """Those of the files that are not a subagent's, each with its session's id."""
    for file in files:
        if (session := session_of(file)) and file.is_file() and not _is_subagents(file):
            yield session, file


def _is_subagents(file: Path) -> bool:
    with suppress(OSError, ValueError, RecursionError), file.open("rb") as stream:
        about = Payload(json.loads(stream.readline(LONGEST_LINE))).part("payload")
        return bool(about.part("source").value("subagent", "internal")) or about.text("thread_source") == "subagent"
    return False


def patched(patch: str) -> tuple[str, ...]:
    """Every file that a patch adds, changes, deletes or moves another to."""
    found = re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", patch)
    return tuple(dict.fromkeys(path.strip() for path in found))


def has_failed(file: Path, call: str) -> bool:
    """Whether the command has just been recorded as failed. Codex writes that record before it runs the hook."""
    with suppress(OSError, ValueError, RecursionError), file.open("rb") as stream:
        stream.seek(max(0, os.fstat(stream.fileno()).st_size - _TAIL_BYTES))
        for line in reversed(stream.read(_TAIL_BYTES).split(b"\n")):
            if b'"CommandExecution"' in line and call.encode() in line:
                item = Payload(json.loads(line)).part("payload").part("item")
                if item.text("id") == call:
                    return _is_failure(item)
    return False


def _is_failure(command: Payload) -> bool:
    return bool(command.value("exit_code")) or command.text("status") == "failed"


class Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._provider = reading, ""
        self._position = 0
        self._time: int | None = None
        # The calls that have not given a turn yet, by their ids.
        self._calls: dict[str, Payload] = {}
        # A command may outlast its call. These are the ids of such calls, and of later ones that wait for them.
        self._call_of_process: dict[str, str] = {}
        self._waits_for: dict[str, str] = {}

    def turns(self, file: Path, after: int) -> Iterator[Turn]:
        reading = self._reading
        for position, record in json_lines(file, reading, after):
            payload = record.part("payload")
            self._position, self._time = position, time_of(record.text("timestamp"))
            match record.text("type"):
                case "session_meta":
                    reading.folder = reading.folder or payload.text("cwd")
                    reading.branch = reading.branch or payload.part("git").text("branch")
                    self._provider = payload.text("model_provider") or self._provider
                    reading.model = reading.model or f"{self._provider}/"
                case "turn_context":
                    reading.model = f"{self._provider}/{payload.text('model')}"
                case "event_msg":
                    yield from self._event(payload)
                case "response_item":
                    yield from self._call_or_result(payload)
                case _:
                    continue
            reading.known += 1

    def _event(self, payload: Payload) -> Iterator[Turn]:
        item = payload.part("item") if payload.text("type") == "item_completed" else payload
        match kind := item.text("type"):
            case "UserMessage" | "user_message" | "AgentMessage" | "agent_message":
                is_users = kind in ("UserMessage", "user_message")
                text = item.text("message") or _text(item, "content")
                text = text.split(_REQUEST_HEADING, 1)[-1] if is_users else text
                yield from said(text, self._position, self._time, is_users=is_users)
            case "CommandExecution":
                self._calls.pop(item.text("id"), None)
                if item.text("status") != "declined":
                    yield from self._ran(item, item.text("aggregated_output"), _is_failure(item))
            case "FileChange" | "patch_apply_end":
                self._calls.pop(item.text("id", "call_id"), None)
                if item.text("status") == "completed" or item.value("success"):
                    changes = item.part("changes")
                    paths = (path for old in changes.fields for path in (old, changes.part(old).text("move_path")))
                    yield from edited(paths, self._position, self._time)

    def _call_or_result(self, payload: Payload) -> Iterator[Turn]:
        call, tool = payload.text("call_id"), payload.text("name")
        if tool == "write_stdin":
            process = str(payload.part("arguments").value("session_id"))
            self._waits_for[call] = self._call_of_process.get(process, "")
        elif tool in (*_SHELL_TOOLS, "apply_patch"):
            self._calls[call] = payload
        elif payload.text("type").endswith("call_output") and (call := self._waits_for.pop(call, call)) in self._calls:
            yield from self._result(call, payload)

    def _result(self, call: str, payload: Payload) -> Iterator[Turn]:
        head, _, output = (payload.text("output") or _text(payload, "output")).partition("\nOutput:\n")
        if running := re.search(r"(?m)^Process running with session ID (\d+)", head):
            self._call_of_process[running[1]] = call
            return
        given = self._calls.pop(call)
        stated = re.search(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)", head)
        code = stated[1] if stated else payload.part("output").part("metadata").fields.get("exit_code")
        if code is None:
            return
        if given.text("name") != "apply_patch":
            output = output or payload.part("output").text("output")
            yield from self._ran(given.part("arguments", "input"), output, str(code) != "0")
        elif str(code) == "0":
            yield from edited(patched(given.text("input")), self._position, self._time)

    def _ran(self, given: Payload, output: str, is_failure: bool) -> Iterator[Turn]:
        words, command = given.value("command"), given.text("cmd", "command")
        if isinstance(words, list):
            is_script = len(words) > 2 and words[-2] in ("-c", "-lc", "-Command", "/c")
            command = Payload({"line": words[-1] if is_script else " ".join(map(str, words))}).text("line")
        if command:
            yield ran(command, output, self._position, self._time, has_failed=is_failure)


def _text(record: Payload, field: str) -> str:
    return "\n".join(filter(None, (part.text("text") for part in record.parts(field))))
