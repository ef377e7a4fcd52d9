"""What the dashboard's form saves: a new note, or any field of one that exists."""

from typing import Any

from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    Content,
    Cues,
    ExpectedVersion,
    Line,
    MemoryId,
    Name,
    Share,
    Tags,
    end_of,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import MemoryRecord, Reply, memory_record
from memwell.operations.tools.store import store
from memwell.operations.tools.update import apply_changes
from memwell.operations.writing import changing, gate, moving
from memwell.operations.writing.code_ties import Files, relative
from memwell.records import AccessLevel, Memory, Scope, Volatility
from memwell.storage import memories


class NoteFields(TypedDict, total=False):
    """An empty text clears a field."""

    content: Content
    title: Line
    tags: Tags
    recall_when: Cues
    files: Files
    trigger: Name
    hold: bool
    pinned: bool
    muted: bool
    expires_at: Name
    importance_score: Share
    volatility: Volatility
    document_type: Name
    department: Name
    source: Line
    scope: Scope
    namespace: Name
    access_level: AccessLevel


class SavedNote(Reply):
    memory: MemoryRecord
    # If there are any, nothing was saved. Repeat the call with `may_widen`.
    new_readers: list[str]


@operation("edit_note", Effect.WRITE, dashboard="POST /memories/{id}/edit", command="edit")
def edit_note(
    context: Context,
    *,
    id: MemoryId,
    note: NoteFields,
    expected_version: ExpectedVersion | None = None,
    may_widen: bool = False,
) -> SavedNote:
    """Change any of a note's fields, its project and access level among them."""
    with context.snapshot() as tx:
        old = memories.require(tx, id)
        changes = _changes(context, old, note)
        new = changing.revised(old, changes)
        # The answer to an earlier try may have been lost on its way.
        if new == old:
            return {"memory": memory_record(old), "new_readers": []}
        changing.check_version(tx, old, expected_version)
        if not may_widen and (readers := moving.new_readers(tx, [(old, new)])):
            return {"memory": memory_record(old), "new_readers": readers}
    if old.parent_id and changes.keys() & {"scope", "namespace", "access_level"}:
        raise InvalidInput(f"{old.id} is a chunk. Nothing was changed; move its document, {old.parent_id}.")
    saved = apply_changes(context, old.id, changes, old.version, is_from_form=True)
    return {"memory": saved["memory"], "new_readers": []}


def _changes(context: Context, old: Memory, note: NoteFields) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if "namespace" in note:
        changes |= moving.placed(old, note["namespace"].strip())
    for name, value in note.items():
        if name in ("pinned", "muted"):
            changes[f"is_{name}"] = value
        elif name in ("title", "trigger", "document_type", "department", "source"):
            changes[name] = str(value).strip() or None
        elif name != "namespace":
            changes[name] = tuple(value) if isinstance(value, list) else value
    if "files" in note:
        changes["files"] = relative(context, note["files"])
    if "expires_at" in note:
        changes["expires_at"] = _expiry(note)
    if "importance_score" in note:
        changes["importance_is_fixed"] = True
    return changes


def _expiry(note: NoteFields) -> int | None:
    try:
        return end_of(note.get("expires_at") or None)
    except ValueError as error:
        raise InvalidInput(f"`expires_at`: {error}") from None


@operation("add_note", Effect.WRITE, dashboard="POST /memories")
def add_note(context: Context, *, note: NoteFields, scope: Scope, namespace: Name | None = None) -> gate.StoreResult:
    """Store a note in the project that was chosen, wherever the server was started."""
    if "content" not in note:
        raise InvalidInput("A note needs a text.")
    _expiry(note)
    flags = {f"is_{name}": True for name in ("pinned", "muted") if note.get(name)}
    fields: dict[str, Any] = {
        name: value
        for name, value in note.items()
        if value not in ("", []) and name not in ("pinned", "muted", "scope", "namespace")
    }
    result = store(context, **fields, scope=scope, namespace=namespace)
    result.pop("no_project", None)
    if flags:
        with context.write() as tx:
            stored = memories.require(tx, result["memory"]["id"])
            result["memory"] = memory_record(changing.edit(context, tx, stored, flags, seen=None))
    return result
