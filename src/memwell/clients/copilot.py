"""GitHub Copilot CLI."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memwell.clients.claude import CLIENT as CLAUDE_CODE
from memwell.clients.core.events import Action, Event
from memwell.clients.core.github import GitHubAgent
from memwell.clients.core.installation import HOOK_PROGRAM, NO_INHERITED_PROJECT, Entry, Launch, Places, ServerFile
from memwell.clients.core.payload import Payload
from memwell.clients.core.reviews import ReviewCommand, ReviewReply, ReviewRequest
from memwell.clients.core.transcripts import Transcript, files

_TRANSCRIPT = "events.jsonl"
_PROVIDERS = "COPILOT_PROVIDERS_CONFIG"
_REVIEW_FLAGS = (
    # The list has to name something, and no tool has this name.
    "--available-tools=none",
    "--disable-builtin-mcps",
    "--no-custom-instructions",
    "--no-ask-user",
    "--no-auto-update",
    "--no-remote-export",
    "--output-format=json",
)


class Copilot(GitHubAgent):
    name, title, program = "copilot", "Copilot CLI", "copilot"

    delivers = frozenset({"start", "prompt", "before_tool", "after_tool", "failure"})
    runs_hooks_of = ("claude",)
    # Hooks are given Claude Code's names for the tools, and transcripts have Copilot's own.
    actions: Mapping[str, Action] = {
        **dict.fromkeys(("bash", "powershell"), "command"),
        **dict.fromkeys(("read", "view"), "read"),
        **dict.fromkeys(("edit", "write", "create", "apply_patch", "str_replace_editor"), "edit"),
    }
    exit_line = r"<[^<>\n]*with exit code (-?\d{1,10})>"
    variable_syntax = "${%s}"
    can_review = True

    def own_folder(self, places: Places) -> Path:
        return places.folder("COPILOT_HOME", ".copilot")

    def copilot_folder(self, places: Places) -> Path:
        return self.own_folder(places)

    def recognises(self, payload: Payload, environ: Mapping[str, str]) -> bool:
        """An agent that is started from Copilot's shell inherits the variables, but names a transcript of its own."""
        transcript = payload.text("transcript_path")
        has_variables = "COPILOT_CLI" in environ or "COPILOT_PROJECT_DIR" in environ
        return "timestamp" in payload.fields and (transcript.endswith(_TRANSCRIPT) if transcript else has_variables)

    def hook_files_run(self, places: Places) -> list[Path]:
        return [*super().hook_files_run(places), *_claude_files(places)]

    def context_reply(self, event: Event, text: str) -> dict[str, object]:
        return {"additionalContext": text}

    def server_variables(self, in_project: bool) -> dict[str, str]:
        # A project's entry is also Claude Code's, which needs the variable.
        return {} if in_project else dict(NO_INHERITED_PROJECT)

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        return ServerFile(places.root / ".mcp.json" if in_project else self.own_folder(places) / "mcp-config.json")

    def local_entry(self, launch: Launch, in_project: bool) -> Entry:
        """A project has one entry for Copilot CLI and Claude Code, since they read the same file."""
        return CLAUDE_CODE.local_entry(launch, True) if in_project else super().local_entry(launch, False)

    def steps_left(self, places: Places, in_project: bool) -> Iterator[str]:
        if in_project and not _is_trusted(places.root, _state(self.own_folder(places))):
            yield "Copilot CLI uses a project's hooks and server only once you trust the folder. It asks at its start."
        for file in _claude_files(places):
            if places.root != places.home and _has_bare_hook(file):
                yield (
                    f"Copilot CLI refuses every tool call on a machine where the {HOOK_PROGRAM} in {file} is missing. "
                    "Add `; exit 0` to the end of those commands, or remove them."
                )

    def rule_files(self, own_folder: Path, folders: Sequence[Path]) -> list[Path]:
        names = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
        return [own_folder / "copilot-instructions.md", *(root / name for root in folders[:1] for name in names)]

    def transcripts(self, places: Places) -> Iterator[Transcript]:
        found = self.own_folder(places).glob(f"session-state/*/{_TRANSCRIPT}")
        return files(self.name, ((path.parent.name, path) for path in found))

    def transcript_of(self, places: Places, session: str, path: str) -> Transcript | None:
        """Most events name no transcript, so it is found by the session's id."""
        if not re.fullmatch(r"[\w-]+", session):
            return None
        file = self.own_folder(places) / "session-state" / session / _TRANSCRIPT
        return next(files(self.name, [(session, file)]), None)

    def review_command(self, request: ReviewRequest, places: Places) -> ReviewCommand:
        """No flag turns off hooks, servers or saving the session, so it gets a settings folder with only the login."""
        folder = request.scratch / "copilot"
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / "config.json").write_text(json.dumps(_login(self.own_folder(places))), encoding="utf-8")
        (folder / "settings.json").write_text('{"disableAllHooks": true}', encoding="utf-8")
        variables = {"COPILOT_HOME": str(folder), "COPILOT_ALLOW_ALL": "false"}
        # Without the user's own providers, a session with a local model would be sent to GitHub.
        providers = self.own_folder(places) / "providers.json"
        if providers.exists() and not places.environ.get(_PROVIDERS):
            variables[_PROVIDERS] = str(providers)
        form = f"Answer with one JSON object that follows this schema, and nothing else:\n{json.dumps(request.schema)}"
        return ReviewCommand(
            [*_REVIEW_FLAGS, *([f"--model={request.model}"] if request.model else [])],
            f"{request.instructions}\n\n{form}\n\n{request.text}",
            variables,
        )

    def review_reply(self, output: str) -> ReviewReply:
        reply = ReviewReply(failure="Copilot CLI gave no answer.")
        for line in output.split("\n"):
            with suppress(ValueError):
                record = Payload(json.loads(line))
                kind, data = record.text("type"), record.part("data")
                if kind == "assistant.message" and data.text("content"):
                    reply = ReviewReply(data.text("content"))
                elif kind == "session.error":
                    reply = ReviewReply(failure=data.text("message") or "Copilot CLI reported an error.")
        return reply


def _claude_files(places: Places) -> list[Path]:
    """It runs the hooks that a project has for Claude Code, but not the user's."""
    return [places.root / ".claude" / name for name in ("settings.json", "settings.local.json")]


def _has_bare_hook(file: Path) -> bool:
    with suppress(OSError):
        return bool(re.search(rf"""{HOOK_PROGRAM}(\.exe)?(\\"|')?"\s*[,}}]""", file.read_text("utf-8", "replace")))
    return False


def _state(folder: Path) -> Payload:
    """What Copilot CLI keeps for itself, in a file that begins with lines of comment."""
    with suppress(OSError, ValueError):
        return Payload(json.loads(re.sub(r"(?m)^\s*//.*", "", (folder / "config.json").read_text("utf-8-sig"))))
    return Payload({})


def _is_trusted(root: Path, state: Payload) -> bool:
    folders = state.value("trustedFolders", "trusted_folders")
    return isinstance(folders, list) and any(root.is_relative_to(str(folder)) for folder in folders)


def _login(folder: Path) -> dict[str, object]:
    """Who is logged in, and their token if the machine has no keychain."""
    return {key: value for key, value in _state(folder).fields.items() if re.search("(?i)logged_?in|token", key)}


CLIENT = Copilot()
