"""What Claude Code has of ours in the current project, from all of its scopes."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell.agents.setup import clients, files
from memwell.agents.setup.clients import SERVER, Entry
from memwell.agents.setup.machine import Machine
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
