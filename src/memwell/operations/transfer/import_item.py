"""Storing one item of an import with all that belongs to it. The tool and the command both do it here."""

import uuid
from collections.abc import Iterator
from pathlib import PurePath
from typing import Annotated, Any, NamedTuple, NotRequired

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Name
from memwell.operations.core.registry import problems
from memwell.operations.core.results import compact_json
from memwell.operations.transfer.item_details import DETAILS, read_details, text_digest
from memwell.operations.transfer.item_fields import new_memory, read_item
from memwell.operations.writing import changing, document_chunks, promoted_lessons, undo
from memwell.records import EVERYTHING, Memory, Scope
from memwell.storage import core_memory, entities, export_rows, imported_rows, memories, writes
from memwell.storage import documents as stored_documents
from memwell.storage.documents import Chunking
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared
from memwell.text.chunks import content_type_of
from memwell.text.entries import Entry
from memwell.text.sanitize import sanitize_all

_TENANT_IDS = uuid.UUID("d3a1f7c4-90e2-4b68-a5d1-7c2e8f6b3a09")
_OVERWRITTEN = (
    "content",
    "title",
    "tags",
    "recall_when",
    "metadata",
    "expires_at",
    "importance_score",
    "confidence_score",
    "files",
    "trigger",
)
_FLAGS = ("importance_is_fixed", "is_muted")
# Details that are fields of a memory. Inserting a row overwrites those of _SET_AFTER, so they are set afterwards.
_SET_BEFORE = (*_FLAGS, "version", "stability", "is_stale", "is_author_verified", "code")
_SET_AFTER = ("asserted_at", "first_importance")
# These details describe the exported text, so they are dropped if it was edited.
_TEXT_DETAILS = ("chunks", "original", "signature", "file_digest")


class ImportItem(NamedTuple):
    """An item that has been read and found valid."""

    memory: Memory
    # The fields of the memory that the item gave, and the names of its times that cannot be read.
    fields: dict[str, Any]
    unreadable: list[str]
    details: dict[str, Any]
    entry: Entry
    chunks: list["ImportItem"]


def read(item: dict[str, Any], *, has_local_times: bool = False, is_chunk: bool = False) -> ImportItem:
    details = read_details(item)
    record = {name: value for name, value in item.items() if name != DETAILS}
    fields, unreadable = read_item(record, has_local_times=has_local_times)
    memory = new_memory(fields)._replace(**{name: details[name] for name in _SET_BEFORE if name in details})
    memory = memory._replace(is_pinned=item.get("pinned") is True)
    if "text_digest" in details and details["text_digest"] != text_digest(memory.content):
        details = {name: value for name, value in details.items() if name not in _TEXT_DETAILS}
    if "file_digest" in details:
        memory = memory._replace(
            metadata=(memory.metadata or {}) | {document_chunks.FILE_DIGEST: details["file_digest"]}
        )
    chunks = [] if is_chunk else [read(record | chunk, is_chunk=True) for chunk in details.get("chunks", ())]
    return ImportItem(memory, fields, unreadable, details, Entry.of(memory), chunks)


def put(
    context: Context, tx: Transaction, old: Memory | None, new: Memory, arrival: ImportItem, *, keep_holds: bool
) -> Memory:
    """Add `new`, which is the arrival's memory in its place, or edit `old` by the fields that the item gave."""
    if old is None:
        stored = _add(context, tx, new, arrival, keep_holds)
    else:
        changes = {name: arrival.fields[name] for name in _OVERWRITTEN if name in arrival.fields}
        if "metadata" in changes:
            changes["metadata"] = new.metadata
        changes |= {name: arrival.details[name] for name in _FLAGS if name in arrival.details}
        prepared = Prepared(arrival.memory, arrival.entry)
        stored = changing.edit(
            context, tx, old, changes, seen=None, editor="import", prepared=prepared, is_from_outside=True
        )
    _put_related_rows(tx, stored, arrival)
    return stored


def settle_holds(context: Context, tx: Transaction, stored: Memory, arrival: ImportItem, *, keep_holds: bool) -> int:
    """Set the holds that the item asks for, if the importer has agreed. Returns how many are not set.

    It also serves a memory that came in earlier, so that an import can be repeated for its holds alone.
    """
    pairs = [(stored, arrival)]
    if any(chunk.details.get("hold") for chunk in arrival.chunks):
        pairs += zip(memories.chunks(tx, stored), arrival.chunks, strict=False)
    missing = 0
    for memory, source in pairs:
        if memory.hold or not memory.is_live or not source.details.get("hold"):
            continue
        if keep_holds and _held_for(memory) == _held_for(source.memory):
            changing.edit(context, tx, memory, {"hold": True}, seen=None, editor="import")
        elif not keep_holds:
            missing += 1
    return missing


def _held_for(memory: Memory) -> tuple[object, ...]:
    return memory.title, memory.content, memory.files, memory.trigger


def _add(context: Context, tx: Transaction, new: Memory, arrival: ImportItem, keep_holds: bool) -> Memory:
    details = arrival.details
    chunking = None if new.parent_id else _chunking(arrival)
    new = new._replace(hold=keep_holds and details.get("hold", False))
    stored = writes.insert(tx, new, Prepared(arrival.memory, arrival.entry), searchable=chunking is None)
    if later := {name: details[name] for name in _SET_AFTER if name in details}:
        stored = changing.edit(context, tx, stored, later, seen=None)
    # A tenant could learn from a taken number that others have memories.
    if "number" in details and tx.view == EVERYTHING:
        export_rows.renumber(tx, stored, details["number"])
    if chunking:
        _add_chunks(context, tx, stored, arrival, chunking, keep_holds)
    return stored


def _chunking(arrival: ImportItem) -> Chunking | None:
    if given := arrival.details.get("document"):
        return Chunking(given["content_type"], given["chunk_size"], given["chunk_overlap"])
    # Older exports do not say how a document was cut, so it is cut as `ingest` would.
    if arrival.memory.provenance == "ingest" and not arrival.details:
        return Chunking(content_type_of(PurePath(arrival.memory.source or "").suffix), 512, 50)
    return None


def _add_chunks(
    context: Context, tx: Transaction, parent: Memory, arrival: ImportItem, chunking: Chunking, keep_holds: bool
) -> None:
    if arrival.chunks:
        stored_documents.save(tx, parent, chunking)
    else:
        document_chunks.replace_chunks(tx, parent, chunking)
    for number, source in enumerate(arrival.chunks):
        id = within_tenant(tx, source.memory).id
        chunk = document_chunks.located(source.memory, source.details.get("location"))._replace(
            id=str(uuid.uuid4()) if memories.is_taken(tx, id) else id,
            parent_id=parent.id,
            chunk_index=number,
            scope=parent.scope,
            namespace=parent.namespace,
            access_level=parent.access_level,
            valid_to=tx.now if source.details.get("is_forgotten") else None,
        )
        _put_related_rows(tx, _add(context, tx, chunk, source, keep_holds), source)
    given = arrival.details.get("document", {})
    if "source" in given:
        stored_documents.set_source(tx, parent.key, given["source"])
    if arrival.chunks:
        stored_documents.set_checksum(tx, parent, given.get("checksum"))


def _put_related_rows(tx: Transaction, stored: Memory, arrival: ImportItem) -> None:
    details = dict(arrival.details)
    if _origin(stored) != _origin(arrival.memory):
        # The signature covers the id, place, agent and time. With one of them changed, it would report tampering.
        details.pop("signature", None)
    if tx.principal and stored.author != tx.principal.name:
        # Restoring it would put the importer's text under someone else's name.
        details.pop("original", None)
    export_rows.restore(tx, stored, details)
    if "entities" in details:
        # This puts the declared entities first among those of the memory.
        entities.declare(tx, stored, [])
    for source, target, values in _pairs(tx, stored, details.get("links", []), "source", "target"):
        imported_rows.insert_if_new(tx, "links", source=source.key, target=target.key, **values)
    for older, newer, values in _pairs(tx, stored, details.get("conflicts", []), "older", "newer"):
        export_rows.put_back_conflict(tx, older, newer, values)


def _origin(memory: Memory) -> tuple[object, ...]:
    return memory.id, memory.partition, memory.agent_id, memory.created_at


def _pairs(
    tx: Transaction, stored: Memory, rows: list[dict[str, Any]], first: str, second: str
) -> Iterator[tuple[Memory, Memory, dict[str, Any]]]:
    """The rows whose other memory is here. Both memories list a row, so it comes in with the later of the two."""
    for row in rows:
        id = row.get(first) or row.get(second)
        other = memories.with_id(tx, within_tenant(tx, Memory(id, "")).id) if id else None
        if other and other.key != stored.key:
            values = {name: value for name, value in row.items() if name not in (first, second)}
            yield (other, stored, values) if first in row else (stored, other, values)


def within_tenant(tx: Transaction, memory: Memory) -> Memory:
    """A tenant's import goes to its namespace. An id that it cannot see is replaced, whether it is taken or not."""
    if tx.view.namespaces is None:
        return memory
    namespace, id = tx.view.namespaces[0], memory.id
    while not memories.with_id(tx, id):
        id = str(uuid.uuid5(_TENANT_IDS, compact_json([namespace, id])))
        if not memories.is_taken(tx, id):
            break
    return memory._replace(id=id, namespace=namespace)


class _Block(TypedDict):
    scope: Scope
    namespace: NotRequired[Name | None]
    content: Annotated[str, Field(max_length=100_000)]
    char_limit: NotRequired[Annotated[int, Field(ge=1, le=100_000)]]


def put_core_memory(tx: Transaction, item: object) -> bool:
    """Add the lines that the block here lacks, and tell whether there were any.

    Core memory has no history, so an import never removes a line of it.
    """
    try:
        given = TypeAdapter(_Block).validate_python(sanitize_all(item))
    except ValidationError as error:
        raise InvalidInput(". ".join(problems(error))) from None
    namespace = tx.view.namespaces[0] if tx.view.namespaces else given.get("namespace") or ""
    old = core_memory.block(tx, given["scope"], namespace)
    if old.content:
        # Lessons outside their markers would never be withdrawn. Upkeep promotes them again.
        lines, known = promoted_lessons.without_lessons(given["content"]).splitlines(), old.content.splitlines()
        new = old._replace(content="\n".join([old.content, *(line for line in lines if line and line not in known)]))
    else:
        new = old._replace(content=given["content"], char_limit=given.get("char_limit", old.char_limit))
    if new.content == old.content:
        return False
    if len(new.content) > new.char_limit:
        owner = f" of {namespace}" if namespace else ""
        raise InvalidInput(
            f"The {old.scope} core memory{owner} would have {len(new.content):,} "
            f"characters, and holds {new.char_limit:,}. Shorten it here or in the export, and import again"
        )
    core_memory.save(tx, new)
    added = {"scope": new.scope, "namespace": namespace, "length": len(old.content), "digest": text_digest(new.content)}
    undo.add_step(tx, "imported core memory", None, added)
    return True


@undo.undoes("imported core memory")
def _remove_added_lines(context: Context, tx: Transaction, memory: Memory | None, added: dict[str, Any]) -> None:
    block = core_memory.block(tx, added["scope"], added["namespace"])
    if text_digest(block.content) == added["digest"]:
        core_memory.save(tx, block._replace(content=block.content[: added["length"]]))
    else:
        context.warn("Core memory has changed since the import, so the lines that came with it stay.")
