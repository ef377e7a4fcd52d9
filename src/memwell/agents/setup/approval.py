"""Recording which team's server the user has approved, and taking that back."""

import json
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

from memwell.agents.setup.choices import TOKEN_VARIABLE, InitChoices, base_url
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Plan
from memwell.clients.core.installation import Remote
from memwell.errors import InvalidInput
from memwell.settings.team import EVERYWHERE, NO_TEAM, Team, read_teams, teams_path
from memwell.team import kept
from memwell.team.transport import is_loopback


def approved(machine: Machine) -> dict[str, Team]:
    try:
        return read_teams(machine.home)
    except ValueError:
        path = teams_path(machine.home)
        raise InvalidInput(f"{path} is broken. Delete it, and run `memwell init --remote URL` again.") from None


def team_of(machine: Machine, in_project: bool) -> Team | None:
    """The approval that holds for the user's settings, or for the project's."""
    teams = approved(machine)
    team = teams.get(_place(machine, in_project)) or teams.get(EVERYWHERE)
    return team if team and team.url else None


def has_own_choice(machine: Machine) -> bool:
    return _place(machine, True) in approved(machine)


def new_team(
    machine: Machine, remote: Remote, *, has_named_token: bool, allows_http: bool, agrees: Callable[[str], bool]
) -> Team:
    """What the user has said about this server before still holds. `agrees` asks a question."""
    url, teams = base_url(remote.url), approved(machine).values()
    earlier = [team for team in teams if team.url == url]
    variable = remote.variable
    if not has_named_token:
        variable = next((team.variable for team in earlier if team.variable), None)
        others = [team.url for team in teams if team.variable == TOKEN_VARIABLE]
        if others and not variable:
            raise InvalidInput(
                f"{TOKEN_VARIABLE} holds your token for {others[0]}. Name the variable for {url} with --token-env; "
                f"`--token-env {TOKEN_VARIABLE}` sends it that same token."
            )
        variable = variable or TOKEN_VARIABLE
    parts = urlsplit(url)
    is_exposed = parts.scheme == "http" and not is_loopback(parts.hostname or "")
    if is_exposed and not (allows_http or any(team.allows_http for team in earlier)):
        risk = f"{url} has no TLS, so others on the network could read your token and your notes."
        if not agrees(f"{risk} Use it anyway"):
            raise InvalidInput(f"{risk} Nothing was changed. Use https, or give --allow-http.")
    return Team(url, variable, remote.token, is_exposed)


def record(plan: Plan, choices: InitChoices) -> None:
    machine, team = plan.machine, choices.team
    teams, place = approved(machine), _place(machine, choices.in_project)
    where = "in this project" if choices.in_project else "in every project"
    if team:
        if choices.remote:
            teams[place] = team
        reach = where if place in teams else "in every project"
        plan.notes.append(f"Memwell uses the team's server {team.url} {reach} on this machine.")
        _note_token(plan, team)
    elif choices.leaves:
        teams.pop(place, None)
        if EVERYWHERE in teams:
            teams[place] = NO_TEAM
        plan.notes.append(f"Memwell uses the local database {where}. The team's notes stay on its server.")
    if not choices.in_project:
        for path, own in teams.items():
            if path != EVERYWHERE and own.url != (team.url if team else ""):
                plan.notes.append(f"{path} keeps its own choice: {own.url or 'the local database'}.")
    _save(plan, teams)


def withdraw(plan: Plan) -> None:
    """Remove the user's approval and this project's."""
    places = {EVERYWHERE, _place(plan.machine, True)} if plan.machine.project else {EVERYWHERE}
    try:
        teams = read_teams(plan.machine.home)
    except ValueError:
        teams = {}
    _save(plan, {place: team for place, team in teams.items() if place not in places})


def _place(machine: Machine, in_project: bool) -> str:
    if not in_project:
        return EVERYWHERE
    project = machine.project
    return project.path if project else str(machine.root)


def _note_token(plan: Plan, team: Team) -> None:
    if team.token:
        plan.secrets.add(team.token)
    elif team.variable:
        plan.notes.append(f"Set {team.variable} to your token in your shell and wherever your agents start.")


def _save(plan: Plan, teams: Mapping[str, Team]) -> None:
    path = teams_path(plan.machine.home)
    try:
        before = list(read_teams(plan.machine.home).values())
    except ValueError:
        before = []
        plan.secrets.update(filter(None, (plan.text(path) or "").splitlines()))
    plan.secrets.update(team.token for team in before if team.token)
    # What the hooks have fetched from a server goes with its last approval.
    still_used = {team.url for team in teams.values()}
    folders = {kept.folder(plan.machine.home, team) for team in before if team.url not in still_used}
    plan.folders_to_delete += sorted(folder for folder in folders if folder.is_dir())
    text = json.dumps({place: team._asdict() for place, team in teams.items()}, indent=2) + "\n"
    plan.put(path, text if teams else None, is_private=True)
