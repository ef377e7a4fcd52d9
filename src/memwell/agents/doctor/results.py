"""What a check finds, and the wording that several checks share."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from memwell import journal
from memwell.agents.setup.machine import Machine
from memwell.clients.core.client import Client
from memwell.errors import InvalidInput, MemwellError
from memwell.text.times import to_iso

DAY_SECONDS = 86_400
RUN_INIT = "Run `memwell init`."
CORRECT_THE_FILE = "Correct the file; the client cannot read it either."


class CheckResult(NamedTuple):
    check: str
    # A hint offers something. A warning is for something that may be intended, or that will correct itself.
    status: Literal["ok", "hint", "warning", "fault"]
    detail: str
    fix: str | None = None


def fault(check: str, error: MemwellError) -> CheckResult:
    """Our errors name the cause in their first sentence, and go on to say what to do."""
    cause, _, fix = str(error).partition(". ")
    return CheckResult(check, "fault", cause.removesuffix(".") + ".", fix or "Correct that, and run this again.")


def scopes(machine: Machine) -> tuple[bool, ...]:
    """The values of `in_project` to check. The home folder is not a project."""
    return (False,) if machine.root == machine.home.resolve() else (False, True)


def run_init(client: Client, in_project: bool) -> str:
    return f"Run `memwell init{' --project' * in_project} --client {client.name}`."


def cause_of(error: InvalidInput) -> str:
    """The message without its advice, which is written for init."""
    return str(error).partition(", so it was")[0].partition(". Fix")[0] + "."


def timed_records(path: Path) -> list[dict[str, Any]]:
    return [record for record in journal.read(path) if isinstance(record.get("time"), int | float)]


def utc_time(seconds: float) -> str:
    return f"{to_iso(int(seconds * 1000))[:16].replace('T', ' ')} UTC"
