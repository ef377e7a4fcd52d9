"""Storing a long text as a document with searchable chunks."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, NotRequired

from memwell.errors import InvalidInput
from memwell.importers.documents import formats
from memwell.importers.documents.formats import read_text_file
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    MAX_CONTENT,
    Content,
    Line,
    Metadata,
    Name,
    RecallWhen,
    Tags,
    between,
    doc,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    Reply,
)
from memwell.operations.writing import changing, document_chunks
from memwell.operations.writing.drafts import draft
from memwell.operations.writing.secrets import TEXT_FIELDS, redacted, report_secrets
from memwell.records import AccessLevel, Memory, Scope, changed_fields
from memwell.storage import memories, writes
from memwell.storage.documents import Chunking, checksum_of, chunking_of, from_source, set_checksum
from memwell.storage.engine import Transaction
from memwell.text.chunks import ContentType, content_type_of, has_markdown_headings
from memwell.workspace.code import checksum
from memwell.workspace.projects import real_path

# `checksum` reads only this much of a file.
_CHECKSUM_COVERS = 4_000_000


class IngestResult(Reply):
    parent_id: str
    chunk_count: int
    chunk_ids: list[str]
    status: Literal["new", "updated", "unchanged"]
    skipped: NotRequired[bool]


@operation("memory_ingest", Effect.WRITE, tool_set="full", command="ingest")
def ingest(
    context: Context,
    content: Content | None = None,
    *,
    path: Annotated[Line, doc("A local file to read instead: text, CSV, HTML, PDF or Office")] | None = None,
    title: Line | None = None,
    source: Annotated[Line, doc("Names the document: ingesting the same source again updates it")] | None = None,
    content_type: Annotated[ContentType, doc("How to split it; default: by its name or headings")] | None = None,
    chunk_size: Annotated[int, between(100, 4096, 512, "Characters")] = 512,
    chunk_overlap: Annotated[int, between(0, 500, 50)] = 50,
    scope: Scope | None = None,
    namespace: Name | None = None,
    document_type: Name | None = None,
    department: Name | None = None,
    author: Name | None = None,
    recall_when: RecallWhen | None = None,
    tags: Tags | None = None,
    metadata: Metadata | None = None,
    access_level: AccessLevel | None = None,
) -> IngestResult:
    """Store a long document, such as a spec, runbook or source file, split into searchable chunks.

    Give `content` or `path`. For a single fact use memory_store.
    """
    if path and context.caller.is_remote:
        raise InvalidInput("A remote server does not read its own files. Send the text as `content`.")
    if bool(path) == (content is not None):
        raise InvalidInput("Give either `content` or `path`.")
    file = located_file(path) if path else None
    found = digest = None
    is_extracted = file is not None and formats.is_extracted(file, content_type)
    if file:
        # Both are taken before the text is, so that a change in between is seen the next time.
        found = checksum(file) if not source or _file_named(context, source) == file else None
        digest = _digest(file) if found and is_extracted else None
        title, source = title or file.name, source or str(file)
        content_type = content_type or ("markdown" if is_extracted else content_type_of(file.suffix))
    elif content_type is None and has_markdown_headings(content or ""):
        content_type = "markdown"
    if source and not file and (named := _file_named(context, source)):
        found = checksum(named)
    chunking = Chunking(content_type or "text", chunk_size, chunk_overlap)
    if file and is_extracted:
        known = found and _known_text(context, file, context.place(scope, namespace)[1], chunking, found, digest)
        content = known or _extracted(context, file)
    elif file:
        content = read_text_file(file, MAX_CONTENT)
    assert content is not None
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
        recall_when=recall_when,
        tags=tags,
        metadata=metadata,
        access_level=access_level,
        confidence_score=0.5,
        provenance="ingest",
    )._replace(importance_score=0.5)
    if path:
        report_secrets(context, [content])
    new = redacted(context, new, [name for name in TEXT_FIELDS if not (path and name == "content")])

    with context.snapshot() as tx:
        old = _earlier(tx, new)
        is_same = old is not None and old.content == new.content
        if old and is_same and found in (None, checksum_of(tx, old)):
            return _unchanged(context, tx, old, _revised(old, new, access_level))
    planned = _revised(old, new, access_level) if old else new
    prepared = [] if is_same else context.prepare(document_chunks.cut(planned, chunking))
    with context.write() as tx:
        # Another process may have ingested it in the meantime.
        old = _earlier(tx, new)
        if old and old.content == new.content:
            if found:  # The file was saved again with the same text, and must stop counting as changed.
                set_checksum(tx, old, found)
            return _unchanged(context, tx, old, _revised(old, new, access_level))
        if old:
            revision = _with_digest(_revised(old, new, access_level), digest)
            changes = {name: getattr(revision, name) for name in changed_fields(old, revision)}
            parent = changing.edit(
                context, tx, old, changes, seen=None, editor=new.author, recut=document_chunks.Recut(chunking, prepared)
            )
        else:
            parent = writes.insert(tx, _with_digest(new, digest), searchable=False)
            document_chunks.replace_chunks(tx, parent, chunking, prepared)
        set_checksum(tx, parent, found)
        return _ingested(tx, parent, "updated" if old else "new")


def _file_named(context: Context, source: str) -> Path | None:
    """The file that a document's `source` names, if it is a path. A relative one starts at the project's root."""
    if context.caller.is_remote or "\0" in source:
        return None
    return real_path((context.workspace.root or context.settings.home) / source)


def located_file(path: str) -> Path:
    try:
        file = Path(path).expanduser().resolve()
        file.stat()
    except FileNotFoundError:
        raise InvalidInput(f"There is no file at {path}. Check `path`.") from None
    except (OSError, RuntimeError, ValueError) as error:  # RuntimeError: an unknown `~user`, or a loop of links
        raise InvalidInput(f"`path` cannot be used: {getattr(error, 'strerror', error)}") from None
    return file


def _digest(file: Path) -> str | None:
    """Of the whole file, where the checksum does not cover it."""
    try:
        formats.check_size(file)
        if file.stat().st_size <= _CHECKSUM_COVERS:
            return None
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}.") from error


def _with_digest(memory: Memory, digest: str | None) -> Memory:
    own = {key: value for key, value in (memory.metadata or {}).items() if key != document_chunks.FILE_DIGEST}
    return memory._replace(metadata=own | ({document_chunks.FILE_DIGEST: digest} if digest else {}) or None)


def _known_text(
    context: Context, file: Path, namespace: str, chunking: Chunking, found: str, digest: str | None
) -> str | None:
    """The text that was extracted before, if the file is as it was then."""
    with context.snapshot() as tx:
        old = from_source(tx, str(file), namespace)
        if (
            old is None
            or checksum_of(tx, old) != found
            or (old.metadata or {}).get(document_chunks.FILE_DIGEST) != digest
        ):
            return None
        # With another content type, it may have been stored without extraction.
        before = chunking_of(tx, old)
        return old.content if before and before.content_type == chunking.content_type else None


def _extracted(context: Context, file: Path) -> str:
    text, gaps = formats.extract(file, MAX_CONTENT)
    context.warnings.extend(f"{file} {gap}" for gap in gaps)
    return text


def _earlier(tx: Transaction, new: Memory) -> Memory | None:
    return from_source(tx, new.source, new.namespace) if new.source else None


def _revised(old: Memory, new: Memory, access_level: AccessLevel | None) -> Memory:
    """The earlier document with the new text, and with whatever else the call gave."""
    fields = ("content", "title", "document_type", "department", "author", "recall_when", "tags", "metadata")
    given = {name: value for name in fields if (value := getattr(new, name))}
    return changing.revised(old, given | {"access_level": access_level or old.access_level})


def _unchanged(context: Context, tx: Transaction, old: Memory, asked: Memory) -> IngestResult:
    kept, asked = _with_digest(old, None), _with_digest(asked, None)
    if ignored := [name for name in Memory._fields if getattr(asked, name) != getattr(kept, name)]:
        context.warn(f"The text is unchanged, so these were left as they are: {', '.join(ignored)}.")
    return {**_ingested(tx, old, "unchanged"), "skipped": True}


def _ingested(tx: Transaction, parent: Memory, status: Literal["new", "updated", "unchanged"]) -> IngestResult:
    ids = [chunk.id for chunk in memories.chunks(tx, parent)]
    return {"parent_id": parent.id, "chunk_count": len(ids), "chunk_ids": ids, "status": status}
