"""Merging stray tags into canonical ones, with a way back."""

from collections import Counter
from typing import Annotated

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Line, Name, doc
from memwell.operations.core.registry import Effect
from memwell.operations.core.results import Reply, compact_json
from memwell.operations.upkeep import tag_merging
from memwell.operations.vector_memory import shared
from memwell.operations.vector_memory.shared import Refusal, tool
from memwell.operations.writing.secrets import without_secrets
from memwell.storage import tagging
from memwell.storage.engine import Transaction
from memwell.storage.tagging import Saved, Snapshot, Stored
from memwell.text.tags import USUAL_SIMILARITY

Threshold = Annotated[float, doc("The least similarity; a lower one does not loosen the rules of storing")]
MaxChanges = Annotated[int, doc("The most tags to replace")]

_CHANGES_SHOWN = 20


class CreatedSnapshot(Reply):
    snapshot_id: str
    memory_count: int
    created_at: str


class RestoredSnapshot(Reply):
    snapshot_id: str
    restored_count: int
    message: str


class Preview(Reply):
    preview_id: str
    total_memories_scanned: int
    unique_tags_before: int
    unique_tags_after: int
    planned_updates_count: int
    affected_memories_count: int
    changes: list[tag_merging.TagChange]
    threshold: float


class Applied(Reply):
    preview_id: str
    snapshot_id: str
    memories_updated: int
    tags_replaced: int
    unique_tags_after: int
    changes: list[tag_merging.TagChange]
    message: str


class NothingToApply(Reply):
    applied_count: int
    memories_updated: int
    tags_replaced: int
    message: str


@tool("snapshot_create", Effect.WRITE, failure="Snapshot creation failed")
def create(context: Context, description: Line = "") -> CreatedSnapshot:
    """Record the tags of every memory, so that snapshot_restore can bring them back."""
    description = without_secrets(context, description)
    with context.write() as tx:
        state = tagging.taggings(tx, shared.current(context))
        id = shared.digest(compact_json([(one.id, one.tags) for one in state]))
        snapshot = Snapshot(id, description, len(state), tx.now)
        tagging.save(tx, snapshot, (Saved(one.key, one.tags) for one in state))
    return {"snapshot_id": id, "memory_count": len(state), "created_at": shared.time_of(snapshot.created_at)}


@tool("snapshot_restore", Effect.WRITE, failure="Restore failed")
def restore(context: Context, snapshot_id: Name) -> RestoredSnapshot:
    """Give the memories of a snapshot the tags that they had then. Later memories stay as they are."""
    with context.write() as tx:
        stored = _snapshot(tx, snapshot_id)
        changed = tag_merging.retag(
            context, tx, {saved.key: saved.tags for saved in tagging.differing(tx, stored)}, counts_tags=False
        )
    message = f"Memories whose tags changed: {changed}."
    return {"snapshot_id": snapshot_id, "restored_count": stored.memory_count, "message": message}


@tool("tag_normalize_preview", Effect.READ, failure="Preview failed")
def preview(context: Context, threshold: Threshold = USUAL_SIMILARITY, max_changes: MaxChanges = 200) -> Preview:
    """Show which tags that are not canonical would merge into one that is. It changes nothing."""
    mapping = _plan(context, threshold, max_changes)
    with context.snapshot() as tx:
        state = tagging.taggings(tx, shared.current(context))
    counts = Counter(tag for one in state for tag in one.tags)
    return {
        "preview_id": _id_of(mapping),
        "total_memories_scanned": len(state),
        "unique_tags_before": len(counts),
        "unique_tags_after": len(tag_merging.merged(counts, mapping)),
        "planned_updates_count": len(mapping),
        "affected_memories_count": len(tag_merging.affected(state, mapping)),
        "changes": tag_merging.changes(mapping, counts)[:_CHANGES_SHOWN],
        "threshold": threshold,
    }


@tool("tag_normalize_apply", Effect.WRITE, failure="Apply failed")
def apply(
    context: Context,
    preview_id: Name,
    snapshot_id: Name,
    threshold: Threshold = USUAL_SIMILARITY,
    max_changes: MaxChanges = 200,
) -> Applied | NothingToApply:
    """Carry out a preview, given its id and arguments. Call snapshot_create first, for a way back."""
    with context.snapshot() as tx:
        _snapshot(tx, snapshot_id)
    mapping = _plan(context, threshold, max_changes)
    if (expected := _id_of(mapping)) != preview_id:
        message = "The tags or the arguments differ from the preview's. Nothing was changed; preview again."
        raise Refusal("Preview ID mismatch", message, expected=expected, provided=preview_id)
    if not mapping:
        return {"applied_count": 0, "memories_updated": 0, "tags_replaced": 0, "message": "Nothing to change."}
    wanted = shared.current(context)
    with context.write() as tx:
        affected = tag_merging.affected(tagging.taggings(tx, wanted), mapping)
        counts = Counter(tag for saved in affected for tag in saved.tags)
        updated = tag_merging.retag(context, tx, {saved.key: saved.merged for saved in affected}, counts_tags=False)
        remaining = len(tagging.in_use(tx, wanted))
    return {
        "preview_id": preview_id,
        "snapshot_id": snapshot_id,
        "memories_updated": updated,
        "tags_replaced": sum(tag in mapping for saved in affected for tag in saved.tags),
        "unique_tags_after": remaining,
        "changes": tag_merging.changes(mapping, counts),
        "message": "Done. snapshot_restore undoes it.",
    }


def _snapshot(tx: Transaction, id: str) -> Stored:
    if (stored := tagging.find(tx, id)) is None:
        raise Refusal("Snapshot not found", "No snapshot has this id. snapshot_create makes one.")
    return stored


def _plan(context: Context, threshold: float, max_changes: int) -> dict[str, str]:
    with context.snapshot() as tx:
        canonical = tagging.frequencies(tx).keys()
        strays = sorted(tagging.in_use(tx, shared.current(context)).keys() - canonical)
    if not (strays and canonical):
        return {}
    canon = tag_merging.canonical_tags(context, sorted(canonical))
    matches = [(tag, match) for tag in strays if (match := canon.match(tag, threshold))]
    if len(matches) > max_changes:
        context.warn(f"{len(matches)} tags could be merged, which is more than `max_changes`.")
    return dict(matches[: max(0, max_changes)])


def _id_of(mapping: dict[str, str]) -> str:
    return shared.digest(compact_json(mapping))
