"""Links from one memory to another."""

import uuid
from typing import Literal

from memwell.records import Link, Memory
from memwell.storage.engine import Transaction
from memwell.storage.filters import visible


def add(
    tx: Transaction,
    source: Memory,
    target: Memory,
    relation: str,
    source_kind: str = "typed",
    confidence: str = "EXTRACTED",
    score: float = 1.0,
) -> None:
    """Link two memories. A link that exists gains evidence."""
    if source.key == target.key:
        return
    tx.run(
        """
        INSERT INTO links (source, target, relation, id, confidence, confidence_score, source_kind,
                           evidence_count, created_at, last_seen_at)
        VALUES (:source, :target, :relation, :id, :confidence, :score, :source_kind, 1, :now, :now)
        ON CONFLICT (source, target, relation)
        DO UPDATE SET evidence_count = links.evidence_count + 1, last_seen_at = excluded.last_seen_at
        """,
        source=source.key,
        target=target.key,
        relation=relation,
        id=str(uuid.uuid4()),
        confidence=confidence,
        score=score,
        source_kind=source_kind,
        now=tx.now,
    )


def at(tx: Transaction, memory: Memory, end: Literal["source", "target"]) -> list[Link]:
    """The links that have `memory` at one `end` and a visible memory at the other, strongest first."""
    condition, parameters = visible(tx.view, "t" if end == "source" else "s")
    sql = f"""
        SELECT l.id, s.id, t.id, l.relation, l.confidence, l.confidence_score, l.source_kind,
               l.evidence_count, l.created_at, l.last_seen_at, s.scope, s.namespace
        FROM links l CROSS JOIN memories s CROSS JOIN memories t
        WHERE l.{end} = :key AND s.key = l.source AND t.key = l.target AND {condition}
        ORDER BY l.confidence_score DESC, l.evidence_count DESC, l.source, l.target, l.relation
    """
    return [Link._make(row) for row in tx.rows(sql, key=memory.key, **parameters)]
