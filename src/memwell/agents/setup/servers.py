"""Memwell's entry in a client's list of MCP servers."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from memwell.agents.setup import files, jsonc, toml
from memwell.agents.setup.choices import base_url
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Part
from memwell.clients.core.client import Client
from memwell.clients.core.installation import SERVER, Entry, Launch, Remote


class ServerList(NamedTuple):
    """The servers of one client, in one scope."""

    client: Client
    in_project: bool
    file: Path
    group: str

    @property
    def is_toml(self) -> bool:
        return self.file.suffix == ".toml"

    def entry(self) -> Entry:
        """What is registered under our name now; empty if nothing is."""
        return files.member(self.entries(), SERVER)

    def entries(self) -> dict[str, Any]:
        return files.member(files.read_object(self.file, self._loads), self.group)

    def launch(self) -> Launch:
        return self.client.launch_of(self.entry())

    def tools(self) -> str | None:
        """The set of tools that the registered server is told to offer."""
        launch = self.launch()
        return flag_of(launch, "--tools") or launch.env.get("MCP_MEMORY_TOOLS")

    def local_entry(self, launch: Launch) -> Entry:
        old, entry = self.entry(), self.client.local_entry(launch, self.in_project)
        return self.client.with_additions_of(old, entry) | self._users_keys(old)

    def remote_entry(self, remote: Remote) -> Entry:
        return self.client.remote_entry(remote) | self._users_keys(self.entry())

    def runs_memwell(self, entry: Entry) -> bool:
        return runs_memwell(self.client.launch_of(entry))

    def part(self, entry: Entry | None = None, *, is_from_init: bool = True) -> Part:
        """A URL does not tell whose server it is, so such an entry is removed only from a file that init wrote to."""

        def add(text: str) -> str:
            if self.is_toml:
                return toml.put_at_top(toml.put(text, self.group, SERVER, entry or {}), self.client.top_settings)
            return jsonc.put(text, (self.group, SERVER), entry)

        def remove(text: str) -> str:
            present = files.member(self._loads(text), self.group, SERVER)
            return (
                self.without_entry(text) if self.runs_memwell(present) or (is_from_init and url_of(present)) else text
            )

        return Part(self.file, add, remove)

    def without_entry(self, text: str) -> str:
        text = toml.remove_from_top(text) if self.is_toml else text
        text = toml.remove(text, self.group, SERVER) if self.is_toml else jsonc.remove(text, (self.group, SERVER))
        return "" if text.strip() == "{}" else text

    def _loads(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text) if self.is_toml else jsonc.loads(text)

    def _users_keys(self, entry: Entry) -> Entry:
        return {key: value for key, value in entry.items() if key not in self.client.connection_keys}


def list_of(client: Client, machine: Machine, in_project: bool) -> ServerList | None:
    file = client.server_file(machine.places, in_project)
    return file and ServerList(client, in_project, *file)


def lists_of(clients: Iterable[Client], machine: Machine, in_project: bool) -> list[ServerList]:
    return [listed for client in clients if (listed := list_of(client, machine, in_project))]


def runs_memwell(launch: Launch) -> bool:
    program = launch.words[0].replace("\\", "/").rpartition("/")[2] if launch.words else ""
    return program.lower().removesuffix(".exe") == "memwell" or "memwell" in launch.words[1:]


def url_of(entry: Entry) -> str | None:
    return entry.get("url") or entry.get("httpUrl") or entry.get("serverUrl")


def team_url_of(entry: Entry) -> str | None:
    """The address in an entry, spelled as an approval would spell it."""
    url = url_of(entry)
    return spelled(str(url)) if url else None


def spelled(url: str) -> str:
    try:
        return base_url(url)
    except ValueError:
        return url


def flag_of(launch: Launch, flag: str) -> str | None:
    """The value that is passed to Memwell, as `--flag value` or `--flag=value`."""
    words = []
    for word in launch.words[1:]:
        words += word.split("=", 1) if word.startswith("--") else [word]
    if runs_memwell(launch) and flag in words[:-1]:
        return words[words.index(flag) + 1]
    return None
