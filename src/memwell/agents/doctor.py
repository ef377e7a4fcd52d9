"""Finding out what is wrong with an installation. No check changes, creates or downloads anything."""

import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memwell import clients, journal
from memwell.agents import nightly
from memwell.agents.setup import claude, files, hook_files, schedule, servers
from memwell.agents.setup.config import DB_PATH
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import failure_of
from memwell.clients.core.client import Client
from memwell.clients.core.installation import SERVER, Entry
from memwell.errors import InvalidInput, MemwellError, ModelError
from memwell.inference import files as model_files
from memwell.journal import FAILURES_BEFORE_PAUSE
from memwell.recall import sockets
from memwell.records import Space
from memwell.retrieval.indexer import chosen_model
from memwell.settings import Settings
from memwell.settings.kinds import Folders
from memwell.storage import checks, index, outside_copies
from memwell.storage.migrations import FORMAT_VERSION
from memwell.text.times import to_iso

_HOUR_SECONDS = 3_600
_DAY_SECONDS = 86_400
_PROBLEMS_SHOWN = 5
_RUN_INIT = "Run `memwell init`."
_CORRECT_THE_FILE = "Correct the file; the client cannot read it either."


class CheckResult(NamedTuple):
    check: str
    # A warning is for something that may be intended, or that will correct itself.
    status: Literal["ok", "warning", "fault"]
    detail: str
    fix: str | None = None


def examine(machine: Machine, now: float) -> list[CheckResult]:
    settings = machine.source.current()
    return [
        *_check_config(settings),
        *check_database_and_models(settings),
        *_check_registrations(machine),
        *_check_hooks(machine),
        *check_recall(settings),
        *_check_hook_problems(settings, now),
        *_check_nightly_run(machine, now),
        *_check_review(machine, now),
    ]


def _check_config(settings: Settings) -> Iterator[CheckResult]:
    for problem in settings.problems:
        yield CheckResult(
            "config", "fault", problem, "Correct the file. Servers and hooks read it again by themselves."
        )
    if not settings.problems:
        yield CheckResult("config", "ok", str(settings.config_path or "There is no config file, so the defaults hold."))


def check_database_and_models(settings: Settings) -> Iterator[CheckResult]:
    space = Space(0, None, None)
    if "db_path" in settings.unknown_fields:
        yield CheckResult(
            "database", "warning", "It is unknown while the config is broken.", "Correct the config file."
        )
        yield from _check_models(settings, space)
        return
    try:
        with checks.inspect(settings.database) as (name, format, damage, tx, predecessor):
            if predecessor:
                fix = "The first server to start does that; `memwell migrate` does so now."
                detail = f"{settings.database} belongs to {predecessor}, and is still to be taken over."
                yield CheckResult("database", "warning", detail, fix)
            elif not format:
                fix = "The first server to start makes it. If you had one, check storage.db_path in the config."
                yield CheckResult("database", "warning", f"There is none yet at {name}.", fix)
            elif damage:
                fix = "Run `memwell reindex`; if that fails too, `memwell restore` a backup."
                yield CheckResult("database", "fault", f"{name} is damaged ({damage}).", fix)
            elif tx is None:
                detail = f"{name} has format {format}, and the present one is {FORMAT_VERSION}."
                fix = "The first server to start keeps a copy and upgrades it; `memwell migrate` does so now."
                yield CheckResult("database", "warning", detail, fix)
            else:
                detail = f"{name}; memories: {checks.count_memories(tx):,}"
                if kept := outside_copies.kept_by_upgrades(tx, settings.database):
                    detail += f"; a copy from before the upgrade is kept in {', '.join(kept)}"
                yield CheckResult("database", "ok", detail)
                space = index.space(tx)
                yield from _check_indexes(checks.disagreements(tx, settings.database), index.count_waiting(tx))
    except MemwellError as error:
        yield _fault("database", error)
    yield from _check_models(settings, space)


def _check_indexes(disagreements: dict[str, int], waiting: int) -> Iterator[CheckResult]:
    if disagreements:
        counts = "; ".join(f"{what}: {count:,}" for what, count in disagreements.items())
        yield CheckResult("indexes", "fault", f"They disagree with the memories ({counts}).", "Run `memwell reindex`.")
    elif waiting:
        fix = "A running server embeds them; `memwell reembed` does so now."
        yield CheckResult("indexes", "warning", f"Memories that wait for their vectors: {waiting:,}.", fix)
    else:
        yield CheckResult("indexes", "ok", "They agree with the memories.")


def _check_models(settings: Settings, space: Space) -> Iterator[CheckResult]:
    names = [settings.reranker_model or model_files.DEFAULT_RERANKER]
    if not settings.nli_disabled:
        names.append(settings.nli_model or model_files.DEFAULT_NLI)
    try:
        names.insert(0, chosen_model(settings, space))
    except ModelError as error:
        yield _fault("models", error)
    yield from map(_check_model, names)


def _check_model(name: str) -> CheckResult:
    if name.startswith(model_files.OLLAMA):
        return CheckResult("models", "ok", f"{name} is served by Ollama, which was not asked.")
    if (folder := model_files.find(name)) is None:
        return CheckResult("models", "warning", f"{name} is not downloaded yet.", "Run `memwell download`.")
    try:
        model_files.require_complete(name, folder)
    except ModelError as error:
        return _fault("models", error)
    except (OSError, ValueError):
        return CheckResult("models", "fault", f"The files of {name} cannot be read.", "Put them there again.")
    return CheckResult("models", "ok", name)


def _fault(check: str, error: MemwellError) -> CheckResult:
    """Our errors name the cause in their first sentence, and go on to say what to do."""
    cause, _, fix = str(error).partition(". ")
    return CheckResult(check, "fault", cause.removesuffix(".") + ".", fix or "Correct that, and run this again.")


def _check_registrations(machine: Machine) -> list[CheckResult]:
    findings = list(_check_claude_code(machine))
    for in_project in _scopes(machine):
        for name, one in clients.known().items():
            if name == clients.DEFAULT or not (client := servers.list_of(one, machine, in_project)):
                continue
            try:
                if entry := client.entry():
                    fix = f"Run `{_init_command(in_project)} --client {name}`."
                    findings.append(_check_entry(machine, one, f"{one.title} ({client.file})", entry, fix))
            except InvalidInput as error:
                if SERVER in _text_or_empty(client.file):
                    findings.append(CheckResult("registration", "fault", _cause(error), _CORRECT_THE_FILE))
    return findings or [CheckResult("registration", "fault", "No client has Memwell registered.", _RUN_INIT)]


def _check_claude_code(machine: Machine) -> Iterator[CheckResult]:
    for in_project in _scopes(machine):
        try:
            claude.server_list(machine, in_project).entry()
        except InvalidInput as error:
            yield CheckResult("registration", "fault", _cause(error), _CORRECT_THE_FILE)
    if entries := list(claude.registrations(machine).items()):
        scope, entry = entries[0]
        fix = f"claude mcp remove -s local {SERVER}" if scope == "local" else _init_command(scope == "project")
        yield _check_entry(
            machine, clients.named(clients.DEFAULT), f"Claude Code ({scope} scope)", entry, f"Run `{fix}`."
        )
        named = servers.flag_of(clients.named(clients.DEFAULT).launch_of(entry), "--db") or files.member(
            entry, "env"
        ).get(DB_PATH)
        path = Folders(machine.home, machine.root).locate(str(named))
        if named and "$" not in str(named) and path != machine.source.current().db_path:
            detail = "Claude Code's server is given another database than the hooks and commands use."
            yield CheckResult("registration", "fault", detail, f"Run `{fix}`.")
    elif claude.has_plugin(machine):
        yield _check_plugin(machine, "registration", "memwell")


def _check_entry(machine: Machine, client: Client, where: str, entry: Entry, fix: str) -> CheckResult:
    if servers.url_of(entry):
        return CheckResult("registration", "ok", f"{where} uses a remote server, which was not asked.")
    if not servers.runs_memwell(client.launch_of(entry)):
        return CheckResult("registration", "fault", f"{where} has another program as {SERVER}.", fix)
    command = client.launch_of(entry).words[0]
    if not machine.which(command):
        return CheckResult("registration", "fault", f"{where} starts {command}, which is not there.", fix)
    return CheckResult("registration", "ok", where)


def _check_hooks(machine: Machine) -> Iterator[CheckResult]:
    found: dict[Path, list[hook_files.Handler]] = {}
    for number, path in enumerate(claude.settings_files(machine)):
        fix = f"Run `{_init_command(number > 0)}`."
        try:
            settings = files.read_object(path)
        except InvalidInput as error:
            yield CheckResult("hooks", "fault", _cause(error), _CORRECT_THE_FILE)
            continue
        if settings.get("disableAllHooks") is True:
            yield CheckResult("hooks", "warning", f"{path} turns all hooks off.", "Remove disableAllHooks from it.")
        handlers = list(hook_files.handlers(settings))
        if any(claude.is_predecessors(handler.command) for handler in handlers):
            yield CheckResult("hooks", "fault", f"{path} still has mcp-memory-graph's hooks.", fix)
        if ours := [handler for handler in handlers if hook_files.is_ours(handler.command)]:
            found[path] = ours
            yield _check_hook_file(machine, path, ours, fix)
    if len({handler.command for ours in found.values() for handler in ours}) > 1:
        detail = f"Two installations' hooks both run, from {' and '.join(map(str, found))}."
        yield CheckResult("hooks", "fault", detail, "Run `memwell init` and `memwell init --project`.")
    if found:
        return
    if claude.has_plugin(machine):
        yield _check_plugin(machine, "hooks", "memwell-hook")
    elif any(map(servers.url_of, claude.registrations(machine).values())):
        yield CheckResult("hooks", "ok", "A remote server has no local hooks.")
    else:
        yield CheckResult("hooks", "warning", "None is registered, so nothing is recalled unasked.", _RUN_INIT)


def _check_hook_file(machine: Machine, path: Path, ours: list[hook_files.Handler], fix: str) -> CheckResult:
    for command in {handler.command for handler in ours}:
        program = _program_of(command)
        if not machine.which(program):
            return CheckResult("hooks", "fault", f"{path} runs {program}, which is not there.", fix)
    if missing := [
        event for event in clients.named(clients.DEFAULT).events if all(handler.event != event for handler in ours)
    ]:
        return CheckResult("hooks", "fault", f"{path} lacks {', '.join(missing)}.", fix)
    return CheckResult("hooks", "ok", str(path))


def _program_of(command: str) -> str:
    try:
        return shlex.split(command)[0]
    except ValueError:
        return command


def _check_plugin(machine: Machine, check: str, program: str) -> CheckResult:
    if machine.which(program):
        return CheckResult(check, "ok", "Claude Code (the plugin)")
    fix = "Add its folder to PATH; `pipx ensurepath` does so for pipx."
    return CheckResult(check, "fault", f"The plugin runs {program}, which is not on PATH.", fix)


def _scopes(machine: Machine) -> tuple[bool, ...]:
    """The values of `in_project` to check. The home folder is not a project."""
    return (False,) if machine.root == machine.home.resolve() else (False, True)


def _init_command(in_project: bool) -> str:
    return "memwell init --project" if in_project else "memwell init"


def _cause(error: InvalidInput) -> str:
    """The message without its advice, which is written for init."""
    return str(error).partition(", so it was")[0].partition(". Fix")[0] + "."


def _text_or_empty(path: Path) -> str:
    try:
        return files.read(path) or ""
    except InvalidInput:
        return ""


def check_recall(settings: Settings) -> Iterator[CheckResult]:
    """Which route the hooks would take now, and which one answered the last prompt."""
    without_server = "they show nothing" if settings.postgres_store else "they match by keywords alone"
    last = ""
    for record in _timed_records(journal.last_route_path(settings.home)):
        by = {"server": "by a server", "keywords": "by keywords"}.get(str(record.get("route")), "by nothing")
        last = f" The last prompt, at {_utc_time(record['time'])}, was answered {by}."
    try:
        with ExitStack() as stack:
            is_served = sockets.first_to_greet(stack, settings.home, settings.store_of_hooks) is not None
    except sockets.NoAnswer as error:
        yield CheckResult("recall", "warning", f"{error}{last}", f"Until a server answers the hooks, {without_server}.")
        return
    if is_served:
        yield CheckResult("recall", "ok", f"A running server answers the hooks.{last}")
    elif sockets.IS_SUPPORTED:
        yield CheckResult("recall", "ok", f"No server runs now. Until one answers the hooks, {without_server}.{last}")
    else:
        yield CheckResult("recall", "ok", f"On this system hooks cannot ask a server, so {without_server}.")


def _check_hook_problems(settings: Settings, now: float) -> Iterator[CheckResult]:
    """These are only warnings, because another check reports a lasting cause as a fault."""
    path = journal.hook_problems_path(settings.home)
    recent = [record for record in _timed_records(path) if record["time"] > now - _DAY_SECONDS]
    counts = Counter(f"{record.get('event') or 'A hook'}: {record.get('problem')}" for record in reversed(recent))
    for problem, count in list(counts.items())[:_PROBLEMS_SHOWN]:
        times = "once" if count == 1 else f"{count} times"
        fix = f"The agent went on without it. If it recurs, mend the faults listed here; {path} has every case."
        yield CheckResult("hooks", "warning", f"{problem} ({times} in the last day)", fix)


def _check_nightly_run(machine: Machine, now: float) -> Iterator[CheckResult]:
    installed = nightly.installed(machine.home)
    if installed is None:
        yield CheckResult("schedule", "warning", "No nightly run is scheduled.", _RUN_INIT)
        return
    settings = nightly.as_scheduled(machine.source, installed).current()
    yield _check_job(machine, installed, settings)
    last = nightly.last_run(settings)
    fix = "Run `memwell consolidate` in your home folder"
    if last and last.outcome != "ok":
        detail = f"The run of {_utc_time(last.time)} {'failed' if last.outcome == 'failed' else 'has not finished'}."
        is_maybe_running = last.outcome == "unfinished" and now - last.time < _HOUR_SECONDS
        yield CheckResult("schedule", "warning" if is_maybe_running else "fault", detail, f"{fix} to see why.")
    elif nightly.is_overdue(settings, installed, now):
        yield CheckResult("schedule", "warning", "A run is overdue.", f"{fix}, or let the next server catch up.")
    elif last:
        yield CheckResult("schedule", "ok", f"The last run was at {_utc_time(last.time)}.")


def _check_job(machine: Machine, installed: nightly.Schedule, settings: Settings) -> CheckResult:
    times = ", ".join(f"{hour:02}:{minute:02}" for hour, minute in installed.times)
    if not machine.which(installed.command[0]):
        return CheckResult("schedule", "fault", f"The job runs {installed.command[0]}, which is not there.", _RUN_INIT)
    if set(installed.times) != set(settings.schedule):
        return CheckResult("schedule", "fault", f"The job runs at {times}, and the config has other times.", _RUN_INIT)
    if installed.scheduler == "cron":
        return CheckResult("schedule", "ok", f"{times}, by cron if you added the line, or else when a server starts")
    if missing := [path for path in schedule.job_files(machine) if not path.exists()]:
        return CheckResult("schedule", "fault", f"{missing[0]} is missing.", _RUN_INIT)
    if cause := failure_of(schedule.status_command(machine), machine.source.environ):
        detail = f"{installed.scheduler} has not loaded the job ({cause}), so it runs only when a server starts."
        return CheckResult("schedule", "warning", detail, _RUN_INIT)
    return CheckResult("schedule", "ok", f"{times}, by {installed.scheduler}")


def _check_review(machine: Machine, now: float) -> Iterator[CheckResult]:
    settings = machine.source.current()
    if not (settings.reviews and settings.auto_capture):
        yield CheckResult("review", "ok", "It is turned off.")
        return
    if not machine.which(settings.claude_program):
        fix = "Set CLAUDE_BIN to its path, or run `memwell init --no-review-on-stop`."
        yield CheckResult("review", "warning", f"`{settings.claude_program}` is not on PATH.", fix)
    runs = _timed_records(journal.reviews_path(settings.home))
    if not runs:
        yield CheckResult("review", "ok", "None has run yet.")
        return
    last = runs[-1]
    if last.get("outcome") == "ok":
        cost = f" for ${last['cost_usd']:.3f}" if isinstance(last.get("cost_usd"), int | float) else ""
        yield CheckResult(
            "review", "ok", f"The last, at {_utc_time(last['time'])}, stored {last.get('stored', 0)}{cost}."
        )
        return
    fix = f"Check that `{settings.claude_program} -p hello` answers; it may need a login, or be out of quota."
    failures = sum(run.get("outcome") != "ok" for run in runs[-FAILURES_BEFORE_PAUSE:])
    if failures == FAILURES_BEFORE_PAUSE and now < last["time"] + _DAY_SECONDS:
        detail = f"It is paused until {_utc_time(last['time'] + _DAY_SECONDS)}, after {failures} failures in a row"
        yield CheckResult("review", "fault", f"{detail}: {last.get('detail')}", fix)
    else:
        yield CheckResult(
            "review", "warning", f"The last, at {_utc_time(last['time'])}, failed: {last.get('detail')}", fix
        )


def _timed_records(path: Path) -> list[dict[str, Any]]:
    return [record for record in journal.read(path) if isinstance(record.get("time"), int | float)]


def _utc_time(seconds: float) -> str:
    return f"{to_iso(int(seconds * 1000))[:16].replace('T', ' ')} UTC"
