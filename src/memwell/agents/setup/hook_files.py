"""Finding, adding and removing Memwell's hooks in a client's hook file."""

import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memwell.agents.hooks.registration import Registration
from memwell.agents.setup import files, jsonc
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Part, whole_file
from memwell.clients.core.client import Client
from memwell.clients.core.installation import HOOK_PROGRAM, HookCommand, SharedHooks
from memwell.settings.team import Team

_OURS = re.compile(rf"""(^|[/\\"' ]){HOOK_PROGRAM}(\.exe)?["']?\s*($|--client )""", re.IGNORECASE)


class Handler(NamedTuple):
    """One hook command, and where it stands in a hook file."""

    event: str
    entry: int
    # Its place in the entry's group, or None if the entry is the handler itself.
    position: int | None
    command: str


def is_ours(command: str) -> bool:
    return bool(_OURS.search(command))


def quoted(program: Path) -> str:
    """Every shell reads double quotes and forward slashes, but sh expands a few characters within them."""
    text = program.as_posix()
    return shlex.quote(text) if re.search(r'["$`\\]', text) else f'"{text}"'


def command_for(program: Path, registration: Registration) -> HookCommand:
    arguments = " ".join(registration.arguments)
    in_sh = quoted(program) if program.is_absolute() else program
    in_powershell = str(program).replace("'", "''")
    return HookCommand(
        [str(program), *registration.arguments],
        f"{in_sh} {arguments} || true",
        f"try {{ & '{in_powershell}' {arguments} }} catch {{ }}; exit 0",
    )


def handlers(settings: dict[str, Any]) -> Iterator[Handler]:
    events = files.member(settings, "hooks")
    for event in events:
        for number, entry in enumerate(files.list_at(events, event)):
            grouped = files.list_at(entry, "hooks")
            for position, handler in enumerate(grouped) if grouped else [(None, entry)]:
                command = files.member(handler).get("command") or files.member(handler).get("bash")
                if isinstance(command, str):
                    yield Handler(event, number, position, command)


def part(
    client: Client, machine: Machine, in_project: bool, program: Path = Path(HOOK_PROGRAM), team: Team | None = None
) -> Part | None:
    if (file := client.hook_file(machine.places, in_project)) is None:
        return None
    command = command_for(program, Registration(client.name, in_project))
    hooks = client.hooks(command._replace(token_variable=team.variable if team else None), machine.places)
    if isinstance(hooks, str):
        return whole_file(file, hooks)
    return Part(file, lambda text: _add(text, hooks), lambda text: _remove(text, hooks))


def _add(text: str, hooks: SharedHooks) -> str:
    settings = jsonc.loads(text)
    ours = [(one.event, settings["hooks"][one.event][one.entry]) for one in handlers(settings) if is_ours(one.command)]
    if len(ours) == len(hooks.entries) and dict(ours) == hooks.entries:
        return text
    text = without(text, is_ours)
    for key, value in hooks.header.items():
        if key not in jsonc.loads(text):
            text = jsonc.put(text, (key,), value)
    for event, entry in hooks.entries.items():
        existing = files.list_at(files.member(jsonc.loads(text), "hooks"), event)
        text = jsonc.put(text, ("hooks", event, len(existing)), entry)
    return text


def _remove(text: str, hooks: SharedHooks) -> str:
    rest = without(text, is_ours)
    return "" if rest != text and hooks.header and jsonc.loads(rest) == hooks.header else rest


def without(text: str, should_remove: Callable[[str], bool]) -> str:
    """Remove the hooks whose commands match. Other hooks stay, even if they are in the same group."""
    unwanted = [handler for handler in handlers(jsonc.loads(text)) if should_remove(handler.command)]
    for event, entry, position, _ in reversed(unwanted):
        if position is None or len(jsonc.loads(text)["hooks"][event][entry]["hooks"]) == 1:
            text = jsonc.remove(text, ("hooks", event, entry))
        else:
            text = jsonc.remove(text, ("hooks", event, entry, "hooks", position))
    return "" if unwanted and text.strip() == "{}" else text
