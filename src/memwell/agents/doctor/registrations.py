"""Checks of Memwell's entry in each client's list of servers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memwell import clients
from memwell.agents.doctor.results import CORRECT_THE_FILE, RUN_INIT, CheckResult, cause_of, run_init, scopes
from memwell.agents.doctor.team import check_address
from memwell.agents.setup import claude, files, own_store, servers
from memwell.agents.setup.config import DB_PATH
from memwell.agents.setup.machine import Machine
from memwell.clients.core.client import Client
from memwell.clients.core.installation import SERVER, Entry
from memwell.errors import InvalidInput
from memwell.settings.kinds import Folders


class Connection(NamedTuple):
    """One place where a client is told of Memwell's server."""

    client: Client
    in_project: bool
    where: str
    # Empty for Claude Code's plugin.
    entry: Entry
    fix: str

    @property
    def is_remote(self) -> bool:
        return bool(servers.url_of(self.entry))


def find_connections(machine: Machine) -> list[Connection]:
    found = []
    for client in clients.known().values():
        if client.name == clients.DEFAULT:
            found += _of_claude_code(machine, client)
            continue
        for in_project in scopes(machine):
            # `check_registrations` names the files that cannot be parsed.
            with suppress(InvalidInput):
                if (listed := servers.list_of(client, machine, in_project)) and (entry := listed.entry()):
                    where = f"{client.title} ({listed.file})"
                    found.append(Connection(client, in_project, where, entry, run_init(client, in_project)))
    found += _with_working_dir(machine, {one.client for one in found})
    # A project's files may be there for a teammate's agent, or for another agent that reads the same ones.
    return [one for one in found if not one.in_project or _is_on_machine(one.client, machine)] or found


def _with_working_dir(machine: Machine, connected: set[Client]) -> Iterator[Connection]:
    for client in clients.known().values():
        for in_project in () if client in connected else scopes(machine):
            listed = servers.list_of(client, machine, in_project)
            found = own_store.server_in(listed) if listed else None
            if client.name == clients.DEFAULT and in_project:
                found = found or own_store.server_in_local_scope(machine)
            if found:
                where = f"{client.title} (the server {found[0]}, with --working-dir)"
                yield Connection(client, in_project, where, found[1], run_init(client, in_project))


def _of_claude_code(machine: Machine, client: Client) -> list[Connection]:
    """It has three scopes and a plugin, and uses only the first that it finds."""
    for scope, entry in claude.registrations(machine).items():
        in_project = scope == "project"
        is_by_hand = scope == "local" and not servers.flag_of(client.launch_of(entry), "--remote")
        fix = f"Run `claude mcp remove -s local {SERVER}`." if is_by_hand else run_init(client, in_project)
        return [Connection(client, in_project, f"Claude Code ({scope} scope)", entry, fix)]
    return [Connection(client, False, "Claude Code (the plugin)", {}, RUN_INIT)] if claude.has_plugin(machine) else []


def check_registrations(machine: Machine, connections: Sequence[Connection]) -> Iterator[CheckResult]:
    findings = [*_check_files(machine), *(_check_connection(machine, one) for one in connections)]
    yield from findings or [CheckResult("registration", "fault", "No client has Memwell registered.", RUN_INIT)]
    yield from _check_outranked(machine, connections)
    connected = {one.client for one in connections}
    for client in clients.known().values():
        if client not in connected and _is_on_machine(client, machine):
            detail = f"{client.title} is on this machine, but does not use Memwell here."
            yield CheckResult("registration", "hint", detail, run_init(client, False))


def _check_outranked(machine: Machine, connections: Sequence[Connection]) -> Iterator[CheckResult]:
    """A project's `.mcp.json` may name another server than the one that Claude Code uses on this machine."""
    shared, team = claude.server_list(machine, True), machine.source.current().team
    entry = files.member(claude.readable(shared.file), shared.group, SERVER)
    url = servers.team_url_of(entry)
    if url and not (team and team.url == url) and all(one.entry != entry for one in connections):
        yield check_address(team, str(shared.file), url, in_project=True, is_direct=True)


def _is_on_machine(client: Client, machine: Machine) -> bool:
    return bool(client.program and machine.which(client.program)) or client.own_folder(machine.places).is_dir()


def _check_files(machine: Machine) -> Iterator[CheckResult]:
    for client in clients.known().values():
        for listed in filter(None, (servers.list_of(client, machine, in_project) for in_project in scopes(machine))):
            try:
                listed.entry()
            except InvalidInput as error:
                if mentions(listed.file, SERVER):
                    yield CheckResult("registration", "fault", cause_of(error), CORRECT_THE_FILE)


def mentions(path: Path, word: str) -> bool:
    with suppress(OSError):
        return word.encode() in path.read_bytes()
    return False


def _check_connection(machine: Machine, connection: Connection) -> CheckResult:
    client, in_project, where, entry, fix = connection
    if not entry:
        return check_plugin(machine, "registration", "memwell")
    team = machine.source.current().team
    if url := servers.team_url_of(entry):
        return check_address(team, where, url, in_project=in_project, is_direct=True)
    launch = client.launch_of(entry)
    if not servers.runs_memwell(launch):
        return CheckResult("registration", "fault", f"{where} has another program as {SERVER}.", fix)
    if not machine.which(launch.words[0]):
        return CheckResult("registration", "fault", f"{where} starts {launch.words[0]}, which is not there.", fix)
    if url := servers.flag_of(launch, "--remote"):
        return check_address(team, where, servers.spelled(url), in_project=in_project, is_direct=False)
    named = str(servers.flag_of(launch, "--db") or launch.env.get(DB_PATH) or "")
    # What a client's variable stands for cannot be known here.
    is_a_path = named and not re.search(r"[${]|://", named)
    if is_a_path and Folders(machine.home, machine.root).locate(named) != machine.source.current().db_path:
        detail = f"The server of {where} is given another database than the hooks and commands use."
        return CheckResult("registration", "fault", detail, f"Name it as storage.db_path in the config. {fix}")
    return CheckResult("registration", "ok", where)


def check_plugin(machine: Machine, check: str, program: str) -> CheckResult:
    if machine.which(program):
        return CheckResult(check, "ok", "Claude Code (the plugin)")
    fix = "Add its folder to PATH; `pipx ensurepath` does so for pipx."
    return CheckResult(check, "fault", f"The plugin runs {program}, which is not on PATH.", fix)
