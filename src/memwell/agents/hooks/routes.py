"""Getting the answer to a request: from a running server, or else from the store itself, by keyword."""

import os
import time

from memwell import journal
from memwell.recall import sockets
from memwell.recall.request import SETTINGS_SENT, Answer, Request, Route
from memwell.records import EVERYTHING
from memwell.settings import Settings
from memwell.storage.sqlite import file_for, spool_of
from memwell.workspace import Workspace

_ASKED_CHARACTERS = 500


def ask(request: Request, hook: str, settings: Settings, workspace: Workspace) -> tuple[Answer, Route | None]:
    """There is no route to PostgreSQL without a server. The archive is a file, and can always be read."""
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
        journal.note_hook_problem(settings.home, hook, str(error))
    answer = Answer() if settings.postgres_store else _by_keyword(request, settings, workspace)
    if request.with_archive:
        from memwell.recall.past import add_past

        answer = add_past(answer, request, settings, workspace)
    return answer, None if settings.postgres_store else "keywords"


def _by_keyword(request: Request, settings: Settings, workspace: Workspace) -> Answer:
    from memwell.recall.answering import answer
    from memwell.recall.context import RecallContext
    from memwell.storage.sqlite.quick_read import quick_read

    with quick_read(file_for(settings.db_path), EVERYTHING, _now()) as tx:
        return answer(RecallContext(tx, request, settings, workspace)) if tx else Answer()


def write_receipt(
    request: Request, answer: Answer, route: Route | None, hook: str, session: str, settings: Settings
) -> None:
    """Nothing is shown that is not on record."""
    now = _now()
    receipt = {
        "at": now,
        "hook": hook,
        "session": session,
        "namespace": answer.namespace,
        "route": route or "keywords",
        "lines": answer.lines,
        "event": request.event,
    }
    # Other people may read a PostgreSQL store.
    if settings.keeps_prompts and not settings.postgres_store:
        from memwell.recall.frame import inert

        receipt["asked"] = inert(request.path or request.text, _ASKED_CHARACTERS)
    # What the team's server erases must not stay on its members' machines.
    if not settings.team:
        receipt["texts"] = answer.texts
    if settings.team:
        from memwell.team.kept import receipts_folder

        spool = receipts_folder(settings.home, settings.team)
    elif settings.postgres_store:
        spool = journal.receipts_folder(settings.home, settings.postgres_store)
    else:
        spool = spool_of(file_for(settings.db_path))
    journal.write_json_atomically(spool / f"{now}-{os.urandom(4).hex()}.json", receipt)


def _now() -> int:
    return time.time_ns() // 1_000_000
