"""Which clients are on this machine, which of them have Memwell, and which ones init sets up."""

from collections import Counter
from contextlib import suppress

from memwell import clients
from memwell.agents.hooks.registration import registered_in
from memwell.agents.setup import servers
from memwell.agents.setup.choices import InitChoices
from memwell.agents.setup.ledger import Ledger
from memwell.agents.setup.machine import Machine
from memwell.clients.core.client import Client
from memwell.errors import InvalidInput
from memwell.workspace.projects import real_path


def fits(client: Client, machine: Machine, in_project: bool) -> bool:
    """Whether it takes a server or hooks in that scope."""
    return bool(client.server_file(machine.places, in_project) or client.hook_file(machine.places, in_project))


def to_set_up(machine: Machine, choices: InitChoices) -> list[Client]:
    """Those that were named, those that have Memwell already, and Claude Code unless only others are in use."""
    names = set(choices.clients)
    names.update(client.name for client in registered(machine, choices.in_project))
    urls = {team.url for team in (choices.team, choices.former) if team}
    for listed in servers.lists_of(clients.known().values(), machine, choices.in_project):
        with suppress(InvalidInput):
            # Two clients read a `.mcp.json`, so it does not tell which of them is in use.
            if listed.file.name != ".mcp.json" and servers.team_url_of(listed.entry()) in urls:
                names.add(listed.client.name)
    if not names or _has_claude_code(machine):
        names.add(clients.DEFAULT)
    return [client for name, client in clients.known().items() if name in names]


def to_offer(machine: Machine, choices: InitChoices) -> list[Client]:
    """The other clients on this machine. A folder that init made for one client does not show that another is here."""
    chosen, made = to_set_up(machine, choices), Ledger(machine.home).folders

    def is_here(client: Client) -> bool:
        folder = client.own_folder(machine.places)
        return bool(client.program and machine.which(client.program)) or (
            folder.is_dir() and real_path(folder) not in made
        )

    others = (client for client in clients.known().values() if client not in chosen)
    return [client for client in others if fits(client, machine, choices.in_project) and is_here(client)]


def registered(machine: Machine, in_project: bool) -> list[Client]:
    """The clients that start Memwell on this machine. One that has only a server's address is not among them."""
    known = clients.known().values()
    lists = servers.lists_of(known, machine, in_project)
    readers = Counter(listed.file for listed in lists)
    local, remote = [], []
    for listed in lists:
        # The broken settings of a client that nobody named must not stop init.
        with suppress(InvalidInput):
            # A file that several clients read does not tell for which of them it was written.
            if readers[listed.file] == 1 and listed.runs_memwell(listed.entry()):
                local.append(listed.client)
            elif servers.url_of(listed.entry()) and not _has_hooks(listed.client, machine, in_project):
                remote.append(listed.client)
    explained = {client.hook_file(machine.places, in_project) for client in local + remote}
    unexplained = [client for client in known if client.hook_file(machine.places, in_project) not in explained]
    return local + [client for client in unexplained if _has_hooks(client, machine, in_project)]


def _has_hooks(client: Client, machine: Machine, in_project: bool) -> bool:
    file = client.hook_file(machine.places, in_project)
    return file is not None and any((one.client or clients.DEFAULT) == client.name for one in registered_in(file))


def _has_claude_code(machine: Machine) -> bool:
    return bool(
        machine.which(machine.source.current().claude_program)
        or machine.source.environ.get("CLAUDE_CONFIG_DIR")
        or machine.claude_folder(False).is_dir()
    )
