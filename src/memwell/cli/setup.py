"""Connecting clients, disconnecting them, and finding out what is wrong."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from memwell.agents.setup.choices import InitChoices, parse_remote, parse_times
from memwell.cli import importing, output
from memwell.cli.session import Db, Json
from memwell.errors import InvalidInput
from memwell.settings import SettingsSource

if TYPE_CHECKING:
    from memwell.agents.setup.config import Config
    from memwell.agents.setup.machine import Machine
    from memwell.agents.setup.plan import Plan

DryRun = Annotated[bool, Parameter(help="Show each change as a diff, and make none.")]
Clients = Annotated[list[str] | None, Parameter(help="Also connect this client; repeat it for several.")]

_FLAGS = {
    "storage.db_path": "--db",
    "vault.path": "--vault",
    "hooks.review_on_stop": "--no-review-on-stop",
    "consolidation.schedule": "--schedule",
}


def init(
    *,
    scope: Annotated[Literal["user", "project"] | None, Parameter(help="Where to install. Default: user.")] = None,
    project: Annotated[bool, Parameter(help="The same as `--scope project`.")] = False,
    client: Clients = None,
    yes: Annotated[bool, Parameter(alias="-y", help="Take the defaults, without questions or a report.")] = False,
    dry_run: DryRun = False,
    schedule: Annotated[str | None, Parameter(help="The nightly times, as HH:MM[,HH:MM]. Default: 03:00.")] = None,
    vault: Annotated[str | None, Parameter(help="The folder to write to the config as `vault.path`.")] = None,
    no_review_on_stop: Annotated[bool, Parameter(help="Do not have `claude` review finished sessions.")] = False,
    no_skill: Annotated[bool, Parameter(help="Do not install the usage skill.")] = False,
    no_register: Annotated[bool, Parameter(help="Do not register the server.")] = False,
    remote: Annotated[str | None, Parameter(help="Only connect to the shared server at this URL.")] = None,
    token_env: Annotated[str | None, Parameter(help="The variable with its token. Default: MEMORY_MCP_TOKEN.")] = None,
    token: Annotated[str | None, Parameter(help="Write this token itself into the settings.")] = None,
    no_auth: Annotated[bool, Parameter(help="The shared server needs no token.")] = False,
    db: Db = None,
) -> int:
    """Set up Claude Code, and other clients: the server, hooks, a skill and the nightly run.

    It can be run again at any time, and leaves other settings alone.
    """
    from memwell.agents.setup import installing
    from memwell.agents.setup.config import Config, interview

    if project and scope == "user":
        raise InvalidInput("--project and --scope user contradict each other. Give one of them.")
    server = parse_remote(remote, token_env, token, no_auth)
    choices = InitChoices(project or scope == "project", tuple(client or ()), server, not no_skill, not no_register)
    machine = _machine(db)
    installing.check_scope(machine, choices)
    if server:
        if schedule or vault or db or no_review_on_stop:
            raise InvalidInput("--remote writes no config. Leave out --schedule, --vault, --db, --no-review-on-stop.")
        return _carry_out(installing.plan_remote(machine, choices, server), dry_run=dry_run, is_quiet=yes)

    config = Config(machine, choices.in_project, db)
    if schedule is not None:
        config.values["consolidation.schedule"] = [{"hour": h, "minute": m} for h, m in parse_times(schedule)]
    if vault:
        config.values["vault.path"] = str(config.located(vault))
    if no_review_on_stop:
        config.values["hooks.review_on_stop"] = False
    if not (dry_run or config.database_url):
        installing.check_hook_runs(machine)
    if not yes:
        interview(config, _ask, output.note if sys.stdin and sys.stdin.isatty() else None)
    plan = installing.plan_local(machine, choices, config)
    if not yes:
        _report(config)
    code = _carry_out(plan, dry_run=dry_run, is_quiet=yes)
    return code or _offer_import(machine, config, may_ask=not (yes or dry_run))


def uninstall(*, dry_run: DryRun = False, db: Db = None) -> int:
    """Remove what `init` added, from every client, for the user and in this project. The memories are kept."""
    from memwell.agents.setup.installing import plan_removal

    machine = _machine(db)
    plan, settings = plan_removal(machine), machine.source.current()
    if not (plan.changes or plan.commands or plan.problems):
        output.say("There is nothing to remove here.")
    config = f"The config {settings.config_path}" if settings.config_path else "Any config"
    database = "on PostgreSQL" if settings.database_url else settings.db_path
    plan.notes.append(f"{config} and the database {database} are kept.")
    return _carry_out(plan, dry_run=dry_run, is_quiet=False)


def doctor(*, db: Db = None, json: Json = False) -> int:
    """Check the database, models, clients, hooks, nightly run and review, and say how to fix each fault.

    It changes nothing, and exits with 1 if it finds a fault.
    """
    from memwell.agents.doctor import examine

    findings = examine(_machine(db), time.time())
    is_well = all(finding.status != "fault" for finding in findings)
    if json:
        output.say(output.as_json({"ok": is_well, "findings": [finding._asdict() for finding in findings]}))
    else:
        for check, status, detail, fix in findings:
            output.say(f"{status:<9}{check:<14}{output.one_line(detail)}" + (f"\n{'':23}Fix: {fix}" if fix else ""))
    return 0 if is_well else 1


def _machine(db: str | None) -> "Machine":
    from memwell.agents.setup.machine import Machine

    # What a server would log about the config, these commands say in their own words.
    return Machine(SettingsSource(db_path=db, flags={"MCP_LOG_LEVEL": "error"}))


def _ask(question: str) -> str:
    if sys.stdin is None:
        return ""
    if sys.stdin.isatty():
        print(question, end="", file=sys.stderr, flush=True)
    try:
        return sys.stdin.readline()
    except UnicodeDecodeError:
        raise InvalidInput("The answers are not UTF-8 text. Convert them, or give --yes.") from None


def _offer_import(machine: "Machine", config: "Config", *, may_ask: bool) -> int:
    from memwell.importers.claude_code import find_projects

    held = find_projects(machine.source)
    notes, transcripts = sum(len(one.notes) for one in held), sum(len(one.transcripts) for one in held)
    if not (notes or transcripts):
        return 0
    files, sessions = output.counted(notes, "file", "files"), output.counted(transcripts, "session", "sessions")
    wants_notes = bool(may_ask and notes) and _agrees(f"Import Claude Code's auto memory ({files})", default=True)
    learns = bool(may_ask and transcripts and (wants_notes or not notes)) and _agrees(
        f"Learn from {sessions} of the past, by rule and without secrets", default=False
    )
    if wants_notes or learns:
        return importing.load(claude=True, transcripts=learns, db=config.database_url)
    output.note("To start with what Claude Code knows, run `memwell import --claude`; `--transcripts` adds sessions.")
    return 0


def _agrees(question: str, *, default: bool) -> bool:
    answer = _ask(f"{question} [{'yes' if default else 'no'}]: ")
    # Input that has ended is not a blank answer: nobody was asked.
    return answer.strip().lower() in ("y", "yes", "true") or (default and answer.isspace())


def _report(config: "Config") -> None:
    from memwell.agents.setup.config import shown

    times = ",".join(f"{hour:02}:{minute:02}" for hour, minute in config.times)
    values = config.values | {"consolidation.schedule": times}
    del values["extraction.categories"]
    output.say(f"Settings in {config.path}. Change one there, or with its flag:")
    output.fields({f"  {k}": shown(v) + (f" ({_FLAGS[k]})" if k in _FLAGS else "") for k, v in values.items()})
    output.say()


def _carry_out(plan: "Plan", *, dry_run: bool, is_quiet: bool) -> int:
    from memwell.agents.setup.plan import apply, describe

    if not dry_run:
        apply(plan)
    if dry_run or not is_quiet:
        for line in describe(plan, with_diffs=dry_run):
            output.say(line)
    for line in (*plan.notes, *(f"Error: {problem}" for problem in plan.problems)):
        output.note(plan.masked(line))
    if dry_run:
        output.note("This was a dry run: nothing was changed.")
    elif not (is_quiet or plan.problems or plan.is_undoing):
        output.note("Done. Restart your clients; `memwell doctor` checks the result.")
    return 1 if plan.problems else 0
