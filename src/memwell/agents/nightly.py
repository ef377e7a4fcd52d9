"""The nightly run's bookkeeping: one at a time, when the last one was, and catching up on one that was missed."""

import json
import subprocess
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from memwell import journal
from memwell.agents.detached import start_detached
from memwell.errors import MemwellError, StorageError
from memwell.log import log
from memwell.settings import Settings, SettingsSource

# By then the server has answered its handshake and loaded its model.
_DELAY_SECONDS = 5


class Schedule(NamedTuple):
    """What init installed."""

    scheduler: str
    times: Sequence[tuple[int, int]]
    command: list[str]
    env: dict[str, str]


class Run(NamedTuple):
    time: float
    outcome: str  # ok, failed or unfinished


def schedule_file(home: Path) -> Path:
    return journal.state_folder(home) / "schedule.json"


def log_file(home: Path) -> Path:
    return journal.state_folder(home) / "consolidation.log"


def installed(home: Path) -> Schedule | None:
    with suppress(OSError, ValueError, TypeError):
        schedule = Schedule(**json.loads(schedule_file(home).read_bytes()))
        times = [(int(hour) % 24, int(minute) % 60) for hour, minute in schedule.times]
        program, *arguments = map(str, schedule.command)
        return Schedule(schedule.scheduler, times, [program, *arguments], dict(schedule.env))
    return None


def _run_file(settings: Settings) -> Path:
    # One for each database: tidying a project's own does nothing for the user's.
    name = zlib.crc32(str(settings.database_url or settings.db_path).encode(errors="replace"))
    return journal.state_folder(settings.home) / "nightly" / f"{name:08x}.json"


def last_run(settings: Settings) -> Run | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        record = json.loads(_run_file(settings).read_bytes())
        return Run(float(record["time"]), record["outcome"])
    return None


def record(settings: Settings, outcome: str) -> None:
    with suppress(OSError):
        journal.write_json_atomically(_run_file(settings), Run(time.time(), outcome)._asdict())


@contextmanager
def alone(settings: Settings) -> Iterator[None]:
    """Around a run. It is on record from its start, so that one which crashes is not retried by every server."""
    from filelock import FileLock, Timeout

    path = _run_file(settings)
    with ExitStack() as stack:
        try:
            path.parent.parent.mkdir(mode=0o700, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock"), blocking=False))
        except Timeout:
            raise StorageError("Another `memwell consolidate` is at work on this database. Let it finish.") from None
        except OSError as error:
            # In a container the home folder may be read-only. The database has locks of its own.
            log("debug", "nightly_unlocked", reason=str(error))
        record(settings, "unfinished")
        yield


def as_scheduled(source: SettingsSource, schedule: Schedule) -> SettingsSource:
    """The settings that the scheduler's run has: without this process's project, database or pin."""
    dropped = ("MCP_", "CLAUDE_PROJECT_DIR")
    kept = {k: v for k, v in source.environ.items() if k == "MCP_LOG_LEVEL" or not k.startswith(dropped)}
    return SettingsSource(environ=kept | schedule.env, cwd=journal.state_folder(source.home))


def is_overdue(settings: Settings, schedule: Schedule, now: float) -> bool:
    """Whether a scheduled time has passed since the last run, or since init if there was none."""
    last = last_run(settings)
    since = last.time if last else schedule_file(settings.home).stat().st_mtime
    # Schedulers go by the local clock, which a time without a zone follows across a change of summer time.
    today = datetime.fromtimestamp(now).replace(second=0, microsecond=0)  # noqa: DTZ006
    days = (today, today - timedelta(days=1))
    moments = (day.replace(hour=hour, minute=minute).timestamp() for day in days for hour, minute in schedule.times)
    return any(since < moment <= now for moment in moments)


def catch_up(source: SettingsSource) -> "subprocess.Popen[bytes] | None":
    """Start an overdue run, in a process that outlives this one."""
    if (schedule := installed(source.home)) is None:
        return None
    scheduled = as_scheduled(source, schedule)
    if not is_overdue(scheduled.current(), schedule, time.time()):
        return None
    with log_file(source.home).open("ab") as output:
        return start_detached("memwell", "consolidate", folder=scheduled.start, environ=scheduled.environ, log=output)


def catch_up_soon(source: SettingsSource) -> None:
    """For a server that is starting, which this neither slows nor keeps from exiting."""

    def work() -> None:
        try:
            if process := catch_up(source):
                process.wait()
        except (OSError, MemwellError) as error:
            log("warn", "catch_up_failed", reason=str(error))

    timer = threading.Timer(_DELAY_SECONDS, work)
    timer.daemon = True
    timer.start()
