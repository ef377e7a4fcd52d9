"""Building the archive of past sessions and commits, and showing what it holds."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from memwell.archive.report import Progress, Report
from memwell.cli import output
from memwell.cli.session import Db, Json, Session

if TYPE_CHECKING:
    from memwell.archive.indexer import Run
    from memwell.operations.archive.status import Status

_STAGES = {"sessions": "Reading sessions", "commits": "Reading commits", "vectors": "Embedding"}
_SECONDS_BETWEEN_LINES = 5
_IRREGULAR = {
    "cut": "ended in the middle of a line, so reading stopped there",
    "damaged": "had broken lines, which were passed over",
    "long line": "had an extremely long line, which was passed over",
    "growing": "had grown since the last run",
    "rewritten": "had been rewritten, and had to be read again",
    "duplicate": "repeated a session from another file",
    "foreign": "had a format that Memwell does not know",
    "unreadable": "could not be read",
}


def archive(
    *,
    rebuild: Annotated[bool, Parameter(help="Check the archive, and build it again if it is damaged.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Index your agents' past sessions and this repository's commits, so that they can be searched.

    The archive is a private file on this machine, with secrets redacted. From then on it keeps itself current
    in the background, until you delete it. If this command is interrupted, run it again to go on.
    """
    from memwell.archive import indexer, last_run
    from memwell.operations.archive import indexing, status

    with Session(db) as session:
        home = session.runtime.settings.home
        if rebuild:
            output.note(indexer.start_again_if_damaged(home))
        run, repository = _index_keywords(session)
        report = run.report
        if report.sessions or report.commits:
            output.note("Keyword search is ready. Search by meaning follows, newest first.")
        if problem := session.run(indexing.embed, run=run)["problem"]:
            report.warnings.append(f"{problem} Keywords find everything. Run this again to add search by meaning.")
        last_run.record(home, problem)
        now = session.run(status.status)
        for warning in report.warnings:
            session.warn(warning)
    read = {"sessions": report.sessions.total(), "agents": dict(report.sessions), "commits": report.commits}
    result = read | {"embedded": report.embedded, "redacted": report.redacted, "irregular": dict(report.irregular)}
    lines = [*describe(report), *_outcome(now, repository)]
    output.report(result | {"warnings": report.warnings, "archive": now}, "\n".join(lines), json=json)


def _index_keywords(session: Session) -> "tuple[Run, str | None]":
    from memwell.agents.archiving import places_of, remember_locations
    from memwell.archive import indexer
    from memwell.operations.archive import indexing

    source = session.runtime.settings
    places, run = places_of(source), indexer.Run(source.home, _watch)
    indexer.create(source.home)
    remember_locations(source.home, places.environ)
    return run, session.run(indexing.index_keywords, run=run, places=places)["repository"]


@contextmanager
def _watch(stage: str) -> Iterator[Progress]:
    """A bar on a terminal, and elsewhere a line every few seconds."""
    said_at = time.monotonic()

    def say(done: int, total: int) -> None:
        nonlocal said_at
        if total and time.monotonic() - said_at >= _SECONDS_BETWEEN_LINES:
            said_at = time.monotonic()
            output.note(f"{_STAGES[stage]}: {done / total:.0%}")

    with output.progress(_STAGES[stage]) as bar:
        yield bar if output.PlainConsole(stderr=True).is_terminal else say


def describe(report: Report) -> Iterator[str]:
    """What a run has read, in sentences."""
    if report.sessions or report.commits:
        yield f"Read {_sessions(report.sessions)} and {output.counted(report.commits, 'commit', 'commits')}."
    else:
        yield "There was nothing new to read."
    if report.redacted:
        yield f"Redacted {output.counted(report.redacted, 'secret', 'secrets')}."
    for cause, count in report.irregular.items():
        yield f"{output.counted(count, 'transcript', 'transcripts')} {_IRREGULAR.get(cause, cause)}."


def _outcome(now: "Status", repository: str | None) -> Iterator[str]:
    if not repository:
        yield "This folder is in no git repository. Run the command in one to add its commits."
    if now["excluded"] or any(now["forgotten"].values()):
        yield "What you have excluded or forgotten stays out. `memwell archive status` shows it."
    sessions, commits = now["sessions"], now["commits"]
    held = f"{output.counted(sessions, 'session', 'sessions')} and {output.counted(commits, 'commit', 'commits')}"
    yield f"The archive holds {held} in {now['path']} ({_size(now)}), and keeps itself current."
    if now["search_to_try"]:
        yield f'Try: memwell search "{now["search_to_try"]}" --within all'


def status(*, json: Json = False) -> None:
    """Show what the archive holds, what it leaves out, and whether it is up to date."""
    from memwell.archive.choices import choices_path
    from memwell.operations.archive import status as archive_status

    with Session(None) as session:
        now = session.run(archive_status.status)
    if json:
        output.say(output.as_json(now))
        return
    forgotten = now["forgotten"]
    kinds = {"session": forgotten["sessions"], "hit": forgotten["hits"], "time span": forgotten["spans"]}
    listed = ", ".join(output.counted(count, kind, f"{kind}s") for kind, count in kinds.items() if count)
    left_out = {
        "Excluded": ", ".join(now["excluded"]),
        "Forgotten": listed and f"{listed}, as noted in {choices_path(session.runtime.settings.home)}",
    }
    if not now["exists"]:
        output.fields({"Archive": "There is none, and nothing is read. `memwell archive` starts one."} | left_out)
        return
    waiting = f"{output.counted(now['waiting'], 'item waits', 'items wait')}; keywords find them meanwhile"
    shown = {
        "Archive": f"{now['path']} ({_size(now)})",
        "Holds": f"{_sessions(now['agents'])} and {output.counted(now['commits'], 'commit', 'commits')}",
        "Dates": now["oldest"] and now["newest"] and f"{now['oldest'][:10]} to {now['newest'][:10]}",
        "Vectors": waiting if now["waiting"] else now["model"] and f"done, with {now['model']}",
        "Last run": "under way" if now["is_indexing"] else now["last_run"],
        "Problem": now["last_problem"],
    }
    output.fields(shown | left_out)
    if now["projects"]:
        output.say()
    for project in now["projects"]:
        sessions = output.counted(project["sessions"], "session", "sessions")
        commits = output.counted(project["commits"], "commit", "commits")
        output.say(f"{output.one_line(project['path']) or 'Outside any project'}: {sessions}, {commits}")


def _sessions(by_agent: Mapping[str, int]) -> str:
    from memwell import clients

    agents = ", ".join(f"{clients.named(agent).title}: {count:,}" for agent, count in by_agent.items())
    return output.counted(sum(by_agent.values()), "session", "sessions") + (f" ({agents})" if agents else "")


def _size(now: "Status") -> str:
    return f"{now['bytes'] / 1e6:,.1f} MB"
