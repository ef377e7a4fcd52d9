"""Memories, with their chunks, signatures and earlier texts."""

import json
from functools import partial
from typing import Any

from memwell.importers.memory_graph.rows import Row, Transfer, Unusable
from memwell.records import AccessLevel, Envelope, Memory, Provenance, Scope, VerificationTier, Volatility
from memwell.storage import documents, imported_rows, memories, versions, writes
from memwell.storage.documents import Chunking
from memwell.storage.engine import Transaction
from memwell.text.chunks import content_type_of
from memwell.text.traits import derive_volatility

_TEXTS = ("title", "document_type", "source", "author", "department", "verification_detail")
_LABELS = {
    "scope": Scope,
    "access_level": AccessLevel,
    "provenance": Provenance,
    "volatility": Volatility,
    "verification_tier": VerificationTier,
}
_RETIRING = ("valid_to", "superseded_at", "tx_expired")
_TIMES = ("created_at", "updated_at", "expires_at", "valid_from", *_RETIRING)
_FROM_VAULT = ("vault_path", "file_path", "links", "frontmatter")
_SIGNED = ("created_at", "namespace", "scope", "signed_at", "valid_from")
# The file does not say how a document was cut. This counts when its text is next edited.
_CHUNK_SIZE, _CHUNK_OVERLAP = 512, 50


def carry(transfer: Transfer) -> None:
    has_chunks = "parent_id" in next(transfer.source.rows("memories", "LIMIT 1"), {})
    is_chunk = "coalesce(parent_id, '') <> ''" if has_chunks else "FALSE"
    # Whether each document has a live chunk.
    parents: dict[str, bool] = {}
    for chunk in map(Row, transfer.source.rows("memories", f"WHERE {is_chunk}")):
        parents[chunk["parent_id"]] = parents.get(chunk["parent_id"]) or not any(map(chunk.text, _RETIRING))
    transfer.carry("memories", "memories", partial(_memory, parents), f"WHERE NOT {is_chunk} ORDER BY rowid")
    transfer.carry("chunks", "memories", _chunk, f"WHERE {is_chunk} ORDER BY rowid")
    transfer.carry("versions", "memory_versions", _version)
    transfer.carry("condensed originals", "memory_originals", partial(_original, transfer))
    transfer.carry("ingested sources", "ingest_source_tracking", _source)


def _memory(parents: dict[str, bool], tx: Transaction, row: Row) -> bool:
    memory = _read(row, tx.now)
    if memories.is_taken(tx, memory.id):
        return False
    # A live memory whose chunks are all retired could otherwise never be found.
    is_document = memory.id in parents and (parents[memory.id] or not memory.is_live)
    memory = writes.adopt(tx, memory, _envelope(row), searchable=not is_document)
    if is_document:
        documents.save(
            tx, memory, Chunking(content_type_of((memory.source or "").rpartition(".")[2]), _CHUNK_SIZE, _CHUNK_OVERLAP)
        )
    return True


def _chunk(tx: Transaction, row: Row) -> bool:
    """One whose document is gone becomes a memory of its own."""
    memory = _read(row, tx.now)
    if memories.is_taken(tx, memory.id):
        return False
    parent = memories.with_id(tx, row.text("parent_id"))
    if parent and not parent.parent_id:
        valid_to = memory.valid_to or parent.valid_to
        memory = memory._replace(parent_id=parent.id, chunk_index=row.count("chunk_index"), valid_to=valid_to)
    writes.adopt(tx, memory, _envelope(row), searchable=True)
    return True


def _read(row: Row, now: int) -> Memory:
    id, content, namespace = row.required("id"), row.required("content"), row.text("namespace")
    created_at = row.time("created_at") or row.time("updated_at") or now
    updated_at = row.time("updated_at") or created_at
    ends = (row.time(name, if_unreadable=updated_at) for name in _RETIRING)
    importance = min(1, max(0, row.number("importance_score", 0.5)))
    texts: dict[str, Any] = {name: row.text(name) or None for name in _TEXTS}
    return Memory(
        id=id,
        content=content,
        scope=row.label("scope", Scope) or ("project" if namespace else "global"),
        namespace=namespace,
        access_level=row.label("access_level", AccessLevel)
        or ("restricted" if row.text("access_level") else "internal"),
        language=row.text("language", "en"),
        version=row.count("version") or 1,
        created_at=created_at,
        updated_at=updated_at,
        asserted_at=updated_at,
        expires_at=row.time("expires_at", end_of_day=True),
        live_since=row.time("valid_from") or created_at,
        valid_to=next(filter(None, ends), None),
        superseded_at=row.time("superseded_at", if_unreadable=updated_at),
        access_count=row.count("access_count"),
        last_accessed_at=row.time("last_accessed_at"),
        importance_score=importance,
        first_importance=importance,
        confidence_score=min(1, max(0, row.number("confidence_score", 0.5))),
        stability=max(1, row.number("stability", 1)),
        provenance=row.label("provenance", Provenance) or ("import" if row.text("provenance") else "manual"),
        agent_id=row.spelling("agent_id"),
        volatility=row.label("volatility", Volatility) or derive_volatility(content, texts["document_type"]),
        verification_tier=row.label("verification_tier", VerificationTier),
        is_stale=row.text("revalidation_status") == "stale",
        tags=tuple(dict.fromkeys(str(tag).replace("\0", "") for tag in row.parsed("tags", []) if tag is not None)),
        metadata=_metadata(row),
        **texts,
    )


def _metadata(row: Row) -> dict[str, Any] | None:
    metadata = row.parsed("metadata", {})
    if "vault_path" in metadata and "_vault" not in metadata:
        metadata["_vault"] = {name: metadata.pop(name) for name in _FROM_VAULT if name in metadata}
    # What has no place among our fields.
    odd = [
        "provenance_detail",
        *(name for name, labels in _LABELS.items() if not row.label(name, labels) and row.get(name) != "private"),
        *(name for name in _TIMES if row.time(name) is None),
    ]
    if kept := {name: row.text(name) for name in odd if row.text(name)}:
        metadata["mcp_memory_graph"] = kept
    return metadata or None


def _envelope(row: Row) -> Envelope | None:
    if not (row.text("signature") and row.text("pubkey")):
        return None
    spellings = json.dumps({name: row.spelling(name) for name in _SIGNED})
    return Envelope(row.text("content_hash"), row.text("signature"), row.text("pubkey"), spellings)


def _version(tx: Transaction, row: Row) -> bool:
    memory = memories.with_id(tx, row.text("memory_id"))
    if memory is None:
        raise Unusable(f"its memory {row.text('memory_id')} is gone")
    # That number is the next edit's to use.
    if row.count("version") >= memory.version:
        raise Unusable(f"it is not earlier than its memory {memory.id}, which is at version {memory.version}")
    metadata = row.parsed("metadata", {})
    return imported_rows.put(
        tx,
        "versions",
        memory=memory.key,
        version=row.count("version"),
        changed_at=row.time("changed_at") or memory.updated_at,
        changed_by=row.spelling("changed_by"),
        fields=versions.encoded({"title": row.spelling("title"), "metadata": metadata or None}),
        is_partial=True,
        content=row.text("content"),
    )


def _original(transfer: Transfer, tx: Transaction, row: Row) -> bool:
    key = row.memory(tx)
    theirs = Row(next(transfer.source.rows("memories", "WHERE id = ?", row["memory_id"]), {}))
    # Since an earlier import, the memory may have been edited or restored here.
    if memories.by_key(tx, [key])[key].content != theirs.text("content"):
        return False
    level = theirs.text("condensation_level", "summary")
    return imported_rows.put(tx, "originals", memory=key, level=level, content=row.required("original_content"))


def _source(tx: Transaction, row: Row) -> bool:
    """Ingesting the same source again then updates the document."""
    return row.text("status") != "deleted" and documents.set_source(tx, row.memory(tx), row.required("source_path"))
