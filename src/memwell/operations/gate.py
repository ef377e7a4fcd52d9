"""The write gate. No score and no model discards or retires a memory unless the caller asked for that."""

from collections.abc import Sequence

from memwell.errors import NotFound
from memwell.operations import documents
from memwell.operations.context import Context
from memwell.operations.results import Result, memory_record
from memwell.operations.secrets import redacted
from memwell.records import ACCESS_LEVELS, AccessLevel, Memory
from memwell.retrieval.neighbours import neighbours
from memwell.storage import links, memories, writes
from memwell.storage.engine import Transaction
from memwell.storage.usage import Access, save_accesses


def admit(context: Context, new: Memory, supersedes: Sequence[str], stated_level: AccessLevel | None) -> Result:
    new = redacted(context, new)
    (prepared,) = context.prepare([new])
    with context.snapshot() as tx:
        nearby = neighbours(tx, prepared, context.embedder)
    with context.write() as tx:
        outdated = resolve(tx, supersedes)
        repeated = memories.repeat_of(tx, new)
        memory = _reassert(tx, repeated, new, stated_level) if repeated else writes.insert(tx, new, prepared)
        retired = supersede(tx, memory, outdated)

    if repeated:
        operation, reason = "NOOP", "This is already stored."
    elif retired:
        operation, reason = "DELETE", "Stored in place of the memories named in supersedes."
    else:
        operation, reason = "ADD", "Stored as a new memory."
    result = {
        "stored": not repeated,
        "memory": memory_record(memory),
        "operation": operation,
        "operation_reason": reason,
    }
    similar = [
        {"id": near.memory.id, "title": near.memory.title, "snippet": near.snippet}
        for near in nearby
        if near.memory.id not in (memory.id, *retired)
    ]
    optional = {
        "similar": similar[:3],
        "superseded": retired,
        "superseded_nothing": bool(supersedes) and not retired,
    }
    return result | {key: value for key, value in optional.items() if value}


def resolve(tx: Transaction, ids: Sequence[str]) -> list[Memory]:
    """The memories that `ids` name, each once. One unknown id fails the whole call."""
    found = {}
    for id in ids:
        memory = memories.find(tx, id)
        if memory is None:
            raise NotFound(f"Memory not found: {id}. Nothing was written; search for the right id and try again.")
        found[memory.key] = memory
    return list(found.values())


def supersede(tx: Transaction, memory: Memory, outdated: Sequence[Memory]) -> list[str]:
    """Retire those of `outdated` that are live in favour of `memory`, and return their ids."""
    replaced = [
        old
        for old in outdated
        if old.is_live and old.id not in (memory.id, memory.parent_id) and old.parent_id != memory.id
    ]
    for old in replaced:
        writes.retire(tx, old, superseded=True)
        links.add(tx, memory, old, "supersedes")
    return [old.id for old in replaced]


def _reassert(tx: Transaction, old: Memory, new: Memory, stated_level: AccessLevel | None) -> Memory:
    """A repeat adds what it brings to the memory that is there, and counts as saying it again now."""
    merged = old._replace(
        tags=tuple(dict.fromkeys(old.tags + new.tags)),
        access_level=max(old.access_level, stated_level or old.access_level, key=ACCESS_LEVELS.index),
        asserted_at=tx.now,
    )
    if new.expires_at is not None or (old.expires_at is not None and old.expires_at <= tx.now):
        merged = merged._replace(expires_at=new.expires_at)
    merged = documents.edit(tx, old, merged)
    save_accesses(tx, [Access(old.key, old.id, "repeat", tx.now)])
    return merged
