"""Exact listings of memories, without any ranking."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.finding import from_here
from memwell.operations.core.parameters import (
    AsOf,
    Name,
    NotesOnly,
    Offset,
    Tags,
    between,
    doc,
    end_of,
    only,
    top_level,
)
from memwell.operations.core.registry import Effect, Route, operation
from memwell.operations.core.results import MemoryRecord, Page, Reply, label_if_untitled, memory_record, page_record
from memwell.operations.writing.code_ties import Files, relative
from memwell.records import Filter, Memory, Scope
from memwell.retrieval.search import Options
from memwell.retrieval.ties import tied_to
from memwell.storage import candidates, memories
from memwell.storage.memories import SortKey, SortOrder
from memwell.trust.scores import age_days


class ManifestEntry(TypedDict):
    id: str
    title: str | None
    # Only without a title: the start of the text.
    label: NotRequired[str]
    scope: Scope
    namespace: str | None
    document_type: str | None
    tags: list[str]
    importance_score: float
    access_count: int
    updated_at: str
    age_days: int


class Manifest(Reply):
    entries: list[ManifestEntry]
    total: int
    has_more: bool


@operation(
    "memory_list",
    Effect.READ,
    tool_set="full",
    rest=Route("GET /api/memories", "list_memories", highest={"offset": 100_000}),
    command="list",
)
def browse(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    limit: Annotated[int, between(1, 100, 20)] = 20,
    offset: Offset = 0,
    sort_by: SortKey = "created_at",
    sort_order: SortOrder = "desc",
    as_of: AsOf | None = None,
    tags: Annotated[Tags, doc("All must be present")] | None = None,
    files: Annotated[Files, doc("Only those tied to one of these paths")] | None = None,
    pinned: Annotated[bool, doc("Only pinned ones")] = False,
    notes_only: NotesOnly = False,
) -> Page[MemoryRecord]:
    """Browse memories a page at a time, newest first by default. To find something, use memory_search."""
    wanted = Filter(scope, only(namespace), department or None, document_type or None, as_of=end_of(as_of))
    wanted = wanted._replace(tags=tuple(tags or ()), is_pinned=pinned or None)
    if notes_only:
        wanted = wanted._replace(top_level=True, unexpired_at=wanted.as_of or context.now())
    own = from_here(context, wanted, Options()) if files else Options()
    with context.read() as tx:
        if files:
            places = only(namespace) or own.own or candidates.namespaces(tx, candidates.corpus(tx, wanted))
            wanted = wanted._replace(among=tuple(tied_to(tx, places, relative(context, files), own.checkout)))
        items = memories.page(tx, wanted, limit, offset, sort_by, sort_order)
        return page_record([memory_record(memory) for memory in items], memories.count(tx, wanted), limit, offset)


@operation("memory_manifest", Effect.READ, tool_set="full")
def manifest(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    limit: Annotated[int, between(1, 1000, 500)] = 500,
    offset: Offset = 0,
) -> Manifest:
    """Get an index of what is stored: titles and tags without content, the most important first."""
    wanted = top_level(scope, namespace)._replace(department=department or None, document_type=document_type or None)
    with context.read() as tx:
        found, total = memories.page(tx, wanted, limit, offset, "importance_score"), memories.count(tx, wanted)
    entries = [_manifest_entry(memory, tx.now) for memory in found]
    return {"entries": entries, "total": total, "has_more": offset + len(entries) < total}


def _manifest_entry(memory: Memory, now: int) -> ManifestEntry:
    record = memory_record(memory)
    return {
        "id": record["id"],
        "title": record["title"],
        **label_if_untitled(memory),
        "scope": record["scope"],
        "namespace": record["namespace"],
        "document_type": record["document_type"],
        "tags": record["tags"],
        "importance_score": record["importance_score"],
        "access_count": record["access_count"],
        "updated_at": record["updated_at"],
        "age_days": age_days(memory, now),
    }
