"""The detached process that learns from transcripts: by rule, and through the review. One runs at a time."""

import json
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from memwell import journal
from memwell.agents import review
from memwell.agents.hooks.capture import ABANDONED_SECONDS, jobs_folder
from memwell.agents.hooks.sessions import file_name
from memwell.errors import InvalidInput, MemwellError
from memwell.importers.transcripts import spoken_text
from memwell.journal import FAILURES_BEFORE_PAUSE
from memwell.operations.admin.learnings import store_reviewed_learning
from memwell.operations.runtime import Runtime
from memwell.operations.tools.lessons import extract_learnings as memory_extract_learnings
from memwell.settings import Settings, SettingsSource
from memwell.text.learnings import confidence_of
from memwell.trust.redaction import scrub

_DAY = 86_400
_LEAST_CHARACTERS = 500
_MOST_REVIEWED_BYTES = 200_000
_MOST_READ_BYTES = 15_000_000
_GIVE_UP_SECONDS = 7 * _DAY


class Job(BaseModel):
    event: Literal["Stop", "SessionEnd", "PreCompact"]
    session: str
    transcript: Path
    cwd: Path
    # The main worktree, which outlasts a worktree that was made for one session.
    project: Path | None
    config: Path | None
    db: Path | None
    pin: str | None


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
        quiet = time.time() - max(noted / 1e9, job.transcript.stat().st_mtime)
        if job.event == "Stop" and quiet < ABANDONED_SECONDS:
            return
        is_done = quiet > _GIVE_UP_SECONDS or _learn(job)
    except (FileNotFoundError, ValidationError):
        file.unlink(missing_ok=True)
    except Exception as error:  # noqa: BLE001 - nobody sees this process fail, and other jobs wait behind this one
        problem = str(error) if isinstance(error, MemwellError) else f"{type(error).__name__}: {error}"
        journal.note_hook_problem(home, "review", problem)
    else:
        # A session that was resumed in the meantime has noted itself again.
        if is_done and file.stat().st_mtime_ns == noted:
            file.unlink()


def _learn(job: Job) -> bool:
    """Tells whether nothing is left to try later."""
    folder = job.cwd if job.cwd.is_dir() else job.project or job.cwd
    # This process has the environment of whichever session started it.
    flags = {"CLAUDE_PROJECT_DIR": folder, "MCP_API_NAMESPACE": job.pin or "", "MCP_MEMORY_CONFIG_PATH": ""}
    if job.config and job.config.exists():
        flags["MCP_MEMORY_CONFIG_PATH"] = job.config
    source = SettingsSource(db_path=job.db, cwd=folder, flags=flags)
    settings = source.current()
    # Without its project, what a session taught would be shown in every other.
    if not settings.auto_capture or (job.project and not source.workspace().project):
        return True
    if settings.problems:
        # What cannot be read may be the very line that forbids sending the text.
        raise InvalidInput(f"Nothing is learned from transcripts while the config is broken. {settings.problems[0]}")
    with closing(Runtime(source, is_unattended=True)) as runtime:
        if settings.extracts_on_compact if job.event == "PreCompact" else settings.extracts_on_end:
            _extract(runtime, job, settings)
        return job.event == "PreCompact" or not settings.reviews or _review(runtime, job, settings)


class _Unread:
    """The whole lines of a transcript that one kind of reader has not had yet."""

    def __init__(self, home: Path, transcript: Path, reader: str) -> None:
        self._mark = jobs_folder(home).with_name("read") / f"{file_name(transcript.name)}.{reader}"
        size, start = transcript.stat().st_size, 0
        with suppress(FileNotFoundError, ValueError):
            start = int(json.loads(self._mark.read_bytes()))
        with transcript.open("rb") as stream:
            start = stream.seek(max(min(start, size), size - _MOST_READ_BYTES))
            data = stream.read(_MOST_READ_BYTES)
        data = data[: data.rfind(b"\n") + 1]
        self.text, self._end = data.decode(errors="replace"), start + len(data)

    def mark_read(self) -> None:
        journal.write_json_atomically(self._mark, self._end)


def _extract(runtime: Runtime, job: Job, settings: Settings) -> None:
    unread = _Unread(settings.home, job.transcript, "extracted")
    categories = [one for one in settings.extraction_categories if confidence_of(one) >= settings.extraction_floor]
    if unread.text.strip() and categories:
        arguments: dict[str, object] = {
            "transcript": unread.text,
            "categories": categories,
            "source": f"session-{job.session}",
        }
        runtime.run(memory_extract_learnings, arguments)
    unread.mark_read()


def may_review(settings: Settings) -> bool:
    """Not past the day's cap, and not within a day of the last of three failures in a row."""
    runs = journal.read(journal.reviews_path(settings.home))
    today = [run for run in runs if run.get("time", 0) > time.time() - _DAY]
    failures = sum(run.get("outcome") == "failed" for run in runs[-FAILURES_BEFORE_PAUSE:])
    return len(today) < settings.reviews_per_day and not (today and failures == FAILURES_BEFORE_PAUSE)


def _review(runtime: Runtime, job: Job, settings: Settings) -> bool:
    unread = _Unread(settings.home, job.transcript, "reviewed")
    said = scrub("\n\n---\n\n".join(spoken_text(unread.text)))[0]
    if len(said) < _LEAST_CHARACTERS:
        return True
    if not may_review(settings):
        return False
    # A database that cannot take the answer must show before any quota is spent.
    runtime.open()
    outcome = review.review(
        said.encode()[-_MOST_REVIEWED_BYTES:].decode(errors="ignore"), settings.claude_program, runtime.settings.environ
    )
    stored, failure = 0, outcome.failure
    try:
        if not failure:
            unread.mark_read()
            for learning in outcome.learnings:
                arguments = {
                    "title": learning.title,
                    "content": learning.content,
                    "recall_when": learning.recall_when,
                    "category": learning.category,
                    "session": job.session,
                }
                stored += len(runtime.run(store_reviewed_learning, arguments)["stored"])
    except (MemwellError, OSError) as error:
        failure = str(error)
    journal.note(
        journal.reviews_path(settings.home),
        session=job.session,
        outcome="failed" if failure else "ok",
        detail=scrub(failure)[0] if failure else f"{len(outcome.learnings)} proposed",
        stored=stored,
        cost_usd=outcome.cost_usd,
    )
    return not failure


if __name__ == "__main__":
    main()
