"""OpenAI's Codex."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memwell.clients import _codex_rollouts as rollouts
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
    Remote,
    ServerFile,
    SharedHooks,
    hook_group,
)
from memwell.clients.core.payload import Payload
from memwell.clients.core.reviews import ReviewCommand, ReviewReply, ReviewRequest
from memwell.clients.core.transcripts import Reading, Transcript, Turn, files

_MATCHERS = {"PreToolUse": "Bash|apply_patch", "PostToolUse": "^Bash$|^mcp__.*__memory_search$"}
# Codex warns about a longer timeout for this event.
_SECONDS = {"SessionEnd": 3}
# Hooks inherit Codex's environment, but a server gets only the variables that its entry names. Besides our own
# settings, these say where the models and the agents' files are, and how a download or a database is reached.
_FORWARDED = (
    *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PGPASSWORD", "PGPASSFILE", "SSL_CERT_FILE"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
)
_FEATURES_OFF_IN_REVIEW = (
    *("hooks", "shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "code_mode"),
    *("apps", "plugins", "browser_use", "computer_use", "multi_agent", "multi_agent_v2", "memories", "goals"),
    *("tool_suggest", "sleep_tool", "unbounded_connection_retries"),
)


class Codex(Client):
    name, title, program = "codex", "Codex", "codex"

    def own_folder(self, places: Places) -> Path:
        return places.folder("CODEX_HOME", ".codex")

    # Hooks

    events: Mapping[str, Kind] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "PreCompact": "compact",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    delivers = frozenset({"start", "prompt", "before_tool", "after_tool", "failure"})

    def recognises(self, payload: Payload, environ: Mapping[str, str]) -> bool:
        if transcript := payload.text("transcript_path"):
            return Path(transcript).name.startswith("rollout-")
        return bool(payload.text("turn_id"))

    def tool_event(self, event: Event, payload: Payload) -> Event:
        tool, command = payload.text("tool_name"), payload.part("tool_input").text("command")
        # A model may also send a patch through the shell.
        if (tool == "apply_patch" or command.startswith("apply_patch")) and (paths := rollouts.patched(command)):
            return event._replace(action="edit", paths=paths)
        # The event is the same whether a command failed or not. Only the transcript has its exit code.
        output = payload.text("tool_response")
        if tool == "Bash" and output and rollouts.has_failed(Path(event.transcript), payload.text("tool_use_id")):
            return event._replace(kind="failure", text=output)
        return super().tool_event(event, payload)

    # Installing

    connection_keys = ("command", "args", "env", "env_vars", "cwd", "url", "http_headers", "bearer_token_env_var")
    variable_syntax = None
    # Otherwise the first turn goes without the tools of a server that takes over a second to start. Marking our
    # server as `required` also makes Codex wait, but then no session starts at all if Memwell is gone.
    top_settings: Mapping[str, int] = {"mcp_optional_startup_grace_ms": 15_000}

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        return ServerFile(self._folder(places, in_project) / "config.toml", "mcp_servers")

    def local_entry(self, launch: Launch, in_project: bool) -> Entry:
        from memwell.settings import VARIABLES

        ours = [option.name for option in VARIABLES if not option.name.startswith("CLAUDE_")]
        names = [*ours, *_FORWARDED, *filter(None, [launch.token_variable])]
        return super().local_entry(launch, in_project) | {"env_vars": names} | _offered_at_once()

    def token_reference(self, variable: str | None) -> dict[str, str]:
        """The variable is named under `env_vars` instead."""
        return {}

    def with_additions_of(self, old: Entry, entry: Entry) -> Entry:
        named = old["env_vars"] if isinstance(old.get("env_vars"), list) else []
        return entry | {"env_vars": named + [name for name in entry["env_vars"] if name not in named]}

    def remote_entry(self, remote: Remote) -> Entry:
        entry = {"url": remote.url} | _offered_at_once()
        if headers := remote.headers(remote.token):
            entry["http_headers"] = headers
        return entry | ({"bearer_token_env_var": remote.variable} if remote.variable else {})

    def hook_file(self, places: Places, in_project: bool) -> Path:
        """Codex runs these as well as any under `[hooks]` in config.toml."""
        return self._folder(places, in_project) / "hooks.json"

    def hooks(self, command: HookCommand, places: Places) -> SharedHooks:
        def group(event: str) -> Entry:
            seconds = _SECONDS.get(event, HOOK_SECONDS)
            return hook_group(command.sh, _MATCHERS.get(event), seconds, commandWindows=command.powershell)

        return SharedHooks({event: group(event) for event in self.events})

    def guidance(self, places: Places, in_project: bool) -> Guidance:
        if not in_project:
            return Guidance(_users_rules(self.own_folder(places)))
        key = "project_doc_fallback_filenames"
        names = self._config(places, in_project).value(key) or self._config(places).value(key)
        return Guidance(_folders_rules(places.root, map(str, names) if isinstance(names, list) else ()))

    def steps_left(self, places: Places, in_project: bool) -> Iterator[str]:
        config, file = self._config(places), self.hook_file(places, in_project)
        if in_project and config.part("projects").part(*_spellings(places.root)).text("trust_level") != "trusted":
            yield "Start `codex` in this project and trust the folder. Until then Codex ignores its .codex folder."
        if config.part("features").fields.get("hooks") is False:
            yield "Codex's hooks are turned off. Remove `hooks = false` under [features] in its config.toml."
        records = config.part("hooks").part("state")
        states = [
            (records.part(*(f"{path}:{place}" for path in _spellings(file))), digest)
            for place, digest in _hooks_to_approve(file, places.system)
        ]
        if not states or any(state.text("trusted_hash") != digest for state, digest in states):
            yield "Start `codex`, type /hooks and trust Memwell's hooks. Until then Codex skips them."
        elif any(state.fields.get("enabled") is False for state, _ in states):
            yield "Some of Memwell's hooks are turned off in Codex. Start `codex`, type /hooks and turn them on."

    def _folder(self, places: Places, in_project: bool) -> Path:
        return places.root / ".codex" if in_project else self.own_folder(places)

    def _config(self, places: Places, in_project: bool = False) -> Payload:
        """Empty if it does not parse, which `init`, `doctor` and Codex itself all report."""
        import tomllib

        with suppress(OSError, ValueError):
            return Payload(tomllib.loads(self.server_file(places, in_project).path.read_text(encoding="utf-8-sig")))
        return Payload({})

    # Rule files

    def rule_files(self, own_folder: Path, folders: Sequence[Path]) -> list[Path]:
        return [_users_rules(own_folder), *map(_folders_rules, folders)]

    # Transcripts

    def transcripts(self, places: Places) -> Iterator[Transcript]:
        return files(self.name, rollouts.sessions(rollouts.saved(self.own_folder(places))))

    def transcript_of(self, places: Places, session: str, path: str) -> Transcript | None:
        folder = self.own_folder(places)
        if named := next(files(self.name, rollouts.sessions(rollouts.if_saved(folder, path))), None):
            return named
        found = (file for file in rollouts.saved(folder) if rollouts.session_of(file) == session)
        return max(files(self.name, rollouts.sessions(found)), key=lambda one: one.modified, default=None)

    def turns(self, transcript: Transcript, reading: Reading, after: int) -> Iterator[Turn]:
        return rollouts.Reader(reading).turns(transcript.path, after)

    # The review

    can_review = True

    def review_command(self, request: ReviewRequest, places: Places) -> ReviewCommand:
        """The user's config is loaded, since it names the provider. Whatever in it could act is turned off."""
        schema, instructions = request.scratch / "schema.json", request.scratch / "instructions.md"
        schema.write_text(json.dumps(_strict(request.schema)), encoding="utf-8")
        instructions.write_text(request.instructions, encoding="utf-8")
        servers = (f"{_toml(name)}={{enabled=false}}" for name in self._config(places).part("mcp_servers").fields)
        settings = [
            *(f"features.{feature}=false" for feature in _FEATURES_OFF_IN_REVIEW),
            f"mcp_servers={{{','.join(servers)}}}",
            f"model_instructions_file={_toml(str(instructions))}",
            # No setting removes apply_patch. The sandbox refuses its writes, and nobody is asked to allow them.
            "approval_policy=never",
            "web_search=disabled",
            "agents.enabled=false",
            "notify=[]",
            "project_doc_max_bytes=0",
            "skills.include_instructions=false",
            "history.persistence=none",
        ]
        provider, _, model = request.model.partition("/")
        settings += [
            f"{key}={_toml(value)}" for key, value in (("model_provider", provider), ("model", model)) if value
        ]
        arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", "--json"]
        arguments += [f"--output-schema={schema}", *(f"--config={setting}" for setting in settings), "-"]
        return ReviewCommand(arguments, request.text)

    def review_reply(self, output: str) -> ReviewReply:
        answer, failure = "", "Codex did not finish its answer."
        for line in output.split("\n"):
            record = Payload({"line": line}).part("line")
            match record.text("type"):
                case "item.completed" if record.part("item").text("type") == "agent_message":
                    answer = record.part("item").text("text")
                case "error" | "turn.failed":
                    failure = record.text("message") or record.part("error").text("message") or failure
                case "turn.completed" if answer:
                    return ReviewReply(answer)
        return ReviewReply(failure=failure)


def _offered_at_once() -> Entry:
    """By default a model has to search for a server's tools before it can call one."""
    return {"omit_tools_from": ["deferred"]}


def _users_rules(folder: Path) -> Path:
    """Here, unlike in a project, Codex passes over an empty override."""
    override = folder / "AGENTS.override.md"
    with suppress(OSError):
        if override.read_bytes().strip():
            return override
    return folder / "AGENTS.md"


def _folders_rules(folder: Path, fallbacks: Iterable[str] = ()) -> Path:
    """Codex reads only the first of these that exists."""
    names = ("AGENTS.override.md", "AGENTS.md", *(name for name in fallbacks if Path(name).name == name))
    return next((folder / name for name in names if (folder / name).is_file()), folder / "AGENTS.md")


def _spellings(path: Path) -> tuple[str, ...]:
    return str(path), os.path.realpath(path), os.path.normcase(path)


def _hooks_to_approve(file: Path, system: str) -> Iterator[tuple[str, str]]:
    """The place of each of our hooks in the file, and the hash that Codex records when the user approves it."""
    import hashlib

    try:
        events = Payload(json.loads(file.read_bytes())).part("hooks")
    except (OSError, ValueError):
        return
    for name in events.fields:
        event = re.sub(r"\B([A-Z])", r"_\1", name).lower()
        for number, group in enumerate(events.parts(name)):
            for position, handler in enumerate(group.parts("hooks")):
                command = handler.text("commandWindows", "command") if system == "win32" else handler.text("command")
                if HOOK_PROGRAM in command:
                    hashed = {"async": False, "timeout": 600} | handler.fields | {"command": command}
                    hashed.pop("commandWindows", None)
                    identity = group.fields | {"event_name": event, "hooks": [hashed]}
                    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
                    yield f"{event}:{number}:{position}", f"sha256:{digest}"


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _strict(schema: object) -> object:
    """OpenAI takes a schema only if each object requires all its properties and allows no others."""
    if isinstance(schema, list):
        return [_strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    strict = {key: _strict(value) for key, value in schema.items() if key != "default"}
    if schema.get("type") == "object":
        strict |= {"required": list(schema.get("properties", ())), "additionalProperties": False}
    return strict


CLIENT = Codex()
