"""Working out the plan for `memwell init`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from memwell.agents.setup import (
    advice,
    checks,
    claude,
    guidance,
    hook_files,
    predecessor,
    registering,
    removal,
    rule_files,
    schedule,
    selection,
    servers,
    tool_sets,
)
from memwell.agents.setup.choices import InitChoices
from memwell.agents.setup.config import CONFIG_PATH, Config
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Plan
from memwell.clients.claude import CLIENT as CLAUDE_CODE
from memwell.clients.claude import USUAL_RULES
from memwell.clients.core.client import Client
from memwell.clients.core.installation import HOOK_PROGRAM, Remote
from memwell.workspace.projects import CONFIG_FILE

_GITIGNORE_LINE = f"{CONFIG_FILE.parent}/"


def plan_remote(machine: Machine, choices: InitChoices, remote: Remote) -> Plan:
    plan = Plan(machine, removal.settings_parts(machine))
    plan.ledger.projects.add(machine.root)
    plan.edit(machine.root / USUAL_RULES, guidance.without_predecessor)
    # Claude Code gets a remote server for the project, whatever the scope.
    scopes = [(one, choices.in_project or one is CLAUDE_CODE) for one in selection.to_set_up(machine, choices)]
    for client, in_project in scopes:
        if choices.registers and (listed := servers.list_of(client, machine, in_project)):
            registering.register(plan, listed, listed.remote_entry(remote), is_private=bool(remote.token))
    rule_files.add_guidance(plan, scopes)
    if remote.token:
        plan.secrets.add(remote.token)
        plan.notes.append("The token itself is in these settings, so do not commit them. --token-env avoids that.")
    elif remote.variable:
        plan.notes.append(f"Set {remote.variable} to your token in the environment that the client starts from.")
    return plan


def plan_local(machine: Machine, choices: InitChoices, config: Config) -> Plan:
    plan = Plan(machine, removal.settings_parts(machine))
    in_project = choices.in_project
    connected = selection.to_set_up(machine, choices)
    env = {} if in_project or config.path == machine.home / CONFIG_FILE else {CONFIG_PATH: str(config.path)}
    predecessor.clear(plan, in_project)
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
    rule_files.add_guidance(plan, [(client, in_project) for client in connected])

    if config.database_url:
        plan.secrets.add(config.database_url)
        plan.notes.append(
            "With PostgreSQL, hooks recall through the agent's own server, and sessions are not reviewed. "
            "Run `memwell consolidate` nightly on one machine."
        )
    else:
        advice.note_review_cost(plan, config, connected)
    advice.note_sharing_commands(plan, config)
    if in_project:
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
        if hooks := hook_files.part(client, machine, in_project, program):
            plan.add(hooks)
    lists = servers.lists_of(connected, machine, in_project)
    for listed in lists:
        tools = registering.tools_for(listed, lists, choices)
        if choices.registers:
            registering.register_local(plan, listed, config, tools, env)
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
