"""Ingested documents: memories that are searched through their chunks."""

from typing import NamedTuple

from memwell.records import Filter, Memory
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import ANY_STATE
from memwell.text.chunks import ContentType


class Chunking(NamedTuple):
    content_type: ContentType
    chunk_size: int
    chunk_overlap: int


def chunking_of(tx: Transaction, memory: Memory) -> Chunking | None:
    """How the memory is cut, or None if it is no document."""
    sql = "SELECT content_type, chunk_size, chunk_overlap FROM documents WHERE memory = :key"
    rows = tx.rows(sql, key=memory.key)
    return Chunking._make(rows[0]) if rows else None


def save(tx: Transaction, memory: Memory, chunking: Chunking) -> None:
    tx.run(
        """
        INSERT INTO documents (memory, source, content_type, chunk_size, chunk_overlap)
        VALUES (:key, :source, :content_type, :chunk_size, :chunk_overlap)
        ON CONFLICT (memory) DO UPDATE SET
            content_type = excluded.content_type, chunk_size = excluded.chunk_size,
            chunk_overlap = excluded.chunk_overlap
        """,
        key=memory.key,
        source=memory.source,
        **chunking._asdict(),
    )


def checksum_of(tx: Transaction, memory: Memory) -> str | None:
    checksum: str | None = tx.value("SELECT checksum FROM documents WHERE memory = :key", key=memory.key)
    return checksum


def set_source(tx: Transaction, key: int, source: str) -> bool:
    """False if it had that source already, or is no document."""
    sql = "UPDATE documents SET source = :source WHERE memory = :key AND coalesce(source, '') <> :source RETURNING 1"
    return bool(tx.rows(sql, key=key, source=source))


def set_checksum(tx: Transaction, memory: Memory, checksum: str | None) -> None:
    tx.run("UPDATE documents SET checksum = :checksum WHERE memory = :key", key=memory.key, checksum=checksum)


def chunks_placed_elsewhere(tx: Transaction, parent: Memory) -> list[Memory]:
    """The chunks, of any of the parent's texts, whose level, scope or namespace is not the parent's."""
    condition = "m.parent_id = :parent AND (m.access_level, m.scope, m.namespace) <> (:level, :own_scope, :own)"
    place = {"level": parent.access_level, "own_scope": parent.scope, "own": parent.namespace}
    return memories.select(tx, ANY_STATE, condition, parent=parent.id, **place)


def from_source(tx: Transaction, source: str, namespace: str) -> Memory | None:
    """The live document that was ingested from `source` into `namespace`."""
    return memories.select_first(
        tx,
        Filter(namespaces=(namespace,)),
        "d.source = :origin AND m.key = d.memory",
        source="documents d CROSS JOIN memories m",
        ending="ORDER BY m.key DESC LIMIT 1",
        origin=source,
    )
