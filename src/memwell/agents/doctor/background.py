"""Checks of what runs unseen: how the hooks fared, the nightly run and the review."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memwell import journal
from memwell.agents import nightly
from memwell.agents.doctor.findings import CheckResult
from memwell.agents.setup import schedule
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import failure_of
from memwell.journal import FAILURES_BEFORE_PAUSE
from memwell.settings import Settings
from memwell.text.times import to_iso

_DAY = 86_400
_PROBLEMS_SHOWN = 5
_INIT = "Run `memwell init`."


def hook_problems(settings: Settings, now: float) -> Iterator[CheckResult]:
    """Only warnings: a cause that lasts is a fault of another check."""
    path = journal.hook_problems(settings.home)
    recent = [record for record in _records(path) if record["time"] > now - _DAY]
    counts = Counter(f"{record.get('event') or 'A hook'}: {record.get('problem')}" for record in reversed(recent))
    for problem, count in list(counts.items())[:_PROBLEMS_SHOWN]:
        times = "once" if count == 1 else f"{count} times"
        fix = f"The agent went on without it. If it recurs, mend the faults listed here; {path} has every case."
        yield CheckResult("hooks", "warning", f"{problem} ({times} in the last day)", fix)


def nightly_run(machine: Machine, now: float) -> Iterator[CheckResult]:
    if (installed := nightly.installed(machine.home)) is None:
        yield CheckResult("schedule", "warning", "No nightly run is scheduled.", _INIT)
        return
    settings = nightly.as_scheduled(machine.source, installed).current()
    yield _job(machine, installed, settings)
    last = nightly.last_run(settings)
    fix = "Run `memwell consolidate` in your home folder"
    if last and last.outcome != "ok":
        detail = f"The run of {_when(last.time)} {'failed' if last.outcome == 'failed' else 'has not finished'}."
        is_maybe_running = last.outcome == "unfinished" and now - last.time < 3600
        yield CheckResult("schedule", "warning" if is_maybe_running else "fault", detail, f"{fix} to see why.")
    elif nightly.is_overdue(settings, installed, now):
        yield CheckResult("schedule", "warning", "A run is overdue.", f"{fix}, or let the next server catch up.")
    elif last:
        yield CheckResult("schedule", "ok", f"The last run was at {_when(last.time)}.")


def _job(machine: Machine, installed: nightly.Schedule, settings: Settings) -> CheckResult:
    times = ", ".join(f"{hour:02}:{minute:02}" for hour, minute in installed.times)
    if not machine.which(installed.command[0]):
        return CheckResult("schedule", "fault", f"The job runs {installed.command[0]}, which is not there.", _INIT)
    if set(installed.times) != set(settings.schedule):
        return CheckResult("schedule", "fault", f"The job runs at {times}, and the config has other times.", _INIT)
    if installed.scheduler == "cron":
        return CheckResult("schedule", "ok", f"{times}, by cron if you added the line, or else when a server starts")
    if missing := [path for path in schedule.job_files(machine) if not path.exists()]:
        return CheckResult("schedule", "fault", f"{missing[0]} is missing.", _INIT)
    if cause := failure_of(schedule.status_command(machine), machine.source.environ):
        detail = f"{installed.scheduler} has not loaded the job ({cause}), so it runs only when a server starts."
        return CheckResult("schedule", "warning", detail, _INIT)
    return CheckResult("schedule", "ok", f"{times}, by {installed.scheduler}")


def review(machine: Machine, now: float) -> Iterator[CheckResult]:
    settings = machine.source.current()
    if not (settings.reviews and settings.auto_capture):
        yield CheckResult("review", "ok", "It is turned off.")
        return
    if not machine.which(settings.claude_program):
        fix = "Set CLAUDE_BIN to its path, or run `memwell init --no-review-on-stop`."
        yield CheckResult("review", "warning", f"`{settings.claude_program}` is not on PATH.", fix)
    if not (runs := _records(journal.reviews(settings.home))):
        yield CheckResult("review", "ok", "None has run yet.")
        return
    last, latest = runs[-1], runs[-FAILURES_BEFORE_PAUSE:]
    if last.get("outcome") == "ok":
        cost = f" for ${last['cost_usd']:.3f}" if isinstance(last.get("cost_usd"), int | float) else ""
        yield CheckResult("review", "ok", f"The last, at {_when(last['time'])}, stored {last.get('stored', 0)}{cost}.")
        return
    fix = f"Check that `{settings.claude_program} -p hello` answers; it may need a login, or be out of quota."
    failures = sum(run.get("outcome") != "ok" for run in latest)
    if failures == FAILURES_BEFORE_PAUSE and now < last["time"] + _DAY:
        detail = f"It is paused until {_when(last['time'] + _DAY)}, after {failures} failures in a row"
        yield CheckResult("review", "fault", f"{detail}: {last.get('detail')}", fix)
    else:
        yield CheckResult("review", "warning", f"The last, at {_when(last['time'])}, failed: {last.get('detail')}", fix)


def _records(path: Path) -> list[dict[str, Any]]:
    return [record for record in journal.read(path) if isinstance(record.get("time"), int | float)]


def _when(seconds: float) -> str:
    return f"{to_iso(int(seconds * 1000))[:16].replace('T', ' ')} UTC"
