"""Changing and erasing memories."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import InvalidInput, VersionConflict
from memwell.operations import documents, gate
from memwell.operations.context import Context
from memwell.operations.parameters import (
    Content,
    FilledName,
    Line,
    MemoryId,
    Metadata,
    Name,
    Share,
    Tags,
    Time,
    doc,
    end_of,
    only,
    start_of,
)
from memwell.operations.registry import KEEP, Effect, operation
from memwell.operations.results import Result, memory_record
from memwell.operations.secrets import redacted
from memwell.operations.storing import Supersedes
from memwell.records import Filter, Memory, Scope, VerificationTier, Volatility
from memwell.storage import index, memories, writes
from memwell.storage.filters import ANY_STATE
from memwell.text.times import to_iso
from memwell.text.traits import derive_volatility

_ERASED_AT_ONCE = 500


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
    importance_score: Share | None = None,
    volatility: Volatility | None = None,
    verification_tier: VerificationTier | None = None,
    verification_detail: Line | None = None,
    changed_by: Name | None = None,
    supersedes: Supersedes | None = None,
    expected_version: Annotated[int, Field(ge=1, description="Fail unless this is still its version")] | None = None,
) -> Result:
    """Correct or extend a memory in place. The earlier text is kept as a version.

    When the fact itself has changed, prefer memory_store with `supersedes`.
    """
    given: dict[str, Any] = {
        "content": content,
        "title": title,
        "tags": None if tags is None else tuple(tags),
        "metadata": metadata,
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
        is_searchable = index.is_searchable(tx, old)
    draft = redacted(context, old._replace(**changes), changes)
    changes = {name: getattr(draft, name) for name in changes}
    # The editor's name is redacted like the rest, but is no edit in itself.
    changed_by = changes.pop("author", None)
    if draft.metadata != old.metadata:
        changes["metadata"] = draft.metadata or None
    draft = revised(old, changes)
    has_new_text = (draft.title, draft.content) != (old.title, old.content)
    prepared = context.prepare([draft])[0] if has_new_text and is_searchable else None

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
        memory = documents.edit(tx, old, revised(old, changes), prepared, changed_by)
        retired = gate.supersede(tx, memory, outdated)
    # A strict client sends null for every field that it has no use for, and no version keeps the expiry.
    if expires_at is None and old.expires_at is not None and (len(changes) > 1 or supersedes):
        context.warnings.append(
            f"`expires_at` was null, which cleared the expiry {to_iso(old.expires_at)}. "
            "If that was not meant, set it again."
        )
    return {"updated": True, "memory": memory_record(memory)} | ({"superseded": retired} if retired else {})


def revised(old: Memory, changes: dict[str, Any]) -> Memory:
    new = old._replace(**changes)
    if new.content != old.content and "volatility" not in changes:
        new = new._replace(volatility=derive_volatility(new.content, new.document_type))
    return new._replace(
        title=new.title or None, metadata=new.metadata or None, verification_detail=new.verification_detail or None
    )


# Elsewhere an empty name means "any". Here that would erase more than was meant, so it is refused.
class DeleteFilter(TypedDict, total=False):
    scope: Scope
    namespace: FilledName
    department: FilledName
    document_type: FilledName
    before_date: Annotated[Time, doc("Created before this ISO date or instant")]
    expired_only: bool


@operation("memory_delete", Effect.DESTRUCTIVE)
def delete(context: Context, id: MemoryId | None = None, *, filter: DeleteFilter | None = None) -> Result:
    """Erase memories for good, with their history: one by `id`, or all that meet every part of `filter`.

    This cannot be undone. For a fact that is merely outdated, use memory_store with `supersedes`.
    """
    if id is None and filter is None:
        raise InvalidInput("Give `id` or `filter`.")
    deleted = _delete_one(context, id) if id else _delete_matching(context, filter or {})
    if not deleted:
        context.warnings.append("Nothing was deleted: no memory matched.")
    return {"deleted": deleted}


def _delete_one(context: Context, id: str) -> int:
    with context.write() as tx:
        memory = memories.find(tx, id)
        if memory:
            writes.erase(tx, memory)
    return 1 if memory else 0


def _delete_matching(context: Context, filter: DeleteFilter) -> int:
    before = start_of(filter.get("before_date"))
    wanted = ANY_STATE._replace(
        scope=filter.get("scope"),
        namespaces=only(filter.get("namespace")),
        department=filter.get("department"),
        document_type=filter.get("document_type"),
        created_to=None if before is None else before - 1,
        expired_at=context.now() if filter.get("expired_only") else None,
    )
    if wanted == ANY_STATE:
        context.warnings.append("A filter without a condition matches nothing.")
        return 0
    return _erase_all(context, wanted._replace(top_level=True))


def _erase_all(context: Context, wanted: Filter) -> int:
    with context.snapshot() as tx:
        keys = memories.keys(tx, wanted)
    deleted = 0
    # In batches, so that other writers get their turn.
    for start in range(0, len(keys), _ERASED_AT_ONCE):
        with context.write() as tx:
            for memory in memories.by_key(tx, keys[start : start + _ERASED_AT_ONCE], wanted).values():
                writes.erase(tx, memory)
                deleted += 1
    return deleted
