"""The hooks that recall notes: they turn an event into requests, and the answers into the client's reply.

Where an event cannot carry text, its request waits in the session for the next event that can. It is asked then, so
a note counts as shown only once it is delivered.
"""

import time

from memwell import journal
from memwell.agents.hooks import routes
from memwell.agents.hooks.sessions import Session
from memwell.clients.core.client import Client
from memwell.clients.core.events import Event
from memwell.clients.core.installation import Places
from memwell.recall.request import SHOWN, Answer, Request, Route
from memwell.settings import Settings
from memwell.workspace import Workspace

# Of a longer prompt or error, only this many characters at each end are read.
_ENDS_KEPT = 10_000
# One patch may edit any number of files. Holds are looked for in this many, and notes are shown for fewer.
_MOST_PATHS, _MOST_ANSWERS = 100, 4
# Receipts name a moment as Claude Code does, whatever the client.
_HOOK_NAMES = {"start": "SessionStart", "prompt": "UserPromptSubmit", "failure": "PostToolUseFailure"}


class Recall:
    def __init__(self, client: Client, event: Event, settings: Settings, workspace: Workspace, places: Places) -> None:
        self._client, self._event, self._settings, self._workspace = client, event, settings, workspace
        self._agent_folder = str(client.own_folder(places))
        self._session = Session(settings.home, event)

    def reply(self) -> dict[str, object] | None:
        client, event, session = self._client, self._event, self._session
        if event.kind == "start":
            session.sweep()
            if event.is_reset:
                session.forget(SHOWN)
        requests, first_answer = _requests(event), None
        if event.kind == "before_tool":
            found = [(request, *self._ask(request)) for request in requests]
            found = [(request, answer, route) for request, answer, route in found if answer.text]
            if holds := {answer.text: (request, answer, route) for request, answer, route in found if answer.is_held}:
                return client.hold_reply(event, "\n".join(self._record(*hold) for hold in holds.values()))
            requests = [request for request, _, _ in found[:_MOST_ANSWERS]]
            first_answer = found[0] if found else None
        if event.kind not in client.delivers:
            for request in requests:
                session.postpone(request)
            return None
        # Each later request is asked again, so that it leaves out what the earlier ones have shown.
        texts = [self._record(*first_answer)] if first_answer else []
        for request in (*session.take_postponed(), *requests[len(texts) :]):
            texts.append(self._record(request, *self._ask(request)))
        text = "\n".join(filter(None, texts))
        return client.context_reply(event, text) if text else None

    def _ask(self, request: Request) -> tuple[Answer, Route | None]:
        settings = self._settings
        whole = request._replace(client=self._client.name, agent_folder=self._agent_folder, marks=self._session.marks)
        answer, route = routes.ask(whole, self._event.name, settings, self._workspace)
        if request.event == "prompt":
            journal.write_json_atomically(journal.last_route_path(settings.home), {"time": time.time(), "route": route})
        # Only a server can read PostgreSQL, and the agent's own may not be up yet when the session starts.
        if request.event == "start" and route is None:
            self._session.postpone(request)
        return answer, route

    def _record(self, request: Request, answer: Answer, route: Route | None) -> str:
        """The answer's text, which now counts as shown."""
        if answer.text:
            hook = _HOOK_NAMES.get(request.event, "PreToolUse")
            routes.write_receipt(answer, route, hook, self._event.session, self._settings)
            # If the marks cannot be written, this fails, and so no command is ever held back twice.
            self._session.add(answer.marks)
        return answer.text


def _requests(event: Event) -> list[Request]:
    cwd = event.cwd
    match event.kind, event.action:
        case "start", _:
            return [Request("start", cwd=cwd)]
        case "prompt", _ if event.text:
            return [Request("prompt", _ends(event.text), cwd=cwd)]
        case "failure", _ if event.text:
            return [Request("failure", _ends(event.text), cwd=cwd)]
        case "before_tool", "command":
            return [Request("command", event.text, cwd=cwd)]
        case "before_tool", "read":
            return [Request("read", path=path, cwd=cwd) for path in event.paths[:_MOST_PATHS]]
        case "before_tool", "edit":
            return [Request("edit", path=path, cwd=cwd) for path in event.paths[:_MOST_PATHS]]
    return []


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _ENDS_KEPT else f"{text[:_ENDS_KEPT]}\n{text[-_ENDS_KEPT:]}"
