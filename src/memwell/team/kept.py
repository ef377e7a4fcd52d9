"""Where the hooks keep what they know of a team's server. Only the user can read these folders."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from memwell import journal
from memwell.settings.team import Team
from memwell.workspace.projects import Project

RECEIPT_DAYS = 90
_TIES_DAYS = 30


def receipts_folder(home: Path, team: Team) -> Path:
    """Receipts quote words of prompts, so they stay on this machine."""
    return folder(home, team) / "receipts"


def ties_path(home: Path, team: Team, project: Project | None) -> Path:
    return folder(home, team) / f"{_short(team.token)}-{_short(project.path if project else None)}.db"


def pause_path(home: Path, team: Team) -> Path:
    """Its time is when the server last kept a hook waiting in vain."""
    return folder(home, team) / "paused"


def forget_ties(home: Path, team: Team) -> None:
    """In every project, remove what was fetched with this token."""
    for file in folder(home, team).glob(f"{_short(team.token)}-*"):
        file.unlink(missing_ok=True)


def sweep(home: Path, team: Team) -> None:
    """Remove old receipts, and the ties of tokens and projects that are no longer used."""
    for pattern, days in (("*.db*", _TIES_DAYS), ("receipts/*.json", RECEIPT_DAYS)):
        for file in folder(home, team).glob(pattern):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - days * 86_400:
                    file.unlink()


def folder(home: Path, team: Team) -> Path:
    return journal.state_folder(home) / "hooks" / "teams" / _short(team.url)


def _short(text: str | None) -> str:
    return f"{zlib.crc32(os.fsencode(text or '')):08x}"
