"""One request's look at the store: what it may see, and what its session has been told before."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from memwell.recall.frame import Frame
from memwell.recall.request import SHOWN, Request, mark
from memwell.records import Filter, Memory
from memwell.settings import Settings
from memwell.storage import conflicts, memories, project_claims, session_start
from memwell.storage.engine import Transaction
from memwell.workspace import Workspace
from memwell.workspace.code import Checkout
from memwell.workspace.projects import Project, claim_for, enclosing_project

if TYPE_CHECKING:
    from memwell.recall.rule_files import RuleFiles

# A memory, the part of it to show, and why.
Note = tuple[Memory, str, str]


class RecallContext:
    def __init__(self, tx: Transaction, request: Request, settings: Settings, workspace: Workspace) -> None:
        self.tx, self.request, self.settings = tx, request, settings
        if workspace.project and workspace.project.is_unmarked:
            workspace = Workspace(enclosing_project(workspace.project, project_claims.all_claims(tx)))
        self.workspace = workspace
        project = workspace.project
        self.namespace = settings.pin or settings.default_namespace or (_namespace(tx, project) if project else "")
        self.namespaces = (settings.pin,) if settings.pin else tuple({self.namespace: 0, "": 0})
        # Notes about the user hold in every project, whatever their namespace. A tenant stays within its own.
        is_confined = bool(settings.pin) or tx.view.namespaces is not None
        tx.view = tx.view._replace(namespaces=self.namespaces, with_user_scope=not is_confined)
        if not is_confined:
            self.namespaces = tuple(dict.fromkeys([*self.namespaces, *session_start.user_namespaces(tx)]))
        self.wanted = Filter(unexpired_at=tx.now)
        self.new_marks: list[str] = []
        self._marks = frozenset(request.marks)
        self._checkout: Checkout | None = None

    @property
    def checkout(self) -> Checkout | None:
        if self._checkout is None and self.workspace.project:
            self._checkout = Checkout.of(self.workspace.project, self.namespace, self.settings.home)
        return self._checkout

    def has_mark(self, kind: str, id: str) -> bool:
        return mark(kind, id) in self._marks

    def add_marks(self, kind: str, ids: Iterable[str]) -> None:
        self.new_marks += (mark(kind, id) for id in ids)

    @cached_property
    def rule_files(self) -> "RuleFiles":
        from memwell.recall.rule_files import RuleFiles

        return RuleFiles(self.request.cwd, self.request.agent_folder, self.settings.home, self.workspace.project)

    def mark_shown(self, ids: list[str]) -> None:
        self.add_marks(SHOWN, ids)
        if self.request.event == "command":
            self.add_marks(SHOWN, (f"{id} at a command" for id in ids if self.has_mark(SHOWN, f"{id} at the start")))

    def is_new(self, memory: Memory) -> bool:
        return not (memory.is_muted or self._was_shown(memory) or self.rule_files.has(memory))

    def _was_shown(self, memory: Memory) -> bool:
        """A note with a trigger is due before its command, even if the start showed it long before."""
        if self.request.event == "command" and self.has_mark(SHOWN, f"{memory.id} at the start"):
            return self.has_mark(SHOWN, f"{memory.id} at a command")
        return self.has_mark(SHOWN, memory.id)

    def show(self, frame: Frame, notes: Iterable[Note], most: int, length: int) -> None:
        """Add the first `most` that are not there yet. A later note that seems to change one comes before it."""
        there = {id for id, _, _ in frame.shown}
        chosen = [note for note in notes if note[0].id not in there][: 2 * most]
        if not chosen:
            return
        found = conflicts.unresolved(self.tx, self.wanted, [memory.key for memory, _, _ in chosen])
        later = {conflict.earlier: conflict for conflict in reversed(found) if conflict.type == "contradicted"}
        newer = memories.by_key(self.tx, [conflict.later for conflict in later.values()], self.wanted) if later else {}
        ordered: dict[int, Note] = {}
        for note in chosen:
            if (conflict := later.get(note[0].key)) and self.is_new(other := newer[conflict.later]):
                ordered.setdefault(other.key, (other, other.content, "changes another note that matched"))
            ordered.setdefault(note[0].key, note)
        for memory, text, reason in list(ordered.values())[:most]:
            labels = dict(self.checkout.labels(memory)) if memory.code and self.checkout else {}
            if memory.key in later:
                labels["outdated_by"] = later[memory.key].later_id[:8]
            if memory.id not in there:
                frame.add_memory(memory, text, reason, labels, length)


def _namespace(tx: Transaction, project: Project) -> str:
    if project.namespace:
        return project.namespace
    held = project_claims.all_claims(tx)
    # Making sure that it is still the same repository would start git, which the next store does anyway.
    known = (claim for claim in held if (claim.path, claim.origin) == (project.path, project.origin))
    return (next(known, None) or claim_for(project, held)).namespace
