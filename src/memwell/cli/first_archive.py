"""The archive's part in `memwell init`: what it would read, and its first run."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memwell import clients
from memwell.archive.report import Progress
from memwell.cli import output
from memwell.cli.archive import describe
from memwell.cli.session import Session
from memwell.errors import StorageError
from memwell.workspace.projects import find_repository, real_path

if TYPE_CHECKING:
    from memwell.settings import SettingsSource

# For the sessions, and again for the commits. The background run reads what is left.
SECONDS_TO_READ = 15


class _OutOfTime(Exception):
    pass


def what_it_reads(source: "SettingsSource") -> list[str]:
    """A line for each agent that has sessions, and one for the repository. No transcript is opened for this."""
    from memwell.agents.archiving import places_of
    from memwell.archive.choices import read_choices

    places, lines = places_of(source), []
    for client in clients.known().values():
        try:
            found = list(client.transcripts(places))
        except (OSError, StorageError) as error:
            lines.append(f"the sessions of {client.title}, which cannot be listed now ({error})")
            continue
        if found:
            sessions = output.counted(len({one.session for one in found}), "session", "sessions")
            folder = Path(os.path.commonpath([one.path.parent for one in found]))
            lines.append(f"{sessions} of {client.title}, in {folder}")
    repository = find_repository(source.start, real_path(source.home))
    if repository and not read_choices(source.home).excludes(str(repository.main_worktree)):
        lines.append(f"the commits of {repository.root}")
    return [*lines, "later on, your agents' new sessions and the commits of the repositories that they work in"]


def start(db: str | None) -> None:
    """Index keywords for a bounded time, leave the rest to the background, and show what was found."""
    from memwell.agents.archiving import places_of, remember_locations, start_in_background
    from memwell.archive import indexer
    from memwell.operations.archive.status import status

    with Session(db) as session:
        source, unfinished = session.runtime.settings, list[str]()
        places, run = places_of(source), indexer.Run(source.home, lambda stage: _for_a_while(stage, unfinished))
        settings, workspace = source.current_with_workspace()
        indexer.create(source.home)
        remember_locations(source.home, places.environ)
        run.read_sessions(places, settings.projects)
        if workspace.project and find_repository(workspace.project.root, real_path(source.home)):
            run.read_commits(workspace.project)
        now = session.run(status)
        for warning in run.report.warnings:
            session.warn(warning)
    start_in_background(source)
    output.say()
    if not (now["sessions"] or now["commits"] or unfinished):
        output.say("The archive is on. It found no sessions or commits yet, and takes in new ones as you work.")
        return
    output.say(" ".join(describe(run.report)))
    rest = (
        f"The other {' and '.join(unfinished)}, and search by meaning, follow"
        if unfinished
        else "Search by meaning follows"
    )
    output.say(f"Keywords find them now. {rest} in the background.")
    if now["search_to_try"]:
        output.say(f'Try: memwell search "{now["search_to_try"]}" --within all')


@contextmanager
def _for_a_while(stage: str, unfinished: list[str]) -> Iterator[Progress]:
    end = time.monotonic() + SECONDS_TO_READ
    with suppress(_OutOfTime), output.progress(f"Reading {stage}") as bar:

        def advance(done: int, total: int) -> None:
            bar(done, total)
            if 0 < done < total and time.monotonic() > end:
                unfinished.append(stage)
                raise _OutOfTime

        yield advance
