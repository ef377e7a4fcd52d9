"""The hooks that recall notes: they turn the client's event into a request, and the answer into their output."""

import os
import time

from memwell import journal
from memwell.agents.hooks.sessions import Session
from memwell.agents.payload import Payload
from memwell.recall.request import SHOWN, Answer, Request
from memwell.settings import Settings, SettingsSource
from memwell.workspace import Workspace

_WRITING_TOOLS = ("edit", "write", "replace", "create", "patch", "insert", "delete")
# Of a longer prompt or error, only this many characters at each end are read.
_ENDS_KEPT = 10_000


def recall(payload: Payload, source: SettingsSource) -> dict[str, str] | None:
    settings, workspace = source.current_with_workspace()
    if (request := _request(payload)) is None:
        return None
    session = Session(settings.home, payload)
    if request.event == "start":
        session.sweep()
        if payload.text("source") in ("compact", "clear"):
            session.forget(SHOWN)
    request = request._replace(cwd=str(payload.cwd or ""), agent_folder=str(source.claude_folder), marks=session.marks)
    answer = _by_keyword(request, settings, workspace)
    if not answer.text:
        return None
    _write_receipt(answer, payload, settings)
    # If the marks cannot be written, this fails, and so no command is ever held back twice.
    session.add(answer.marks)
    if answer.is_held:
        return {"permissionDecision": "deny", "permissionDecisionReason": answer.text}
    return {"additionalContext": answer.text}


def _request(payload: Payload) -> Request | None:
    """None for an event that calls for no notes."""
    match payload.event:
        case "SessionStart":
            return Request("start")
        case "UserPromptSubmit":
            is_typed = payload.text("source") in ("", "user", "sdk")
            return Request("prompt", _ends(payload.text("prompt"))) if is_typed else None
        case "PostToolUseFailure":
            error = _ends(payload.text("error", "error_message"))
            return None if payload.value("is_interrupt") else Request("failure", error)
        case _:
            given = payload.tool_input
            if path := given.text("file_path", "filePath", "notebook_path", "path"):
                writes = any(word in payload.tool.lower() for word in _WRITING_TOOLS)
                return Request("edit" if writes else "read", path=path)
            return Request("command", given.text("command"))


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _ENDS_KEPT else f"{text[:_ENDS_KEPT]}\n{text[-_ENDS_KEPT:]}"


def _by_keyword(request: Request, settings: Settings, workspace: Workspace) -> Answer:
    from memwell.recall.answering import answer
    from memwell.recall.context import RecallContext
    from memwell.records import EVERYTHING
    from memwell.storage.sqlite.quick_read import file_for, quick_read

    with quick_read(file_for(settings.db_path), EVERYTHING, _now()) as tx:
        return answer(RecallContext(tx, request, settings, workspace)) if tx else Answer()


def _write_receipt(answer: Answer, payload: Payload, settings: Settings) -> None:
    """Nothing is shown that is not on record."""
    from memwell.storage.sqlite.quick_read import file_for, spool_of

    now = _now()
    receipt = {
        "at": now,
        "hook": payload.event,
        "session": payload.session,
        "namespace": answer.namespace,
        "lines": answer.lines,
    }
    spool = spool_of(file_for(settings.db_path))
    journal.write_json_atomically(spool / f"{now}-{os.urandom(4).hex()}.json", receipt)


def _now() -> int:
    return time.time_ns() // 1_000_000
