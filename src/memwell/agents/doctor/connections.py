"""Checks of what the clients have of ours: registrations and hooks."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from memwell.agents.doctor.findings import CheckResult
from memwell.agents.hooks.registration import MATCHERS
from memwell.agents.setup import claude, clients, files
from memwell.agents.setup.clients import SERVER, Entry
from memwell.agents.setup.config import DB_PATH
from memwell.agents.setup.machine import Machine
from memwell.errors import InvalidInput
from memwell.settings.kinds import Folders

_UNPARSED = "Correct the file; the client cannot read it either."


def registrations(machine: Machine) -> list[CheckResult]:
    findings = list(_claude_code(machine))
    for in_project in _scopes(machine):
        for name, client in clients.others(machine, in_project).items():
            try:
                if entry := client.entry():
                    fix = f"Run `{_init(in_project)} --client {name}`."
                    findings.append(_registration(machine, f"{client.title} ({client.file})", entry, fix))
            except InvalidInput as error:
                if SERVER in _text(client.file):
                    findings.append(CheckResult("registration", "fault", _cause(error), _UNPARSED))
    return findings or [
        CheckResult("registration", "fault", "No client has Memwell registered.", "Run `memwell init`.")
    ]


def _claude_code(machine: Machine) -> Iterator[CheckResult]:
    for in_project in _scopes(machine):
        try:
            clients.claude_code(machine, in_project).entry()
        except InvalidInput as error:
            yield CheckResult("registration", "fault", _cause(error), _UNPARSED)
    scope, entry = next(iter(claude.registrations(machine).items()), ("", {}))
    if entry:
        fix = f"claude mcp remove -s local {SERVER}" if scope == "local" else _init(scope == "project")
        yield _registration(machine, f"Claude Code ({scope} scope)", entry, f"Run `{fix}`.")
        named = clients.flag_of(entry, "--db") or files.member(entry, "env").get(DB_PATH)
        path = Folders(machine.home, machine.root).locate(str(named))
        if named and "$" not in str(named) and path != machine.source.current().db_path:
            detail = "Claude Code's server is given another database than the hooks and commands use."
            yield CheckResult("registration", "fault", detail, f"Run `{fix}`.")
    elif claude.has_plugin(machine):
        yield _plugin(machine, "registration", "memwell")


def _registration(machine: Machine, where: str, entry: Entry, fix: str) -> CheckResult:
    if clients.url_of(entry):
        return CheckResult("registration", "ok", f"{where} uses a remote server, which was not asked.")
    if not clients.runs_memwell(entry):
        return CheckResult("registration", "fault", f"{where} has another program as {SERVER}.", fix)
    if not machine.which(command := str(entry.get("command"))):
        return CheckResult("registration", "fault", f"{where} starts {command}, which is not there.", fix)
    return CheckResult("registration", "ok", where)


def hooks_registered(machine: Machine) -> Iterator[CheckResult]:
    found: dict[Path, list[claude.Handler]] = {}
    for number, path in enumerate(claude.settings_files(machine)):
        fix = f"Run `{_init(number > 0)}`."
        try:
            settings = files.read_object(path)
        except InvalidInput as error:
            yield CheckResult("hooks", "fault", _cause(error), _UNPARSED)
            continue
        if settings.get("disableAllHooks") is True:
            yield CheckResult("hooks", "warning", f"{path} turns all hooks off.", "Remove disableAllHooks from it.")
        handlers = list(claude.handlers(settings))
        if any(claude.is_predecessors(handler.command) for handler in handlers):
            yield CheckResult("hooks", "fault", f"{path} still has mcp-memory-graph's hooks.", fix)
        if ours := [handler for handler in handlers if claude.is_ours(handler.command)]:
            found[path] = ours
            yield _hooks_in(machine, path, ours, fix)
    if len({handler.command for ours in found.values() for handler in ours}) > 1:
        detail = f"Two installations' hooks both run, from {' and '.join(map(str, found))}."
        yield CheckResult("hooks", "fault", detail, "Run `memwell init` and `memwell init --project`.")
    if found:
        return
    if claude.has_plugin(machine):
        yield _plugin(machine, "hooks", "memwell-hook")
    elif machine.source.current().database_url or any(map(clients.url_of, claude.registrations(machine).values())):
        yield CheckResult("hooks", "ok", "A shared store has no local hooks.")
    else:
        yield CheckResult(
            "hooks", "warning", "None is registered, so nothing is recalled unasked.", "Run `memwell init`."
        )


def _hooks_in(machine: Machine, path: Path, ours: list[claude.Handler], fix: str) -> CheckResult:
    for command in {handler.command for handler in ours}:
        if not machine.which(program := _program(command)):
            return CheckResult("hooks", "fault", f"{path} runs {program}, which is not there.", fix)
    if missing := [event for event in MATCHERS if all(handler.event != event for handler in ours)]:
        return CheckResult("hooks", "fault", f"{path} lacks {', '.join(missing)}.", fix)
    return CheckResult("hooks", "ok", str(path))


def _program(command: str) -> str:
    try:
        return shlex.split(command)[-1]
    except ValueError:
        return command


def _plugin(machine: Machine, check: str, program: str) -> CheckResult:
    if machine.which(program):
        return CheckResult(check, "ok", "Claude Code (the plugin)")
    fix = "Add its folder to PATH; `pipx ensurepath` does so for pipx."
    return CheckResult(check, "fault", f"The plugin runs {program}, which is not on PATH.", fix)


def _scopes(machine: Machine) -> tuple[bool, ...]:
    return (False,) if machine.root == machine.home.resolve() else (False, True)


def _init(in_project: bool) -> str:
    return "memwell init --project" if in_project else "memwell init"


def _cause(error: InvalidInput) -> str:
    return str(error).partition(", so it was")[0].partition(". Fix")[0] + "."


def _text(path: Path) -> str:
    try:
        return files.read(path) or ""
    except InvalidInput:
        return ""
