"""Copies memories, with their chunks, signatures and earlier texts."""

import json
from functools import partial
from typing import Any

from memwell.importers.memory_graph.rows import SourceRow, Transfer, UnusableRow
from memwell.records import AccessLevel, Envelope, Memory, Provenance, Scope, VerificationTier, Volatility
from memwell.storage import documents, imported_rows, memories, versions, writes
from memwell.storage.documents import Chunking
from memwell.storage.engine import Transaction
from memwell.text.chunks import content_type_of
from memwell.text.initial_scores import derive_volatility

_TEXT_COLUMNS = ("title", "document_type", "source", "author", "department", "verification_detail")
_LABEL_COLUMNS = {
    "scope": Scope,
    "access_level": AccessLevel,
    "provenance": Provenance,
    "volatility": Volatility,
    "verification_tier": VerificationTier,
}
_RETIREMENT_COLUMNS = ("valid_to", "superseded_at", "tx_expired")
_TIME_COLUMNS = ("created_at", "updated_at", "expires_at", "valid_from", *_RETIREMENT_COLUMNS)
_VAULT_KEYS = ("vault_path", "file_path", "links", "frontmatter")
_SIGNED_COLUMNS = ("created_at", "namespace", "scope", "signed_at", "valid_from")
# The source does not record how a document was split. These are used when its text is next edited.
_CHUNK_SIZE, _CHUNK_OVERLAP = 512, 50


def copy_tables(transfer: Transfer) -> None:
    has_chunks = "parent_id" in next(transfer.source.rows("memories", "LIMIT 1"), {})
    is_chunk = "coalesce(parent_id, '') <> ''" if has_chunks else "FALSE"
    # Whether each document has a live chunk.
    parents: dict[str, bool] = {}
    for chunk in map(SourceRow, transfer.source.rows("memories", f"WHERE {is_chunk}")):
        parent_id = chunk["parent_id"]
        is_live = not any(chunk.text(name) for name in _RETIREMENT_COLUMNS)
        parents[parent_id] = is_live or parents.get(parent_id, False)
    transfer.copy_table("memories", "memories", partial(_copy_memory, parents), f"WHERE NOT {is_chunk} ORDER BY rowid")
    transfer.copy_table("chunks", "memories", _copy_chunk, f"WHERE {is_chunk} ORDER BY rowid")
    transfer.copy_table("versions", "memory_versions", _copy_version)
    transfer.copy_table("condensed originals", "memory_originals", partial(_copy_original, transfer))
    transfer.copy_table("ingested sources", "ingest_source_tracking", _copy_ingested_source)


def _copy_memory(parents: dict[str, bool], tx: Transaction, row: SourceRow) -> bool:
    memory = _parse_memory(row, tx.now)
    if memories.is_taken(tx, memory.id):
        return False
    # A document is found through its chunks. If it is live and they are all retired, it must be indexed itself.
    is_document = memory.id in parents and (parents[memory.id] or not memory.is_live)
    memory = writes.adopt(tx, memory, _envelope(row), searchable=not is_document)
    if is_document:
        extension = (memory.source or "").rpartition(".")[2]
        documents.save(tx, memory, Chunking(content_type_of(extension), _CHUNK_SIZE, _CHUNK_OVERLAP))
    return True


def _copy_chunk(tx: Transaction, row: SourceRow) -> bool:
    """A chunk whose document is gone becomes a memory of its own."""
    memory = _parse_memory(row, tx.now)
    if memories.is_taken(tx, memory.id):
        return False
    parent = memories.with_id(tx, row.text("parent_id"))
    if parent and not parent.parent_id:
        valid_to = memory.valid_to or parent.valid_to
        memory = memory._replace(parent_id=parent.id, chunk_index=row.count("chunk_index"), valid_to=valid_to)
    writes.adopt(tx, memory, _envelope(row), searchable=True)
    return True


def _parse_memory(row: SourceRow, now: int) -> Memory:
    id, content, namespace = row.required("id"), row.required("content"), row.text("namespace")
    created_at = row.time("created_at") or row.time("updated_at") or now
    updated_at = row.time("updated_at") or created_at
    retired_at = (row.time(name, if_unreadable=updated_at) for name in _RETIREMENT_COLUMNS)
    # An access level that we do not know must not make the memory more visible.
    fallback_level: AccessLevel = "restricted" if row.text("access_level") else "internal"
    importance = min(1, max(0, row.number("importance_score", 0.5)))
    texts: dict[str, Any] = {name: row.text(name) or None for name in _TEXT_COLUMNS}
    return Memory(
        id=id,
        content=content,
        scope=row.label("scope", Scope) or ("project" if namespace else "global"),
        namespace=namespace,
        access_level=row.label("access_level", AccessLevel) or fallback_level,
        language=row.text("language", "en"),
        version=row.count("version") or 1,
        created_at=created_at,
        updated_at=updated_at,
        asserted_at=updated_at,
        expires_at=row.time("expires_at", end_of_day=True),
        live_since=row.time("valid_from") or created_at,
        valid_to=next((time for time in retired_at if time), None),
        superseded_at=row.time("superseded_at", if_unreadable=updated_at),
        access_count=row.count("access_count"),
        last_accessed_at=row.time("last_accessed_at"),
        importance_score=importance,
        first_importance=importance,
        confidence_score=min(1, max(0, row.number("confidence_score", 0.5))),
        stability=max(1, row.number("stability", 1)),
        provenance=row.label("provenance", Provenance) or ("import" if row.text("provenance") else "manual"),
        agent_id=row.text_or_none("agent_id"),
        volatility=row.label("volatility", Volatility) or derive_volatility(content, texts["document_type"]),
        verification_tier=row.label("verification_tier", VerificationTier),
        is_stale=row.text("revalidation_status") == "stale",
        tags=tuple(dict.fromkeys(str(tag).replace("\0", "") for tag in row.parsed("tags", []) if tag is not None)),
        metadata=_metadata(row),
        **texts,
    )


def _metadata(row: SourceRow) -> dict[str, Any] | None:
    metadata = row.parsed("metadata", {})
    if "vault_path" in metadata and "_vault" not in metadata:
        metadata["_vault"] = {name: metadata.pop(name) for name in _VAULT_KEYS if name in metadata}
    # Values that do not fit our fields are kept in the metadata.
    unmapped = [
        "provenance_detail",
        *(
            name
            for name, labels in _LABEL_COLUMNS.items()
            if not row.label(name, labels) and row.get(name) != "private"
        ),
        *(name for name in _TIME_COLUMNS if row.time(name) is None),
    ]
    if kept := {name: row.text(name) for name in unmapped if row.text(name)}:
        metadata["mcp_memory_graph"] = kept
    return metadata or None


def _envelope(row: SourceRow) -> Envelope | None:
    if not (row.text("signature") and row.text("pubkey")):
        return None
    signed_values = json.dumps({name: row.text_or_none(name) for name in _SIGNED_COLUMNS})
    return Envelope(row.text("content_hash"), row.text("signature"), row.text("pubkey"), signed_values)


def _copy_version(tx: Transaction, row: SourceRow) -> bool:
    memory = memories.with_id(tx, row.text("memory_id"))
    if memory is None:
        raise UnusableRow(f"its memory {row.text('memory_id')} is gone")
    # The next edit saves the current text under the memory's version, so that number must stay free.
    if row.count("version") >= memory.version:
        raise UnusableRow(f"it is not earlier than its memory {memory.id}, which is at version {memory.version}")
    metadata = row.parsed("metadata", {})
    return imported_rows.insert_if_new(
        tx,
        "versions",
        memory=memory.key,
        version=row.count("version"),
        changed_at=row.time("changed_at") or memory.updated_at,
        changed_by=row.text_or_none("changed_by"),
        fields=versions.encoded({"title": row.text_or_none("title"), "metadata": metadata or None}),
        is_partial=True,
        content=row.text("content"),
    )


def _copy_original(transfer: Transfer, tx: Transaction, row: SourceRow) -> bool:
    key = row.memory_key(tx)
    theirs = SourceRow(next(transfer.source.rows("memories", "WHERE id = ?", row["memory_id"]), {}))
    # Since an earlier import, the memory may have been edited or restored here.
    if memories.by_key(tx, [key])[key].content != theirs.text("content"):
        return False
    level = theirs.text("condensation_level", "summary")
    return imported_rows.insert_if_new(
        tx, "originals", memory=key, level=level, content=row.required("original_content")
    )


def _copy_ingested_source(tx: Transaction, row: SourceRow) -> bool:
    """Record where a document came from, so that ingesting the same source again updates it."""
    return row.text("status") != "deleted" and documents.set_source(tx, row.memory_key(tx), row.required("source_path"))
