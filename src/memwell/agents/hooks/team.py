"""The hooks of a team's member: the team's notes, and beside them the personal ones and the archive.

The server is asked once for each start, prompt or failure. All else reads what it has left on this machine.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from memwell import journal
from memwell.agents.hooks import routes
from memwell.agents.hooks.sessions import Session
from memwell.errors import MemwellError, StorageError
from memwell.recall.request import FAILURE_TOKENS, SHOWN, TOOL_TOKENS, Answer, Request, Route, mark
from memwell.settings import Settings
from memwell.settings.team import Team
from memwell.storage.sqlite import file_for, tied_copy
from memwell.team import kept
from memwell.workspace import Workspace, code

_ASKED = ("start", "prompt", "failure")
_MISSED_START = mark("missed", "the team's briefing")


class TeamRoute:
    def __init__(self, team: Team, settings: Settings, workspace: Workspace, hook: str) -> None:
        self._team, self._settings, self._workspace, self._hook = team, settings, workspace, hook
        self._copy = kept.ties_path(settings.home, team, workspace.project)

    def consult(self, requests: list[Request], session: Session) -> list[Request]:
        """The requests with what the server has found. A start that it missed comes before the next prompt."""
        if not requests or requests[0].event not in _ASKED:
            return requests
        (request,) = requests
        request = self._with_found(request)
        requests = [request]
        if request.event == "start":
            kept.sweep(self._settings.home, self._team)
            if not request.from_team:
                session.add([_MISSED_START])
        elif request.event == "prompt" and request.from_team and _MISSED_START in session.marks:
            session.forget(_MISSED_START)
            if mark(SHOWN, "team briefing") not in session.marks:
                requests.insert(0, self._with_found(Request("start", cwd=request.cwd)))
        return requests

    def ask(self, request: Request, settings: Settings) -> tuple[Answer, Route | None]:
        """Each side may take half of the budget, and whatever the other leaves."""
        team = self._from_team(request, settings)
        budgets = {"start": settings.start_tokens, "prompt": settings.prompt_tokens, "failure": FAILURE_TOKENS}
        budget = budgets.get(request.event, TOOL_TOKENS)
        # A note outranks the archive, wherever the note is kept.
        is_settled = team.is_held or team.is_known or (team.text and request.event != "edit")
        own, route = self._personal(
            request._replace(
                is_personal=True,
                tokens_taken=min(_cost(team), budget // 2),
                with_archive=request.with_archive and not is_settled,
                from_team=None,
            ),
            settings,
        )
        if team.is_held or own.is_held:
            parts = [one for one in (team, own) if one.is_held]
        elif team.text and _cost(team) + _cost(own) > budget:
            parts = [self._from_team(request._replace(tokens_taken=_cost(own)), settings), own]
        else:
            parts = [team, own]
        has_answered = request.from_team or request.event not in _ASKED
        return _joined([one for one in parts if one.text]), "team" if has_answered else route

    def _personal(self, request: Request, settings: Settings) -> tuple[Answer, Route | None]:
        if request.with_archive or settings.postgres_store or file_for(settings.db_path).is_file():
            with self._failing_open():
                return routes.ask(request, self._hook, settings, self._workspace)
        return Answer(), None

    def _from_team(self, request: Request, settings: Settings) -> Answer:
        with self._failing_open():
            if (request.event == "start" and not request.from_team) or _is_idle_prompt(request):
                return Answer()
            from memwell.recall.from_team import answer_from_team

            with tied_copy.reading(self._copy, time.time_ns() // 1_000_000) as copy:
                return answer_from_team(copy, request, settings, self._workspace)
        return Answer()

    def _with_found(self, request: Request) -> Request:
        from memwell.team import asking

        settings, workspace = self._settings, self._workspace.at(request.cwd)
        if asking.is_paused(settings.home, self._team):
            return request
        with self._failing_open():
            question: dict[str, Any] = {"event": request.event, "eagerness": settings.eagerness, "ties": self._held()}
            worked_on = []
            if request.event == "start":
                from memwell.recall.start import NAMES_SOUGHT, files_worked_on

                worked_on = files_worked_on(workspace.root, workspace.branch)
                question["files"] = [paths[:NAMES_SOUGHT] for paths in worked_on]
            else:
                question["text"] = _fit_to_send(request.text)
            body = {"question": question, "project": self._described(workspace), "pin": settings.pin}
            reply = asking.ask(settings.home, self._team, body)
            self._keep(reply["ties"])
            return request._replace(from_team=reply["found"] | {"worked_on": worked_on})
        return request

    def _held(self) -> str | None:
        """The version of the ties on this machine. A damaged copy has none, and so is replaced."""
        with suppress(StorageError, ValueError), tied_copy.reading(self._copy, 0) as copy:
            version: str | None = tied_copy.fact(copy, "version")
            return version
        return None

    def _keep(self, ties: dict[str, Any] | None) -> None:
        if ties is None:
            with suppress(OSError):
                os.utime(self._copy)
            return
        from memwell.team.notes import unpacked

        notes = [unpacked(fields) for fields in ties["notes"]]
        facts = {name: ties[name] for name in ("version", "namespace", "related")}
        tied_copy.write(self._copy, notes, facts | {"namespaces": sorted({note.namespace for note in notes})})
        if ties["is_cut"]:
            self._note(f"The team has too many notes with ties. Hooks know {len(notes):,}: holds, then the newest.")

    def _described(self, workspace: Workspace) -> object:
        """The project as the server knows it. That may take git, so it is kept until the commit changes."""
        if not (project := workspace.project):
            return None
        namespace, file = self._settings.default_namespace, self._copy.with_suffix(".db-project")
        state = repr((project, workspace.head, namespace))
        with suppress(OSError, ValueError, LookupError):
            return json.loads(file.read_bytes())[state]
        from memwell.workspace.remote import describe

        described = describe(project, workspace.head, namespace)._asdict()
        journal.write_json_atomically(file, {state: described})
        return described

    @contextmanager
    def _failing_open(self) -> Iterator[None]:
        """What goes wrong on one side does not silence the other."""
        try:
            yield
        except MemwellError as error:
            self._note(str(error))
        except Exception as error:  # noqa: BLE001 - an answer of the wrong shape may show itself as any error
            self._note(f"Notes could not be recalled with {self._team.url}. ({type(error).__name__}: {error})")

    def _note(self, problem: str) -> None:
        journal.note_hook_problem(self._settings.home, self._hook, problem)


def _is_idle_prompt(request: Request) -> bool:
    """Most prompts match no note and name no file, and need not pay for importing what frames one."""
    has_notes = request.from_team and request.from_team["notes"]
    return request.event == "prompt" and not has_notes and not code.words_like_paths(request.text)


def _fit_to_send(text: str) -> str:
    """Without secrets, and without halves of characters, which are no valid JSON."""
    from memwell.trust.redaction import scrub

    return scrub(text)[0].encode(errors="replace").decode()


def _cost(answer: Answer) -> int:
    return sum(cost for _, cost, _ in answer.lines)


def _joined(answers: list[Answer]) -> Answer:
    if not answers:
        return Answer()
    rests = [one.lines[0] for one in answers]
    parts = dict.fromkeys(part for _, _, names in rests for part in names.split(", "))
    rest = None, sum(cost for _, cost, _ in rests), ", ".join(parts)
    return answers[0]._replace(
        text="\n".join(one.text for one in answers),
        marks=[new for one in answers for new in one.marks],
        lines=[rest, *(line for one in answers for line in one.lines[1:])],
    )
