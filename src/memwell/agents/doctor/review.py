"""Checks of the review of ended sessions, for each agent that does one."""

from collections.abc import Iterator, Sequence
from typing import Any

from memwell import clients, journal
from memwell.agents.doctor.results import DAY_SECONDS, CheckResult, timed_records, utc_time
from memwell.agents.setup.machine import Machine
from memwell.clients.core.client import Client
from memwell.journal import FAILURES_BEFORE_PAUSE


def check_review(machine: Machine, connected: Sequence[Client], now: float) -> Iterator[CheckResult]:
    settings = machine.source.current()
    if not (settings.reviews and settings.auto_capture):
        yield CheckResult("review", "ok", "It is turned off.")
        return
    able = {name: client for name, client in clients.known().items() if client.can_review}
    choose = f"Set hooks.review_with in the config to one of {', '.join(able)}"
    if settings.reviewer and settings.reviewer not in able:
        detail = f"No session is reviewed, since {settings.reviewer[:60]} is no agent that can do that."
        yield CheckResult("review", "fault", detail, f"{choose}, or remove it.")
        return
    runs = timed_records(journal.reviews_path(settings.home))
    for reviewer in [able[settings.reviewer]] if settings.reviewer else [one for one in connected if one.can_review]:
        is_claude = reviewer.name == clients.DEFAULT
        program = settings.claude_program if is_claude else reviewer.program or reviewer.name
        who = f"{reviewer.title} reviews {'every session' if settings.reviewer else 'its own sessions'}."
        own = [run for run in runs if run.get("reviewer", clients.DEFAULT) == reviewer.name]
        if machine.which(program):
            yield _check_runs(who, program, own, now)
        else:
            find = "Set CLAUDE_BIN to its path" if is_claude else "Add its folder to PATH"
            fix = f"{find}, or run `memwell init --no-review-on-stop`."
            yield CheckResult("review", "warning", f"{who} But `{program}` is not on PATH.", fix)
    if not settings.reviewer and (left := [one.title for one in connected if one.events and not one.can_review]):
        fix = f"{choose}. That agent's provider is then sent the sessions of all agents."
        yield CheckResult("review", "hint", f"Sessions of {', '.join(left)} are not reviewed.", fix)


def _check_runs(who: str, program: str, runs: list[dict[str, Any]], now: float) -> CheckResult:
    if not runs:
        return CheckResult("review", "ok", f"{who} No review has run yet.")
    last = runs[-1]
    the_last = f"{who} The last review, at {utc_time(last['time'])},"
    if last.get("outcome") == "ok":
        cost = f" for ${last['cost_usd']:.3f}" if isinstance(last.get("cost_usd"), int | float) else ""
        return CheckResult("review", "ok", f"{the_last} stored {last.get('stored', 0)}{cost}.")
    fix = f"Check that `{program}` answers a question; it may need a login, or be out of quota."
    failures = sum(run.get("outcome") != "ok" for run in runs[-FAILURES_BEFORE_PAUSE:])
    if failures == FAILURES_BEFORE_PAUSE and now < last["time"] + DAY_SECONDS:
        pause = f"That is paused until {utc_time(last['time'] + DAY_SECONDS)}, after {failures} failures in a row"
        return CheckResult("review", "fault", f"{who} {pause}: {last.get('detail')}", fix)
    return CheckResult("review", "warning", f"{the_last} failed: {last.get('detail')}", fix)
