"""Counts of what the store holds."""

from collections import Counter
from typing import Annotated, NotRequired

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Name, doc, only
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.records import EVERYTHING, Filter, Scope
from memwell.storage import index, memories
from memwell.storage.memories import Tally


class Stats(Reply):
    total_memories: int
    total_chunks: int
    total_documents: int
    by_scope: dict[str, int]
    by_department: dict[str, int]
    by_document_type: dict[str, int]
    total_content_bytes: int
    database_size_bytes: int | None
    expired_count: int
    embedding_model: str | None
    waiting_for_embedding: int
    compute_window: NotRequired[dict[str, object]]


@operation("memory_stats", Effect.READ, tool_set="full", rest="GET /api/stats", command="stats")
def stats(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    notes_only: Annotated[bool, doc("Leave chunks out of the counts by scope, department and type")] = False,
) -> Stats:
    """Count the live memories by scope, department and type, and give the store's size."""
    with context.snapshot() as tx:
        groups = memories.tally(tx, Filter(scope, only(namespace), department or None))
        waiting = index.count_waiting(tx)
        model = index.space(tx).model
    current = [group for group in groups if not group.is_expired]
    counted = [group for group in current if not (notes_only and group.is_chunk)]
    result: Stats = {
        "total_memories": sum(group.memories for group in current),
        "total_chunks": sum(group.memories for group in current if group.is_chunk),
        "total_documents": sum(group.memories for group in current if not group.is_chunk),
        "by_scope": _counted_by("scope", counted),
        "by_department": _counted_by("department", counted),
        "by_document_type": _counted_by("document_type", counted),
        "total_content_bytes": sum(group.content_bytes for group in current),
        # The file's size would tell of hidden memories.
        "database_size_bytes": context.store.database.size() if context.view == EVERYTHING else None,
        "expired_count": sum(group.memories for group in groups if group.is_expired),
        "embedding_model": model,
        "waiting_for_embedding": waiting,
    }
    if window := context.governor.status():
        result["compute_window"] = window
    return result


def _counted_by(field: str, groups: list[Tally]) -> dict[str, int]:
    counts = Counter[str]()
    for group in groups:
        if (value := getattr(group, field)) is not None:
            counts[value] += group.memories
    return dict(counts.most_common())
