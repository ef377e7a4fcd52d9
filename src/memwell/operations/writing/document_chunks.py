"""Keeping a document's chunks in step with it."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from memwell.errors import InvalidInput
from memwell.records import ACCESS_LEVELS, Memory
from memwell.storage import documents, memories, writes
from memwell.storage.documents import Chunking
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared
from memwell.text.chunks import located_chunks
from memwell.text.diffs import changed_span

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
    "is_author_verified",
    "department",
    "access_level",
    "expires_at",
    "verification_tier",
    "verification_detail",
    "volatility",
    "confidence_score",
    "is_muted",
)


class Recut(NamedTuple):
    """How to cut a document's new text, and the index data of the chunks that this gives."""

    chunking: Chunking
    prepared: Sequence[Prepared]


def _inherited(parent: Memory) -> dict[str, Any]:
    """Importance is among them only where someone set it; otherwise each chunk earns its own."""
    fixed = ("importance_score", "importance_is_fixed") if parent.importance_is_fixed else ()
    return {name: getattr(parent, name) for name in (*_INHERITED, *fixed)}


def location_of(memory: Memory) -> str | None:
    """The page, slide, sheet or heading that a chunk was cut from."""
    location = (memory.metadata or {}).get(_LOCATION)
    return location if memory.parent_id and isinstance(location, str) else None


def without_location(metadata: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if key not in (_LOCATION, FILE_DIGEST)}


def located(chunk: Memory, location: str | None) -> Memory:
    shared = without_location(chunk.metadata or {})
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
            # If every chunk had the cues, one document would fill the results.
            recall_when=parent.recall_when if number == 0 else (),
            agent_id=parent.agent_id,
            provenance=parent.provenance,
            **inherited,
        )
        for number, piece in enumerate(pieces)
    ]
    return [located(chunk, piece.location) for chunk, piece in zip(chunks, pieces, strict=True)]


def replace_chunks(tx: Transaction, parent: Memory, chunking: Chunking, prepared: Sequence[Prepared] = ()) -> None:
    """Cut the parent anew. A chunk that comes out as before stays, with its id and all that was done to it.

    The others are retired, so that they still answer for the past.
    """
    earlier: defaultdict[tuple[str, str | None], list[Memory]] = defaultdict(list)
    for old in memories.chunks(tx, parent):
        earlier[old.content, location_of(old)].append(old)
    documents.save(tx, parent, chunking)
    for number, chunk in enumerate(cut(parent, chunking)):
        if same := earlier[chunk.content, location_of(chunk)]:
            old = same.pop(0)
            is_or_was_first = (number == 0) != (old.chunk_index == 0)
            cues = chunk.recall_when if is_or_was_first else old.recall_when
            writes.edit(tx, old, old._replace(chunk_index=number, recall_when=cues))
        else:
            chunk = chunk._replace(valid_to=parent.valid_to)
            writes.insert(tx, chunk, prepared[number] if number < len(prepared) else None)
    for old in chain.from_iterable(earlier.values()):
        writes.retire(tx, old, superseded=True)


def follow_edit(tx: Transaction, old: Memory, new: Memory, editor: str | None, recut: Recut | None) -> None:
    """If the edited memory is a document, bring its chunks in step with it."""
    chunking = recut.chunking if recut else documents.chunking_of(tx, old)
    if chunking is None:
        return
    if new.content != old.content:
        replace_chunks(tx, new, chunking, recut.prepared if recut else ())
    before = _inherited(old)
    changed = {name: value for name, value in _inherited(new).items() if (name, value) not in before.items()}
    for chunk in memories.chunks(tx, new) if changed else ():
        writes.edit(tx, chunk, located(chunk._replace(**changed), location_of(chunk)), changed_by=editor)
    if new.recall_when != old.recall_when:
        for first in memories.chunks(tx, new)[:1]:
            writes.edit(tx, first, first._replace(recall_when=new.recall_when), changed_by=editor)
    _guard_earlier_chunks(tx, new)


def with_chunk_edited(document: Memory, chunk: Memory, content: str, overlap: int) -> str:
    """The document's text, with the change that turns the chunk's text into `content`.

    A chunk may repeat a heading or the end of the chunk before it, so it is the changed part that is looked for, with
    as much of the text around it as the document has too.
    """
    old, whole = chunk.content, document.content
    head, tail = changed_span(old, content)
    start, end = head, len(old) - tail
    while start and old[start - 1 : end] in whole:
        start -= 1
    while end < len(old) and old[start : end + 1] in whole:
        end += 1
    place = whole.find(old[start:end])
    is_certain = 2 * (end - start) >= len(old) and place >= 0 and whole.find(old[start:end], place + 1) < 0
    # A rewrite from its very start would take the end of the chunk before it along.
    is_rewrite = bool(chunk.chunk_index) and head < overlap and 2 * (head + tail) < len(old)
    if chunk.superseded_at is not None or is_rewrite or not is_certain:
        raise InvalidInput(
            f"{chunk.id} is a chunk, and this change fits no single place in the present text of its document. "
            f"Nothing was changed; edit the document {document.id}."
        )
    return (
        whole[: place + head - start] + content[head : len(content) - tail] + whole[place + len(old) - tail - start :]
    )


def _guard_earlier_chunks(tx: Transaction, parent: Memory) -> None:
    """Retired chunks hold the document's earlier text, so they are hidden whenever its versions are."""
    for chunk in documents.chunks_placed_elsewhere(tx, parent):
        level = max(chunk.access_level, parent.access_level, key=ACCESS_LEVELS.index)
        placed = chunk._replace(access_level=level, scope=parent.scope, namespace=parent.namespace)
        writes.edit(tx, chunk, placed)
