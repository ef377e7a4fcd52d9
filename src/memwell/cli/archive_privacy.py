"""Taking things out of the archive, and keeping them out."""

import sys
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Json, Session
from memwell.errors import InvalidInput
from memwell.text.times import to_millis

if TYPE_CHECKING:
    from memwell.operations.archive.forgetting import Removed

_TIME = "%Y-%m-%d %H:%M %Z"

Yes = Annotated[bool, Parameter(alias="-y", help="Do not ask first.")]


def forget(
    id: Annotated[str | None, Parameter(help="One hit, by the id that a search shows.")] = None,
    /,
    *,
    session: Annotated[str | None, Parameter(help="A whole session, by its id.")] = None,
    # As a path, the empty text of an unset shell variable would mean the current folder.
    project: Annotated[str | None, Parameter(help="All of the project in this folder, until now.")] = None,
    since: Annotated[str | None, Parameter(help="From this ISO date or time, in UTC unless it has an offset.")] = None,
    until: Annotated[str | None, Parameter(help="Up to and including this ISO date or time.")] = None,
    everything: Annotated[
        bool, Parameter(name="--all", help="Everything. It deletes the archive, which ends the background runs.")
    ] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Erase a hit, a session, a project, a time span or everything from the archive, for good.

    No later run reads it again. `--since` and `--until` cover all projects, unless you give `--project`.
    Your notes, your repositories and the agents' own transcripts are not touched.
    """
    from memwell.operations.archive import forgetting

    if "" in (id, session, project, since, until):
        raise InvalidInput("An argument is empty. Nothing was forgotten.")
    if sum(map(bool, (id, session, project or since or until, everything))) != 1:
        raise InvalidInput(
            "Say what to forget: a hit's id, --session, --all, or any of --project, --since and --until."
        )
    with Session(None) as commands:
        work: Callable[..., Removed]
        if everything:
            work = partial(commands.run, forgetting.forget_everything)
        elif id or session:
            work = partial(commands.run, forgetting.forget_one, id=id, session=session)
        else:
            folder = Path(project) if project else None
            work = partial(commands.run, forgetting.forget_time, folder=folder, since=since, until=until)
        if not yes and sys.stdin.isatty():
            held = _described(work(dry_run=True)) + _span(since, until)
            _confirm(f"Erase the whole archive ({held}) for good?" if everything else f"Erase {held} for good?")
        removed = work()
    summary = f"Forgot {_described(removed)}{_span(since, until)}."
    if everything:
        summary += " The archive is deleted and off. `memwell archive` starts a new one, with what happens from now on."
    elif project and not (since or until):
        summary += " New work there is archived again, unless you run `memwell archive exclude`."
    output.report(removed, summary, json=json)


def exclude(
    path: Annotated[
        Path | None, Parameter(help="A project's folder, or one that holds several. Default: this project.")
    ] = None,
    /,
    *,
    undo: Annotated[bool, Parameter(help="Archive it again, from the transcripts that are still there.")] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Keep a project's sessions and commits out of the archive, and erase those that are in it."""
    from memwell.operations.archive import forgetting

    with Session(None) as session:
        if undo:
            included = session.run(forgetting.include_again, folder=path)
            summary = f"{included['folder']} is no longer excluded. `memwell archive` reads it again."
            output.report(included, summary, json=json)
            return
        if not yes and sys.stdin.isatty():
            held = session.run(forgetting.exclude, folder=path, dry_run=True)
            if held["sessions"] or held["commits"]:
                _confirm(f"Exclude it, and erase {_described(held)}?")
        removed = session.run(forgetting.exclude, folder=path)
    summary = f"Excluded {removed['folder']}. `--undo` takes that back."
    if removed["sessions"] or removed["commits"]:
        summary += f"\nErased {_described(removed)}."
    output.report(removed, summary, json=json)


def _described(removed: "Removed") -> str:
    sessions = output.counted(removed["sessions"], "session", "sessions")
    parts = f"{output.counted(removed['parts'], 'part', 'parts')} of {sessions}" if removed["parts"] else sessions
    folder = removed.get("folder")
    return f"{parts} and {output.counted(removed['commits'], 'commit', 'commits')}" + (
        f" in {folder}" if folder else ""
    )


def _span(since: str | None, until: str | None) -> str:
    """In local time, so that a person who did not mean UTC sees it."""

    def local(text: str, *, end_of_day: bool = False) -> str:
        try:
            return f"{datetime.fromtimestamp(to_millis(text, end_of_day=end_of_day) // 1000, UTC).astimezone():{_TIME}}"
        except (OSError, OverflowError, ValueError):
            return text

    return (f" from {local(since)}" if since else "") + (f" until {local(until, end_of_day=True)}" if until else "")


def _confirm(question: str) -> None:
    print(f"{output.one_line(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InvalidInput("Nothing was erased.")
