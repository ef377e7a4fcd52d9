"""Noting transcripts that have something to learn from, and starting the process that reads them."""

import time
from contextlib import suppress
from pathlib import Path

from memwell import journal
from memwell.agents.hooks.sessions import file_name
from memwell.clients.core.client import Client
from memwell.clients.core.events import Event
from memwell.clients.core.installation import Places
from memwell.errors import InvalidInput
from memwell.settings import SettingsSource
from memwell.workspace.projects import real_path

# A session that has been quiet for this long is taken to have ended without saying so.
ABANDONED_SECONDS = 1_800


def jobs_folder(home: Path) -> Path:
    """A file for each transcript that has grown since it was last read."""
    return journal.state_folder(home) / "hooks" / "pending"


def note(client: Client, event: Event, source: SettingsSource, places: Places) -> None:
    settings = source.current()
    at_end = settings.reviews or settings.extracts_on_end
    is_wanted = settings.extracts_on_compact if event.kind == "compact" else at_end
    if not (settings.auto_capture and is_wanted):
        return
    folder = jobs_folder(settings.home)
    if event.kind == "start":
        if any(map(_is_abandoned, folder.glob("*.json"))):
            _start_worker(settings.home)
        return
    # Other clients' transcripts have other formats, and their users may have no `claude`.
    if not event.transcript or client.name != "claude" or event.subagent:
        return
    transcript = real_path(Path(event.transcript))
    base = settings.transcript_base or source.claude_folder / "projects"
    if not transcript.is_relative_to(real_path(base)):
        # Some of their payloads look just like Claude Code's, and are no fault.
        if "CLAUDECODE" not in source.environ:
            return
        raise InvalidInput(
            f"The transcript {transcript} was refused, since it is not within {base}. Set MCP_MEMORY_TRANSCRIPT_BASE."
        )
    project = source.workspace().project
    job = {
        "event": event.name,
        "session": event.session,
        "transcript": str(transcript),
        "cwd": str(source.start),
        "project": project and project.path,
        "config": settings.config_path and str(settings.config_path),
        # Without one, the worker reads it from the config file once that is fixed.
        "db": None if "db_path" in settings.unknown_fields else str(settings.db_path),
        "pin": settings.pin,
    }
    suffix = "-compact" if event.kind == "compact" else ""
    journal.write_json_atomically(folder / f"{file_name(transcript.name)}{suffix}.json", job)
    if event.kind != "stop":
        _start_worker(settings.home)


def _is_abandoned(job: Path) -> bool:
    with suppress(OSError):
        return job.stat().st_mtime < time.time() - ABANDONED_SECONDS
    return False


def _start_worker(home: Path) -> None:
    from memwell.agents.detached import start_detached

    start_detached("memwell.agents.worker", folder=home)
