"""What only Claude Code's set-up has: a plugin, three scopes of servers, and the hooks of mcp-memory-graph."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell.agents.setup import files, servers
from memwell.agents.setup.hook_files import is_ours
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.servers import ServerList
from memwell.clients.claude import CLIENT
from memwell.clients.core.installation import SERVER, Entry
from memwell.errors import InvalidInput
from memwell.settings import SettingsSource

_PREDECESSOR_HOOK = re.compile("memory-(session-start|user-prompt|post-search|pre-compact|stop|session-end)")


def server_list(machine: Machine, in_project: bool) -> ServerList:
    return ServerList(CLIENT, in_project, *CLIENT.server_file(machine.places, in_project))


def runs_memwell(entry: Entry) -> bool:
    return servers.runs_memwell(CLIENT.launch_of(entry))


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
    user = readable(server_list(machine, False).file)
    projects = files.member(user, "projects")
    local = files.member(projects, str(machine.root)) or files.member(projects, machine.root.as_posix())
    choices = (local, *map(readable, settings_files(machine)))
    is_refused = any(SERVER in str(choice.get("disabledMcpjsonServers")) for choice in choices)
    project = {} if is_refused else readable(server_list(machine, True).file)
    scopes = {"local": local, "project": project, "user": user}
    entries = {scope: files.member(settings, "mcpServers", SERVER) for scope, settings in scopes.items()}
    return {scope: entry for scope, entry in entries.items() if entry}


def has_own_server(source: SettingsSource) -> bool:
    """Whether Claude Code reaches a Memwell here without the plugin."""
    entries = list(registrations(Machine(source)).values())
    if not entries:
        return False
    return runs_memwell(entries[0]) or bool(servers.url_of(entries[0]))


def is_predecessors(command: str) -> bool:
    return bool(_PREDECESSOR_HOOK.search(command)) and not is_ours(command)
