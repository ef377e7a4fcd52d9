"""Storing a long text as a document with searchable chunks."""

from pathlib import Path
from typing import Annotated

from memwell.code import checksum
from memwell.errors import InvalidInput
from memwell.importers.text_file import read_text_file
from memwell.operations import documents
from memwell.operations.context import Context
from memwell.operations.drafts import draft
from memwell.operations.editing import revised
from memwell.operations.parameters import MAX_CONTENT, Content, Line, Metadata, Name, Tags, between, doc
from memwell.operations.registry import Effect, operation
from memwell.operations.results import Result
from memwell.operations.secrets import TEXT_FIELDS, redacted, report_secrets
from memwell.records import AccessLevel, Memory, Scope
from memwell.storage import memories, writes
from memwell.storage.documents import Chunking, from_source, set_checksum
from memwell.storage.engine import Transaction
from memwell.text.chunks import ContentType, content_type_of


@operation("memory_ingest", Effect.WRITE)
def ingest(
    context: Context,
    content: Content | None = None,
    *,
    path: Annotated[Line, doc("A local text file to read, instead of content")] | None = None,
    title: Line | None = None,
    source: Annotated[Line, doc("Names the document: ingesting the same source again updates it")] | None = None,
    content_type: Annotated[ContentType, doc("How to split it; default text, or by the file's name")] | None = None,
    chunk_size: Annotated[int, between(100, 4096, 512, "Characters")] = 512,
    chunk_overlap: Annotated[int, between(0, 500, 50)] = 50,
    scope: Scope | None = None,
    namespace: Name | None = None,
    document_type: Name | None = None,
    department: Name | None = None,
    author: Name | None = None,
    tags: Tags | None = None,
    metadata: Metadata | None = None,
    access_level: AccessLevel | None = None,
) -> Result:
    """Store a long document, such as a spec, runbook or source file, split into searchable chunks.

    Give `content` or `path`. For a single fact use memory_store.
    """
    if path and context.caller.is_remote:
        raise InvalidInput("A remote server does not read its own files. Send the text as `content`.")
    found = None
    if path and content is None:
        file = _located(path)
        found = checksum(file) if source in (None, "", str(file)) else None
        content = read_text_file(file, MAX_CONTENT)
        title, source = title or file.name, source or str(file)
        content_type = content_type or content_type_of(file.suffix)
    elif path or content is None:
        raise InvalidInput("Give either `content` or `path`.")
    new = draft(
        context,
        content,
        scope,
        namespace,
        title=title,
        source=source,
        document_type=document_type,
        department=department,
        author=author,
        tags=tags,
        metadata=metadata,
        access_level=access_level,
        confidence_score=0.5,
        provenance="ingest",
    )._replace(importance_score=0.5)
    if path:
        report_secrets(context, [content])
    new = redacted(context, new, [name for name in TEXT_FIELDS if not (path and name == "content")])
    chunking = Chunking(content_type or "text", chunk_size, chunk_overlap)

    with context.snapshot() as tx:
        old = _earlier(tx, new)
        if old and old.content == new.content:
            return _unchanged(context, tx, old, _revised(old, new, access_level))
    prepared = context.prepare(documents.cut(_revised(old, new, access_level) if old else new, chunking))
    with context.write() as tx:
        # Another process may have ingested it in the meantime.
        old = _earlier(tx, new)
        if old and old.content == new.content:
            return _unchanged(context, tx, old, _revised(old, new, access_level))
        if old:
            parent = writes.edit(tx, old, _revised(old, new, access_level))
        else:
            parent = writes.insert(tx, new, searchable=False)
        documents.replace_chunks(tx, parent, chunking, prepared)
        set_checksum(tx, parent, found)
        return _ingested(tx, parent, "updated" if old else "new")


def _located(path: str) -> Path:
    try:
        file = Path(path).expanduser().resolve()
        file.stat()
    except FileNotFoundError:
        raise InvalidInput(f"There is no file at {path}. Check `path`.") from None
    except (OSError, RuntimeError, ValueError) as error:  # RuntimeError: an unknown `~user`, or a loop of links
        raise InvalidInput(f"`path` cannot be used: {getattr(error, 'strerror', error)}") from None
    return file


def _earlier(tx: Transaction, new: Memory) -> Memory | None:
    return from_source(tx, new.source, new.namespace) if new.source else None


def _revised(old: Memory, new: Memory, access_level: AccessLevel | None) -> Memory:
    """The earlier document with the new text, and with whatever else the call gave."""
    fields = ("content", "title", "document_type", "department", "author", "tags", "metadata")
    given = {name: value for name in fields if (value := getattr(new, name))}
    return revised(old, given | {"access_level": access_level or old.access_level})


def _unchanged(context: Context, tx: Transaction, old: Memory, asked: Memory) -> Result:
    if ignored := [name for name in Memory._fields if getattr(asked, name) != getattr(old, name)]:
        context.warnings.append(f"The text is unchanged, so these were left as they are: {', '.join(ignored)}.")
    return _ingested(tx, old, "unchanged") | {"skipped": True}


def _ingested(tx: Transaction, parent: Memory, status: str) -> Result:
    ids = [chunk.id for chunk in memories.chunks(tx, parent)]
    return {"parent_id": parent.id, "chunk_count": len(ids), "chunk_ids": ids, "status": status}
