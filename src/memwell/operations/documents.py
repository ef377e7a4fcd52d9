"""Keeping a document's chunks in step with it."""

import uuid
from collections.abc import Sequence
from typing import Any

from memwell.records import Memory
from memwell.storage import documents, memories, writes
from memwell.storage.documents import Chunking
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared
from memwell.text.chunks import split_document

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


def cut(parent: Memory, chunking: Chunking) -> list[Memory]:
    """New chunks for the parent's text."""
    inherited = _inherited(parent)
    return [
        Memory(
            id=str(uuid.uuid4()),
            content=text,
            parent_id=parent.id,
            chunk_index=number,
            agent_id=parent.agent_id,
            provenance=parent.provenance,
            **inherited,
        )
        for number, text in enumerate(split_document(parent.content, *chunking))
    ]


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
    new = writes.edit(tx, old, new, prepared, changed_by)
    chunking = documents.chunking_of(tx, old)
    if chunking and new.content != old.content:
        replace_chunks(tx, new, chunking)
    elif chunking:
        before = _inherited(old)
        changed = {name: value for name, value in _inherited(new).items() if (name, value) not in before.items()}
        for chunk in memories.chunks(tx, new) if changed else ():
            writes.edit(tx, chunk, chunk._replace(**changed), changed_by=changed_by)
        _guard_earlier_chunks(tx, new)
    return new


def _guard_earlier_chunks(tx: Transaction, parent: Memory) -> None:
    """Retired chunks hold the document's earlier text, so they are hidden whenever its versions are."""
    for chunk in documents.chunks_at_another_level(tx, parent):
        writes.edit(tx, chunk, chunk._replace(access_level=parent.access_level))
