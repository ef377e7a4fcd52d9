"""Which client a hook is running under, and whether another of Memwell's hooks answers in its place.

An agent may run several hook files for one event: the user's, the project's, a plugin's and another agent's. So the
registered command says which file it stands in, and only the hook in the first of those files answers.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memwell import clients
from memwell.clients.core.client import Client
from memwell.clients.core.installation import HOOK_PROGRAM, Places
from memwell.clients.core.payload import Payload

# The program and its arguments, as a command line or as a list in JSON.
_REGISTERED = rf"{HOOK_PROGRAM}(?:\.exe)?\b(?:\W+--client\W+([\w-]+)(\W{{1,4}}--project)?)?"


class Registration(NamedTuple):
    # Empty for the plugin, and for a bare `memwell-hook`, as release 1 registered it.
    client: str = ""
    in_project: bool = False
    is_plugin: bool = False

    @classmethod
    def of(cls, arguments: Sequence[str]) -> "Registration":
        client = arguments[arguments.index("--client") + 1] if "--client" in arguments[:-1] else ""
        return cls(client, "--project" in arguments, "--plugin" in arguments)

    @property
    def arguments(self) -> list[str]:
        return ["--client", self.client, *(["--project"] if self.in_project else [])]


def running_client(registration: Registration, payload: Payload, environ: Mapping[str, str]) -> Client:
    for client in clients.known().values():
        may_run_it = not registration.client or registration.client in client.runs_hooks_of
        if may_run_it and client.recognises(payload, environ):
            return client
    return clients.named(registration.client or clients.DEFAULT)


def is_outranked(registration: Registration, client: Client, places: Places) -> bool:
    if registration == Registration(client.name):
        return False
    found = [one for file in client.hook_files_run(places) for one in registered_in(file)]
    named = next((one for one in found if one.client), None)
    if named:
        return named != registration
    return registration.is_plugin and bool(found)


def registered_in(file: Path) -> list[Registration]:
    """The file is searched and not parsed, since hooks have no time for the clients' dialects of JSON."""
    with suppress(OSError):
        text = file.read_bytes().decode(errors="replace")
        if HOOK_PROGRAM in text and '"hooks"' in text:
            return [Registration(name, bool(project)) for name, project in re.findall(_REGISTERED, text)]
    return []
