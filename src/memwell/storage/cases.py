"""Cases for review that are recorded when they arise, because nothing else would show them later."""

import os
from typing import Literal, NamedTuple

from memwell.records import Filter, Memory
from memwell.storage import actions, memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import where

# earlier_merge: `memory` was kept, and `other`, which has a different text, was retired by upkeep.
# vault_clash: a file and its memory both changed the same field. `other_version` holds the side that is not live.
# forgotten_and_edited: one side forgot the memory while the other corrected it.
# unused: it is old and unimportant, and nobody has read it. A person wrote or imported it, so upkeep leaves it.
Kind = Literal["earlier_merge", "vault_clash", "forgotten_and_edited", "unused"]


class RecordedCase(NamedTuple):
    id: str
    kind: Kind
    # The keys of the memories.
    memory: int
    other: int | None
    other_version: int | None
    description: str
    created_at: int


def open_case(
    tx: Transaction,
    kind: Kind,
    memory: Memory,
    description: str,
    *,
    other: Memory | None = None,
    other_version: int | None = None,
) -> None:
    sql = """
        INSERT INTO cases (id, kind, memory, other, other_version, description, created_at)
        VALUES (:id, :kind, :memory, :other, :other_version, :description, :now)
    """
    tx.run(
        sql,
        id=os.urandom(16).hex(),
        kind=kind,
        memory=memory.key,
        other=other.key if other else None,
        other_version=other_version,
        description=description,
        now=tx.now,
    )


def unresolved(tx: Transaction, wanted: Filter) -> list[RecordedCase]:
    """The cases without a verdict whose memory, live or retired, passes `wanted`. The newest come first."""
    condition, parameters = where(tx.view, wanted._replace(with_retired=True))
    sql = f"""
        SELECT c.id, c.kind, c.memory, c.other, c.other_version, c.description, c.created_at
        FROM cases c CROSS JOIN memories m
        WHERE c.resolved_at IS NULL AND c.kind <> 'learned' AND m.key = c.memory AND {condition}
        ORDER BY c.created_at DESC, c.number DESC
    """
    return [RecordedCase._make(row) for row in tx.rows(sql, **parameters)]


def was_ever_opened(tx: Transaction, kind: Kind, memory: Memory) -> bool:
    return bool(tx.rows("SELECT 1 FROM cases WHERE memory = :key AND kind = :kind", key=memory.key, kind=kind))


def is_open(tx: Transaction, id: str) -> bool:
    return bool(tx.rows("SELECT 1 FROM cases WHERE id = :id AND resolved_at IS NULL", id=id))


def resolve(tx: Transaction, id: str, verdict: str) -> None:
    actions.note_case(tx, id)
    sql = "UPDATE cases SET resolved_at = :now, resolved_by = :verdict WHERE id = :id"
    tx.run(sql, id=id, verdict=verdict, now=tx.now)


def unseen_learnings(tx: Transaction, wanted: Filter, limit: int) -> list[Memory]:
    """The newest memories that were extracted automatically, and that nobody has approved of."""
    condition = """m.provenance = 'learning_extraction' AND NOT EXISTS (
        SELECT 1 FROM cases c WHERE c.memory = m.key AND c.kind = 'learned' AND c.resolved_at IS NOT NULL
    )"""
    ending = "ORDER BY m.created_at DESC, m.key DESC LIMIT :limit"
    return memories.select(tx, wanted, condition, ending=ending, limit=limit)


def approve_learning(tx: Transaction, memory: Memory) -> None:
    sql = """
        INSERT INTO cases (id, kind, memory, description, created_at) VALUES (:id, 'learned', :key, '', :now)
        ON CONFLICT DO NOTHING
    """
    tx.run(sql, id=f"learned {memory.id}", key=memory.key, now=tx.now)
    resolve(tx, f"learned {memory.id}", "live")
