"""Reading memories by id, by filter and in sum."""

from collections import Counter
from typing import Annotated

from memwell.operations.core.context import Context
from memwell.operations.core.finding import let_linking_finish
from memwell.operations.core.parameters import MemoryId, Name, Offset, Time, between, doc, end_of, only
from memwell.operations.core.registry import Effect, Route, operation
from memwell.operations.core.results import Result, link_record, memory_record, page_record
from memwell.operations.writing.code_ties import labeller
from memwell.records import EVERYTHING, Filter, Scope
from memwell.storage import index, links, memories
from memwell.storage.memories import SortKey, SortOrder, Tally

AsOf = Annotated[Time, doc("ISO date or instant: what was valid then")]

# In each direction. More would overflow what clients accept as one result.
_MOST_LINKS = 50


@operation("memory_get", Effect.READ, tool_set="core", rest="GET /api/memories/{id}", command="show")
def get(context: Context, id: MemoryId, *, include_chunks: bool = False) -> Result:
    """Read one memory in full, with its links. Retired memories can be read too."""
    let_linking_finish(context)
    with context.read() as tx:
        memory = memories.require(tx, id)
        outgoing, incoming = (links.at(tx, memory, end, _MOST_LINKS + 1) for end in ("source", "target"))
        result: Result = {
            "memory": memory_record(memory),
            "links": [link_record(link) for link in outgoing[:_MOST_LINKS]],
            "backlinks": [link_record(link) for link in incoming[:_MOST_LINKS]],
        }
        if max(len(outgoing), len(incoming)) > _MOST_LINKS:
            result["links_truncated"] = True
        if include_chunks:
            result["chunks"] = [memory_record(chunk) for chunk in memories.chunks(tx, memory)]
    context.store.usage.note_reads([memory], "get", tx.now)
    return result | labeller(context)(memory)


@operation(
    "memory_list",
    Effect.READ,
    tool_set="full",
    rest=Route("GET /api/memories", "list_memories", highest={"offset": 100_000}),
    command="list",
)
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


@operation("memory_stats", Effect.READ, tool_set="full", rest="GET /api/stats", command="stats")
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
