"""Checks of the team's server, and of the entries that name a server."""

from collections.abc import Iterator
from concurrent.futures import Future
from shlex import quote
from threading import Thread
from typing import Any

from memwell import __version__
from memwell.agents.doctor.results import CheckResult, fault
from memwell.errors import MemwellError, NotFound
from memwell.settings import Settings
from memwell.settings.team import Team
from memwell.team import transport
from memwell.workspace import Workspace
from memwell.workspace.remote import describe

_SECONDS = 5
_UNTIL_THEN = "Until it answers, writes to it are refused, and hooks keep the holds that they last fetched."


def check_team(team: Team, settings: Settings, workspace: Workspace) -> Iterator[CheckResult]:
    project = workspace.project
    described = describe(project, workspace.head, settings.default_namespace)._asdict() if project else None
    try:
        answer = _ask(team, {"project": described})
    except NotFound:
        detail = f"{team.url} answers, but it is too old for hooks and commands."
        yield CheckResult("team", "fault", detail, f"Upgrade it to {__version__}.")
        return
    except transport.Unreachable as error:
        yield CheckResult("team", "fault", str(error), f"Check the address, and that the server runs. {_UNTIL_THEN}")
        return
    except MemwellError as error:
        yield fault("team", error)
        return
    version = answer.get("version")
    if version == __version__:
        yield CheckResult("team", "ok", f"{team.url} answers, with version {version}.")
    else:
        detail = f"{team.url} has version {version}, and this machine has {__version__}."
        yield CheckResult("team", "warning", detail, "Upgrade the older one.")
    if team.allows_http:
        yield CheckResult("team", "warning", "Your token and notes travel without TLS.", "Put the server behind https.")
    held = answer.get("namespaces")
    where = f"in {', '.join(map(str, held))}" if isinstance(held, list) else "in every namespace"
    who = f"You are {answer['principal']}" if answer.get("principal") else "You have no name there"
    may = "only read" if answer.get("is_read_only") else "read and write"
    yield CheckResult("team", "ok", f"{who}, and may {may} {where}.")
    if namespace := answer.get("namespace"):
        yield CheckResult("team", "ok", f"This project's namespace there is {namespace}.")


def _ask(team: Team, body: object) -> dict[str, Any]:
    """A socket's timeout bounds neither the look-up of a name nor an answer that trickles in."""
    answer: Future[dict[str, Any]] = Future()

    def ask() -> None:
        try:
            answer.set_result(transport.post(team, transport.IDENTITY_PATH, body, seconds=_SECONDS))
        except Exception as error:  # noqa: BLE001 - raised again by `result`
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    try:
        return answer.result(_SECONDS)
    except TimeoutError:
        raise transport.Unreachable(f"The team's server {team.url} did not answer in {_SECONDS} seconds.") from None


def check_address(team: Team | None, where: str, url: str, *, in_project: bool, is_direct: bool) -> CheckResult:
    """An agent that has the address itself sends whatever its entry tells it to, so Memwell can only warn."""
    if team and team.url == url:
        return CheckResult("registration", "ok", f"{where} uses {url}")
    result = (
        "Hooks and commands do not use it, but the agent sends it any token that this entry names."
        if is_direct
        else "It is sent nothing, and the tools refuse every call."
    )
    command = f"memwell init --remote {quote(url)}{' --project' * in_project}"
    detail = f"{where} names the server {url}, which you have not approved here. {result}"
    fix = f"If it is your team's, run `{command}`. If not, remove the entry."
    return CheckResult("registration", "warning" if is_direct else "fault", detail, fix)
