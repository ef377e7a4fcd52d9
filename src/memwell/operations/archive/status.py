"""What the archive holds, and how it is doing."""

import re
from itertools import islice

from typing_extensions import TypedDict

from memwell.archive import last_run, turns
from memwell.archive.choices import read_choices
from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.storage.archive import archive_path, contents, items, sources, vectors
from memwell.storage.archive.contents import ProjectContents
from memwell.storage.archive.database import reading
from memwell.storage.engine import Transaction
from memwell.text.times import to_iso
from memwell.workspace.projects import Project

_LOOKED_AT = 50
_FEWEST_WORDS, _MOST_WORDS = 3, 7
# These are safe between double quotes in any shell.
_PLAIN_WORD = re.compile(r"(?<!\S)(\w[\w.'-]*\w|\w)[,:;.?!]?(?!\S)")


class Forgotten(TypedDict):
    sessions: int
    hits: int
    spans: int


class Status(TypedDict):
    path: str
    exists: bool
    bytes: int
    sessions: int
    agents: dict[str, int]
    commits: int
    projects: list[ProjectContents]
    oldest: str | None
    newest: str | None
    model: str | None
    # The items that only keywords find so far.
    waiting: int
    is_indexing: bool
    last_run: str | None
    last_problem: str | None
    excluded: list[str]
    forgotten: Forgotten
    # Words that find something in the current project.
    search_to_try: str | None


@local_operation("archive_status", Effect.READ, command="archive status", manages_store=True)
def status(context: Context) -> Status:
    home = context.settings.home
    path, choices, last = archive_path(home), read_choices(home), last_run.read(home)
    with reading(home) as tx:
        projects = contents.by_project(tx) if tx else []
        oldest, newest = contents.time_span(tx) if tx else (None, None)
        return {
            "path": str(path),
            "exists": path.is_file(),
            "bytes": path.stat().st_size if tx else 0,
            "sessions": sum(project["sessions"] for project in projects),
            "agents": contents.sessions_by_agent(tx) if tx else {},
            "commits": sum(project["commits"] for project in projects),
            "projects": projects,
            "oldest": None if oldest is None else to_iso(oldest),
            "newest": None if newest is None else to_iso(newest),
            "model": vectors.space(tx)[0] if tx else None,
            "waiting": vectors.count_waiting(tx) if tx else 0,
            "is_indexing": bool(tx) and turns.is_held(home, "writing"),
            "last_run": to_iso(round(last.time * 1000)) if tx and last else None,
            "last_problem": last.problem if tx and last else None,
            "excluded": list(choices.excluded),
            "forgotten": {"sessions": len(choices.sessions), "hits": len(choices.items), "spans": len(choices.spans)},
            "search_to_try": _search_to_try(tx, context.given_workspace.project) if tx else None,
        }


def _search_to_try(tx: Transaction, project: Project | None) -> str | None:
    """The first words of something that the user asked or committed lately."""
    keys = contents.newest(tx, sources.keys_of(tx, project), _LOOKED_AT) or contents.newest(tx, None, _LOOKED_AT)
    found = items.by_key(tx, keys)
    for step in (step for key in keys for step in found[key].item.steps if step.kind in ("user", "commit")):
        words = [match[1] for match in islice(_PLAIN_WORD.finditer(step.text[:120].partition("\n")[0]), _MOST_WORDS)]
        if len(words) >= _FEWEST_WORDS:
            return " ".join(words)
    return None
