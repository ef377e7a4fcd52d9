"""The entries that name a team's server by its address, and the one that outranks them in Claude Code."""

from urllib.parse import quote

from memwell.agents.setup import approval, claude, registering, servers
from memwell.agents.setup.choices import InitChoices
from memwell.agents.setup.plan import Plan
from memwell.agents.setup.servers import ServerList
from memwell.clients.core.installation import Remote
from memwell.settings.team import Team
from memwell.workspace.projects import real_path


def is_by_address(listed: ServerList, team: Team) -> bool:
    """A project's `.mcp.json` always is, so that a teammate without Memwell has the tools."""
    return team.is_direct or listed.file.name == ".mcp.json"


def register(plan: Plan, listed: ServerList, choices: InitChoices, team: Team) -> None:
    if listed.client.url_key is None:
        plan.notes.append(f"{listed.client.title} takes a server's address only in its own settings, as a connector.")
        return
    if not choices.remote and servers.team_url_of(listed.entry()) == team.url:
        return
    # A token goes into a project's file only in the run that was given it.
    token = team.token if choices.remote or not listed.in_project else None
    project = plan.machine.project if listed.in_project else None
    remote = Remote(f"{team.url}/mcp", team.variable, token, project and quote(project.name))
    registering.register(plan, listed, listed.remote_entry(remote), is_private=bool(token))
    if token:
        plan.notes.append(f"The token itself is in {listed.file}, so do not commit it. --token-env avoids that.")


def connect_project(plan: Plan, choices: InitChoices, team: Team, tools: str | None) -> None:
    """Claude Code prefers a project's `.mcp.json` to the user's server, and one of local scope to both."""
    machine = plan.machine
    shared = claude.server_list(machine, True)
    if not team.is_direct:
        registering.register_for_this_checkout(plan, team, tools)
    else:
        registering.unregister_ours_from_claude(plan, *(("local",) if choices.in_project else ("local", "user")))
    plan.ledger.projects.add(machine.root)
    register(plan, shared, choices, team)


def leave(plan: Plan, choices: InitChoices) -> None:
    """Remove what would keep Claude Code on the team's server here."""
    machine = plan.machine
    if not choices.in_project and approval.has_own_choice(machine):
        return
    registering.unregister_ours_from_claude(plan, "local")
    if choices.in_project:
        return
    shared = claude.server_list(machine, True)
    if url := servers.team_url_of(shared.entry()):
        if real_path(shared.file) in plan.ledger:
            plan.remove(shared.part())
        else:
            plan.notes.append(f"{shared.file} still names {url}. `memwell init --local --project` replaces that.")
    for project in sorted(plan.ledger.projects - {machine.root}):
        if project.is_dir():
            plan.notes.append(f"If you connected to the server in {project}, run `memwell init --local` there too.")
