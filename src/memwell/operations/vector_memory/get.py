"""Reading memories, tags and counts. None of it changes `access_count`."""

from collections import Counter
from collections.abc import Sized
from typing import Annotated

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import doc
from memwell.operations.core.registry import Effect
from memwell.operations.core.results import Reply
from memwell.operations.vector_memory import shared
from memwell.operations.vector_memory.shared import NumberedMemory, Refusal, tool
from memwell.records import EVERYTHING, Filter, Memory
from memwell.storage import integer_ids, memories, tagging
from memwell.storage.engine import Transaction
from memwell.storage.filters import LIVE
from memwell.text import categories, tags
from memwell.text.times import DAY


class Listing(Reply):
    count: int
    message: str


class RecentMemories(Listing):
    memories: list[NumberedMemory]


class TagNames(Listing):
    tags: list[str]


class TagFrequencies(Listing):
    frequencies: dict[str, int]


class TagWeights(Listing):
    weights: dict[str, float]


class FoundMemory(Reply):
    memory: NumberedMemory
    message: str


class MostUsedMemory(TypedDict):
    content_preview: str
    access_count: int


class Statistics(Reply):
    total_memories: int
    memory_limit: int
    usage_percentage: float
    categories: dict[str, int]
    recent_week_count: int
    database_size_mb: float | None
    embedding_model: str
    embedding_dimensions: int | None
    top_accessed: list[MostUsedMemory]
    health_status: str


def numbered(tx: Transaction, memory_id: int, wanted: Filter) -> Memory:
    if memory_id < 1:
        raise Refusal("Invalid parameter", "`memory_id` must be 1 or more.")
    if (memory := integer_ids.find(tx, memory_id, wanted)) is None:
        raise Refusal("Not found", "No memory has this id.")
    return memory


@tool("list_recent_memories", Effect.READ, failure="Failed to get recent memories")
def recent(context: Context, limit: Annotated[int, doc("1..50")] = 10) -> RecentMemories:
    """List the newest memories."""
    with context.read() as tx:
        page = memories.page(tx, shared.current(context), shared.limited(context, max(1, limit)))
        listed = list(shared.records(tx, page).values())
    return {"memories": listed, **_listing(listed)}


@tool("get_by_memory_id", Effect.READ, failure="Retrieval failed")
def get(context: Context, memory_id: int) -> FoundMemory:
    """Read one memory."""
    with context.read() as tx:
        memory = numbered(tx, memory_id, LIVE)
        record = shared.records(tx, [memory])[memory.key]
    context.usage.note_read_by_number(memory)
    return {"memory": record, "message": "Found."}


@tool("get_memory_stats", Effect.READ, failure="Failed to get statistics")
def stats(context: Context) -> Statistics:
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
        # The file's size would reveal that there are hidden memories.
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
    if usage < 70:
        return "Healthy"
    if usage < 90:
        return "Monitor - Consider cleanup"
    return "Warning - Near limit"


@tool("get_unique_tags", Effect.READ, failure="Failed to retrieve tags")
def unique_tags(context: Context) -> TagNames:
    """List the tags that memories have now."""
    with context.snapshot() as tx:
        listed = sorted(tagging.in_use(tx, shared.current(context)))
    return {"tags": listed, **_listing(listed)}


@tool("get_canonical_tags", Effect.READ, failure="Failed to retrieve canonical tags")
def canonical_tags(context: Context) -> TagNames:
    """List the canonical tags: the spellings into which new tags merge."""
    listed = sorted(_frequencies(context))
    return {"tags": listed, **_listing(listed)}


@tool("get_tag_frequencies", Effect.READ, failure="Failed to retrieve tag frequencies")
def tag_frequencies(context: Context) -> TagFrequencies:
    """Count the memories that were stored with each canonical tag, the most first."""
    listed = _frequencies(context)
    return {"frequencies": listed, **_listing(listed)}


@tool("get_tag_weights", Effect.READ, failure="Failed to retrieve tag weights")
def tag_weights(context: Context) -> TagWeights:
    """Weigh each canonical tag by its rarity, as 1 / ln(1 + frequency). A rare tag in a query helps the most."""
    rarest_first = sorted(_frequencies(context).items(), key=lambda item: item[1])
    listed = {tag: tags.weight(frequency) for tag, frequency in rarest_first}
    return {"weights": listed, **_listing(listed)}


def _frequencies(context: Context) -> dict[str, int]:
    with context.snapshot() as tx:
        return tagging.frequencies(tx)


def _listing(entries: Sized) -> Listing:
    return {"count": len(entries), "message": f"Listed {len(entries)}."}
