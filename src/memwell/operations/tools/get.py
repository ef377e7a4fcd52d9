"""Reading one memory, or one archived item, by its id."""

from typing import NotRequired

from memwell.errors import NotFound
from memwell.operations.archive_search.access import is_available
from memwell.operations.archive_search.opening import Opened, is_archive_id, open_item
from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import MemoryId
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    CodeLabels,
    LinkRecord,
    MemoryRecord,
    Reply,
    link_record,
    memory_record,
)
from memwell.operations.writing.code_ties import code_labeller
from memwell.storage import links, memories, versions
from memwell.storage.archive.database import ArchiveError

# In each direction. More would overflow what clients accept as one result.
_MOST_LINKS = 50


class MemoryWithLinks(Reply, CodeLabels):
    memory: MemoryRecord
    links: list[LinkRecord]
    backlinks: list[LinkRecord]
    # Who else has changed its tags, ties or other details since its author wrote it.
    edited_by: NotRequired[list[str]]
    links_truncated: NotRequired[bool]
    chunks: NotRequired[list[MemoryRecord]]


@operation("memory_get", Effect.READ, tool_set="core", rest="GET /api/memories/{id}", command="show")
def get(context: Context, id: MemoryId, *, include_chunks: bool = False, page: int = 0) -> MemoryWithLinks | Opened:
    """Read a memory in full, even if retired, or a commit or session by `page`."""
    try:
        return get_note(context, id, include_chunks=include_chunks)
    except NotFound:
        if not (is_available(context) or (context.caller.is_local_user and is_archive_id(id))):
            raise
    try:
        return open_item(context, id, page)
    except ArchiveError as error:
        if is_archive_id(id):
            raise
        raise NotFound(f"Memory not found. {error}") from error


@operation("get_note", Effect.READ)
def get_note(context: Context, id: MemoryId, *, include_chunks: bool = False) -> MemoryWithLinks:
    """Read one memory with its links, and never an archived item."""
    wait_for_links(context)
    with context.read() as tx:
        memory = memories.require(tx, id)
        outgoing, incoming = (links.at(tx, memory, end, _MOST_LINKS + 1) for end in ("source", "target"))
        result: MemoryWithLinks = {
            "memory": memory_record(memory),
            "links": [link_record(link) for link in outgoing[:_MOST_LINKS]],
            "backlinks": [link_record(link) for link in incoming[:_MOST_LINKS]],
        }
        if max(len(outgoing), len(incoming)) > _MOST_LINKS:
            result["links_truncated"] = True
        if memory.is_author_verified and (editors := versions.later_editors(tx, memory)):
            result["edited_by"] = editors
        if include_chunks:
            result["chunks"] = [memory_record(chunk) for chunk in memories.chunks(tx, memory)]
    context.usage.note_reads([memory], "get", tx.now)
    return {**result, **code_labeller(context)(memory)}
