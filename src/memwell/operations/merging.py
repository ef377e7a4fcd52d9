"""Merging two memories, which is done only where nothing is lost."""

from collections.abc import Iterator

from memwell.operations import changing
from memwell.operations.context import Context
from memwell.records import Filter, Memory
from memwell.storage import conflicts, entities, index, links, memories, vault_files
from memwell.storage.engine import Transaction
from memwell.trust.sameness import agree_in_detail, holds_every_sentence, holds_title

_MOST_LINKS = 20_000
# The model reads only the start of a longer text, which says nothing of the rest.
_READ_WHOLE = 400
_ENTAILED = 0.8


def close_pairs(tx: Transaction, wanted: Filter, threshold: float) -> Iterator[tuple[Memory, Memory]]:
    """Pairs of one partition that may be duplicates, the closest first."""
    found = links.close_pairs(tx, wanted, threshold, _MOST_LINKS)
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


def may_take_part(tx: Transaction, one: Memory, other: Memory) -> bool:
    return _terms(one) == _terms(other) and all(
        all(file.kind == "written" for file in vault_files.of_memory(tx, memory.id)) and index.is_searchable(tx, memory)
        for memory in (one, other)
    )


def _terms(memory: Memory) -> tuple[object, ...]:
    return memory.access_level, memory.expires_at, set(memory.files), memory.trigger, memory.hold


def say_the_same(context: Context, absorbed: Memory, keeper: Memory, *, wait_for_download: bool = False) -> bool:
    """Whether `keeper` says all that `absorbed` does."""
    if not (holds_title(keeper, absorbed) and agree_in_detail(absorbed.content, keeper.content)):
        return False
    if holds_every_sentence(keeper.content, absorbed.content):
        return True
    if max(len(absorbed.content.encode()), len(keeper.content.encode())) > _READ_WHOLE:
        return False
    inferred = context.infer([(absorbed.content, keeper.content)], wait_for_download=wait_for_download)
    return inferred is not None and min(inferred[0].old_follows, inferred[0].new_follows) >= _ENTAILED


def merge(context: Context, tx: Transaction, absorbed: Memory, keeper: Memory) -> None:
    """The keeper's text stays as it is. The other is retired, so that it can be restored."""
    higher = max(keeper, absorbed, key=lambda memory: memory.importance_score)
    merged = {
        "tags": tuple(dict.fromkeys(keeper.tags + absorbed.tags)),
        "title": keeper.title or absorbed.title,
        "metadata": (absorbed.metadata or {}) | (keeper.metadata or {}),
        "importance_score": higher.importance_score,
        "importance_is_fixed": bool(keeper.importance_is_fixed or higher.importance_is_fixed),
        "asserted_at": max(keeper.asserted_at, absorbed.asserted_at),
    }
    keeper = changing.edit(context, tx, keeper, merged, seen=keeper.version, editor="upkeep")
    links.copy(tx, absorbed, keeper)
    entities.copy_declared(tx, absorbed, keeper)
    conflicts.resolve(tx, absorbed, keeper, "merge")
    conflicts.copy(tx, absorbed, keeper)
    changing.retire(context, tx, absorbed, seen=absorbed.version, replaced_by=keeper, is_merge=True)
