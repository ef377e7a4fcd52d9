"""Checks of the scheduled job."""

from collections.abc import Iterator

from memwell.agents import nightly
from memwell.agents.doctor.results import RUN_INIT, CheckResult, utc_time
from memwell.agents.setup import schedule
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import failure_of
from memwell.settings import Settings

_HOUR_SECONDS = 3_600


def check_nightly_run(machine: Machine, now: float) -> Iterator[CheckResult]:
    installed = nightly.installed(machine.home)
    if installed is None:
        yield CheckResult("schedule", "warning", "No nightly run is scheduled.", RUN_INIT)
        return
    settings = nightly.as_scheduled(machine.source, installed).current()
    yield _check_job(machine, installed, settings)
    last = nightly.last_run(settings)
    fix = "Run `memwell consolidate` in your home folder"
    if last and last.outcome != "ok":
        detail = f"The run of {utc_time(last.time)} {'failed' if last.outcome == 'failed' else 'has not finished'}."
        is_maybe_running = last.outcome == "unfinished" and now - last.time < _HOUR_SECONDS
        yield CheckResult("schedule", "warning" if is_maybe_running else "fault", detail, f"{fix} to see why.")
    elif nightly.is_overdue(settings, installed, now):
        yield CheckResult("schedule", "warning", "A run is overdue.", f"{fix}, or let the next server catch up.")
    elif last:
        yield CheckResult("schedule", "ok", f"The last run was at {utc_time(last.time)}.")


def _check_job(machine: Machine, installed: nightly.Schedule, settings: Settings) -> CheckResult:
    times = ", ".join(f"{hour:02}:{minute:02}" for hour, minute in installed.times)
    if not machine.which(installed.command[0]):
        return CheckResult("schedule", "fault", f"The job runs {installed.command[0]}, which is not there.", RUN_INIT)
    if set(installed.times) != set(settings.schedule):
        return CheckResult("schedule", "fault", f"The job runs at {times}, and the config has other times.", RUN_INIT)
    if installed.scheduler == "cron":
        return CheckResult("schedule", "ok", f"{times}, by cron if you added the line, or else when a server starts")
    if missing := [path for path in schedule.job_files(machine) if not path.exists()]:
        return CheckResult("schedule", "fault", f"{missing[0]} is missing.", RUN_INIT)
    if cause := failure_of(schedule.status_command(machine), machine.source.environ):
        detail = f"{installed.scheduler} has not loaded the job ({cause}), so it runs only when a server starts."
        return CheckResult("schedule", "warning", detail, RUN_INIT)
    return CheckResult("schedule", "ok", f"{times}, by {installed.scheduler}")
