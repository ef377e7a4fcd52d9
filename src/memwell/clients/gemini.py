"""Google's Gemini CLI."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.events import Event, Kind
from memwell.clients.core.installation import (
    HOOK_SECONDS,
    NO_INHERITED_PROJECT,
    Entry,
    Guidance,
    HookCommand,
    Launch,
    Places,
    ServerFile,
    SharedHooks,
    hook_group,
)
from memwell.clients.core.payload import Payload
from memwell.clients.core.reviews import ReviewCommand, ReviewReply, ReviewRequest
from memwell.clients.core.transcripts import (
    Reading,
    Transcript,
    Turn,
    edited,
    files,
    json_lines,
    ran,
    said,
    time_of,
    without_tags,
)

_SHELL, _EDITORS = "run_shell_command", ("write_file", "replace")
_TOOLS = "|".join((_SHELL, "read_file", *_EDITORS))
_MATCHERS = {"BeforeTool": f"^({_TOOLS})$", "AfterTool": f"^({_TOOLS})$|memory_search$"}
# The last lines of a failed command's result. Older versions also print a code of 0.
_FAILED = r"\nExit Code: -?[1-9]\d*(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z"
# It withholds a variable from servers, though not from hooks, if the name or the value looks like a secret.
_FORWARDED = {
    name: f"${{{name}:-}}" for name in ("MCP_MEMORY_DATABASE_URL", "MCP_MEMORY_KEY_DIR", "MCP_TRUSTED_PUBKEYS")
}
# Where it keeps the user's login, if not in the system's keychain.
_LOGIN_FILES = (
    ".gemini/oauth_creds.json",
    ".gemini/google_accounts.json",
    ".gemini/gemini-credentials.json",
    ".gemini/.env",
    ".env",
)


class Gemini(Client):
    name, title, program = "gemini", "Gemini CLI", "gemini"

    # PreCompress is left out: it fires before every request to the model, whether or not anything is compressed.
    events: Mapping[str, Kind] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before_tool",
        "AfterTool": "after_tool",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    delivers = frozenset({"start", "prompt", "after_tool", "failure"})
    connection_keys = (*Client.connection_keys, "httpUrl")
    url_key = "httpUrl"
    variable_syntax = "${%s}"
    can_review = True

    def own_folder(self, places: Places) -> Path:
        return places.folder("GEMINI_CLI_HOME", ".") / ".gemini"

    def recognises(self, payload: Payload, environ: Mapping[str, str]) -> bool:
        name, session = payload.text("hook_event_name"), payload.text("session_id")
        is_its_own = name in ("BeforeAgent", "AfterAgent", "BeforeTool", "AfterTool", "PreCompress")
        return is_its_own or (bool(session) and environ.get("GEMINI_SESSION_ID") == session)

    def event(self, payload: Payload) -> Event | None:
        # Run without a terminal, it puts what the start hooks said in front of the prompt.
        event = super().event(payload)
        return event._replace(text=_spoken(event.text)) if event and event.kind == "prompt" else event

    def tool_event(self, event: Event, payload: Payload) -> Event:
        event = super().tool_event(event, payload)
        output = _unwrapped(_text(payload.part("tool_response").value("llmContent")))
        if event.action == "search":
            return event._replace(result=output)
        if event.action != "command":
            return event
        if folder := payload.part("tool_input").text("dir_path"):
            event = event._replace(cwd=str(Path(event.cwd, folder)))
        failure = _failure(output)
        return event if failure is None else event._replace(kind="failure", text=failure)

    def hold_reply(self, event: Event, text: str) -> dict[str, object]:
        return {"decision": "deny", "reason": text}

    def server_variables(self, in_project: bool) -> dict[str, str]:
        return dict(NO_INHERITED_PROJECT)

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        return ServerFile(self.hook_file(places, in_project))

    def local_entry(self, launch: Launch, in_project: bool) -> Entry:
        return super().local_entry(launch._replace(env={**_FORWARDED, **launch.env}), in_project)

    def token_reference(self, variable: str | None) -> dict[str, str]:
        return {variable: f"${{{variable}:-}}"} if variable else {}

    def launch_of(self, entry: Entry) -> Launch:
        words, env, _ = super().launch_of(entry)
        return Launch(words, {name: value for name, value in env.items() if _FORWARDED.get(name) != value})

    def hook_file(self, places: Places, in_project: bool) -> Path:
        return (places.root / ".gemini" if in_project else self.own_folder(places)) / "settings.json"

    def hooks(self, command: HookCommand, places: Places) -> SharedHooks:
        line = command.powershell if places.system == "win32" else command.sh
        milliseconds = HOOK_SECONDS * 1000
        fields: Entry = {"name": "memwell"}
        # Hooks lose the token too, where the user has turned on the redaction of variables, and in GitHub Actions.
        if env := self.token_reference(command.token_variable):
            fields["env"] = env
        return SharedHooks(
            {event: hook_group(line, _MATCHERS.get(event), milliseconds, **fields) for event in self.events}
        )

    def guidance(self, places: Places, in_project: bool) -> Guidance:
        folder = places.root if in_project else self.own_folder(places)
        names = _context_names(self.own_folder(places), [places.root] if in_project else [])
        return Guidance(folder / next((name for name in names if (folder / name).is_file()), names[0]))

    def steps_left(self, places: Places, in_project: bool) -> Iterator[str]:
        settings = _settings(self.hook_file(places, False))
        if not self._trusts_folder(places, settings):
            yield (
                f"Gemini CLI does not trust {places.root}, and runs neither servers nor hooks in such a folder. "
                'Start `gemini` there and choose "Trust folder", or change an earlier choice with /permissions.'
            )
        switches = (_settings(self.hook_file(places, True)).part("hooksConfig"), settings.part("hooksConfig"))
        if not next((one.fields["enabled"] for one in switches if "enabled" in one.fields), True):
            yield "Gemini CLI's hooks are turned off. Set hooksConfig.enabled to true in its settings.json."

    def _trusts_folder(self, places: Places, settings: Payload) -> bool:
        if (forced := places.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
            return forced == "true"
        if settings.part("security").part("folderTrust").fields.get("enabled") is False:
            return True
        file = places.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or self.own_folder(places) / "trustedFolders.json"
        rules = _settings(Path(file)).fields
        for path in sorted(rules, key=len, reverse=True):
            folder = Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)
            # It may write paths in lower case, where the file system ignores case.
            with suppress(OSError, ValueError):
                if any(map(folder.samefile, (places.root.resolve(), *places.root.resolve().parents))):
                    return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
        return False

    def rule_files(self, own_folder: Path, folders: Sequence[Path]) -> list[Path]:
        names = _context_names(own_folder, folders[-1:])
        return [folder / name for folder in (own_folder, *folders) for name in names]

    def transcripts(self, places: Places) -> Iterator[Transcript]:
        return self._saved(places, "")

    def transcript_of(self, places: Places, session: str, path: str) -> Transcript | None:
        # A file's name ends in the first eight characters of its session's id.
        named = Path(path).resolve() if path else None
        found = list(self._saved(places, named.stem[-8:] if named else session[:8]))
        if own := next((one for one in found if one.path.resolve() == named), None):
            return own
        found = [one for one in self._saved(places, session[:8]) if one.session == session]
        return max(found, key=lambda one: one.modified, default=None)

    def _saved(self, places: Places, ending: str) -> Iterator[Transcript]:
        """Resuming an old session copies it to a .jsonl file, and upgrading copies it to a folder with a marker."""
        pattern = re.sub(r"[^\w-]", "?", ending)
        paths = (self.own_folder(places) / "tmp").glob(f"*/chats/session-*{pattern}.json*")
        ranked = sorted(paths, key=lambda path: (path.suffix, (path.parents[1] / ".project_root").exists()))
        latest = {path.stem: path for path in ranked if path.suffix in (".json", ".jsonl")}
        return files(self.name, ((session, path) for path in latest.values() if (session := _main_session(path))))

    def turns(self, transcript: Transcript, reading: Reading, after: int) -> Iterator[Turn]:
        """The whole file is read each time, since a later line may repeat or withdraw any earlier message."""
        reading.folder = _project_folder(transcript.path.parent.parent)
        history = _History(reading)
        if transcript.path.suffix == ".jsonl":
            for position, record in json_lines(transcript.path, reading):
                history.apply(record, position)
            return iter(history.turns())
        # This format is rewritten as it grows, so its turns are numbered.
        try:
            record = Payload(json.loads(transcript.path.read_bytes().decode("utf-8-sig", errors="replace")))
        except (ValueError, RecursionError):
            reading.broken += 1
            return iter(())
        reading.records += 1
        if record.text("kind") != "subagent":
            history.apply(record, 0)
        return (turn._replace(position=number) for number, turn in enumerate(history.turns(), 1))

    def review_command(self, request: ReviewRequest, places: Places) -> ReviewCommand:
        """No flag turns off hooks or the saved session, so it gets a home that holds nothing but the user's login."""
        own, home = self.own_folder(places), request.scratch / "home"
        (home / ".gemini").mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in _LOGIN_FILES:
            if (login := own.parent / name).is_file():
                # Making a link on Windows takes a privilege.
                if places.system == "win32":
                    (home / name).write_bytes(login.read_bytes())
                else:
                    (home / name).symlink_to(login)
        users = _settings(own / "settings.json")
        settings = {key: users.part(key).fields for key in ("model", "privacy", "billing")} | {
            "security": {"auth": users.part("security").part("auth").fields},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "advanced": {"ignoreLocalEnv": True},
            # Google's API rejects an empty list of tools. This one, under both its names, only sets a heading.
            "tools": {"core": ["UpdateTopicTool", "update_topic"]},
            "hooksConfig": {"enabled": False},
            "skills": {"enabled": False},
        }
        (home / ".gemini/settings.json").write_text(json.dumps(settings), encoding="utf-8")
        instructions = request.scratch / "instructions.md"
        form = f"Answer with nothing but one JSON object that fits this schema:\n{json.dumps(request.schema)}"
        instructions.write_text(f"{request.instructions}\n\n{form}", encoding="utf-8")
        return ReviewCommand(
            # These also cover the servers and extensions that an administrator has set up.
            ["--output-format", "json", "--extensions", "none", "--allowed-mcp-server-names", "none"],
            # A text that begins with a slash would be taken for a command.
            f"The session:\n\n{request.text}",
            {"GEMINI_CLI_HOME": str(home), "GEMINI_SYSTEM_MD": str(instructions), "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        )

    def review_reply(self, output: str) -> ReviewReply:
        # Notices, such as about the login, may come before the object.
        for start in re.finditer(r"(?m)^\{", output):
            with suppress(ValueError, RecursionError):
                reply = Payload(json.JSONDecoder().raw_decode(output, start.start())[0])
                if reply.value("error"):
                    return ReviewReply(failure=reply.part("error").text("message") or "Gemini CLI reported an error.")
                if answer := reply.text("response"):
                    return ReviewReply(answer)
        return ReviewReply(failure="Gemini CLI printed no answer.")


class _History:
    """The turns of a transcript. A message is written again as it grows, and each turn keeps its first position."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        # By message, and then by tool call. What was said is under the empty name.
        self._messages: dict[str, dict[str, Turn]] = {}
        # The messages that are new since the last `$set`, which follows everything that is really said.
        self._unconfirmed: list[str] = []

    def turns(self) -> list[Turn]:
        every = (turn for message in self._messages.values() for turn in message.values())
        return sorted(every, key=lambda turn: turn.position)

    def apply(self, record: Payload, position: int) -> None:
        if record.text("id"):
            self._add(record, position)
            return
        if target := record.text("$rewindTo"):
            ids = list(self._messages)
            for dropped in ids[ids.index(target) if target in ids else 0 :]:
                del self._messages[dropped]
        elif "$patch" in record.fields:
            # A patch shortens what the model is sent, and does not change what happened. But compressing first writes
            # a summary and the messages that it keeps, under new ids.
            for copy in self._unconfirmed if record.part("$patch").value("removeIds") else ():
                self._messages.get(copy, {}).pop("", None)
        elif "$set" in record.fields:
            self._add_checkpoint(record.part("$set").parts("messages"), position)
            self._unconfirmed.clear()
        elif record.text("sessionId"):
            for message in record.parts("messages"):
                self._add(message, position)
        else:
            return
        # Only messages show whether the format is still understood.
        self._reading.records += len(record.parts("messages")) - 1

    def _add_checkpoint(self, messages: Sequence[Payload], position: int) -> None:
        """Some versions write the whole history again, partly under new ids."""
        known = {turn.text for turn in self.turns()} if messages else set()
        for message in messages:
            if message.text("id") not in self._messages and _words(message) not in known:
                self._add(message, position)

    def _add(self, message: Payload, position: int) -> None:
        if message.text("type") not in ("user", "gemini", "info", "warning", "error"):
            return
        self._reading.known += 1
        name = message.text("id") or str(len(self._messages))
        if name not in self._messages:
            self._unconfirmed.append(name)
        turns = self._messages.setdefault(name, {})
        self._reading.model = message.text("model") or self._reading.model
        for key, turn in _turns_of(message, position):
            turns[key] = turn._replace(position=turns.get(key, turn).position)


def _turns_of(message: Payload, position: int) -> Iterator[tuple[str, Turn]]:
    kind, time = message.text("type"), time_of(message.text("timestamp"))
    if kind in ("user", "gemini"):
        yield from (("", turn) for turn in said(_words(message), position, time, is_users=kind == "user"))
    for number, call in enumerate(message.parts("toolCalls")):
        when = time_of(call.text("timestamp")) or time
        yield from ((call.text("id") or str(number), turn) for turn in _deed(call, position, when))


def _deed(call: Payload, position: int, time: int | None) -> Iterable[Turn]:
    """Nothing for a call that was refused or cancelled. A command that failed still has the status `success`."""
    tool, given, is_done = call.text("name"), call.part("args"), call.text("status") == "success"
    if tool in _EDITORS and is_done:
        return edited([given.text("file_path")], position, time)
    if tool == _SHELL and (command := given.text("command")):
        responses = (part.part("functionResponse").part("response") for part in call.parts("result"))
        failure = _failure(_unwrapped(next((text for one in responses if (text := one.text("output", "error"))), "")))
        if is_done or failure is not None:
            return [ran(command, failure or "", position, time, has_failed=failure is not None)]
    return ()


def _words(message: Payload) -> str:
    """Where the client has expanded a command or a file's name, `displayContent` is what the user typed."""
    return _spoken(_text(message.value("displayContent", "content")))


def _spoken(text: str) -> str:
    text = text.partition("--- Content from referenced files ---")[0]
    return without_tags(text, "hook_context|session_context|state_snapshot").strip()


def _text(content: object) -> str:
    """Content is a text, a part, or a list of either."""
    if isinstance(content, list):
        return "\n".join(filter(None, (_text(part) for part in content if not isinstance(part, list))))
    part = Payload(content if isinstance(content, dict) else {"text": content})
    return "" if part.value("thought") else part.text("text")


def _unwrapped(output: str) -> str:
    """A tool's result without the tags around it, and without what hooks added."""
    return re.sub(r"</?untrusted_context\b[^<>]*+>", "", without_tags(output, "hook_context")).strip()


def _failure(result: str) -> str | None:
    """What a command printed, or None if it did not fail."""
    ending = re.search(_FAILED, result)
    return result[: ending.start()].removeprefix("Output: ") if ending else None


def _settings(file: Path) -> Payload:
    """Empty if the file is missing or broken. Its JSON may have comments."""
    with suppress(OSError, ValueError, RecursionError):
        text = file.read_bytes().decode("utf-8-sig", errors="replace")
        return Payload(json.loads(re.sub(r'(?s)("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/', r"\1", text)))
    return Payload({})


def _context_names(own_folder: Path, projects: Sequence[Path]) -> list[str]:
    """The names of its rule files. A project's setting replaces the user's, and GEMINI.md is loaded in any case."""
    folders = (*(project / ".gemini" for project in projects), own_folder)
    values = (_settings(folder / "settings.json").part("context").value("fileName") for folder in folders)
    value = next(filter(None, values), [])
    names = [name.strip() for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)]
    # A repository's settings must not make `init` write outside it.
    within = [name for name in names if name and not Path(name).anchor and ".." not in Path(name).parts]
    return list(dict.fromkeys([*within, "GEMINI.md"]))


def _main_session(path: Path) -> str | None:
    """The id of the file's session, or None if that is a subagent's."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                head = stream.read(500).decode(errors="replace")
            named = re.search(r'"sessionId":\s*"([^"]+)"', head)
            return None if re.search(r'"kind":\s*"subagent"', head) else named[1] if named else path.stem
    return None


def _project_folder(folder: Path) -> str:
    """Older versions left no marker, and named the folder by a hash of the project's path."""
    from hashlib import sha256

    with suppress(OSError):
        return (folder / ".project_root").read_bytes().decode("utf-8-sig", errors="replace").strip()
    for project, slug in _settings(folder.parent.parent / "projects.json").part("projects").fields.items():
        if folder.name in (slug, sha256(project.encode(errors="replace")).hexdigest()):
            return project
    return ""


CLIENT = Gemini()
