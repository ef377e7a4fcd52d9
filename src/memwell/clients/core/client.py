"""The description of a client. The defaults follow Claude Code's conventions, which most clients have adopted."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from memwell.clients.core.events import Action, Event, Kind
from memwell.clients.core.installation import (
    Entry,
    Guidance,
    HookCommand,
    Launch,
    Places,
    Remote,
    ServerFile,
    SharedHooks,
)
from memwell.clients.core.payload import Payload
from memwell.clients.core.reviews import ReviewCommand, ReviewReply, ReviewRequest
from memwell.clients.core.rules import LoadedRules, RulePlaces, load_within
from memwell.clients.core.transcripts import Reading, Transcript, Turn

_WRITING_WORDS = ("edit", "write", "replace", "create", "patch", "insert", "delete")


class Client:
    # What `--client` calls it, and what people do.
    name: str
    title: str
    # Its command, if it has one.
    program: str | None = None

    def own_folder(self, places: Places) -> Path:
        """Where it keeps the user's settings."""
        raise NotImplementedError

    # Hooks

    # Its names for the events that Memwell handles.
    events: Mapping[str, Kind] = {}
    # The events at which the model is shown a hook's text. Before a tool, every client can also hold the call back.
    delivers: frozenset[Kind] = frozenset()
    # The clients whose hook files it runs as well as its own.
    runs_hooks_of: Sequence[str] = ()

    def recognises(self, payload: Payload, environ: Mapping[str, str]) -> bool:
        """Whether this client sent the payload. It is asked only about the hooks of `runs_hooks_of`, and bare ones."""
        return False

    def hook_files_run(self, places: Places) -> list[Path]:
        """Every hook file that it runs, its own first. Of Memwell's hooks in them, only the first file's answer."""
        return [file for in_project in (False, True) if (file := self.hook_file(places, in_project))]

    def event(self, payload: Payload) -> Event | None:
        """None for an event that Memwell does not handle."""
        name = payload.text("hook_event_name", "hookEventName")
        if (kind := self.events.get(name)) is None:
            return None
        event = Event(
            kind,
            name,
            payload.text("session_id", "sessionId", "conversation_id")[:200],
            payload.text("agent_id")[:200],
            payload.text("cwd"),
            payload.text("transcript_path", "transcriptPath"),
        )
        match kind:
            case "start":
                return event._replace(is_reset=payload.text("source") in ("compact", "clear"))
            case "prompt":
                return event._replace(text=payload.text("prompt"))
            case "failure":
                return event._replace(text=payload.text("error", "error_message"))
            case "before_tool" | "after_tool":
                return self.tool_event(event, payload)
        return event

    def tool_event(self, event: Event, payload: Payload) -> Event:
        """Add what the tool call is about. Where a failed command has no event of its own, this tells the two apart."""
        tool, given = payload.text("tool_name", "toolName"), payload.part("tool_input", "toolInput")
        if tool.endswith("memory_search"):
            result = payload.value("tool_response", "toolResponse", "tool_output")
            return event._replace(action="search", arguments=given.fields, result=result)
        if path := given.text("file_path", "filePath", "notebook_path", "path"):
            action: Action = "edit" if any(word in tool.lower() for word in _WRITING_WORDS) else "read"
            return event._replace(action=action, paths=(path,))
        if command := given.text("command"):
            return event._replace(action="command", text=command)
        return event

    def context_reply(self, event: Event, text: str) -> dict[str, object]:
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}

    def hold_reply(self, event: Event, text: str) -> dict[str, object]:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}

    # Installing. None means that the client has no such place in that scope.

    # The keys of a server's entry that say how to reach it. Its other keys, such as a timeout, are the user's.
    connection_keys: Sequence[str] = ("type", "command", "args", "env", "cwd", "url", "headers")
    has_entry_type = False
    # None if it takes a remote server only through its own interface.
    url_key: str | None = "url"
    # How its settings refer to an environment variable, if they can.
    variable_syntax: str | None = "${env:%s}"
    # Whether a variable of the user's can reach its server at all.
    passes_on_variables = True
    # The tool set that it gets unless the user chooses one.
    default_tools: str | None = None
    # What its server file, if that is TOML, needs at the top. A value that the user has set is left alone.
    top_settings: Mapping[str, int] = {}

    def server_file(self, places: Places, in_project: bool) -> ServerFile | None:
        raise NotImplementedError

    def server_variables(self, in_project: bool) -> dict[str, str]:
        """Variables that its server needs because of the way in which this client starts it."""
        return {}

    def local_entry(self, launch: Launch, in_project: bool) -> Entry:
        entry: Entry = {"type": "stdio"} if self.has_entry_type else {}
        entry |= {"command": launch.words[0], "args": list(launch.words[1:])}
        env = dict(launch.env) | self.token_reference(launch.token_variable)
        return entry | {"env": env} if env else entry

    def token_reference(self, variable: str | None) -> dict[str, str]:
        """What an entry's `env` needs for the variable to reach the server. It never holds the token itself."""
        syntax = self.variable_syntax if self.passes_on_variables else None
        return {variable: syntax % variable} if variable and syntax else {}

    def with_additions_of(self, old: Entry, entry: Entry) -> Entry:
        """A new local entry, with what the user had added within the `connection_keys` of the old one."""
        return entry

    def launch_of(self, entry: Entry) -> Launch:
        """The reverse of `local_entry`, for an entry that anyone may have written."""
        arguments, env = entry.get("args"), entry.get("env")
        words = [entry.get("command", ""), *(arguments if isinstance(arguments, list) else ())]
        return Launch([str(word) for word in words], env if isinstance(env, dict) else {})

    def remote_entry(self, remote: Remote) -> Entry:
        assert self.url_key
        entry: Entry = {"type": "http"} if self.has_entry_type else {}
        entry[self.url_key] = remote.url
        reference = self.variable_syntax % remote.variable if remote.variable and self.variable_syntax else None
        headers = remote.headers(remote.token or reference)
        return entry | {"headers": headers} if headers else entry

    def hook_file(self, places: Places, in_project: bool) -> Path | None:
        return None

    def hooks(self, command: HookCommand, places: Places) -> SharedHooks | str:
        """What goes into `hook_file`. A text is the whole of a file that is Memwell's alone."""
        raise NotImplementedError

    def guidance(self, places: Places, in_project: bool) -> Guidance | None:
        """This is never a new file that would make the client stop reading another."""
        return None

    def steps_left(self, places: Places, in_project: bool) -> Iterator[str]:
        """What the user still has to do before an installed Memwell works, such as approving its hooks."""
        return iter(())

    # Rule files

    # How much of the project's rule files it loads.
    rule_bytes = 32_768

    def rule_files(self, own_folder: Path, folders: Sequence[Path]) -> list[Path]:
        """The files that it surely loads. `folders` go from the project's root down to the working folder."""
        return [folder / "AGENTS.md" for folder in folders]

    def loaded_rules(self, places: RulePlaces) -> LoadedRules:
        """For a client that does more than read `rule_files` in turn."""
        return load_within(self.rule_files(places.own_folder, places.from_root_down), self.rule_bytes)

    # Transcripts

    def transcripts(self, places: Places) -> Iterator[Transcript]:
        """The sessions that it has saved for this user, without those of subagents."""
        return iter(())

    def transcript_of(self, places: Places, session: str, path: str) -> Transcript | None:
        """The transcript that an event means. Its `path` is believed only if it is one of the client's own files."""
        named = Path(path).resolve() if path else None
        found = (one for one in self.transcripts(places) if one.session == session or one.path.resolve() == named)
        return max(found, key=lambda one: one.modified, default=None)

    def turns(self, transcript: Transcript, reading: Reading, after: int) -> Iterator[Turn]:
        """It may begin before `after`, and passes over what it does not know. Callers use `read`."""
        return iter(())

    def read(self, transcript: Transcript, reading: Reading, after: int = 0) -> Iterator[Turn]:
        """The turns with positions above `after`. Raises OSError or StorageError if the transcript cannot be opened."""
        return (turn for turn in self.turns(transcript, reading, after) if turn.position > after)

    # The review

    can_review = False

    def review_command(self, request: ReviewRequest, places: Places) -> ReviewCommand:
        raise NotImplementedError

    def review_reply(self, output: str) -> ReviewReply:
        """Read what the command printed."""
        return ReviewReply(output)
