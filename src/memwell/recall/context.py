"""One request's look at the store: what it may see, and what its session has been told before."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from memwell.recall.found import Note, Related
from memwell.recall.frame import Frame
from memwell.recall.request import SHOWN, Request, mark
from memwell.records import Filter, Memory
from memwell.retrieval.newer_notes import newer_notes
from memwell.settings import Settings
from memwell.storage import conflicts, core_memory, memories, project_claims, session_start, unhelpful
from memwell.storage.engine import Transaction
from memwell.workspace import Workspace
from memwell.workspace.code import Checkout
from memwell.workspace.projects import Project, claim_for, enclosing_project

if TYPE_CHECKING:
    from memwell.recall.rule_files import RuleFiles

_CHANGES = "changes another note that matched"
_IS_CLOSE = "is newer than a note that matched, and close to it"
# How far a fact that has changed again and again is followed.
_MOST_CHANGES = 2


class RecallContext:
    # The mark of a session that has had this store's briefing.
    briefing = "briefing"

    def __init__(self, tx: Transaction, request: Request, settings: Settings, workspace: Workspace) -> None:
        self.tx, self.request, self.settings = tx, request, settings
        if workspace.project and workspace.project.is_unmarked:
            workspace = Workspace(self._enclosing(workspace.project))
        self.workspace = workspace.at(request.cwd)
        self.namespace, self.namespaces = self._look_at(workspace.project)
        self.wanted = Filter(unexpired_at=tx.now)
        self.new_marks: list[str] = []
        # Whether `is_new` has turned a note down, and whether it may.
        self.has_left_out, self.leaves_out = False, True
        self._marks = frozenset(request.marks)
        self._checkout: Checkout | None = None

    def _enclosing(self, project: Project) -> Project:
        return enclosing_project(project, project_claims.all_claims(self.tx))

    def _look_at(self, project: Project | None) -> tuple[str, tuple[str, ...]]:
        """Narrow the view to the project. Returns its namespace, and all from which something may be shown."""
        tx, settings, held = self.tx, self.settings, self.tx.view.namespaces
        own = settings.pin or settings.default_namespace or (_namespace(tx, project) if project else "")
        wanted = (settings.pin,) if settings.pin else tuple({own: 0, "": 0})
        namespaces = tuple(one for one in wanted if held is None or one in held)
        # Notes about the user hold in every project, whatever their namespace. A tenant stays within its own.
        is_confined = bool(settings.pin) or held is not None
        tx.view = tx.view._replace(namespaces=namespaces, with_user_scope=not is_confined)
        if not is_confined:
            namespaces = tuple(dict.fromkeys([*namespaces, *session_start.user_namespaces(tx)]))
        return own, namespaces

    def frame(self, heading: str, budget: int) -> Frame:
        return Frame(heading, budget - self.request.tokens_taken, self._contents())

    def _contents(self) -> str:
        return "the user's personal notes" if self.request.is_personal else "stored notes"

    def _origin(self, memory: Memory) -> list[str]:
        return ["personal"] if self.request.is_personal else []

    def core_blocks(self) -> list[core_memory.Block]:
        return core_memory.blocks(self.tx)

    @property
    def checkout(self) -> Checkout | None:
        if self._checkout is None and self.workspace.project:
            self._checkout = Checkout.of(self.workspace.project, self.namespace, self.settings.home)
        return self._checkout

    def enter(self, workspace: Workspace) -> None:
        """Go on in another worktree of the project."""
        if workspace.root != self.workspace.root:
            self.workspace, self._checkout = workspace, None

    def has_mark(self, kind: str, id: str) -> bool:
        return mark(kind, id) in self._marks

    def add_marks(self, kind: str, ids: Iterable[str]) -> None:
        self.new_marks += (mark(kind, id) for id in ids)

    @cached_property
    def rule_files(self) -> "RuleFiles":
        from memwell.recall.rule_files import RuleFiles

        return RuleFiles(self.request, self.settings.home, self.workspace.project)

    def mark_shown(self, ids: list[str]) -> None:
        self.add_marks(SHOWN, ids)
        if self.request.event == "command":
            self.add_marks(SHOWN, (f"{id} at a command" for id in ids if self.has_mark(SHOWN, f"{id} at the start")))

    def is_new(self, memory: Memory) -> bool:
        if self.leaves_out and (
            memory.is_muted or self._was_shown(memory) or self.is_unhelpful(memory) or self.rule_files.has(memory)
        ):
            self.has_left_out = True
            return False
        return True

    @cached_property
    def occasions(self) -> list[unhelpful.Occasion]:
        return unhelpful.at_event(self.tx, self.namespace, self.request.event)

    def is_unhelpful(self, memory: Memory) -> bool:
        if not (own := [one for one in self.occasions if one.memory == memory.key]):
            return False
        from memwell.recall.occasions import is_like

        return any(is_like(one, self.request.path or self.request.text, memory) for one in own)

    def _was_shown(self, memory: Memory) -> bool:
        """A note with a trigger is due before its command, even if the start showed it long before."""
        if self.request.event == "command" and self.has_mark(SHOWN, f"{memory.id} at the start"):
            return self.has_mark(SHOWN, f"{memory.id} at a command")
        return self.has_mark(SHOWN, memory.id)

    def show(self, frame: Frame, notes: Iterable[Note], most: int, length: int) -> None:
        """Add the first `most` that are not there yet, each with any newer note about the same fact.

        A note that seems to change another comes before it. One that is only close comes after it, and claims nothing.
        """
        there = {id for id, _, _ in frame.shown}
        chosen = {note[0].id: note for note in [note for note in notes if note[0].id not in there][:most]}
        if not chosen:
            return
        changed_by, close = self.related([memory for memory, _, _ in chosen.values()])
        ordered: dict[str, Note] = {}
        for id, note in chosen.items():
            changes: list[Memory] = []
            while len(changes) < _MOST_CHANGES and (later := changed_by.get(changes[-1].id if changes else id)):
                changes.append(later)
            for other in filter(self.is_new, reversed(changes)):
                ordered.setdefault(other.id, chosen.get(other.id, (other, other.content, _CHANGES)))
            ordered.setdefault(id, note)
            if (newer := close.get(id)) and self.is_new(newer):
                ordered.setdefault(newer.id, chosen.get(newer.id, (newer, newer.content, _IS_CLOSE)))
        for memory, text, reason in ordered.values():
            labels: dict[str, Any] = dict(self.checkout.labels(memory)) if memory.code and self.checkout else {}
            labels["origin"] = self._origin(memory)
            if memory.id in changed_by:
                labels["outdated_by"] = changed_by[memory.id].id[:8]
            if memory.id not in there:
                frame.add_memory(memory, text, reason, labels, length)

    def related(self, notes: Sequence[Memory]) -> Related:
        keys = [one.key for one in notes]
        changed_by = self._changed_by(keys)
        close = newer_notes(self.tx, [key for key in keys if key not in changed_by], self.wanted)
        ids = {one.key: one.id for one in [*notes, *changed_by.values()]}
        return Related(*({ids[key]: other for key, other in part.items()} for part in (changed_by, close)))

    def _changed_by(self, keys: list[int]) -> dict[int, Memory]:
        """The latest note that seems to change each of these, and the latest that seems to change that one."""
        changed_by: dict[int, Memory] = {}
        for _ in range(_MOST_CHANGES):
            found = conflicts.unresolved(self.tx, self.wanted, keys)
            later = {one.earlier: one.later for one in reversed(found) if one.type == "contradicted"}
            later = {key: later[key] for key in keys if key in later}
            if not later:
                break
            newer = memories.by_key(self.tx, list(later.values()), self.wanted)
            changed_by |= {key: newer[other] for key, other in later.items()}
            keys = list(newer)
        return changed_by


def _namespace(tx: Transaction, project: Project) -> str:
    if project.namespace:
        return project.namespace
    held = project_claims.all_claims(tx)
    # Making sure that it is still the same repository would start git, which the next store does anyway.
    known = (claim for claim in held if (claim.path, claim.origin) == (project.path, project.origin))
    return (next(known, None) or claim_for(project, held)).namespace
