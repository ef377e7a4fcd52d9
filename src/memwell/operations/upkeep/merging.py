"""Merging two memories, which is done only where their texts are the same and nothing else is lost."""

from collections.abc import Iterator

from memwell.operations.core.context import Context
from memwell.operations.writing import changing
from memwell.records import Filter, Memory
from memwell.storage import conflicts, entities, index, links, memories, vault_files
from memwell.storage.engine import Transaction
from memwell.text.cues import beyond_limits, tidied
from memwell.text.sameness import is_same_text

MOST_LINKS = 20_000
# For these fields an empty value has a meaning too, such as that the memory never expires.
_MUST_BE_EQUAL = ("access_level", "expires_at", "trigger", "hold", "language", "volatility", "is_muted", "is_pinned")
# The keeper takes these over where it has none.
_FILLED_IN = (
    "title",
    "document_type",
    "source",
    "author",
    "department",
    "agent_id",
    "verification_tier",
    "verification_detail",
)


def close_pairs(
    tx: Transaction, wanted: Filter, threshold: float, most: int = MOST_LINKS
) -> Iterator[tuple[Memory, Memory]]:
    """Pairs of one partition that may be duplicates, the closest first."""
    found = links.close_pairs(tx, wanted, threshold, most)
    for ids in dict.fromkeys(tuple(sorted((link.source_id, link.target_id))) for link in found):
        one, other = (memories.require(tx, id) for id in ids)
        if may_be_duplicates(tx, one, other):
            yield one, other


def may_be_duplicates(tx: Transaction, one: Memory, other: Memory) -> bool:
    return (
        one.partition == other.partition
        and not (one.is_agent_state or other.is_agent_state)
        and not conflicts.keeps_apart(tx, one, other)
    )


def can_merge(tx: Transaction, one: Memory, other: Memory) -> bool:
    return (
        is_same_text(one.content, other.content)
        and not clashing_fields(one, other)
        and may_be_duplicates(tx, one, other)
        and _is_plain_note(tx, one)
        and _is_plain_note(tx, other)
    )


def _is_plain_note(tx: Transaction, memory: Memory) -> bool:
    """False for a user's own file, a document and a condensed memory, which hold more than their text."""
    return (
        all(file.kind == "written" for file in vault_files.of_memory(tx, memory.id))
        and index.is_searchable(tx, memory)
        and memories.original(tx, memory) is None
    )


def clashing_fields(one: Memory, other: Memory) -> list[str]:
    """The fields, other than the text, in which a single memory could not hold what both do."""
    clashing = [name for name in _MUST_BE_EQUAL if getattr(one, name) != getattr(other, name)]
    for name in _FILLED_IN:
        first, second = getattr(one, name), getattr(other, name)
        if first and second and first != second:
            clashing.append(name)
    if set(one.files) != set(other.files):
        clashing.append("files")
    if beyond_limits(tidied(one.recall_when + other.recall_when)):
        clashing.append("recall_when")
    first, second = one.metadata or {}, other.metadata or {}
    if any(first[key] != second[key] for key in first.keys() & second.keys()):
        clashing.append("metadata")
    if one.importance_is_fixed and other.importance_is_fixed and one.importance_score != other.importance_score:
        clashing.append("importance_score")
    return clashing


def keeper_first(one: Memory, other: Memory) -> list[Memory]:
    """The one that was stored first stays, unless it was extracted automatically and so might be pruned."""
    return sorted((one, other), key=lambda memory: (memory.provenance == "learning_extraction", memory.key))


def merge(context: Context, tx: Transaction, absorbed: Memory, keeper: Memory) -> None:
    """The keeper's text stays as it is. The other is retired, so that it can be restored."""
    more_important = max(keeper, absorbed, key=lambda memory: (memory.importance_is_fixed, memory.importance_score))
    merged = {name: getattr(keeper, name) or getattr(absorbed, name) for name in (*_FILLED_IN, "code", "is_stale")}
    merged |= {
        "recall_when": tidied(keeper.recall_when + absorbed.recall_when),
        "tags": tuple(dict.fromkeys(keeper.tags + absorbed.tags)),
        "metadata": (absorbed.metadata or {}) | (keeper.metadata or {}),
        "importance_score": more_important.importance_score,
        "importance_is_fixed": bool(more_important.importance_is_fixed),
        "confidence_score": max(keeper.confidence_score, absorbed.confidence_score),
        "asserted_at": max(keeper.asserted_at, absorbed.asserted_at),
    }
    keeper = changing.edit(context, tx, keeper, merged, seen=keeper.version, editor="upkeep")
    links.copy(tx, absorbed, keeper)
    entities.copy_declared(tx, absorbed, keeper)
    conflicts.resolve(tx, absorbed, keeper, "merge")
    conflicts.copy(tx, absorbed, keeper)
    changing.retire(context, tx, absorbed, seen=absorbed.version, replaced_by=keeper, is_merge=True)
