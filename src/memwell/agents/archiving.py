"""Starting the archive's background run. Hooks use this module, so it imports little."""

import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memwell import journal
from memwell.agents.hooks.capture import is_location
from memwell.clients.core.installation import Places
from memwell.errors import MemwellError
from memwell.settings import SettingsSource
from memwell.storage.archive import archive_path

if TYPE_CHECKING:
    import subprocess

_LEAST_PAUSE_SECONDS = 180
# A server first answers its handshake and loads its model.
_SERVERS_FIRST_PAUSE_SECONDS, _SERVERS_PAUSE_SECONDS = 20, 900
_MODEL_VARIABLES = ("HF_HUB_CACHE", "HF_HUB_OFFLINE")
# At the very lowest priority, a run on a busy machine would hardly move, and keep others waiting for its lock.
_NICENESS = 10
_WINDOWS_BELOW_NORMAL = 0x4000


def start_in_background(source: SettingsSource) -> "subprocess.Popen[bytes] | None":
    """Bring the archive up to date, with the commits of the source's project. Without an archive it does nothing."""
    from memwell.agents.detached import start_detached

    if not archive_path(source.home).is_file():
        return None
    journal.write_private(_stamp(source.home), str(time.time()))
    settings = source.current()
    folder = source.start if source.start.is_dir() else source.home
    environ = _remembered_locations(source.home) | source.environ | {"CLAUDE_PROJECT_DIR": str(folder)}
    if not (settings.database_url or settings.postgres_store or "db_path" in settings.unknown_fields):
        environ["MCP_MEMORY_DB_PATH"] = str(settings.db_path)
    return start_detached("memwell.agents.archive_run", folder=folder, environ=environ)


def start_if_due(source: SettingsSource) -> "subprocess.Popen[bytes] | None":
    if not archive_path(source.home).is_file():
        return None
    with suppress(OSError):
        if abs(time.time() - _stamp(source.home).stat().st_mtime) < _LEAST_PAUSE_SECONDS:
            return None
    try:
        return start_in_background(source)
    except (OSError, MemwellError) as error:
        journal.note_hook_problem(source.home, "archive", f"The archive's background run could not start: {error}")
        return None


def run_nightly(source: SettingsSource) -> None:
    process = start_if_due(source)
    # When one of its jobs ends, systemd kills whatever the job has started. A person at a terminal need not wait.
    if process and "INVOCATION_ID" in source.environ and not os.isatty(2):
        process.wait()


def keep_current(source: SettingsSource) -> None:
    """For a server, whose agent may have no hooks. This neither slows it nor keeps it from exiting."""
    import threading

    def work() -> None:
        time.sleep(_SERVERS_FIRST_PAUSE_SECONDS)
        while True:
            if process := start_if_due(source):
                process.wait()
            time.sleep(_SERVERS_PAUSE_SECONDS)

    threading.Thread(target=work, name="memwell-archive", daemon=True).start()


def places_of(source: SettingsSource) -> Places:
    settings, workspace = source.current_with_workspace()
    base = {"MCP_MEMORY_TRANSCRIPT_BASE": str(settings.transcript_base)} if settings.transcript_base else {}
    return Places(settings.home, workspace.root or source.start, source.environ | base)


def remember_locations(home: Path, environ: Mapping[str, str]) -> None:
    """A scheduler loads no shell profile, and some agents pass few variables on. Their runs get these."""
    kept = {name: value for name, value in environ.items() if is_location(name) or name in _MODEL_VARIABLES}
    journal.write_json_atomically(_locations_file(home), kept)


def lower_priority() -> None:
    """Call it before any thread starts: on Linux, a thread that is running already keeps its priority."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _WINDOWS_BELOW_NORMAL)
        return
    with suppress(OSError):
        os.nice(_NICENESS)
        # Linux shares the processors between sessions first, so one of our own must be lowered as a whole.
        if sys.platform == "linux" and os.getsid(0) == os.getpid():
            Path("/proc/self/autogroup").write_text(str(_NICENESS), encoding="ascii")


def _remembered_locations(home: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, AttributeError):
        return {name: str(value) for name, value in json.loads(_locations_file(home).read_bytes()).items()}
    return {}


def _locations_file(home: Path) -> Path:
    return journal.state_folder(home) / "archive-locations.json"


def _stamp(home: Path) -> Path:
    return journal.state_folder(home) / "hooks" / "archive-started"
