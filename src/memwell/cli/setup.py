"""Connecting clients, disconnecting them, and finding out what is wrong."""

import time
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from memwell import clients
from memwell.agents.setup.choices import InitChoices, Tools, parse_remote, parse_times
from memwell.cli import first_archive, importing, output, wizard
from memwell.cli.session import Db, Json
from memwell.errors import InvalidInput
from memwell.settings import SettingsSource
from memwell.storage.archive import archive_path

if TYPE_CHECKING:
    from memwell.agents.setup.config import Config
    from memwell.agents.setup.machine import Machine
    from memwell.agents.setup.plan import Plan

DryRun = Annotated[bool, Parameter(help="Show each change as a diff, and make none.")]
Clients = Annotated[
    list[str] | None, Parameter(help=f"Also connect this client; repeat it for several: {', '.join(clients.known())}.")
]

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
    tools: Annotated[Tools | None, Parameter(help="The tools to offer. Later runs keep the choice.")] = None,
    yes: Annotated[bool, Parameter(alias="-y", help="Take the defaults, without questions or a report.")] = False,
    dry_run: DryRun = False,
    schedule: Annotated[str | None, Parameter(help="The nightly times, as HH:MM[,HH:MM]. Default: 03:00.")] = None,
    vault: Annotated[str | None, Parameter(help="The folder to write to the config as `vault.path`.")] = None,
    no_review_on_stop: Annotated[bool, Parameter(help="Do not have an agent review finished sessions.")] = False,
    archive: Annotated[bool, Parameter(help="Archive past sessions and commits, without asking.")] = False,
    no_archive: Annotated[bool, Parameter(help="Do not offer the archive.")] = False,
    no_skill: Annotated[bool, Parameter(help="Do not install the usage skill.")] = False,
    no_register: Annotated[bool, Parameter(help="Do not register the server.")] = False,
    remote: Annotated[str | None, Parameter(help="Use the team's server at this URL.")] = None,
    token_env: Annotated[str | None, Parameter(help="The variable with its token. Default: MEMORY_MCP_TOKEN.")] = None,
    token: Annotated[str | None, Parameter(help="Write this token itself into the settings.")] = None,
    no_auth: Annotated[bool, Parameter(help="The shared server needs no token.")] = False,
    allow_http: Annotated[bool, Parameter(help="Use the team's server though it has no TLS.")] = False,
    direct: Annotated[bool, Parameter(help="Give agents the server's address, to sign in by themselves.")] = False,
    local: Annotated[bool, Parameter(help="Leave the team's server, and use the local database.")] = False,
    db: Db = None,
) -> int:
    """Set up Claude Code and other agents: the server, hooks, guidance and the nightly run.

    It can be run again at any time. It then updates every agent that has Memwell, and leaves other settings alone.
    """
    from memwell.agents.setup import approval, checks, installing
    from memwell.agents.setup.config import Config

    if project and scope == "user":
        raise InvalidInput("--project and --scope user contradict each other. Give one of them.")
    if archive and no_archive:
        raise InvalidInput("--archive and --no-archive contradict each other. Give one of them.")
    server = parse_remote(remote, token_env, token, no_auth)
    in_project = project or scope == "project"
    choices = InitChoices(in_project, tuple(client or ()), server, not no_skill, not no_register, tools)
    machine = _machine(db)
    former = approval.team_of(machine, in_project)
    team = None if local else former
    if server:
        if local or db:
            raise InvalidInput("--remote keeps the notes on the server. Leave out --local and --db.")
        if direct and tools:
            raise InvalidInput("With --direct, the server chooses its own tools. Leave out --tools.")
        team = approval.new_team(
            machine,
            server,
            has_named_token=bool(token_env or token or no_auth),
            allows_http=allow_http,
            agrees=lambda question: not yes and wizard.agrees_at_terminal(question),
        )._replace(is_direct=direct)
    elif allow_http or direct:
        raise InvalidInput("--allow-http and --direct go with --remote URL.")
    choices = choices._replace(team=team, leaves=local, former=former)
    checks.check_scope(machine, choices)

    config = Config(machine, choices.in_project, db, has_team=team is not None)
    if schedule is not None:
        config.values["consolidation.schedule"] = [{"hour": h, "minute": m} for h, m in parse_times(schedule)]
    if vault:
        config.values["vault.path"] = str(config.located(vault))
    if no_review_on_stop:
        config.values["hooks.review_on_stop"] = False
    if not (dry_run or config.database_url):
        checks.check_hook_runs(machine)
    history = wizard.History(machine)
    if not yes:
        # With a team, these settings matter little, and an import would hand private notes to everyone.
        if not team:
            wizard.ask_settings(config)
        if not (dry_run or team):
            history.ask()
        choices = wizard.ask_tools(machine, wizard.ask_clients(machine, choices))
    has_archive = archive_path(machine.home).is_file()
    is_undecided = not (archive or no_archive or has_archive)
    if is_undecided and not (yes or dry_run):
        archive = wizard.ask_archive(machine)
    plan = installing.plan_init(machine, choices, config)
    plan.notes += wizard.clients_left(machine, choices)
    if archive and dry_run:
        plan.notes.append(f"The archive would read {'; '.join(first_archive.what_it_reads(machine.source))}.")
    elif is_undecided and not archive:
        plan.notes.append("To search your past sessions and commits too, run `memwell archive`.")
    elif no_archive and has_archive:
        plan.notes.append("The archive is on already, and stays so. `memwell archive forget --all` deletes it.")
    if not (yes or team):
        _report(config)
    if code := _carry_out(plan, dry_run=dry_run, is_quiet=yes):
        if archive and not dry_run:
            output.note("The archive was not started. `memwell archive` starts it.")
        return code
    if history.is_wanted:
        code = importing.load(claude=True, transcripts=history.learns, db=config.database_url)
    elif not team and (history.notes or (history.transcripts and not (archive or has_archive))):
        output.note(
            "To start with what Claude Code knows, run `memwell import --claude`; `--transcripts` adds sessions."
        )
    if archive and not dry_run:
        first_archive.start(config.database_url)
    return code


def uninstall(*, dry_run: DryRun = False, db: Db = None) -> int:
    """Remove what `init` added, from every client, for the user and in this project. The memories are kept."""
    from memwell.agents.setup.removal import plan_removal

    machine = _machine(db)
    plan, settings = plan_removal(machine), machine.source.current()
    if not (plan.changes or plan.commands or plan.problems):
        output.say("There is nothing to remove here.")
    config = f"The config {settings.config_path}" if settings.config_path else "Any config"
    database = "on PostgreSQL" if settings.database_url else settings.db_path
    plan.notes.append(f"{config} and the database {database} are kept.")
    if (archive := archive_path(machine.home)).is_file():
        plan.notes.append(f"The archive {archive} is kept too. `memwell archive forget --all` deletes it.")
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
    for line in (*plan.notes, *plan.steps_left(), *(f"Error: {problem}" for problem in plan.problems)):
        output.note(plan.masked(line))
    if dry_run:
        output.note("This was a dry run: nothing was changed.")
    elif not (is_quiet or plan.problems or plan.is_undoing):
        output.note("Done. Restart your clients; `memwell doctor` checks the result.")
    return 1 if plan.problems else 0
