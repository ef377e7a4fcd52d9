"""Adopting the store that a `--working-dir` server keeps within a project."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memwell.agents.setup import claude, files, jsonc, servers, toml
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Plan
from memwell.agents.setup.servers import ServerList
from memwell.clients.claude import CLIENT as CLAUDE_CODE
from memwell.clients.core.client import Client
from memwell.clients.core.installation import Entry
from memwell.errors import InvalidInput
from memwell.settings import working_dirs

_BOTH_SETS = ["--tools", "full,vector"]


def accept(plan: Plan) -> None:
    machine = plan.machine
    if folder := machine.source.store_at_hand():
        plan.put(working_dirs.list_path(machine.home), working_dirs.with_folder(machine.home, folder), is_private=True)
        plan.notes.append(
            f"In {folder}, commands, hooks and servers use the project's own store, in its folder memory."
        )


def _with_working_dir(client: Client, entries: dict[str, Any]) -> Iterator[tuple[str, Entry]]:
    for name, entry in entries.items():
        if isinstance(entry, dict) and servers.flag_of(client.launch_of(entry), "--working-dir"):
            yield name, entry


def server_in(listed: ServerList) -> tuple[str, Entry] | None:
    """The name and the entry of such a server. It kept the name that it had before it was Memwell."""
    with suppress(InvalidInput):
        return next(_with_working_dir(listed.client, listed.entries()), None)
    return None


def server_in_local_scope(machine: Machine) -> tuple[str, Entry] | None:
    """`claude mcp add` puts a server there by default."""
    user = claude.readable(claude.server_list(machine, False).file)
    return next(_with_working_dir(CLAUDE_CODE, files.member(user, "projects", str(machine.root), "mcpServers")), None)


def adopt_server(plan: Plan, listed: ServerList) -> bool:
    """Give the project's own server the main tools too, in place of a second server. False if there is none."""
    if not (listed.in_project and (found := server_in(listed))):
        return False
    name, entry = found
    if not servers.flag_of(listed.client.launch_of(entry), "--tools"):
        words = "args" if "args" in entry else "command"
        wider = entry | {words: [*entry[words], *_BOTH_SETS]}
        if listed.is_toml:
            plan.edit(listed.file, lambda text: toml.put(text, listed.group, name, wider))
        else:
            plan.edit(listed.file, lambda text: jsonc.put(text, (listed.group, name), wider))
        plan.notes.append(f"The server {name} keeps its 16 tools, and now offers Memwell's own as well.")
    return True
