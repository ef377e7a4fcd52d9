"""Changing a memory in place."""

from typing import Annotated, Any, NamedTuple, NotRequired

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    MAX_CONTENT,
    Content,
    Cues,
    ExpectedVersion,
    Ids,
    Line,
    MemoryId,
    Metadata,
    Name,
    Share,
    Tags,
    Time,
    doc,
    end_of,
)
from memwell.operations.core.registry import KEEP, Effect, operation
from memwell.operations.core.results import (
    MemoryRecord,
    Reply,
    memory_record,
)
from memwell.operations.tools.store import Supersedes
from memwell.operations.writing import changing, document_chunks, gate
from memwell.operations.writing.code_ties import Files, inherited, relative, warn_of_idle_hold, with_code_state
from memwell.operations.writing.gate import judge
from memwell.operations.writing.secrets import redacted_edit
from memwell.records import ConflictType, Memory, VerificationTier, Volatility
from memwell.retrieval.neighbours import Neighbour
from memwell.storage import conflicts, memories, missing_cues
from memwell.storage.documents import chunking_of
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared
from memwell.text.times import to_iso


class UpdateResult(Reply):
    updated: bool
    memory: MemoryRecord
    superseded: NotRequired[list[str]]


@operation("memory_update", Effect.WRITE, tool_set="core", rest="PATCH /api/memories/{id}", command="edit")
def update(
    context: Context,
    id: MemoryId,
    *,
    content: Content | None = None,
    title: Line | None = None,
    recall_when: Annotated[Cues, doc("Replaces all")] | None = None,
    tags: Annotated[Tags, doc("Replaces all")] | None = None,
    metadata: Annotated[Metadata, doc("Replaces all")] | None = None,
    expires_at: Annotated[Time, doc("ISO date or instant; null clears it")] | None = KEEP,
    files: Annotated[Files, doc("Replaces all")] | None = None,
    trigger: Name | None = None,
    hold: bool | None = None,
    pinned: bool | None = None,
    importance_score: Share | None = None,
    volatility: Volatility | None = None,
    verification_tier: VerificationTier | None = None,
    verification_detail: Line | None = None,
    changed_by: Name | None = None,
    supersedes: Supersedes | None = None,
    coexists_with: Annotated[Ids, doc("Ids that hold too")] | None = None,
    expected_version: ExpectedVersion | None = None,
) -> UpdateResult:
    """Correct or extend a memory in place, keeping a version.

    For a changed fact, prefer memory_store with `supersedes`. To settle a conflict, call it
    on the true one, with the other in `supersedes` or `coexists_with`.
    """
    given: dict[str, Any] = {
        "content": content,
        "title": title,
        "recall_when": None if recall_when is None else tuple(recall_when),
        "tags": None if tags is None else tuple(tags),
        "metadata": metadata,
        "files": None if files is None else relative(context, files),
        "trigger": trigger and trigger.strip(),
        "hold": hold,
        "is_pinned": pinned,
        "importance_score": importance_score,
        "volatility": volatility,
        "verification_tier": verification_tier,
        "verification_detail": verification_detail,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    if expires_at != KEEP:
        changes["expires_at"] = end_of(expires_at)
    if importance_score is not None:
        changes["importance_is_fixed"] = True
    return apply_changes(context, id, changes, expected_version, changed_by, supersedes, coexists_with)


def apply_changes(
    context: Context,
    id: str,
    changes: dict[str, Any],
    expected_version: int | None,
    changed_by: str | None = None,
    supersedes: list[str] | None = None,
    coexists_with: list[str] | None = None,
    *,
    is_from_form: bool = False,
) -> UpdateResult:
    """`changes` has the new values of a memory's fields."""
    stated = set(changes)
    # A strict client sends null for every field that it has no use for.
    may_be_slip = "expires_at" in changes and changes["expires_at"] is None and not is_from_form
    with context.snapshot() as tx:
        old = memories.require(tx, id)
        changing.check_version(tx, old, expected_version)
        changes = _without_new_secrets(context, old, changes)
        if old.parent_id and changes.get("content", old.content) != old.content:
            old, changes = _in_document(context, tx, old, changes)
            expected_version = old.version
        changes |= inherited(old, gate.resolve(tx, supersedes or []), stated)
    edit = Edit.of(context, old, changes)
    editor = changing.editor_named(context, changed_by)

    with context.write() as tx:
        old = memories.require(tx, old.id)
        outdated = gate.resolve(tx, supersedes or [])
        if outdated and not old.is_live:
            raise InvalidInput("A retired memory cannot supersede others. Store the fact as a new memory.")
        compatible = [other for other in gate.resolve(tx, coexists_with or []) if other.key != old.key]
        if {other.key for other in compatible} & {other.key for other in outdated}:
            raise InvalidInput("A memory cannot be in both `supersedes` and `coexists_with`. Nothing was written.")
        memory = edit.apply(context, tx, old, expected_version, editor)
        # Beside other fields, an empty list may only be a strict client's way to leave it out.
        if stated == {"recall_when"} and not memory.recall_when:
            missing_cues.decline(tx, memory)
        for other in compatible:
            conflicts.settle_as_both_true(tx, memory, other)
        memory, retired = changing.supersede(context, tx, memory, outdated, stated)
    if may_be_slip and old.expires_at is not None and (len(changes) > 1 or supersedes):
        context.warn(
            f"`expires_at` was null, which cleared the expiry {to_iso(old.expires_at)}. "
            "If that was not meant, set it again."
        )
    result: UpdateResult = {"updated": True, "memory": memory_record(memory)}
    if retired:
        result["superseded"] = retired
    return result


class Edit(NamedTuple):
    """An edit by a person or an agent, with all that needs a model or the project's files worked out beforehand."""

    changes: dict[str, Any]
    prepared: Prepared | None
    # The memories whose conflict with the edited one this ends.
    reconciled: list[Memory]

    @classmethod
    def of(cls, context: Context, old: Memory, changes: dict[str, Any]) -> "Edit":
        draft = changing.revised(old, changes)
        has_new_text = draft.content != old.content
        # Cues and pins say when to recall a memory, and not that it still holds.
        if draft._replace(recall_when=old.recall_when, is_pinned=old.is_pinned) != old:
            # Whoever edits a memory has looked at it again, so the code as it is now becomes the measure.
            draft = with_code_state(context, draft, finds_paths=has_new_text and not old.parent_id)
            ties = {name: getattr(draft, name) for name in ("files", "code")}
            changes = changes | {name: value for name, value in ties.items() if value != getattr(old, name)}
            warn_of_idle_hold(context, draft)
        reconciled = _reconciled(context, old, draft) if has_new_text else []
        return cls(changes, changing.prepare(context, old, changes), reconciled)

    def apply(self, context: Context, tx: Transaction, old: Memory, seen: int | None, editor: str | None) -> Memory:
        memory = changing.edit(context, tx, old, self.changes, seen=seen, editor=editor, prepared=self.prepared)
        for other in self.reconciled:
            conflicts.resolve(tx, memory, other, "edit")
        if not memory.is_live and memory.version != old.version:
            context.warn("This memory is retired, so searches do not find the edit. memory_restore brings it back.")
        return memory


def _without_new_secrets(context: Context, old: Memory, changes: dict[str, Any]) -> dict[str, Any]:
    draft = redacted_edit(context, old, changes)
    # Redaction notes in the metadata what it has removed.
    noted = {"metadata": draft.metadata} if draft.metadata != old.metadata else {}
    return {name: getattr(draft, name) for name in changes} | noted


def _in_document(
    context: Context, tx: Transaction, chunk: Memory, changes: dict[str, Any]
) -> tuple[Memory, dict[str, Any]]:
    """A chunk is cut anew whenever its document changes, so a correction of its text is made in the document."""
    document = memories.require(tx, str(chunk.parent_id))
    chunking = chunking_of(tx, document)
    content = document_chunks.with_chunk_edited(
        document, chunk, changes["content"], chunking.chunk_overlap if chunking else 0
    )
    if len(content) > MAX_CONTENT:
        raise InvalidInput(f"The document {document.id} would be longer than {MAX_CONTENT} characters.")
    # A form sends every field, and those that it left alone are not meant for the document.
    others = {name: value for name, value in changes.items() if (value or None) != (getattr(chunk, name) or None)}
    if others.get("metadata") is not None:
        others["metadata"] = document_chunks.without_location(others["metadata"])
    context.warn(f"{chunk.id} is a chunk, so the change was made in its document, {document.id}.")
    return document, others | {"content": content}


def _reconciled(context: Context, old: Memory, edited: Memory) -> list[Memory]:
    """The memories whose conflict with `old` the edit has ended.

    Where the old text does not read as a contradiction either, not finding one now shows nothing.
    """
    with context.snapshot() as tx:
        open = [found for found in conflicts.unresolved(tx, keys=[edited.key]) if found.type == "contradicted"]
        others = memories.by_key(tx, [found.earlier if found.later == edited.key else found.later for found in open])
    reconciled = []
    for other in others.values():
        found = _conflicts_between(context, edited, other)
        if "contradicted" not in found and (found or "contradicted" in _conflicts_between(context, old, other)):
            reconciled.append(other)
    return reconciled


def _conflicts_between(context: Context, one: Memory, other: Memory) -> set[ConflictType]:
    """Either may be the one that tells of a change. They are known to be close, so only wording is in question."""
    return {
        found.conflict
        for new, old in ((one, other), (other, one))
        for found in judge(context, new, [Neighbour(old, old.content[:400], 1.0, None)])
        if found.conflict
    }
