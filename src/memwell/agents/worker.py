"""The detached process that learns from transcripts: by rule, and through the review. One runs at a time."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from memwell import clients, journal
from memwell.agents import review
from memwell.agents.hooks.capture import ABANDONED_SECONDS, is_location, jobs_folder, provider_checksum
from memwell.agents.hooks.sessions import file_name
from memwell.clients.core.client import Client
from memwell.clients.core.installation import Places
from memwell.clients.core.transcripts import Reading, Transcript, Turn, files
from memwell.errors import InvalidInput, MemwellError
from memwell.importers.transcripts import speech_of
from memwell.journal import FAILURES_BEFORE_PAUSE
from memwell.operations.admin.learnings import store_reviewed_learning
from memwell.operations.runtime import Runtime
from memwell.operations.tools.export_import import load as memory_import
from memwell.operations.tools.lessons import extract_learnings as memory_extract_learnings
from memwell.settings import Settings, SettingsSource
from memwell.text.learnings import confidence_of, learnings_in
from memwell.text.templates import learning_title
from memwell.trust.redaction import scrub

_DAY = 86_400
_LEAST_CHARACTERS = 500
_MOST_EXTRACTED_CHARACTERS = 3_000_000
_GIVE_UP_SECONDS = 7 * _DAY
# Rules cannot tell a preference from a fact, so what someone says of themselves is kept from the team.
_OF_ONESELF = re.compile(r"\b(I|[Mm]y|me)\b")


class Job(BaseModel):
    event: Literal["Stop", "SessionEnd", "PreCompact"]
    session: str
    # The path that the event named, if any.
    transcript: str
    cwd: Path
    # The main worktree, which outlasts a worktree that was made for one session.
    project: Path | None
    config: Path | None
    db: Path | None
    pin: str | None
    # The jobs of release 1 lack these three.
    client: str = clients.DEFAULT
    locations: dict[str, str] | None = None
    provider: int | None = None

    @property
    def environ(self) -> dict[str, str]:
        """This process has the environment of whichever session started it, which may be another agent's."""
        if self.locations is None:
            return dict(os.environ)
        return {name: value for name, value in os.environ.items() if not is_location(name)} | self.locations


def main() -> None:
    home = SettingsSource().home
    folder = jobs_folder(home)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A second worker waits, since the running one may have listed the jobs already. A third is not needed.
    with suppress(Timeout):
        with FileLock(folder.parent / "next.lock", timeout=0):
            working = FileLock(folder.parent / "worker.lock")
            working.acquire(timeout=2 * review.SECONDS)
        try:
            for file in sorted(folder.glob("*.json")):
                _take_up(file, home)
        finally:
            working.release()


def _take_up(file: Path, home: Path) -> None:
    try:
        noted = file.stat().st_mtime_ns
        job = Job.model_validate_json(file.read_bytes())
        is_done = _is_done(job, home, noted / 1e9)
    except (FileNotFoundError, ValidationError):
        file.unlink(missing_ok=True)
    except Exception as error:  # noqa: BLE001 - nobody sees this process fail, and other jobs wait behind this one
        problem = str(error) if isinstance(error, MemwellError) else f"{type(error).__name__}: {error}"
        journal.note_hook_problem(home, "review", problem)
    else:
        # A session that was resumed in the meantime has noted itself again.
        if is_done and file.stat().st_mtime_ns == noted:
            file.unlink()


def _is_done(job: Job, home: Path, noted: float) -> bool:
    """Learn from the session if it is over. Tells whether nothing is left to try later."""
    if time.time() - noted > _GIVE_UP_SECONDS:
        return True
    if job.event == "Stop" and time.time() - noted < ABANDONED_SECONDS:
        return False
    client = clients.named(job.client)
    if job.locations is None:
        # The hook of release 1 has checked the path.
        transcript = next(files(client.name, [(job.session, Path(job.transcript))]), None)
    else:
        transcript = client.transcript_of(Places(home, job.cwd, job.environ), job.session, job.transcript)
    if transcript is None:
        if Path(job.transcript).is_file():
            problem = f"The transcript {job.transcript} was refused, since it is not among those of {client.title}."
            journal.note_hook_problem(home, "review", problem)
        return True
    if job.event == "Stop" and time.time() - transcript.modified / 1000 < ABANDONED_SECONDS:
        return False
    return _learn(job, transcript)


def _learn(job: Job, transcript: Transcript) -> bool:
    folder = job.cwd if job.cwd.is_dir() else job.project or job.cwd
    flags = {"CLAUDE_PROJECT_DIR": folder, "MCP_API_NAMESPACE": job.pin or "", "MCP_MEMORY_CONFIG_PATH": ""}
    if job.config and job.config.exists():
        flags["MCP_MEMORY_CONFIG_PATH"] = job.config
    # In a team, the job's database is the personal one. The token comes from this process, and is in no job.
    source = SettingsSource(cwd=folder, flags=flags | {"MCP_MEMORY_DB_PATH": job.db}, environ=job.environ)
    if not (source.current().team or source.current().problems):
        source = SettingsSource(db_path=job.db, cwd=folder, flags=flags, environ=job.environ)
    settings = source.current()
    # Without its project, what a session taught would be shown in every other.
    if not settings.auto_capture or (job.project and not source.workspace().project):
        return True
    if settings.problems:
        # What cannot be read may be the very line that forbids sending the text.
        raise InvalidInput(f"Nothing is learned from transcripts while the config is broken. {settings.problems[0]}")
    with closing(Runtime(source, is_unattended=True)) as runtime:
        if settings.extracts_on_compact if job.event == "PreCompact" else settings.extracts_on_end:
            _extract(runtime, job, transcript, settings)
        return job.event == "PreCompact" or not settings.reviews or _review(runtime, job, transcript, settings)


class _Unread:
    """The turns of a transcript that one kind of reader has not had yet."""

    def __init__(self, home: Path, transcript: Transcript, reader: str) -> None:
        # Release 1 named its marks after the file. Other clients give many sessions' files the same name.
        is_claudes = transcript.client == clients.DEFAULT
        name = transcript.path.name if is_claudes else f"{transcript.client}-{transcript.session}"
        self._mark = jobs_folder(home).with_name("read") / f"{file_name(name)}.{reader}"
        # What a review has proposed, until all of it is stored. So a store that fails costs no second review.
        self.unsent = self._mark.with_name(f"{self._mark.name}.unsent")
        self._transcript, self._position, self.reading = transcript, 0, Reading()
        with suppress(FileNotFoundError, ValueError, TypeError):
            self._position = int(json.loads(self._mark.read_bytes()))

    def turns(self) -> Iterator[Turn]:
        client = clients.named(self._transcript.client)
        for turn in client.read(self._transcript, self.reading, self._position):
            self._position = max(self._position, turn.position)
            yield turn
        if not self.reading.is_understood:
            raise InvalidInput(
                f"The format of {client.title}'s transcript {self._transcript.path} is not understood, "
                "so nothing was learned from it. Upgrade Memwell."
            )

    def mark_read(self) -> None:
        journal.write_json_atomically(self._mark, self._position)


def _extract(runtime: Runtime, job: Job, transcript: Transcript, settings: Settings) -> None:
    unread = _Unread(settings.home, transcript, "extracted")
    spoken = "\n\n".join(speech_of(unread.turns()))[-_MOST_EXTRACTED_CHARACTERS:]
    categories = [one for one in settings.extraction_categories if confidence_of(one) >= settings.extraction_floor]
    if spoken and categories and settings.team:
        # The transcript stays on this machine. Only what is found in it is sent.
        for found in learnings_in([scrub(spoken)[0]], categories):
            learning = {"title": learning_title(found.content), "content": found.content, "category": found.type}
            scope = "user" if _OF_ONESELF.search(found.content) else None
            about = {"session": job.session, "confidence": found.confidence, "scope": scope}
            runtime.run(store_reviewed_learning, learning | about)
    elif spoken and categories:
        arguments: dict[str, object] = {
            # As a message, since text that is mostly JSON would be taken for records.
            "transcript": json.dumps([{"type": "user", "message": {"content": spoken}}], ensure_ascii=False),
            "categories": categories,
            "source": f"session-{job.session}",
        }
        runtime.run(memory_extract_learnings, arguments)
    unread.mark_read()


def may_review(settings: Settings, reviewer: str) -> bool:
    """Not past the day's cap, and not within a day of the last of this reviewer's three failures in a row."""
    runs, since = journal.read(journal.reviews_path(settings.home)), time.time() - _DAY
    latest = [run for run in runs if run.get("reviewer", clients.DEFAULT) == reviewer][-FAILURES_BEFORE_PAUSE:]
    failures = sum(run.get("outcome") == "failed" for run in latest)
    is_paused = failures == FAILURES_BEFORE_PAUSE and latest[-1].get("time", 0) > since
    return sum(run.get("time", 0) > since for run in runs) < settings.reviews_per_day and not is_paused


def _reviewer(job: Job, settings: Settings) -> Client | None:
    able = {name: client for name, client in clients.known().items() if client.can_review}
    if settings.reviewer and settings.reviewer not in able:
        raise InvalidInput(f"No session is reviewed until hooks.review_with is removed or one of {', '.join(able)}.")
    return able.get(settings.reviewer or job.client)


def _review(runtime: Runtime, job: Job, transcript: Transcript, settings: Settings) -> bool:
    if (reviewer := _reviewer(job, settings)) is None:
        return True
    unread = _Unread(settings.home, transcript, "reviewed")
    _store_unsent(runtime, unread.unsent)
    text = review.digest(unread.turns())
    if len(text) < _LEAST_CHARACTERS:
        return True
    is_own = reviewer.name == job.client
    # A job keeps no keys, so one that used another provider waits for a worker that was started with that provider.
    is_elsewhere = is_own and job.provider not in (None, provider_checksum(os.environ))
    if is_elsewhere or not may_review(settings, reviewer.name):
        return False
    # A database that cannot take the answer must show before any quota is spent.
    runtime.open()
    if settings.team:
        # An empty import changes nothing, and fails if the server is down or the key may not write.
        runtime.run_on_team(memory_import, {"data": []})
    program = settings.claude_program if reviewer.name == clients.DEFAULT else reviewer.program or reviewer.name
    places = Places(settings.home, job.cwd, runtime.settings.environ)
    outcome = review.review(text, reviewer, program, places, unread.reading.model if is_own else "")
    stored, failure = 0, outcome.failure
    try:
        if not failure:
            proposed = [_arguments(learning, job, settings) for learning in outcome.learnings]
            journal.write_json_atomically(unread.unsent, proposed)
            unread.mark_read()
            stored = _store_unsent(runtime, unread.unsent)
    except (MemwellError, OSError) as error:
        failure = str(error)
    journal.note(
        journal.reviews_path(settings.home),
        session=job.session,
        client=job.client,
        reviewer=reviewer.name,
        outcome="failed" if failure else "ok",
        detail=scrub(failure)[0] if failure else f"{len(outcome.learnings)} proposed",
        stored=stored,
        cost_usd=outcome.cost_usd,
    )
    return not failure


def _arguments(learning: review.Learning, job: Job, settings: Settings) -> dict[str, object]:
    scope = "user" if settings.team and learning.is_personal else None
    return learning.model_dump(exclude={"is_personal"}) | {"session": job.session, "scope": scope}


def _store_unsent(runtime: Runtime, file: Path) -> int:
    """Returns how many were new. A learning that is refused for its content is dropped, and the others are stored."""
    if not file.exists():
        return 0
    waiting, stored, refusal = json.loads(file.read_bytes()), 0, None
    while waiting:
        try:
            stored += len(runtime.run(store_reviewed_learning, waiting.pop(0))["stored"])
        except InvalidInput as error:
            refusal = error
        journal.write_json_atomically(file, waiting)
    file.unlink()
    if refusal:
        raise refusal
    return stored


if __name__ == "__main__":
    main()
