"""What a client sends to a hook. Cursor, Codex and VS Code run these hooks too, each with its own spellings."""

import json
import os
from pathlib import Path
from typing import Any

from memwell.errors import InvalidInput
from memwell.text.unicode import replace_lone_surrogates

MOST_BYTES = 16_000_000

_EVENT_ALIASES = {"BeforeSubmitPrompt": "UserPromptSubmit"}


class Payload:
    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        event = self.text("hook_event_name", "hookEventName")[:60]
        event = event[:1].upper() + event[1:]
        self.event = _EVENT_ALIASES.get(event, event)
        self.session = self.text("session_id", "sessionId", "conversation_id")[:200]
        self.transcript = self.text("transcript_path", "transcriptPath")
        self.tool = self.text("tool_name", "toolName")

    def value(self, *names: str) -> object:
        """The first of these fields that is not empty."""
        for name in names:
            if self._fields.get(name):
                return self._fields[name]
        return None

    def text(self, *names: str) -> str:
        value = self.value(*names)
        return replace_lone_surrogates(value) if isinstance(value, str) else ""

    @property
    def is_from_another_client(self) -> bool:
        """Whether it has a field that Cursor, VS Code or Codex sends, and Claude Code does not."""
        return bool(self.value("cursor_version", "hookEventName", "turn_id"))

    @property
    def tool_input(self) -> "Payload":
        value = self.value("tool_input", "toolInput")
        if isinstance(value, str) and value.startswith("{"):
            value = json.loads(value)
        return Payload(value if isinstance(value, dict) else {})

    @property
    def cwd(self) -> Path | None:
        roots = self.value("workspace_roots")
        folder = self.text("cwd")
        if not folder and isinstance(roots, list) and isinstance(roots[0], str):
            folder = roots[0]
        return Path(folder) if folder else None


def read_payload(descriptor: int) -> Payload:
    """Read until the JSON is whole, since a client may leave the stream open."""
    data = bytearray()
    while piece := os.read(descriptor, 1_048_576):
        data += piece
        if len(data) > MOST_BYTES:
            raise InvalidInput(f"The input was larger than {MOST_BYTES} bytes, and was ignored.")
        if piece.rstrip().endswith(b"}"):
            try:
                fields = json.loads(data)
            except (ValueError, RecursionError):
                continue
            return Payload(fields)
    raise InvalidInput("The input was not one whole JSON object." if data else "The input was empty.")
