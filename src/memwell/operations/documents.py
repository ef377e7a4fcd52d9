"""Keeping a document's chunks in step with it."""

import uuid
from collections.abc import Sequence
from typing import Any

from memwell.records import Memory
from memwell.storage import documents, memories, writes
from memwell.storage.documents import Chunking
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared
from memwell.text.chunks import located_chunks

# Keys of our own in metadata. The underscore keeps them apart from a user's `location`.
_LOCATION = "_location"
FILE_DIGEST = "_file_sha256"

_INHERITED = (
    "scope",
    "namespace",
    "source",
    "language",
    "title",
    "tags",
    "metadata",
    "document_type",
    "author",
    "department",
    "access_level",
    "expires_at",
    "verification_tier",
    "verification_detail",
    "volatility",
    "confidence_score",
    "is_muted",
)


def _inherited(parent: Memory) -> dict[str, Any]:
    """Importance is among them only where someone set it; otherwise each chunk earns its own."""
    fixed = ("importance_score", "importance_is_fixed") if parent.importance_is_fixed else ()
    return {name: getattr(parent, name) for name in (*_INHERITED, *fixed)}


def location_of(memory: Memory) -> str | None:
    """The page, slide, sheet or heading that a chunk was cut from."""
    location = (memory.metadata or {}).get(_LOCATION)
    return location if memory.parent_id and isinstance(location, str) else None


def _located(chunk: Memory, location: str | None) -> Memory:
    shared = {key: value for key, value in (chunk.metadata or {}).items() if key not in (_LOCATION, FILE_DIGEST)}
    return chunk._replace(metadata=shared | ({_LOCATION: location} if location else {}) or None)


def cut(parent: Memory, chunking: Chunking) -> list[Memory]:
    """New chunks for the parent's text."""
    inherited = _inherited(parent)
    pieces = located_chunks(parent.content, *chunking)
    chunks = [
        Memory(
            id=str(uuid.uuid4()),
            content=piece.text,
            parent_id=parent.id,
            chunk_index=number,
            agent_id=parent.agent_id,
            provenance=parent.provenance,
            **inherited,
        )
        for number, piece in enumerate(pieces)
    ]
    return [_located(chunk, piece.location) for chunk, piece in zip(chunks, pieces, strict=True)]


def replace_chunks(tx: Transaction, parent: Memory, chunking: Chunking, prepared: Sequence[Prepared] = ()) -> None:
    """Cut the parent anew. Its earlier chunks are retired, so that they still answer for the past."""
    for old in memories.chunks(tx, parent):
        writes.retire(tx, old, superseded=True)
    documents.save(tx, parent, chunking)
    _guard_earlier_chunks(tx, parent)
    for number, chunk in enumerate(cut(parent, chunking)):
        chunk = chunk._replace(valid_to=parent.valid_to)
        writes.insert(tx, chunk, prepared[number] if number < len(prepared) else None)


def edit(
    tx: Transaction, old: Memory, new: Memory, prepared: Prepared | None = None, changed_by: str | None = None
) -> Memory:
    """Edit any memory. If it is a document, its chunks follow."""
    if old.parent_id:
        new = _located(new, location_of(old))
    new = writes.edit(tx, old, new, prepared, changed_by)
    chunking = documents.chunking_of(tx, old)
    if chunking and new.content != old.content:
        replace_chunks(tx, new, chunking)
    elif chunking:
        before = _inherited(old)
        changed = {name: value for name, value in _inherited(new).items() if (name, value) not in before.items()}
        for chunk in memories.chunks(tx, new) if changed else ():
            writes.edit(tx, chunk, _located(chunk._replace(**changed), location_of(chunk)), changed_by=changed_by)
        _guard_earlier_chunks(tx, new)
    return new


def _guard_earlier_chunks(tx: Transaction, parent: Memory) -> None:
    """Retired chunks hold the document's earlier text, so they are hidden whenever its versions are."""
    for chunk in documents.chunks_at_another_level(tx, parent):
        writes.edit(tx, chunk, chunk._replace(access_level=parent.access_level))
