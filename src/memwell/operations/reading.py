"""Reading memories by id, by filter and in sum."""

from collections import Counter
from typing import Annotated

from memwell.operations.context import Context
from memwell.operations.parameters import MemoryId, Name, Offset, Time, between, doc, end_of, only
from memwell.operations.registry import Effect, operation
from memwell.operations.results import Result, link_record, memory_record, page_record, version_record
from memwell.records import EVERYTHING, Filter, Scope
from memwell.storage import index, links, memories
from memwell.storage.memories import SortKey, SortOrder, Tally

AsOf = Annotated[Time, doc("ISO date or instant: what was valid then")]


@operation("memory_get", Effect.READ)
def get(context: Context, id: MemoryId, *, include_chunks: bool = False) -> Result:
    """Read one memory in full, with its links. Retired memories can be read too."""
    with context.read() as tx:
        memory = memories.require(tx, id)
        result: Result = {
            "memory": memory_record(memory),
            "links": [link_record(link) for link in links.at(tx, memory, "source")],
            "backlinks": [link_record(link) for link in links.at(tx, memory, "target")],
        }
        if include_chunks:
            result["chunks"] = [memory_record(chunk) for chunk in memories.chunks(tx, memory)]
    context.store.usage.note_reads([memory], "get", tx.now)
    return result


@operation("memory_list", Effect.READ)
def browse(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    limit: Annotated[int, between(1, 100, 20)] = 20,
    offset: Offset = 0,
    sort_by: SortKey = "created_at",
    sort_order: SortOrder = "desc",
    as_of: AsOf | None = None,
) -> Result:
    """Browse memories a page at a time, newest first by default. To find something, use memory_search."""
    wanted = Filter(scope, only(namespace), department or None, document_type or None, as_of=end_of(as_of))
    with context.read() as tx:
        items = memories.page(tx, wanted, limit, offset, sort_by, sort_order)
        return page_record([memory_record(memory) for memory in items], memories.count(tx, wanted), limit, offset)


@operation("memory_versions", Effect.READ)
def versions(context: Context, id: MemoryId, *, limit: Annotated[int, between(1, 50, 10)] = 10) -> Result:
    """List the earlier states of an edited memory, newest first."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        if memory is None:
            return {"current_version": 0, "history": []}
        history = [version_record(memory, version) for version in memories.versions(tx, memory, limit)]
    return {"current_version": memory.version, "history": history}


@operation("memory_stats", Effect.READ)
def stats(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
) -> Result:
    """Count the live memories by scope, department and type, and give the store's size."""
    with context.snapshot() as tx:
        groups = memories.tally(tx, Filter(scope, only(namespace), department or None))
        waiting = index.count_waiting(tx)
        model = index.space(tx).model
    current = [group for group in groups if not group.is_expired]
    return {
        "total_memories": sum(group.memories for group in current),
        "total_chunks": sum(group.memories for group in current if group.is_chunk),
        "total_documents": sum(group.memories for group in current if not group.is_chunk),
        "by_scope": _counted_by("scope", current),
        "by_department": _counted_by("department", current),
        "by_document_type": _counted_by("document_type", current),
        "total_content_bytes": sum(group.content_bytes for group in current),
        # The file's size would tell of hidden memories.
        "database_size_bytes": context.store.database.size() if context.view == EVERYTHING else None,
        "expired_count": sum(group.memories for group in groups if group.is_expired),
        "embedding_model": model,
        "waiting_for_embedding": waiting,
    } | ({"compute_window": window} if (window := context.governor.window()) else {})


def _counted_by(field: str, groups: list[Tally]) -> dict[str, int]:
    counts = Counter[str]()
    for group in groups:
        if (value := getattr(group, field)) is not None:
            counts[value] += group.memories
    return dict(counts.most_common())
