"""Noting transcripts that have something to learn from, and starting the process that reads them."""

import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from memwell import clients, journal
from memwell.agents.hooks.sessions import file_name
from memwell.clients.core.client import Client
from memwell.clients.core.events import Event
from memwell.clients.core.installation import Places
from memwell.errors import InvalidInput
from memwell.settings import Settings, SettingsSource

# A session that has been quiet for this long is taken to have ended without saying so.
ABANDONED_SECONDS = 1_800

_EVENTS = {"stop": "Stop", "end": "SessionEnd", "compact": "PreCompact"}
_LOCATIONS = ("PATH", "APPDATA", "CLAUDE_BIN", "MCP_MEMORY_TRANSCRIPT_BASE", "OPENCODE_CONFIG", "OPENCODE_DB")
_PROVIDERS = ("ANTHROPIC_", "CLAUDE_CODE_", "OPENAI_", "GOOGLE_", "COPILOT_")


def jobs_folder(home: Path) -> Path:
    """A file for each transcript that has grown since it was last read."""
    return journal.state_folder(home) / "hooks" / "pending"


def is_location(variable: str) -> bool:
    """Whether it says where an agent or its files are. A job keeps these variables, and none that holds a secret."""
    return variable in _LOCATIONS or variable.endswith(("_HOME", "_CONFIG_DIR"))


def provider_checksum(environ: Mapping[str, str]) -> int:
    """It differs between two environments that send an agent's requests to different providers."""
    names = [name for name in environ if name.startswith(_PROVIDERS) and ("_BASE_URL" in name or "_USE_" in name)]
    return zlib.crc32(ascii([(name, environ[name]) for name in sorted(names)]).encode())


def note(client: Client, event: Event, source: SettingsSource, places: Places) -> None:
    settings = source.current()
    at_end = settings.reviews or settings.extracts_on_end
    if not (settings.auto_capture and (settings.extracts_on_compact if event.kind == "compact" else at_end)):
        return
    is_read = event.kind == "compact" or settings.extracts_on_end or settings.reviewer or client.can_review
    if event.kind in _EVENTS and is_read and not event.subagent and (event.session or event.transcript):
        is_noted = _write_job(client, event, source, settings, places)
        if is_noted and event.kind != "stop":
            _start_worker(settings.home)
    if event.kind == "start" or (event.kind == "stop" and "end" not in client.events.values()):
        _catch_up(settings.home, at_once=event.kind == "start")


def _catch_up(home: Path, *, at_once: bool) -> None:
    """Jobs may wait for days, as at the day's cap, so not every answer of an agent starts a worker for them."""
    last = jobs_folder(home).with_name("caught-up")
    if (at_once or not last.exists() or _is_abandoned(last)) and any(
        map(_is_abandoned, jobs_folder(home).glob("*.json"))
    ):
        last.touch()
        _start_worker(home)


def _write_job(client: Client, event: Event, source: SettingsSource, settings: Settings, places: Places) -> bool:
    locations = {name: value for name, value in source.environ.items() if is_location(name)}
    if settings.transcript_base:
        locations["MCP_MEMORY_TRANSCRIPT_BASE"] = str(settings.transcript_base)
    # A payload of an unknown agent passes for Claude Code's. The others' transcripts are looked up by the worker.
    if client.name == clients.DEFAULT and not (
        event.transcript and client.transcript_of(places._replace(environ=locations), event.session, event.transcript)
    ):
        if "CLAUDECODE" in source.environ and Path(event.transcript).is_file():
            base = settings.transcript_base or source.claude_folder / "projects"
            raise InvalidInput(
                f"The transcript {event.transcript} was refused, since it is not within {base}. "
                "Set MCP_MEMORY_TRANSCRIPT_BASE."
            )
        return False
    project = source.workspace().project
    job = {
        "event": _EVENTS[event.kind],
        "client": client.name,
        "locations": locations,
        "provider": provider_checksum(source.environ),
        "session": event.session,
        "transcript": event.transcript,
        "cwd": str(_working_folder(event, source)),
        "project": project and project.path,
        "config": settings.config_path and str(settings.config_path),
        # Without one, the worker reads it from the config file once that is fixed.
        "db": None if "db_path" in settings.unknown_fields else str(settings.db_path),
        "pin": settings.pin,
    }
    suffix = "-compact" if event.kind == "compact" else ""
    name = file_name(f"{client.name}-{event.session or event.transcript}")
    journal.write_json_atomically(jobs_folder(settings.home) / f"{name}{suffix}.json", job)
    return True


def _working_folder(event: Event, source: SettingsSource) -> Path:
    """A session may have moved to another worktree of its project. What it learned is about the code there."""
    settings, began = source.current_with_workspace()
    if not (began.project and event.cwd) or Path(event.cwd) == source.start:
        return source.start
    flags = {"CLAUDE_PROJECT_DIR": event.cwd, "MCP_MEMORY_CONFIG_PATH": settings.config_path}
    there = SettingsSource(flags=flags, environ=source.environ)
    its_settings, now = there.current_with_workspace()
    is_worktree = now.project and now.project.path == began.project.path and now.root != began.root
    # A config file that only the worktree has must not decide where the session's notes go.
    return there.start if is_worktree and its_settings.config_path == settings.config_path else source.start


def _is_abandoned(job: Path) -> bool:
    with suppress(OSError):
        return job.stat().st_mtime < time.time() - ABANDONED_SECONDS
    return False


def _start_worker(home: Path) -> None:
    from memwell.agents.detached import start_detached

    start_detached("memwell.agents.worker", folder=home)
