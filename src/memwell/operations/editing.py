"""Changing a memory in place."""

from typing import Annotated, Any

from pydantic import Field

from memwell.code import narrowed
from memwell.errors import InvalidInput, VersionConflict
from memwell.operations import documents, gate
from memwell.operations.context import Context
from memwell.operations.judging import judge
from memwell.operations.mirroring import pass_on_edit
from memwell.operations.parameters import (
    Content,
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
from memwell.operations.registry import KEEP, Effect, operation
from memwell.operations.results import Result, memory_record
from memwell.operations.secrets import redacted
from memwell.operations.storing import Supersedes
from memwell.operations.tying import Files, inherited, relative, tied, warn_of_idle_hold
from memwell.records import ConflictType, Memory, VerificationTier, Volatility
from memwell.retrieval.neighbours import Neighbour
from memwell.storage import conflicts, index, memories
from memwell.storage.writes import Prepared
from memwell.text.times import to_iso
from memwell.text.traits import derive_volatility


@operation("memory_update", Effect.WRITE)
def update(
    context: Context,
    id: MemoryId,
    *,
    content: Content | None = None,
    title: Line | None = None,
    tags: Annotated[Tags, doc("Replaces all tags")] | None = None,
    metadata: Annotated[Metadata, doc("Replaces all metadata")] | None = None,
    expires_at: Annotated[Time, doc("ISO date or instant; null clears it")] | None = KEEP,
    files: Annotated[Files, doc("Replaces all")] | None = None,
    trigger: Name | None = None,
    hold: bool | None = None,
    importance_score: Share | None = None,
    volatility: Volatility | None = None,
    verification_tier: VerificationTier | None = None,
    verification_detail: Line | None = None,
    changed_by: Name | None = None,
    supersedes: Supersedes | None = None,
    coexists_with: Annotated[Ids, doc("Ids of memories flagged as conflicting that are true as well")] | None = None,
    expected_version: Annotated[int, Field(ge=1, description="Fail unless this is still its version")] | None = None,
) -> Result:
    """Correct or extend a memory in place. The earlier text is kept as a version.

    When the fact itself has changed, prefer memory_store with `supersedes`. To settle a conflict, call this
    on the memory that holds, with the other's id in `supersedes` or in `coexists_with`.
    """
    given: dict[str, Any] = {
        "content": content,
        "title": title,
        "tags": None if tags is None else tuple(tags),
        "metadata": metadata,
        "files": None if files is None else relative(context, files),
        "trigger": trigger and trigger.strip(),
        "hold": hold,
        "importance_score": importance_score,
        "volatility": volatility,
        "verification_tier": verification_tier,
        "verification_detail": verification_detail,
        "author": changed_by or None,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    if expires_at != KEEP:
        changes["expires_at"] = end_of(expires_at)
    if importance_score is not None:
        changes["importance_is_fixed"] = True

    with context.snapshot() as tx:
        old = memories.require(tx, id)
        changes |= inherited(old, gate.resolve(tx, supersedes or []), changes)
    draft = redacted(context, old._replace(**changes), changes)
    changes = {name: getattr(draft, name) for name in changes}
    # The editor's name is redacted like the rest, but is no edit in itself.
    changed_by = changes.pop("author", None)
    if draft.metadata != old.metadata:
        changes["metadata"] = draft.metadata or None
    draft = revised(old, changes)
    if draft != old:
        # Whoever edits a memory has looked at it again, so the code as it is now becomes the measure.
        draft = tied(context, draft, finds_paths=draft.content != old.content)
        changes |= {
            name: getattr(draft, name) for name in ("files", "code") if getattr(draft, name) != getattr(old, name)
        }
        warn_of_idle_hold(context, draft)
    prepared = prepare_edit(context, old, draft)
    reconciled = _reconciled(context, old, draft) if draft.content != old.content else []

    with context.write() as tx:
        old = memories.require(tx, old.id)
        if expected_version not in (None, old.version):
            raise VersionConflict(
                f"The memory is at version {old.version}, not {expected_version}: someone else has edited it. "
                "Read it again and repeat the edit."
            )
        outdated = gate.resolve(tx, supersedes or [])
        if outdated and not old.is_live:
            raise InvalidInput("A retired memory cannot supersede others. Store the fact as a new memory.")
        compatible = [other for other in gate.resolve(tx, coexists_with or []) if other.key != old.key]
        if {other.key for other in compatible} & {other.key for other in outdated}:
            raise InvalidInput("A memory cannot be in both `supersedes` and `coexists_with`. Nothing was written.")
        memory = documents.edit(tx, old, revised(old, changes), prepared, changed_by)
        for other in reconciled:
            conflicts.resolve(tx, memory, other, "edit")
        for other in compatible:
            conflicts.settle_as_both_true(tx, memory, other)
        retired = gate.supersede(tx, memory, outdated)
    pass_on_edit(context, memory)
    # A strict client sends null for every field that it has no use for, and no version keeps the expiry.
    if expires_at is None and old.expires_at is not None and (len(changes) > 1 or supersedes):
        context.warn(
            f"`expires_at` was null, which cleared the expiry {to_iso(old.expires_at)}. "
            "If that was not meant, set it again."
        )
    return {"updated": True, "memory": memory_record(memory)} | ({"superseded": retired} if retired else {})


def prepare_edit(context: Context, old: Memory, new: Memory) -> Prepared | None:
    if (new.title, new.content) == (old.title, old.content):
        return None
    with context.snapshot() as tx:
        is_searchable = index.is_searchable(tx, old)
    return context.prepare([new], earlier=old)[0] if is_searchable else None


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


def revised(old: Memory, changes: dict[str, Any]) -> Memory:
    new = old._replace(**changes)
    if "_vault" in (old.metadata or {}):
        new = new._replace(metadata=(new.metadata or {}) | {"_vault": (old.metadata or {})["_vault"]})
    if new.content != old.content and "volatility" not in changes:
        new = new._replace(volatility=derive_volatility(new.content, new.document_type))
    if new.code and new.files != old.files:
        new = new._replace(code=narrowed(new.code, new.files))
    return new._replace(
        title=new.title or None,
        trigger=new.trigger or None,
        metadata=new.metadata or None,
        verification_detail=new.verification_detail or None,
    )
