"""Recording what a person does as one action, and taking it back.

    with undo.recording(context, "Moved 3 memories to blog") as action, context.write() as tx:
        changing.edit(context, tx, memory, {"namespace": "blog"}, seen=None)

The write path notes every memory, stated link, conflict and case that changes within the block. A module with a table
of its own calls `add_step`, and declares how that is taken back with `@undoes(kind)`.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from memwell.errors import VersionConflict
from memwell.operations.core.context import Context
from memwell.operations.writing import changing, promoted_lessons
from memwell.records import Memory, View, changed_fields
from memwell.storage import actions, imported_rows, memories, tagging, versions, writes
from memwell.storage.actions import Action, Change, State
from memwell.storage.engine import Database, Transaction
from memwell.storage.recording import Step

# It is given the step's memory as it is now, if the step named one, and the step's detail.
StepUndoer = Callable[[Context, Transaction, Memory | None, dict[str, Any]], None]

_UNDOERS: dict[str, StepUndoer] = {}
_STORAGE_STEPS = {
    "conflict": actions.put_conflict_back,
    "case": actions.reopen_case,
    "link": actions.remove_link,
    "stale": actions.clear_stale,
}
_FLAGS = ("is_stale", "is_muted", "is_pinned", "code")
# An edit sets these by itself, so they are put back after it.
_SET_BY_AN_EDIT = ("updated_at", "asserted_at", "is_author_verified", "is_stale")


@contextmanager
def recording(context: Context, description: str, id: str | None = None) -> Iterator[str]:
    """Record every write within the block, and give the action's id. `description` quotes no memory."""
    context.action = actions.Open(id or new_id(), description)
    try:
        yield context.action.id
    finally:
        context.action = None


def new_id() -> str:
    return uuid.uuid4().hex[:12]


class _Recorded:
    def __init__(self, context: Context) -> None:
        self._database, self._action = context.store.database, context.action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._database, name)

    @contextmanager
    def write(self, view: View) -> Iterator[Transaction]:
        with self._database.write(view) as tx, actions.recorded(tx, self._action, ""):
            yield tx


def recorded_database(context: Context) -> Database:
    """For code that is given a database and no context: its writes count towards the action that is being recorded."""
    return cast(Database, _Recorded(context))


def add_step(tx: Transaction, kind: str, memory: Memory | None, detail: dict[str, Any]) -> None:
    """Note a change to some other table. `detail` is kept as JSON, and must hold none of a memory's text."""
    if tx.recording:
        tx.recording.steps.append(Step(kind, memory.key if memory else None, detail))
        tx.recording.involved |= {memory.key} if memory else set()


def undoes(kind: str) -> Callable[[StepUndoer], StepUndoer]:
    """Declare the function that takes back steps of this kind. `upkeep/undoing.py` must import its module."""
    return lambda function: _UNDOERS.setdefault(kind, function)


def take_back(context: Context, tx: Transaction, action: Action) -> int:
    """Undo all of the action, or refuse. Returns the number of memories that this changed."""
    changes = actions.changes_of(tx, action)
    present = memories.by_key(tx, [change.memory for change in changes])
    for change in changes:
        _check_unchanged(tx, present[change.memory], change.after)
    changed = [change for change in changes if change.before != change.after]
    with _as_the_earlier_authors(tx):
        for change in changed:
            if change.before:
                _put_back(context, tx, _read(tx, change), change.before, change.after)
    for step in actions.steps_of(tx, action):
        memory = memories.by_key(tx, [step.memory]).get(step.memory) if step.memory else None
        if step.kind == "imported":
            imported_rows.unmark(tx, step.detail["origins"])
        elif step.kind not in _STORAGE_STEPS:
            _UNDOERS[step.kind](context, tx, memory, step.detail)
        elif memory:
            _STORAGE_STEPS[step.kind](tx, memory, step.detail)
    # Chunks have higher keys than their document, and must go before it.
    for change in reversed(changed):
        if change.before is None:
            promoted_lessons.withdraw(tx, present[change.memory])
            writes.erase(tx, present[change.memory])
    actions.mark_undone(tx, action)
    return len(changed)


def _read(tx: Transaction, change: Change) -> Memory:
    return memories.by_key(tx, [change.memory])[change.memory]


def _check_unchanged(tx: Transaction, memory: Memory, after: State) -> None:
    """Fields are compared, not version numbers, since a later action that was undone has left versions behind."""
    then = versions.numbered(tx, memory, after.version)
    if memory.is_live != (after.valid_to is None):
        what = "restored" if memory.is_live else "retired"
    elif then is None or changed_fields(then, memory):
        what = "edited"
    else:
        return
    raise VersionConflict(
        f"The memory {memory.id} has been {what} since then, so nothing was undone. "
        "Undo the later change first, or change the memories by hand."
    )


@contextmanager
def _as_the_earlier_authors(tx: Transaction) -> Iterator[None]:
    """Whoever brings back another's words does not become their author."""
    principal, tx.principal = tx.principal, None
    try:
        yield
    finally:
        tx.principal = principal


def _put_back(context: Context, tx: Transaction, memory: Memory, before: State, after: State) -> None:
    values = {name: getattr(before, name) for name in _FLAGS if getattr(before, name) != getattr(after, name)}
    if earlier := versions.numbered(tx, memory, before.version):
        values |= {name: getattr(earlier, name) for name in changed_fields(earlier, memory)}
    editor = context.caller.principal or "undo"
    restored = changing.replace(context, tx, memory, memory._replace(**values), editor=editor)
    if restored.tags != memory.tags:
        tagging.follow_edit(tx, memory, restored)
    if restored.is_live != (before.valid_to is None):
        restored = writes.put_validity_back(tx, restored, before.valid_to, before.superseded_at)
        if not restored.is_live:
            promoted_lessons.withdraw(tx, restored)
    kept = {name: getattr(before, name) for name in _SET_BY_AN_EDIT}
    if "content" not in values:
        # Something else may have made it stale, or repeated it, since.
        kept |= {"is_stale": restored.is_stale, "asserted_at": restored.asserted_at}
        if before.asserted_at != after.asserted_at:
            kept["asserted_at"] = before.asserted_at
    writes.edit(tx, restored, restored._replace(**kept))
