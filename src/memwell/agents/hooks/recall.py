"""The hooks that recall notes: they turn an event into requests, and the answers into the client's reply.

Where an event cannot carry text, its request waits in the session for the next event that can. It is asked then, so
a note counts as shown only once it is delivered.
"""

import time
from pathlib import Path
from typing import NamedTuple

from memwell import journal
from memwell.agents.hooks import routes
from memwell.agents.hooks.sessions import Session
from memwell.clients.core.client import Client
from memwell.clients.core.events import Event
from memwell.clients.core.installation import Places
from memwell.recall.request import SHOWN, Answer, Request, Route, mark
from memwell.settings import Settings
from memwell.storage.archive import archive_path
from memwell.workspace import Workspace

# Of a longer prompt or error, only this many characters at each end are read.
_ENDS_KEPT = 10_000
# One reply holds the answers to this many of its own requests, and as many that waited. The others wait on.
_MOST_ANSWERS = 4
# No further request is asked after this long, so that what was found is delivered before the hook's deadline.
_ASKING_SECONDS = 1.5
# Once a call's files have taken this long, the rest are looked up in the notes alone, which may hold the call back.
_ARCHIVE_SECONDS = 0.3
_WITH_ARCHIVE = ("prompt", "failure", "edit")
# How often a hook asks anew when others of its session have shown the same notes meanwhile.
_TRIES = 3
# Receipts name a moment as Claude Code does, whatever the client.
_HOOK_NAMES = {"start": "SessionStart", "prompt": "UserPromptSubmit", "failure": "PostToolUseFailure"}
_ANSWERED = "answered"


class _Asked(NamedTuple):
    request: Request
    answer: Answer
    route: Route | None
    # The file in which the request waited, if it did.
    file: Path | None = None

    @property
    def marks(self) -> list[str]:
        """Of a request that waited there is a mark too, so that only one hook answers it."""
        if not self.answer.text:
            return []
        return [*self.answer.marks, *([mark(_ANSWERED, self.file.name)] if self.file else [])]


class Recall:
    def __init__(self, client: Client, event: Event, settings: Settings, workspace: Workspace, places: Places) -> None:
        self._client, self._event, self._settings, self._workspace = client, event, settings, workspace
        self._agent_folder = str(client.own_folder(places))
        self._session = Session(settings.home, event)
        self._until = time.monotonic() + _ASKING_SECONDS
        self._team = None
        if settings.team:
            from memwell.agents.hooks.team import TeamRoute

            self._team = TeamRoute(settings.team, settings, workspace, event.name)

    def reply(self) -> dict[str, object] | None:
        client, event, session = self._client, self._event, self._session
        if event.kind == "start":
            session.sweep()
        if event.kind == "end":
            session.end()
        if event.is_reset:
            session.forget(SHOWN)
        requests, found = _requests(event), None
        if self._team:
            requests = self._team.consult(requests, session)
        if event.kind == "before_tool":
            found = self._tied_to_call(requests)
            if holds := [one for one in found if one.answer.is_held]:
                # If the marks cannot be written, this fails, and so no call is ever held back twice.
                session.add(_marks(holds))
                return client.hold_reply(event, self._record(holds))
            requests = [one.request for one in found]
        text = ""
        if event.kind in client.delivers:
            text = self._deliver(requests[:_MOST_ANSWERS], found and found[:_MOST_ANSWERS])
            requests = requests[_MOST_ANSWERS:]
        for request in requests:
            session.postpone(request)
        return client.context_reply(event, text) if text else None

    def _tied_to_call(self, requests: list[Request]) -> list[_Asked]:
        """One patch may edit any number of files, and a hold may be on the last."""
        found: list[_Asked] = []
        archive_until = time.monotonic() + _ARCHIVE_SECONDS
        for number, request in enumerate(requests):
            if number and self._is_late():
                problem = f"There was time to look at only {number} of the {len(requests)} files of one call."
                journal.note_hook_problem(self._settings.home, self._event.name, problem)
                break
            if (asked := self._ask(request, found, is_hurried=time.monotonic() > archive_until)).answer.text:
                found.append(asked)
        return found

    def _deliver(self, requests: list[Request], found: list[_Asked] | None) -> str:
        """The answers to what has waited, and to `requests`. Those are `found` if they have been asked already."""
        session = self._session
        for _ in range(_TRIES):
            asked = self._ask_waiting()
            if found and not _marks(asked):
                asked += found
            else:
                for request in requests:
                    asked.append(self._ask(request, asked))
            shown = [one for one in asked if one.answer.text]
            if not shown or session.claim(_marks(shown)):
                text = self._record(shown)
                self._settle(asked)
                return text
            found = None
        for request in requests:
            session.postpone(request)
        return ""

    def _ask_waiting(self) -> list[_Asked]:
        asked: list[_Asked] = []
        for file, request in self._session.waiting().items():
            if asked and (self._is_late() or sum(bool(one.answer.text) for one in asked) == _MOST_ANSWERS):
                break
            if mark(_ANSWERED, file.name) not in self._session.marks:
                asked.append(self._ask(request, asked, file))
        return asked

    def _settle(self, asked: list[_Asked]) -> None:
        for request, _, route, file in asked:
            # Only a server can read PostgreSQL, and the agent's own may not be up yet when the session starts.
            is_still_due = request.event == "start" and route is None and not self._team
            if is_still_due and not file:
                self._session.postpone(request)
            elif file and not is_still_due:
                self._session.settle([file])

    def _ask(
        self, request: Request, earlier: list[_Asked], file: Path | None = None, *, is_hurried: bool = False
    ) -> _Asked:
        """The answer leaves out what the earlier ones are about to show."""
        # A call that has been made cannot be held back any more.
        settings = self._settings._replace(holds=False) if file else self._settings
        marks = [*self._session.marks, *_marks(earlier)]
        whole = request._replace(client=self._client.name, agent_folder=self._agent_folder, marks=marks)
        may_use_archive = settings.recalls_archive and request.event in _WITH_ARCHIVE and not is_hurried
        if may_use_archive and archive_path(settings.home).is_file():
            whole = whole._replace(session=self._event.session, with_archive=True)
        if self._team:
            answer, route = self._team.ask(whole, settings)
        else:
            answer, route = routes.ask(whole, self._event.name, settings, self._workspace)
        if request.event == "prompt":
            journal.write_json_atomically(journal.last_route_path(settings.home), {"time": time.time(), "route": route})
        return _Asked(request, answer, route, file)

    def _record(self, shown: list[_Asked]) -> str:
        """Write the receipts, and return the text. Without them nothing is shown, so the marks are taken back."""
        try:
            for request, answer, route, _ in shown:
                hook = _HOOK_NAMES.get(request.event, "PreToolUse")
                routes.write_receipt(request, answer, route, hook, self._event.session, self._settings)
        except OSError:
            self._session.forget(*_marks(shown))
            raise
        return "\n".join(one.answer.text for one in shown)

    def _is_late(self) -> bool:
        return time.monotonic() > self._until


def _marks(asked: list[_Asked]) -> list[str]:
    return [new for one in asked for new in one.marks]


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
            return [Request("read", path=path, cwd=cwd) for path in event.paths]
        case "before_tool", "edit":
            return [Request("edit", path=path, cwd=cwd) for path in event.paths]
    return []


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _ENDS_KEPT else f"{text[:_ENDS_KEPT]}\n{text[-_ENDS_KEPT:]}"
