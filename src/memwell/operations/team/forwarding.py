"""A client's side of a call to the team's server."""

import time
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from memwell.errors import InvalidInput, MemwellError, NotFound, StorageError
from memwell.operations.core.caller import Caller
from memwell.operations.core.registry import AnyOperation, Effect
from memwell.operations.core.remote_checkout import Question, Stamp, look_up
from memwell.operations.team.local_paths import without_local_paths
from memwell.settings import Settings
from memwell.settings.team import Team
from memwell.team import transport
from memwell.workspace import Workspace, code
from memwell.workspace.remote import describe

CALL_PATH = "/api/team/call"
MOST_QUESTIONS = 8
# What commands and the review need of a server, whichever tools it offers to agents.
FOR_COMMANDS = (
    *("get_note", "list_cases", "list_tags", "preview_merge", "apply_merge", "undo_merge", "store_reviewed_learning"),
    *("memory_delete", "memory_export", "memory_import", "memory_ingest", "rename_tag"),
)
_READ_SECONDS = 30
# Clients give up on a tool after a minute, and the agent should hear why before that.
_WRITE_SECONDS = 55


def belongs_to_this_machine(operation: AnyOperation) -> bool:
    """The archive, the models and what hooks ask of a local server never involve the team's."""
    declared = operation.wraps or operation
    is_of_archive = declared.function.__module__.startswith("memwell.operations.archive")
    return is_of_archive or declared.name in ("download_models", "recall", "list_recalls")


def writes_notes(operation: AnyOperation) -> bool:
    """Whether it may be the first to need a personal database."""
    if belongs_to_this_machine(operation):
        return (operation.wraps or operation).name in ("archive_keep", "accept_correction")
    # The nightly run tidies a personal database only if there is one.
    return operation.effect is not Effect.READ and operation.name != "nightly"


def is_offered(operation: AnyOperation) -> bool:
    """Whether a server may offer it over HTTP."""
    declared = operation.wraps or operation
    offer = declared.offer
    if declared.name in FOR_COMMANDS:
        return True
    return bool(offer.tool_set or offer.rest or offer.dashboard) and not belongs_to_this_machine(declared)


def needs_the_database(team: Team, operation: AnyOperation) -> MemwellError:
    what = f"`memwell {operation.offer.command}`" if operation.offer.command else f"`{operation.name}`"
    return without_database(team, what)


def without_database(team: Team, what: str) -> MemwellError:
    return InvalidInput(
        f"{what} needs the database itself, and the team's is on {team.url}. "
        "Run it on that server, or give `--db` with the path of your personal database."
    )


def not_approved(url: str) -> MemwellError:
    return InvalidInput(
        f"This agent is set to use the team's server {url}, which you have not approved for this project. "
        f"Nothing was sent or stored. If you trust that server, run `memwell init --remote {url}` in the project."
    )


def is_address_of(team: Team | None, url: str) -> bool:
    return team is not None and team.url.rstrip("/") == url.strip().rstrip("/").removesuffix("/mcp")


def forward(
    team: Team,
    settings: Settings,
    workspace: Workspace,
    operation: AnyOperation,
    arguments: Mapping[str, object],
    caller: Caller,
) -> dict[str, Any]:
    if not is_offered(operation):
        raise needs_the_database(team, operation)
    if caller.is_remote and arguments.get("path"):
        raise InvalidInput("A remote server does not read its own files. Send the text as `content`.")
    warnings = list(settings.problems)
    arguments = without_local_paths(team, workspace, operation, dict(arguments), warnings)
    project = workspace.project
    described = describe(project, workspace.head, settings.default_namespace) if project else None
    answers: dict[str, object] = {}
    body = {
        "operation": operation.address or operation.name,
        "arguments": arguments,
        "project": described._asdict() if described else None,
        "pin": settings.pin,
        "redact_mode": settings.redact_mode,
        "is_at_dashboard": caller.is_at_dashboard,
        "answers": answers,
    }
    deadline = time.monotonic() + (_READ_SECONDS if operation.effect is Effect.READ else _WRITE_SECONDS)
    for _ in range(MOST_QUESTIONS + 1):
        reply = _send(team, operation, body, max(1, round(deadline - time.monotonic())))
        checkout = (
            code.Checkout(project, reply.get("namespace") or "", settings.home, workspace.head) if project else None
        )
        if isinstance(result := reply.get("result"), dict):
            if warnings:
                result["warnings"] = [*result.get("warnings", ()), *warnings]
            return _labelled(result, reply.get("stamps") or {}, checkout)
        try:
            question = Question.model_validate(reply.get("question"))
        except ValidationError:
            break
        if checkout:
            answers[question.key] = look_up(checkout, question).model_dump()
    raise StorageError(f"The team's server {team.url} gave an answer that this version of Memwell cannot use.")


def _send(team: Team, operation: AnyOperation, body: object, seconds: float) -> dict[str, Any]:
    if operation.effect is Effect.READ:
        return transport.post(team, CALL_PATH, body, seconds=seconds)
    try:
        return transport.post(team, CALL_PATH, body, seconds=seconds)
    except MemwellError as error:
        if isinstance(error, transport.Unanswered):
            error.args = (f"{error} The change may have been stored. Check before you repeat it.",)
        elif not (isinstance(error, NotFound) or "nothing was" in str(error).lower()):
            error.args = (f"{str(error).rstrip('.')}. Nothing was stored.",)
        raise


def _labelled(result: dict[str, Any], stamps: Mapping[str, object], checkout: code.Checkout | None) -> dict[str, Any]:
    """With `code_status` and `branch` on the memory that was read, or on each hit."""
    for item in [result, *result.get("results", ())] if stamps and checkout else ():
        stamp = stamps.get(item.get("memory", item).get("id"))
        if checkout and (valid := _valid(stamp)):
            item |= checkout.labels_of(dict(valid))
    return result


def _valid(stamp: object) -> Stamp | None:
    """A stamp names files to read and a commit to give to git, so it is checked like any input."""
    try:
        return Question.model_validate({"stamp": stamp}).stamp
    except ValidationError:
        return None
