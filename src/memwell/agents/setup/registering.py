"""Registering the server with each client."""

from collections.abc import Mapping, Sequence

from memwell import clients
from memwell.agents.setup import claude, servers, tool_sets
from memwell.agents.setup.choices import InitChoices
from memwell.agents.setup.config import CONFIG_PATH, DATABASE_URL, DB_PATH, Config
from memwell.agents.setup.plan import Command, Plan
from memwell.agents.setup.servers import ServerList
from memwell.clients.core.installation import SERVER, Entry, Launch
from memwell.settings.kinds import is_database_url
from memwell.settings.team import Team


def tools_for(listed: ServerList, lists: Sequence[ServerList], choices: InitChoices) -> str | None:
    """A registered server keeps its set of tools, and a new one gets the set that the others were given."""
    if choices.tools:
        return choices.tools
    kept = listed.tools() if listed.runs_memwell(listed.entry()) else tool_sets.chosen_before(lists)
    return kept or listed.client.default_tools


def register_local(
    plan: Plan, listed: ServerList, config: Config, choices: InitChoices, tools: str | None, env: Mapping[str, str]
) -> None:
    # A project's settings get committed, so they must also work on a teammate's machine.
    command = ["memwell"] if listed.in_project else plan.machine.command
    variables = listed.client.server_variables(listed.in_project) | _kept_variables(listed)
    variables |= dict(env) | _database_variable(plan, listed, config)
    plan.secrets.update(value for value in map(str, variables.values()) if is_database_url(value))
    team = choices.team
    for name in listed.client.token_reference(choices.former.variable if choices.former else None):
        variables.pop(name, None)
    if team and team.variable and not listed.client.passes_on_variables:
        plan.notes.append(f"{listed.client.title} cannot read {team.variable}. For it, give the token with --token.")
    entry = listed.local_entry(Launch([*command, *_flags(team, tools)], variables, team.variable if team else None))
    if listed.client.name == clients.DEFAULT and not listed.in_project:
        _register_through_claude(plan, "user", listed.entry(), entry)
    else:
        register(plan, listed, entry, is_private=bool(config.database_url))


def register_for_this_checkout(plan: Plan, team: Team, tools: str | None) -> None:
    """In Claude Code's local scope, which is private to the user."""
    old = claude.registrations(plan.machine).get("local", {})
    program, *arguments = (*plan.machine.command, *_flags(team, tools))
    env = old.get("env") if claude.runs_memwell(old) else None
    _register_through_claude(plan, "local", old, {"command": program, "args": arguments, "env": env or {}})


def _flags(team: Team | None, tools: str | None) -> list[str]:
    return [*(("--remote", team.url) if team else ()), *(("--tools", tools) if tools else ())]


def register(plan: Plan, listed: ServerList, entry: Entry, *, is_private: bool) -> None:
    old = listed.entry()
    if old and old != entry and not listed.runs_memwell(old):
        plan.notes.append(f"The {SERVER} that {listed.client.title} had is replaced.")
    plan.add(listed.part(entry), is_private=is_private)


def make_way_for_plugin(plan: Plan, listed: ServerList) -> None:
    """Remove another program's server of our name from Claude Code."""
    old = listed.entry()
    if not old or listed.runs_memwell(old) or servers.url_of(old):
        return
    if listed.in_project:
        plan.edit(listed.file, listed.without_entry)
    else:
        unregister_from_claude(plan)


def unregister_from_claude(plan: Plan) -> None:
    _run_claude_mcp(plan, "remove", "-s", "user", SERVER)


def unregister_ours_from_claude(plan: Plan, *scopes: str) -> None:
    """A server of local scope is from init only if it names a team."""
    for scope, entry in claude.registrations(plan.machine).items():
        if scope in scopes and claude.runs_memwell(entry) and (scope != "local" or "--remote" in entry.get("args", ())):
            _run_claude_mcp(plan, "remove", "-s", scope, SERVER)


def _kept_variables(listed: ServerList) -> dict[str, str]:
    variables = dict(listed.launch().env)
    if listed.client.name == clients.DEFAULT:
        # This path is now in the config. If it stayed here too, the server would miss a later change to the config.
        variables.pop(DB_PATH, None)
    if listed.in_project and "$" not in str(variables.get(CONFIG_PATH)):
        # Release 1 wrote this machine's path here. The server finds the config from the folder that it works in.
        variables.pop(CONFIG_PATH, None)
    return variables


def _database_variable(plan: Plan, listed: ServerList, config: Config) -> dict[str, str]:
    url, client = config.database_url, listed.client
    if url and listed.in_project:
        # The URL may hold a password, which must not be committed.
        how = f"name {DATABASE_URL} under env_vars and set it" if listed.is_toml else f"set {DATABASE_URL}"
        plan.notes.append(f"For {client.title}, {how} in the environment that it starts from.")
        url = client.variable_syntax and client.variable_syntax % DATABASE_URL
    return {DATABASE_URL: url} if url else {}


def _register_through_claude(plan: Plan, scope: str, old: Entry, entry: Entry) -> None:
    if all((old.get(key) or None) == (entry.get(key) or None) for key in ("command", "args", "env")):
        return
    if old:
        _run_claude_mcp(plan, "remove", "-s", scope, SERVER)
    # `-e` takes any number of values, so the name comes before it.
    variables = [word for name, value in entry.get("env", {}).items() for word in ("-e", f"{name}={value}")]
    _run_claude_mcp(plan, "add", "-s", scope, SERVER, *variables, "--", entry["command"], *entry["args"])


def _run_claude_mcp(plan: Plan, *arguments: str) -> None:
    words = [plan.machine.source.current().claude_program, "mcp", *arguments]
    if plan.machine.which(words[0]):
        plan.commands.append(Command(words, if_failed="Run it yourself once that is fixed.", is_required=True))
    else:
        plan.notes.append(f"`{words[0]}` is not on PATH. For Claude Code, run:\n  {plan.machine.typed(words)}")
