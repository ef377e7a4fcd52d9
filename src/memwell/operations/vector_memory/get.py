"""Reading memories, tags and counts. None of it changes `access_count`."""

from collections import Counter
from collections.abc import Sized
from typing import Annotated

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import doc
from memwell.operations.core.registry import Effect
from memwell.operations.core.results import Result
from memwell.operations.vector_memory import shared
from memwell.operations.vector_memory.shared import Refusal, tool
from memwell.records import EVERYTHING, Filter, Memory
from memwell.storage import integer_ids, memories, tagging
from memwell.storage.engine import Transaction
from memwell.storage.filters import LIVE
from memwell.text import categories, tags
from memwell.text.times import DAY


def numbered(tx: Transaction, memory_id: int, wanted: Filter) -> Memory:
    if memory_id < 1:
        raise Refusal("Invalid parameter", "`memory_id` must be 1 or more.")
    if (memory := integer_ids.find(tx, memory_id, wanted)) is None:
        raise Refusal("Not found", "No memory has this id.")
    return memory


@tool("list_recent_memories", Effect.READ, failure="Failed to get recent memories")
def recent(context: Context, limit: Annotated[int, doc("1..50")] = 10) -> Result:
    """List the newest memories."""
    with context.read() as tx:
        page = memories.page(tx, shared.current(context), shared.limited(context, max(1, limit)))
        return _listing("memories", list(shared.records(tx, page).values()))


@tool("get_by_memory_id", Effect.READ, failure="Retrieval failed")
def get(context: Context, memory_id: int) -> Result:
    """Read one memory."""
    with context.read() as tx:
        memory = numbered(tx, memory_id, LIVE)
        record = shared.records(tx, [memory])[memory.key]
    context.store.usage.note_read_by_number(memory)
    return {"memory": record, "message": "Found."}


@tool("get_memory_stats", Effect.READ, failure="Failed to get statistics")
def stats(context: Context) -> Result:
    """Count the memories by category, and see how full the store is and which are used most."""
    wanted, holding, limit = shared.current(context), shared.holding(context), context.settings.memory_limit
    slot, space = context.store.indexer.slot()
    dimensions = space.dimensions or (context.embedder.dimensions if context.embedder else None)
    counts = Counter[str]()
    with context.read() as tx:
        for group in memories.tally(tx, wanted):
            counts[categories.of_type(group.document_type)] += group.memories
        usage = 100 * integer_ids.count(tx, holding) / limit
        this_week = memories.count(tx, wanted._replace(created_from=tx.now - 7 * DAY))
        most_used = memories.page(tx, wanted, 5, sort_by="access_count")
    return {
        "total_memories": counts.total(),
        "memory_limit": limit,
        "usage_percentage": round(usage, 1),
        "categories": dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
        "recent_week_count": this_week,
        # The file's size would tell of hidden memories.
        "database_size_mb": round(context.store.database.size() / 2**20, 2) if context.view == EVERYTHING else None,
        "embedding_model": slot.name,
        "embedding_dimensions": dimensions,
        "top_accessed": [
            {"content_preview": shared.preview(memory.content), "access_count": memory.access_count}
            for memory in most_used
        ],
        "health_status": _health(usage),
    }


def _health(usage: float) -> str:
    return "Healthy" if usage < 70 else "Monitor - Consider cleanup" if usage < 90 else "Warning - Near limit"


@tool("get_unique_tags", Effect.READ, failure="Failed to retrieve tags")
def unique_tags(context: Context) -> Result:
    """List the tags that memories have now."""
    with context.snapshot() as tx:
        return _listing("tags", sorted(tagging.in_use(tx, shared.current(context))))


@tool("get_canonical_tags", Effect.READ, failure="Failed to retrieve canonical tags")
def canonical_tags(context: Context) -> Result:
    """List the canonical tags: the spellings into which new tags merge."""
    return _listing("tags", sorted(_frequencies(context)))


@tool("get_tag_frequencies", Effect.READ, failure="Failed to retrieve tag frequencies")
def tag_frequencies(context: Context) -> Result:
    """Count the memories that were stored with each canonical tag, the most first."""
    return _listing("frequencies", _frequencies(context))


@tool("get_tag_weights", Effect.READ, failure="Failed to retrieve tag weights")
def tag_weights(context: Context) -> Result:
    """Weigh each canonical tag by its rarity, as 1 / ln(1 + frequency). A rare tag in a query helps the most."""
    rarest_first = sorted(_frequencies(context).items(), key=lambda item: item[1])
    return _listing("weights", {tag: tags.weight(frequency) for tag, frequency in rarest_first})


def _frequencies(context: Context) -> dict[str, int]:
    with context.snapshot() as tx:
        return tagging.frequencies(tx)


def _listing(field: str, entries: Sized) -> Result:
    return {field: entries, "count": len(entries), "message": f"Listed {len(entries)}."}
