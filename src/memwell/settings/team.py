"""Which team's server this machine uses, and for which projects.

Only `memwell init --remote` writes this file, and it lies in the user's home folder. So nothing in a cloned repository
can decide where a token or a note is sent.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from memwell.workspace.projects import CONFIG_FILE, Project

# In place of a project's path: the server is used in every project that has none of its own, and outside of projects.
EVERYWHERE = "*"


class Team(NamedTuple):
    # Without the `/mcp` at its end.
    url: str
    # The variable that holds the token. None if the server needs none, or if the token was saved.
    variable: str | None = None
    token: str | None = None
    # The user has agreed to plain HTTP, though the server is not on this machine.
    allows_http: bool = False
    # Agents reach the server by its address, and not through a Memwell on this machine.
    is_direct: bool = False

    def __repr__(self) -> str:
        return f"Team({self.url!r})"


# A project with this keeps its notes on this machine, though a server is approved for everywhere.
NO_TEAM = Team("")


def teams_path(home: Path) -> Path:
    """A JSON object with the fields of a `Team` for each project's path, or for `EVERYWHERE`."""
    return home / CONFIG_FILE.parent / "teams.json"


def read_teams(home: Path) -> dict[str, Team]:
    """Raises ValueError if the file is broken."""
    try:
        return {place: Team(**fields) for place, fields in json.loads(teams_path(home).read_bytes()).items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, TypeError, AttributeError) as error:
        raise ValueError(str(error)) from error


def team_for(home: Path, project: Project | None, environ: Mapping[str, str]) -> Team | None:
    """The server for this project, with its token if there is one."""
    teams = read_teams(home)
    team = (teams.get(project.path) if project else None) or teams.get(EVERYWHERE)
    if team == NO_TEAM:
        return None
    if team and team.variable:
        return team._replace(token=environ.get(team.variable, "").strip() or None)
    return team
