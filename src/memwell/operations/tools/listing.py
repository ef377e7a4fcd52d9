"""Exact listings of memories, without any ranking."""

import re
from itertools import islice
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    AsOf,
    Name,
    Offset,
    Share,
    Tags,
    Time,
    between,
    doc,
    end_of,
    only,
    start_of,
    top_level,
)
from memwell.operations.core.registry import Effect, Route, operation
from memwell.operations.core.results import MemoryRecord, Page, Reply, compact_json, memory_record, page_record
from memwell.records import Filter, Memory, Scope
from memwell.storage import memories
from memwell.storage.filters import no_higher_than
from memwell.storage.memories import SortKey, SortOrder
from memwell.text.sanitize import sanitize
from memwell.trust.scores import age_days

DatasetFormat = Literal["pairs", "chatml", "alpaca"]


class ManifestEntry(TypedDict):
    id: str
    title: str | None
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


class Dataset(Reply):
    format: DatasetFormat
    count: int
    samples: list[dict[str, object]]
    jsonl: str


class Conditions(TypedDict, total=False):
    scope: Scope
    namespace: Name
    department: Name
    document_type: Name
    language: Name
    tags: Tags
    min_importance: Share
    created_after: Time
    created_before: Time


class Sort(TypedDict, total=False):
    by: Literal["created_at", "updated_at", "importance_score", "title"]
    order: SortOrder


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
) -> Page[MemoryRecord]:
    """Browse memories a page at a time, newest first by default. To find something, use memory_search."""
    wanted = Filter(scope, only(namespace), department or None, document_type or None, as_of=end_of(as_of))
    with context.read() as tx:
        items = memories.page(tx, wanted, limit, offset, sort_by, sort_order)
        return page_record([memory_record(memory) for memory in items], memories.count(tx, wanted), limit, offset)


@operation("memory_query_structured", Effect.READ, tool_set="full")
def query_structured(
    context: Context,
    *,
    filter: Conditions | None = None,
    sort: Sort | None = None,
    fields: Annotated[list[Name], Field(max_length=100), doc("Return only these keys")] | None = None,
    limit: Annotated[int, between(1, 500, 20)] = 20,
    offset: Offset = 0,
) -> Page[dict[str, object]]:
    """List the memories that meet exact conditions, such as all decisions with a tag since a date."""
    given, sort = filter or {}, sort or {}
    wanted = top_level(given.get("scope"), given.get("namespace"))._replace(
        department=given.get("department") or None,
        document_type=given.get("document_type") or None,
        language=given.get("language") or None,
        tags=tuple(given.get("tags", ())),
        min_importance=given.get("min_importance"),
        created_from=start_of(given.get("created_after")),
        created_to=end_of(given.get("created_before")),
    )
    with context.read() as tx:
        found = memories.page(tx, wanted, limit, offset, sort.get("by", "created_at"), sort.get("order", "desc"))
        total = memories.count(tx, wanted)
    items = [
        {name: value for name, value in memory_record(memory).items() if not fields or name in fields}
        for memory in found
    ]
    return page_record(items, total, limit, offset)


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
        "scope": record["scope"],
        "namespace": record["namespace"],
        "document_type": record["document_type"],
        "tags": record["tags"],
        "importance_score": record["importance_score"],
        "access_count": record["access_count"],
        "updated_at": record["updated_at"],
        "age_days": age_days(memory, now),
    }


@operation("memory_export_dataset", Effect.READ, tool_set="full")
def export_dataset(
    context: Context,
    *,
    format: DatasetFormat = "pairs",
    scope: Scope | None = None,
    namespace: Name | None = None,
    min_importance: Share | None = None,
    min_confidence: Share | None = None,
    limit: Annotated[int, between(1, 10_000, 1000)] = 1000,
) -> Dataset:
    """Turn lessons, decisions and insights into training pairs. It writes no file."""
    wanted = top_level(scope, namespace)._replace(min_importance=min_importance, min_confidence=min_confidence)
    with context.read() as tx, no_higher_than(tx, context.settings.dataset_ceiling):
        pairs = map(_pair, memories.learnings(tx, wanted, max(limit, 500)))
        samples = [_sample(format, *pair) for pair in islice((pair for pair in pairs if pair[0] != pair[1]), limit)]
    return {"format": format, "count": len(samples), "samples": samples, "jsonl": "\n".join(map(compact_json, samples))}


def _pair(memory: Memory) -> tuple[str, str]:
    # Once encoded as JSON, an escape character is plain text that the output filter no longer sees.
    answer = sanitize(memory.content).strip()
    sentence = re.split(r"(?<=[.!?])\s|[\r\n]", answer[:1_000], maxsplit=1)[0][:200]
    return sanitize(memory.title or sentence).strip(), answer


def _sample(format: DatasetFormat, prompt: str, answer: str) -> dict[str, object]:
    if format == "chatml":
        return {"messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]}
    if format == "alpaca":
        return {"instruction": prompt, "input": "", "output": answer}
    return {"prompt": prompt, "completion": answer}
