"""The hooks that recall notes: they turn the client's event into a request, and the answer into their output."""

import os
import time

from memwell import journal
from memwell.agents.hooks.sessions import Session
from memwell.agents.payload import Payload
from memwell.recall import sockets
from memwell.recall.request import SETTINGS_SENT, SHOWN, Answer, Request, Route, mark
from memwell.records import EVERYTHING
from memwell.settings import Settings, SettingsSource
from memwell.storage.sqlite import file_for, spool_of
from memwell.workspace import Workspace

_WRITING_TOOLS = ("edit", "write", "replace", "create", "patch", "insert", "delete")
# Of a longer prompt or error, only this many characters at each end are read.
_ENDS_KEPT = 10_000
_START_MISSED = mark("missed", "start")


def recall(payload: Payload, source: SettingsSource) -> dict[str, str] | None:
    settings, workspace = source.current_with_workspace()
    if (request := _request(payload)) is None:
        return None
    session = Session(settings.home, payload)
    if request.event == "start":
        session.sweep()
        if payload.text("source") in ("compact", "clear"):
            session.forget(SHOWN)
    # Only a server can read PostgreSQL, and the agent's own may not have been up yet when the session started.
    is_start_due = settings.postgres_store and request.event == "prompt" and _START_MISSED in session.marks
    agent_folder = "" if payload.is_from_another_client else str(source.claude_folder)
    texts, is_held = [], False
    for one in [Request("start"), request] if is_start_due else [request]:
        one = one._replace(cwd=str(payload.cwd or ""), agent_folder=agent_folder, marks=session.marks)
        answer, route = _answer(one, payload, settings, workspace)
        if one.event == "prompt":
            journal.write_json_atomically(journal.last_route_path(settings.home), {"time": time.time(), "route": route})
        if one.event == "start" and route is None:
            session.add([_START_MISSED])
        if answer.text:
            _write_receipt(answer, route, "SessionStart" if one.event == "start" else payload.event, payload, settings)
            # If the marks cannot be written, this fails, and so no command is ever held back twice.
            session.add(answer.marks)
            texts.append(answer.text)
            is_held = answer.is_held
    if is_held:
        return {"permissionDecision": "deny", "permissionDecisionReason": texts[0]}
    return {"additionalContext": "\n".join(texts)} if texts else None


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


def _answer(
    request: Request, payload: Payload, settings: Settings, workspace: Workspace
) -> tuple[Answer, Route | None]:
    """A server's answer, or else this process's own. There is no route to PostgreSQL without a server."""
    store, project = settings.store_of_hooks, workspace.project
    question: dict[str, object] = {
        "store": store,
        "request": request._asdict(),
        "settings": {name: getattr(settings, name) for name in SETTINGS_SENT},
        "project": project and project._asdict() | {"root": str(project.root)},
    }
    try:
        if reply := sockets.ask(settings.home, store, question):
            return Answer(**reply["answer"]), reply["route"]
    except sockets.NoAnswer as error:
        journal.note_hook_problem(settings.home, payload.event, str(error))
    if settings.postgres_store:
        return Answer(), None
    return _by_keyword(request, settings, workspace), "keywords"


def _by_keyword(request: Request, settings: Settings, workspace: Workspace) -> Answer:
    from memwell.recall.answering import answer
    from memwell.recall.context import RecallContext
    from memwell.storage.sqlite.quick_read import quick_read

    with quick_read(file_for(settings.db_path), EVERYTHING, _now()) as tx:
        return answer(RecallContext(tx, request, settings, workspace)) if tx else Answer()


def _write_receipt(answer: Answer, route: Route | None, hook: str, payload: Payload, settings: Settings) -> None:
    """Nothing is shown that is not on record."""
    now = _now()
    receipt = {
        "at": now,
        "hook": hook,
        "session": payload.session,
        "namespace": answer.namespace,
        "route": route,
        "lines": answer.lines,
    }
    if settings.postgres_store:
        spool = journal.receipts_folder(settings.home, settings.postgres_store)
    else:
        spool = spool_of(file_for(settings.db_path))
    journal.write_json_atomically(spool / f"{now}-{os.urandom(4).hex()}.json", receipt)


def _now() -> int:
    return time.time_ns() // 1_000_000
