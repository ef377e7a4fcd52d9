"""The agent in Visual Studio Code."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memwell.clients.claude import CLIENT as CLAUDE_CODE
from memwell.clients.copilot import CLIENT as COPILOT
from memwell.clients.core.events import Action, Event
from memwell.clients.core.github import GitHubAgent
from memwell.clients.core.installation import NO_INHERITED_PROJECT, Places, ServerFile
from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import Reading, Transcript, Turn, files

_TRANSCRIPTS = "GitHub.copilot-chat/transcripts"
_EDITING_TOOLS = (
    "apply_patch",
    "create_file",
    "edit_notebook_file",
    "editfiles",
    "insert_edit_into_file",
    "multi_replace_string_in_file",
    "replace_string_in_file",
)


class VSCode(GitHubAgent):
    name, title, program = "vscode", "VS Code", "code"

    # Its documentation gives a prompt's hook no way to add context, so those notes come with the next tool call.
    delivers = frozenset({"start", "before_tool", "after_tool", "failure"})
    runs_hooks_of = ("copilot", "claude")
    actions: Mapping[str, Action] = {
        "run_in_terminal": "command",
        "read_file": "read",
        **dict.fromkeys(_EDITING_TOOLS, "edit"),
    }
    exit_line = r"(?m)^Command exited with code (-?\d{1,10})\s*$"

    def own_folder(self, places: Places) -> Path:
        return places.app_folder / "Code/User"

    def copilot_folder(self, places: Places) -> Path:
        return places.home / ".copilot"

    def recognises(self, payload: Payload, environ: Mapping[str, str]) -> bool:
        """Its variables tell nothing, since any agent in its terminal has them."""
        if transcript := payload.text("transcript_path"):
            return "github.copilot-chat" in transcript.lower()
        return "timestamp" in payload.fields and not COPILOT.recognises(payload, environ)

    def hook_files_run(self, places: Places) -> list[Path]:
        return [*super().hook_files_run(places), *CLAUDE_CODE.hook_files_run(places._replace(environ={}))]

    def hold_reply(self, event: Event, text: str) -> dict[str, object]:
        """The reason is shown to the user, and the context to the model."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text, "additionalContext": text}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}

    def server_variables(self, in_project: bool) -> dict[str, str]:
        return dict(NO_INHERITED_PROJECT)

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        return ServerFile((places.root / ".vscode" if in_project else self.own_folder(places)) / "mcp.json", "servers")

    def rule_files(self, own_folder: Path, folders: Sequence[Path]) -> list[Path]:
        return [root / name for root in folders[:1] for name in (".github/copilot-instructions.md", "AGENTS.md")]

    def transcripts(self, places: Places) -> Iterator[Transcript]:
        return self._saved(places, "*")

    def transcript_of(self, places: Places, session: str, path: str) -> Transcript | None:
        if not re.fullmatch(r"[\w-]+", session):
            return None
        file = Path(path).resolve()
        if file.stem == session and file.is_relative_to((self.own_folder(places) / "workspaceStorage").resolve()):
            return next(files(self.name, [(session, Path(path))]), None)
        return max(self._saved(places, session), key=lambda one: one.modified, default=None)

    def _saved(self, places: Places, session: str) -> Iterator[Transcript]:
        found = self.own_folder(places).glob(f"workspaceStorage/*/{_TRANSCRIPTS}/{session}.jsonl")
        return files(self.name, ((path.stem, path) for path in found))

    def turns(self, transcript: Transcript, reading: Reading, after: int) -> Iterator[Turn]:
        reading.folder = _workspace_folder(transcript.path.parent.parent.parent / "workspace.json")
        return super().turns(transcript, reading, after)


def _workspace_folder(file: Path) -> str:
    """The transcript does not always name its folder. This is empty for a remote workspace, or one of many folders."""
    from urllib.request import url2pathname

    with suppress(OSError, ValueError):
        address = Payload(json.loads(file.read_bytes())).text("folder")
        if address.startswith("file:///"):
            return url2pathname(address.removeprefix("file://").replace("%3A", ":"))
    return ""


CLIENT = VSCode()
