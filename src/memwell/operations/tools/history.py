"""Reading a memory's past, and bringing it back."""

from collections import Counter
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    ExpectedVersion,
    MemoryId,
    Name,
    Offset,
    between,
    doc,
)
from memwell.operations.core.registry import Effect, Route, operation
from memwell.operations.core.results import (
    FieldChange,
    MemoryRecord,
    Reply,
    VersionRecord,
    field_changes,
    memory_record,
    version_records,
)
from memwell.operations.tools.update import Edit
from memwell.operations.writing import changing
from memwell.records import ACCESS_LEVELS, EDITABLE, Memory, changed_fields
from memwell.storage import memories
from memwell.storage import versions as past
from memwell.storage.engine import Transaction
from memwell.text.diffs import Change, diff_lines

VersionNumber = Annotated[int, Field(ge=1, le=2**31 - 1)]


class NextPage(TypedDict, total=False):
    """These are there only if the answer goes on."""

    has_more: bool
    next_offset: int
    total: int


class VersionList(Reply, NextPage):
    current_version: int
    history: list[VersionRecord]


class Timeline(TypedDict):
    created_at: str
    updated_at: str
    valid_from: str
    valid_to: str | None
    tx_expired: None
    superseded_at: str | None
    version: int


class History(Reply, NextPage):
    memory_id: str
    exists: bool
    timeline: NotRequired[Timeline]
    versions: NotRequired[list[VersionRecord]]


class DiffLine(TypedDict):
    type: Change
    line: str


class DiffSummary(TypedDict):
    added: int
    removed: int
    unchanged: int


_ComparedVersions = TypedDict("_ComparedVersions", {"from": int, "to": int})


class VersionDiff(Reply, NextPage, _ComparedVersions):
    memory_id: str
    diff: list[DiffLine]
    summary: DiffSummary
    fields: dict[str, FieldChange]
    error: NotRequired[str]


class VersionRestoreResult(Reply):
    restored: bool
    restored_from_version: NotRequired[int]
    memory: NotRequired[MemoryRecord]
    reason: NotRequired[str]


@operation(
    "memory_versions",
    Effect.READ,
    tool_set="full",
    rest=Route("GET /api/memories/{id}/versions", defaults={"limit": 50}, highest={"limit": 200}),
)
def versions(
    context: Context, id: MemoryId, *, limit: Annotated[int, between(1, 50, 10)] = 10, offset: Offset = 0
) -> VersionList:
    """List the earlier states of an edited memory, newest first. `next_offset` leads to the next page."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        if memory is None:
            return {"current_version": 0, "history": []}
        earlier, paging = _page(tx, memory, limit, offset)
    result: VersionList = {"current_version": memory.version, "history": earlier}
    return {**result, **paging}


@operation("memory_history", Effect.READ, tool_set="full")
def history(
    context: Context, id: MemoryId, *, limit: Annotated[int, between(1, 200, 100)] = 100, offset: Offset = 0
) -> History:
    """Show when a memory was created, edited and retired, with its earlier versions a page at a time."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        if memory is None:
            return {"memory_id": id, "exists": False}
        earlier, paging = _page(tx, memory, limit, offset)
    record = memory_record(memory)
    timeline: Timeline = {
        "created_at": record["created_at"],
        "updated_at": record["updated_at"],
        "valid_from": record["valid_from"],
        "valid_to": record["valid_to"],
        "tx_expired": None,
        "superseded_at": record["superseded_at"],
        "version": memory.version,
    }
    result: History = {"memory_id": memory.id, "exists": True, "timeline": timeline, "versions": earlier}
    return {**result, **paging}


def _page(tx: Transaction, memory: Memory, limit: int, offset: int) -> tuple[list[VersionRecord], NextPage]:
    records = version_records(past.visible(tx, memory, offset), limit)
    return records, _next_page(offset + len(records), past.count(tx, memory))


def _next_page(end: int, total: int) -> NextPage:
    return {"has_more": True, "next_offset": end, "total": total} if end < total else {}


@operation(
    "memory_version_diff",
    Effect.READ,
    tool_set="full",
    dashboard=Route("GET /memories/{id}/diff", defaults={"limit": 2_000_000}, highest={"limit": 2_000_000}),
)
def version_diff(
    context: Context,
    id: MemoryId,
    *,
    from_: VersionNumber,
    to: Annotated[VersionNumber, doc("Default: the current one")] | None = None,
    limit: Annotated[int, between(1, 20_000, 5_000, "Lines")] = 5_000,
    offset: Offset = 0,
) -> VersionDiff:
    """Compare two versions of a memory: its content line by line, and in `fields` whatever else differs."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        to = to or (memory.version if memory else 0)
        before, after = (memory and past.visible_numbered(tx, memory, number) for number in (from_, to))
    lines, fields = [], {}
    if before and after:
        lines = diff_lines(before.content, after.content)
        fields = field_changes(before, after._replace(content=before.content))
    counts = Counter(change for change, _ in lines)
    result: VersionDiff = {
        "memory_id": memory.id if memory else id,
        "from": from_,
        "to": to,
        "diff": [{"type": change, "line": line} for change, line in lines[offset : offset + limit]],
        "summary": {"added": counts["add"], "removed": counts["del"], "unchanged": counts["ctx"]},
        "fields": fields,
    }
    result = {**result, **_next_page(offset + limit, len(lines))}
    if not lines:
        result["error"] = "Version not found" if memory else "Memory not found"
    return result


@operation("memory_version_restore", Effect.DESTRUCTIVE, tool_set="full", dashboard="POST /memories/{id}/revert")
def version_restore(
    context: Context,
    id: MemoryId,
    *,
    version: VersionNumber,
    changed_by: Name | None = None,
    expected_version: ExpectedVersion | None = None,
) -> VersionRestoreResult:
    """Bring back an earlier version, with all its fields, as a new edit. The present state is kept as a version."""
    with context.snapshot() as tx:
        old = memories.require(tx, id)
        changing.check_version(tx, old, expected_version)
        then = past.visible_numbered(tx, old, version)
        fields = ("content", "title", "metadata") if past.is_partial(tx, old, version) else EDITABLE
    if then is None:
        return {"restored": False, "reason": f"There is no version {version}; the versions are 1 to {old.version}."}
    then = _placed_like(context, then, old)
    edit = Edit.of(context, old, {name: getattr(then, name) for name in fields})
    editor = changing.editor_named(context, changed_by) or f"restore-v{version}"
    with context.write() as tx:
        memory = edit.apply(context, tx, memories.require(tx, old.id), expected_version, editor)
    return {"restored": True, "restored_from_version": version, "memory": memory_record(memory)}


def _placed_like(context: Context, then: Memory, now: Memory) -> Memory:
    """Going back to an earlier version never shows a memory to more people, or to another project."""
    level = max(then.access_level, now.access_level, key=ACCESS_LEVELS.index)
    placed = then._replace(scope=now.scope, namespace=now.namespace, access_level=level)
    if kept := changed_fields(then, placed):
        context.warn(f"These decide who sees the memory, and stay as they are now: {', '.join(kept)}.")
    return placed
