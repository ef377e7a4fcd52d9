"""Claude Code's settings: finding Memwell's plugin, server and hooks in them, and adding or removing the hooks."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memwell.agents.hooks.registration import MATCHERS, PROGRAM
from memwell.agents.setup import clients, files, jsonc
from memwell.agents.setup.clients import SERVER, Entry
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Part
from memwell.errors import InvalidInput
from memwell.settings import SettingsSource

# The hook stops itself sooner than this. Without a timeout, Claude Code gives SessionEnd only 1.5 seconds.
_TIMEOUT_SECONDS = 10
_MEMWELL_HOOK = re.compile(rf"""(^|[/\\"']){PROGRAM}(\.exe)?["']?\s*$""", re.IGNORECASE)
_PREDECESSOR_HOOK = re.compile("memory-(session-start|user-prompt|post-search|pre-compact|stop|session-end)")


class Handler(NamedTuple):
    """One hook command, and where it stands in a settings file."""

    event: str
    group: int
    position: int
    matcher: object
    command: str


def settings_files(machine: Machine, in_project: bool = True) -> list[Path]:
    """The settings files in order of precedence, the lowest first."""
    project = machine.claude_folder(True)
    shared = [project / "settings.json", project / "settings.local.json"] if in_project else []
    return list(dict.fromkeys([machine.claude_folder(False) / "settings.json", *shared]))


def readable(path: Path) -> dict[str, Any]:
    """A file that cannot be parsed counts as empty, as it does for Claude Code."""
    with suppress(InvalidInput):
        return files.read_object(path)
    return {}


def has_plugin(machine: Machine, in_project: bool = True) -> bool:
    switches: dict[str, object] = {}
    for path in settings_files(machine, in_project):
        switches |= files.member(readable(path), "enabledPlugins")
    return any(is_on and name.startswith("memwell@") for name, is_on in switches.items())


def registrations(machine: Machine) -> dict[str, Entry]:
    """The server entry in each scope that has one. Claude Code uses the first."""
    user = readable(clients.claude_code(machine, False).file)
    projects = files.member(user, "projects")
    local = files.member(projects, str(machine.root)) or files.member(projects, machine.root.as_posix())
    choices = (local, *map(readable, settings_files(machine)))
    is_refused = any(SERVER in str(choice.get("disabledMcpjsonServers")) for choice in choices)
    project = {} if is_refused else readable(clients.claude_code(machine, True).file)
    scopes = {"local": local, "project": project, "user": user}
    entries = {scope: files.member(settings, "mcpServers", SERVER) for scope, settings in scopes.items()}
    return {scope: entry for scope, entry in entries.items() if entry}


def has_own_server(source: SettingsSource) -> bool:
    """Whether Claude Code reaches a Memwell here without the plugin."""
    entries = list(registrations(Machine(source)).values())
    if not entries:
        return False
    return clients.runs_memwell(entries[0]) or bool(clients.url_of(entries[0]))


def is_ours(command: str) -> bool:
    return bool(_MEMWELL_HOOK.search(command))


def is_predecessors(command: str) -> bool:
    return bool(_PREDECESSOR_HOOK.search(command)) and not is_ours(command)


def quoted(program: Path) -> str:
    """Every shell reads double quotes and forward slashes, but sh expands a few characters within them."""
    text = program.as_posix()
    return shlex.quote(text) if re.search(r'["$`\\]', text) else f'"{text}"'


def groups(command: str) -> dict[str, dict[str, Any]]:
    """The group to add to each event's list of hooks."""
    hooks = [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]
    return {
        event: {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}
        for event, matcher in MATCHERS.items()
    }


def handlers(settings: dict[str, Any]) -> Iterator[Handler]:
    events = files.member(settings, "hooks")
    for event in events:
        for number, group in enumerate(files.list_at(events, event)):
            for position, handler in enumerate(files.list_at(group, "hooks")):
                command = files.member(handler).get("command")
                if isinstance(command, str):
                    yield Handler(event, number, position, group.get("matcher"), command)


def part(settings_file: Path, command: str = PROGRAM) -> Part:
    return Part(settings_file, lambda text: _add(text, command), lambda text: without(text, is_ours))


def _add(text: str, command: str) -> str:
    present = [(one.event, one.matcher, one.command) for one in handlers(jsonc.loads(text)) if is_ours(one.command)]
    wanted = [(event, matcher, command) for event, matcher in MATCHERS.items()]
    if sorted(present, key=str) == sorted(wanted, key=str):
        return text
    text = without(text, is_ours)
    for event, group in groups(command).items():
        existing = files.list_at(files.member(jsonc.loads(text), "hooks"), event)
        text = jsonc.put(text, ("hooks", event, len(existing)), group)
    return text


def without(text: str, should_remove: Callable[[str], bool]) -> str:
    """Remove the hooks whose commands match. Other hooks stay, even if they are in the same group."""
    unwanted = [handler for handler in handlers(jsonc.loads(text)) if should_remove(handler.command)]
    for event, group, position, *_ in reversed(unwanted):
        if len(jsonc.loads(text)["hooks"][event][group]["hooks"]) == 1:
            text = jsonc.remove(text, ("hooks", event, group))
        else:
            text = jsonc.remove(text, ("hooks", event, group, "hooks", position))
    return "" if unwanted and text.strip() == "{}" else text
