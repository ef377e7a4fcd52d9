"""Checks of how the hooks have fared."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

from memwell import journal
from memwell.agents.doctor.results import DAY_SECONDS, CheckResult, timed_records, utc_time
from memwell.recall import sockets
from memwell.settings import Settings

_PROBLEMS_SHOWN = 5


def check_recall(settings: Settings) -> Iterator[CheckResult]:
    """Which route the hooks would take now, and which one answered the last prompt."""
    if settings.team:
        yield CheckResult("recall", "ok", f"Hooks ask {settings.team.url}.")
        return
    without_server = "they show nothing" if settings.postgres_store else "they match by keywords alone"
    last = ""
    for record in timed_records(journal.last_route_path(settings.home)):
        routes = {"server": "by a server", "keywords": "by keywords", "team": "by the team's server"}
        by = routes.get(str(record.get("route")), "by nothing")
        last = f" The last prompt, at {utc_time(record['time'])}, was answered {by}."
    try:
        with ExitStack() as stack:
            is_served = sockets.first_to_greet(stack, settings.home, settings.store_of_hooks) is not None
    except sockets.NoAnswer as error:
        yield CheckResult("recall", "warning", f"{error}{last}", f"Until a server answers the hooks, {without_server}.")
        return
    if is_served:
        yield CheckResult("recall", "ok", f"A running server answers the hooks.{last}")
    elif sockets.IS_SUPPORTED:
        yield CheckResult("recall", "ok", f"No server runs now. Until one answers the hooks, {without_server}.{last}")
    else:
        yield CheckResult("recall", "ok", f"On this system hooks cannot ask a server, so {without_server}.")


def check_hook_problems(settings: Settings, now: float) -> Iterator[CheckResult]:
    """These are only warnings, because another check reports a lasting cause as a fault."""
    path = journal.hook_problems_path(settings.home)
    recent = [record for record in timed_records(path) if record["time"] > now - DAY_SECONDS]
    counts = Counter(f"{record.get('event') or 'A hook'}: {record.get('problem')}" for record in reversed(recent))
    for problem, count in list(counts.items())[:_PROBLEMS_SHOWN]:
        times = "once" if count == 1 else f"{count} times"
        fix = f"The agent went on without it. If it recurs, mend the faults listed here; {path} has every case."
        yield CheckResult("hooks", "warning", f"{problem} ({times} in the last day)", fix)
