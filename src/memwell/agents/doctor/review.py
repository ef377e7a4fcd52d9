"""Checks of the review of ended sessions."""

from collections.abc import Iterator, Sequence

from memwell import journal
from memwell.agents.doctor.results import DAY_SECONDS, CheckResult, timed_records, utc_time
from memwell.agents.setup.machine import Machine
from memwell.clients.core.client import Client
from memwell.journal import FAILURES_BEFORE_PAUSE


def check_review(machine: Machine, connected: Sequence[Client], now: float) -> Iterator[CheckResult]:
    settings = machine.source.current()
    if not (settings.reviews and settings.auto_capture):
        yield CheckResult("review", "ok", "It is turned off.")
        return
    if not machine.which(settings.claude_program):
        fix = "Set CLAUDE_BIN to its path, or run `memwell init --no-review-on-stop`."
        yield CheckResult("review", "warning", f"`{settings.claude_program}` is not on PATH.", fix)
    runs = timed_records(journal.reviews_path(settings.home))
    if not runs:
        yield CheckResult("review", "ok", "None has run yet.")
        return
    last = runs[-1]
    if last.get("outcome") == "ok":
        cost = f" for ${last['cost_usd']:.3f}" if isinstance(last.get("cost_usd"), int | float) else ""
        yield CheckResult(
            "review", "ok", f"The last, at {utc_time(last['time'])}, stored {last.get('stored', 0)}{cost}."
        )
        return
    fix = f"Check that `{settings.claude_program} -p hello` answers; it may need a login, or be out of quota."
    failures = sum(run.get("outcome") != "ok" for run in runs[-FAILURES_BEFORE_PAUSE:])
    if failures == FAILURES_BEFORE_PAUSE and now < last["time"] + DAY_SECONDS:
        detail = f"It is paused until {utc_time(last['time'] + DAY_SECONDS)}, after {failures} failures in a row"
        yield CheckResult("review", "fault", f"{detail}: {last.get('detail')}", fix)
    else:
        yield CheckResult(
            "review", "warning", f"The last, at {utc_time(last['time'])}, failed: {last.get('detail')}", fix
        )
