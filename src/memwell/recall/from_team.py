"""Answering from a team's notes: those that its server has found, and the copy of its ties on this machine."""

from collections.abc import Sequence
from typing import Any

from memwell.recall.answering import answer
from memwell.recall.context import RecallContext
from memwell.recall.found import Found, Related
from memwell.recall.request import Answer, Request
from memwell.records import Memory
from memwell.settings import Settings
from memwell.storage.engine import Transaction
from memwell.storage.sqlite.tied_copy import fact
from memwell.team.notes import unpacked
from memwell.workspace import Workspace
from memwell.workspace.projects import Project

_LONGEST_AUTHOR = 40


def answer_from_team(copy: Transaction, request: Request, settings: Settings, workspace: Workspace) -> Answer:
    """If the server has not answered, only the ties speak."""
    context = _TeamContext(copy, request, settings, workspace)
    return answer(context, found=_found(request.from_team) if request.from_team else Found({}))


def _found(sent: dict[str, Any]) -> Found:
    notes = {id: unpacked(fields) for id, fields in sent["notes"].items()}
    groups = {
        name: [(notes[id], str(text or notes[id].content), str(reason)) for id, text, reason in group]
        for name, group in sent["groups"].items()
    }
    core = [str(block) for block in sent["core"]]
    return Found(groups, core, int(sent["total"]), int(sent["conflicts"]), worked_on=sent["worked_on"])


class _TeamContext(RecallContext):
    briefing = "team briefing"

    def _enclosing(self, project: Project) -> Project:
        return project

    def _look_at(self, project: Project | None) -> tuple[str, tuple[str, ...]]:
        return str(fact(self.tx, "namespace") or ""), tuple(fact(self.tx, "namespaces") or ())

    def is_unhelpful(self, memory: Memory) -> bool:
        """The server has seen to that."""
        return False

    def _contents(self) -> str:
        return "the team's notes"

    def _origin(self, memory: Memory) -> list[str]:
        if not memory.author:
            return ["team"]
        # A bracket in the name would end the label.
        return ["team", f"by {memory.author[:_LONGEST_AUTHOR].replace(']', ')')}"]

    def related(self, notes: Sequence[Memory]) -> Related:
        related = Related({}, {})
        for sent in filter(None, [fact(self.tx, "related"), (self.request.from_team or {}).get("related")]):
            for name, others in related._asdict().items():
                others.update((id, unpacked(fields)) for id, fields in sent[name].items())
        return related
