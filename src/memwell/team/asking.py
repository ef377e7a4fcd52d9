"""A hook's question to the team's server. It never waits long, and not again soon after it has waited in vain."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell import journal
from memwell.errors import NotPermitted
from memwell.settings.team import Team
from memwell.team import kept, transport

RECALL_PATH, RECALLED_PATH = "/api/team/recall", "/api/team/recalled"

_SECONDS = 1.5
_PAUSE_SECONDS = 60
# A failure that comes sooner costs nothing, so the next prompt may try again.
_NOTICED_SECONDS = 0.3


def is_paused(home: Path, team: Team) -> bool:
    with suppress(OSError):
        return abs(time.time() - kept.pause_path(home, team).stat().st_mtime) < _PAUSE_SECONDS
    return False


def ask(home: Path, team: Team, body: object) -> dict[str, Any]:
    started = time.monotonic()
    try:
        return transport.post(team, RECALL_PATH, body, seconds=_SECONDS)
    except NotPermitted:
        kept.forget_ties(home, team)
        raise
    except transport.Unreachable as error:
        if time.monotonic() - started > _NOTICED_SECONDS:
            journal.write_private(kept.pause_path(home, team), team.url)
            error.args = (f"{error} The hooks leave it alone for {_PAUSE_SECONDS} seconds.",)
        raise
