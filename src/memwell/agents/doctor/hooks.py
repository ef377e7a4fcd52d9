"""Checks of each client's hooks, and of what the user still has to approve."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell import clients
from memwell.agents.doctor.registrations import Connection, check_plugin, mentions
from memwell.agents.doctor.results import (
    CORRECT_THE_FILE,
    CheckResult,
    cause_of,
    run_init,
    scopes,
)
from memwell.agents.hooks.registration import registered_in
from memwell.agents.setup import approval, claude, files, hook_files, jsonc
from memwell.agents.setup.machine import Machine
from memwell.clients.core.client import Client
from memwell.clients.core.installation import HOOK_PROGRAM
from memwell.errors import InvalidInput

# In a plugin's source the program stands as a string of JSON.
_IN_SOURCE = rf'"(?:[^"\\\n]|\\.)*{HOOK_PROGRAM}(?:\.exe)?"'
_IN_POWERSHELL = r"try \{ & '((?:[^']|'')*)'"


def check_hooks(machine: Machine, connections: Sequence[Connection]) -> Iterator[CheckResult]:
    seen: set[Path] = set()
    for client in clients.known().values():
        own = [one for one in connections if one.client is client]
        places = _hook_files(client, machine)
        with_ours = [path for path in places if mentions(path, HOOK_PROGRAM)]
        for path, in_project in places.items():
            # Two clients may share a file. It is judged as that of the one that its commands name.
            is_anothers = any(_is_file_of(one.client, client, path, machine) for one in registered_in(path))
            if (own or path in with_ours) and path not in seen and not is_anothers:
                seen.add(path)
                yield from _check_file(machine, client, path, in_project)
        if own and places and not with_ours:
            yield _check_absence(machine, own)
        in_use = {one.in_project for one in own} | {places[path] for path in with_ours if own or path in seen}
        steps = (step for in_project in sorted(in_use) for step in client.steps_left(machine.places, in_project))
        for step in dict.fromkeys(steps):
            yield CheckResult("approval", "warning", f"{client.title} needs a step from you.", step)


def _hook_files(client: Client, machine: Machine) -> dict[Path, bool]:
    """Each with whether it is the project's."""
    if client.name == clients.DEFAULT:
        return {path: number > 0 for number, path in enumerate(claude.settings_files(machine))}
    return {path: scope for scope in scopes(machine) if (path := client.hook_file(machine.places, scope))}


def _is_file_of(name: str, client: Client, path: Path, machine: Machine) -> bool:
    other = clients.known().get(name, client)
    return other is not client and path in _hook_files(other, machine)


def _check_absence(machine: Machine, own: Sequence[Connection]) -> CheckResult:
    client, in_project = own[0][:2]
    if client.name == clients.DEFAULT and claude.has_plugin(machine):
        return check_plugin(machine, "hooks", HOOK_PROGRAM)
    if any(one.is_remote for one in own) and not machine.source.current().team:
        return CheckResult("hooks", "hint", f"{client.title} gets hooks once you have approved its server.")
    detail = f"{client.title} has the server but no hooks of its own, so notes may not be recalled unasked."
    return CheckResult("hooks", "warning", detail, run_init(client, in_project))


def _check_file(machine: Machine, client: Client, path: Path, in_project: bool) -> Iterator[CheckResult]:
    fix = run_init(client, in_project)
    try:
        text, settings = files.read(path) or "", _settings(path)
        if settings.get("disableAllHooks") is True:
            yield CheckResult("hooks", "warning", f"{path} turns all hooks off.", "Remove disableAllHooks from it.")
        if any(claude.is_predecessors(handler.command) for handler in hook_files.handlers(settings)):
            yield CheckResult("hooks", "fault", f"{path} still has mcp-memory-graph's hooks.", fix)
        if path.suffix == ".json":
            programs = [_program_of(handler.command) for handler in _ours(settings)]
        else:
            programs = [_unquoted(found) for found in re.findall(_IN_SOURCE, text)]
        team = approval.team_of(machine, in_project)
        if gone := [program for program in dict.fromkeys(programs) if not machine.which(program)]:
            yield CheckResult("hooks", "fault", f"{path} runs {gone[0]}, which is not there.", fix)
        elif programs and (part := hook_files.part(client, machine, in_project, Path(programs[0]), team)):
            yield _compare(client, path, text, files.edited(path, text, part.add), fix)
    except InvalidInput as error:
        yield CheckResult("hooks", "fault", cause_of(error), CORRECT_THE_FILE)


def _compare(client: Client, path: Path, text: str, wanted: str, fix: str) -> CheckResult:
    """`wanted` is the file as `init` would leave it."""
    where = f"{client.title} ({path})"
    if path.suffix == ".json":
        present = {handler.event for handler in _ours(_settings(path))}
        events = dict.fromkeys(handler.event for handler in _ours(jsonc.loads(wanted.removeprefix("\ufeff"))))
        if missing := [event for event in events if event not in present]:
            return CheckResult("hooks", "fault", f"{path} lacks {', '.join(missing)}.", fix)
        if not any(one.client for one in registered_in(path)):
            return CheckResult(
                "hooks", "hint", f"{where} has the hooks of release 1. They work; init updates them.", fix
            )
    if text != wanted:
        return CheckResult("hooks", "warning", f"{where} has other hooks than this version installs.", fix)
    return CheckResult("hooks", "ok", where)


def _settings(path: Path) -> dict[str, Any]:
    return files.read_object(path) if path.suffix == ".json" else {}


def _ours(settings: dict[str, Any]) -> list[hook_files.Handler]:
    return [handler for handler in hook_files.handlers(settings) if hook_files.is_ours(handler.command)]


def _program_of(command: str) -> str:
    if found := re.match(_IN_POWERSHELL, command):
        return found[1].replace("''", "'")
    with suppress(ValueError, StopIteration):
        return next(word for word in shlex.split(command) if HOOK_PROGRAM in word.lower())
    return command


def _unquoted(literal: str) -> str:
    with suppress(ValueError):
        return str(json.loads(literal))
    return literal
