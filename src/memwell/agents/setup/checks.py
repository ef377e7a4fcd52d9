"""What init makes sure of before it asks or changes anything."""

import os
from pathlib import Path

from memwell import clients
from memwell.agents.setup import selection
from memwell.agents.setup.choices import InitChoices
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import failure_of
from memwell.clients.core.installation import HOOK_PROGRAM
from memwell.errors import InvalidInput
from memwell.workspace.projects import real_path

_REINSTALL = "Install Memwell again, with `pipx install --force .` in a checkout."


def check_scope(machine: Machine, choices: InitChoices) -> None:
    if choices.in_project and real_path(machine.home) == machine.root:
        raise InvalidInput("The home folder is not a project. Run this in a project's folder, or without --project.")
    for name in choices.clients:
        client = clients.named(name)
        if not selection.fits(client, machine, choices.in_project):
            raise InvalidInput(f"{name} has no settings for one project. Run this without --project.")
        if choices.team and choices.team.is_direct and not client.url_key:
            raise InvalidInput(f"{client.title} takes a remote server only in its own settings, as a connector.")


def check_hook_runs(machine: Machine) -> None:
    """Try the hook with the bare PATH of a desktop app. The review variable makes it exit as soon as it has loaded."""
    program = hook_program(machine)
    environ = machine.source.environ | {"PATH": os.defpath, "MCP_MEMORY_REVIEW_IN_PROGRESS": "1"}
    if cause := failure_of([str(program)], environ, b"{}"):
        raise InvalidInput(f"{program} does not run ({cause}), so nothing was changed. {_REINSTALL}")


def hook_program(machine: Machine) -> Path:
    if program := machine.own_program(HOOK_PROGRAM):
        return program
    raise InvalidInput(f"{HOOK_PROGRAM} is neither beside memwell nor on PATH, so nothing was changed. {_REINSTALL}")
