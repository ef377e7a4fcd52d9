"""What Claude Code has of ours in the current project, from all of its scopes."""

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


def settings_files(machine: Machine, in_project: bool = True) -> list[Path]:
    """Each overrides those before it."""
    project = machine.claude_folder(True)
    shared = [project / "settings.json", project / "settings.local.json"] if in_project else []
    return list(dict.fromkeys([machine.claude_folder(False) / "settings.json", *shared]))


def readable(path: Path) -> dict[str, Any]:
    """Claude Code, too, goes on without a file that it cannot parse."""
    with suppress(InvalidInput):
        return files.read_object(path)
    return {}


def has_plugin(machine: Machine, in_project: bool = True) -> bool:
    switches: dict[str, object] = {}
    for path in settings_files(machine, in_project):
        switches |= files.member(readable(path), "enabledPlugins")
    return any(is_on and name.startswith("memwell@") for name, is_on in switches.items())


def registrations(machine: Machine) -> dict[str, Entry]:
    """The entries under our name by scope, first the one that counts."""
    user = readable(clients.claude_code(machine, False).file)
    projects = files.member(user, "projects")
    local = files.member(projects, str(machine.root)) or files.member(projects, machine.root.as_posix())
    choices = (local, *map(readable, settings_files(machine)))
    is_refused = any(SERVER in str(choice.get("disabledMcpjsonServers")) for choice in choices)
    project = {} if is_refused else readable(clients.claude_code(machine, True).file)
    scopes = {"local": local, "project": project, "user": user}
    return {scope: entry for scope, held in scopes.items() if (entry := files.member(held, "mcpServers", SERVER))}


def has_own_server(source: SettingsSource) -> bool:
    """Whether Claude Code reaches a Memwell here without the plugin."""
    entry = next(iter(registrations(Machine(source)).values()), {})
    return clients.runs_memwell(entry) or bool(clients.url_of(entry))


# The hook keeps a shorter deadline itself. Naming one also lifts the 1.5 seconds that SessionEnd has by default.
_TIMEOUT_SECONDS = 10
_OURS = re.compile(rf"""(^|[/\\"']){PROGRAM}(\.exe)?["']?\s*$""", re.IGNORECASE)
_PREDECESSORS = re.compile("memory-(session-start|user-prompt|post-search|pre-compact|stop|session-end)")


class Handler(NamedTuple):
    event: str
    group: int
    position: int
    matcher: object
    command: str


def is_ours(command: str) -> bool:
    return bool(_OURS.search(command))


def is_predecessors(command: str) -> bool:
    return bool(_PREDECESSORS.search(command)) and not is_ours(command)


def quoted(program: Path) -> str:
    """Every shell reads double quotes and forward slashes, but sh expands a few characters within them."""
    text = program.as_posix()
    return shlex.quote(text) if re.search(r'["$`\\]', text) else f'"{text}"'


def groups(command: str) -> dict[str, dict[str, Any]]:
    """What each event's list gains."""
    handlers = [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]
    return {event: ({"matcher": match} if match else {}) | {"hooks": handlers} for event, match in MATCHERS.items()}


def handlers(settings: dict[str, Any]) -> Iterator[Handler]:
    for event, listed in files.member(settings, "hooks").items():
        for number, group in enumerate(listed if isinstance(listed, list) else ()):
            inner = files.member(group).get("hooks")
            for position, handler in enumerate(inner if isinstance(inner, list) else ()):
                if isinstance(command := files.member(handler).get("command"), str):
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
        listed = files.member(jsonc.loads(text), "hooks").get(event)
        text = jsonc.put(text, ("hooks", event, len(listed) if isinstance(listed, list) else 0), group)
    return text


def without(text: str, is_meant: Callable[[str], bool]) -> str:
    """Others' handlers stay, even in a group that they share with one that goes."""
    meant = [handler for handler in handlers(jsonc.loads(text)) if is_meant(handler.command)]
    for event, group, position, *_ in reversed(meant):
        is_alone = len(jsonc.loads(text)["hooks"][event][group]["hooks"]) == 1
        text = jsonc.remove(text, ("hooks", event, group, *(() if is_alone else ("hooks", position))))
    return "" if meant and text.strip() == "{}" else text
