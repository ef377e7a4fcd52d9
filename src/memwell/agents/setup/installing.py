"""Working out the plan for `memwell init`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from memwell.agents.setup import (
    advice,
    approval,
    checks,
    claude,
    guidance,
    hook_files,
    own_store,
    predecessor,
    registering,
    removal,
    rule_files,
    schedule,
    selection,
    servers,
    team_entries,
    tool_sets,
)
from memwell.agents.setup.choices import InitChoices
from memwell.agents.setup.config import CONFIG_PATH, Config
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Plan
from memwell.clients.claude import CLIENT as CLAUDE_CODE
from memwell.clients.core.client import Client
from memwell.clients.core.installation import HOOK_PROGRAM
from memwell.workspace.projects import CONFIG_FILE, real_path

_GITIGNORE_LINE = f"{CONFIG_FILE.parent}/"


def plan_init(machine: Machine, choices: InitChoices, config: Config) -> Plan:
    plan = Plan(machine, removal.settings_parts(machine))
    in_project = choices.in_project
    connected = selection.to_set_up(machine, choices)
    env = {} if in_project or config.path == machine.home / CONFIG_FILE else {CONFIG_PATH: str(config.path)}
    approval.record(plan, choices)
    predecessor.clear(plan, in_project)
    if not choices.team:
        own_store.accept(plan)
    plan.edit(config.path, config.written, is_private=True)
    if in_project:
        plan.ledger.projects.add(machine.root)
        plan.edit(machine.root / ".gitignore", _add_to_gitignore)
        advice.note_programs_off_path(plan)

    if CLAUDE_CODE in connected and claude.has_plugin(machine, in_project):
        _leave_to_plugin(plan, choices)
        _connect(plan, [client for client in connected if client is not CLAUDE_CODE], choices, config, env)
    else:
        _connect(plan, connected, choices, config, env)
    if choices.registers and CLAUDE_CODE in connected:
        _connect_checkout(plan, choices, connected)
    # A teammate who has only the project's `.mcp.json` needs the guidance there too.
    is_shared = in_project or (choices.remote is not None and machine.root in plan.ledger.projects)
    rule_files.add_guidance(plan, [(one, is_shared if one is CLAUDE_CODE else in_project) for one in connected])

    if config.database_url:
        plan.secrets.add(config.database_url)
        plan.notes.append(
            "With PostgreSQL, hooks recall through the agent's own server, and sessions are not reviewed. "
            "Run `memwell consolidate` nightly on one machine."
        )
    else:
        advice.note_review_cost(plan, config, connected)
    if not choices.team:
        advice.note_sharing_commands(plan, config)
    if in_project:
        if not choices.team:
            plan.notes.append("A project has no nightly run of its own. Run `memwell consolidate` here now and then.")
    elif config.times and not config.database_url:
        schedule.install(plan, config.times, env)
    else:
        schedule.uninstall(plan)
    plan.connected = [(client, in_project) for client in connected]
    return plan


def _connect(
    plan: Plan, connected: Sequence[Client], choices: InitChoices, config: Config, env: Mapping[str, str]
) -> None:
    machine, in_project = plan.machine, choices.in_project
    # A project's settings get committed, so they must also work on a teammate's machine.
    program = Path(HOOK_PROGRAM) if in_project else checks.hook_program(machine)
    for client in connected:
        if hooks := hook_files.part(client, machine, in_project, program, choices.team):
            plan.add(hooks)
    lists = servers.lists_of(connected, machine, in_project)
    for listed in lists:
        tools = registering.tools_for(listed, lists, choices)
        if choices.registers and (choices.team or not own_store.adopt_server(plan, listed)):
            _register(plan, listed, choices, config, tools, env)
        if listed.client is CLAUDE_CODE and choices.has_skill:
            offered = None if "full" in (tools or "full") else tool_sets.names_in("core")
            plan.add(guidance.skill(machine.claude_folder(in_project), offered))
    if not choices.registers:
        return
    for client in connected:
        if not client.server_file(machine.places, in_project):
            plan.notes.append(
                f"{client.title} has no list of servers for one project, so it gets only hooks here. "
                f"`memwell init --client {client.name}` gives it the tools."
            )


def _register(
    plan: Plan,
    listed: servers.ServerList,
    choices: InitChoices,
    config: Config,
    tools: str | None,
    env: Mapping[str, str],
) -> None:
    if not (choices.team and team_entries.is_by_address(listed, choices.team)):
        registering.register_local(plan, listed, config, choices, tools, env)
    elif listed.client is not CLAUDE_CODE:
        team_entries.register(plan, listed, choices, choices.team)


def _connect_checkout(plan: Plan, choices: InitChoices, connected: Sequence[Client]) -> None:
    """Claude Code gets the team's server in the current project too, whatever the scope."""
    machine, team = plan.machine, choices.team
    if choices.leaves:
        team_entries.leave(plan, choices)
    if not team:
        return
    if machine.project is None or machine.root == real_path(machine.home):
        if team.is_direct:
            plan.notes.append("Claude Code gets the address for one project at a time. Run this in each project too.")
        return
    local = CLAUDE_CODE.launch_of(claude.registrations(machine).get("local", {}))
    is_wanted = choices.remote or choices.in_project or servers.flag_of(local, "--remote")
    if is_wanted and (choices.in_project or not approval.has_own_choice(machine)):
        lists = servers.lists_of(connected, machine, choices.in_project)
        tools = choices.tools or servers.flag_of(local, "--tools") or tool_sets.chosen_before(lists)
        team_entries.connect_project(plan, choices, team, tools)


def _leave_to_plugin(plan: Plan, choices: InitChoices) -> None:
    plan.notes.append("The Memwell plugin is enabled, and brings Claude Code's hooks, server and skill itself.")
    if choices.tools == "core":
        plan.notes.append("The plugin's server offers every tool, unless MCP_MEMORY_TOOLS=core is set for Claude Code.")
    if choices.registers:
        registering.make_way_for_plugin(plan, claude.server_list(plan.machine, choices.in_project))


def _add_to_gitignore(text: str) -> str:
    if any(line.strip().strip("/") == _GITIGNORE_LINE.strip("/") for line in text.splitlines()):
        return text
    return (text.removesuffix("\n") + "\n" if text else "") + _GITIGNORE_LINE + "\n"
