"""Reading a memory's past, and bringing it back."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memwell.operations import documents
from memwell.operations.context import Context
from memwell.operations.editing import prepare_edit, revised
from memwell.operations.mirroring import pass_on_edit
from memwell.operations.parameters import Content, FilledName, MemoryId, Name, between, doc
from memwell.operations.registry import Effect, operation
from memwell.operations.results import Result, memory_record, version_record
from memwell.operations.secrets import without_secrets
from memwell.records import Memory
from memwell.storage import conflicts, links, memories, vault_files, writes
from memwell.storage.engine import Transaction
from memwell.text.diffs import diff_lines

VersionNumber = Annotated[int, Field(ge=1, le=2**31 - 1)]

_TIMELINE = ("created_at", "updated_at", "valid_from", "valid_to", "tx_expired", "superseded_at", "version")


@operation("memory_versions", Effect.READ)
def versions(context: Context, id: MemoryId, *, limit: Annotated[int, between(1, 50, 10)] = 10) -> Result:
    """List the earlier states of an edited memory, newest first."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        if memory is None:
            return {"current_version": 0, "history": []}
        earlier = [version_record(memory, version) for version in memories.versions(tx, memory, limit)]
    return {"current_version": memory.version, "history": earlier}


@operation("memory_history", Effect.READ)
def history(context: Context, id: MemoryId) -> Result:
    """Show when a memory was created, edited and retired, with all its earlier versions."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        if memory is None:
            return {"memory_id": id, "exists": False}
        record = memory_record(memory)
        return {
            "memory_id": memory.id,
            "exists": True,
            "timeline": {name: record.get(name) for name in _TIMELINE},
            "versions": [version_record(memory, version) for version in memories.versions(tx, memory)],
        }


@operation("memory_version_diff", Effect.READ)
def version_diff(
    context: Context,
    id: MemoryId,
    *,
    from_: VersionNumber,
    to: Annotated[VersionNumber, doc("Default: the current one")] | None = None,
) -> Result:
    """Compare two versions of a memory's content, line by line."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        to = to or (memory.version if memory else 0)
        before, after = (memory and memories.content_at(tx, memory, number) for number in (from_, to))
    lines = diff_lines(before, after) if before and after else []
    counts = Counter(change for change, _ in lines)
    return {
        "memory_id": memory.id if memory else id,
        "from": from_,
        "to": to,
        "diff": [{"type": change, "line": line} for change, line in lines],
        "summary": {"added": counts["add"], "removed": counts["del"], "unchanged": counts["ctx"]},
    } | ({} if lines else {"error": "Version not found" if memory else "Memory not found"})


@operation("memory_version_restore", Effect.DESTRUCTIVE)
def version_restore(
    context: Context, id: MemoryId, *, version: VersionNumber, changed_by: Name | None = None
) -> Result:
    """Bring back the content of an earlier version, as a new edit. The present content is kept as a version."""
    with context.snapshot() as tx:
        old = memories.require(tx, id)
        content = memories.content_at(tx, old, version)
    if content is None:
        return {"restored": False, "reason": f"There is no version {version}; the versions are 1 to {old.version}."}
    changed_by = without_secrets(context, changed_by) or f"restore-v{version}"
    prepared = prepare_edit(context, old, old._replace(content=content))
    with context.write() as tx:
        old = memories.require(tx, old.id)
        memory = documents.edit(tx, old, revised(old, {"content": content}), prepared, changed_by)
    pass_on_edit(context, memory)
    return {"restored": True, "restored_from_version": version, "memory": memory_record(memory)}


class Summary(TypedDict):
    id: FilledName
    summary: Content
    one_liner: NotRequired[Annotated[str, Field(max_length=200, description="At most 200 characters")]]


@operation("memory_condense", Effect.WRITE)
def condense(
    context: Context,
    memories: Annotated[list[Summary], Field(min_length=1, max_length=50, description="1..50")],
    *,
    target_level: Literal["summary", "one_liner"] = "summary",
) -> Result:
    """Replace long memories with shorter text that you wrote. memory_restore brings the original back."""
    errors: list[str] = []
    texts = [
        (target_level == "one_liner" and item.get("one_liner", "").strip()) or item["summary"] for item in memories
    ]
    # Under a policy that blocks secrets, this fails before any of them is written.
    texts = without_secrets(context, texts)
    done = sum(
        _condense(context, item["id"], text, target_level, errors) for item, text in zip(memories, texts, strict=True)
    )
    return {"processed": len(memories), "condensed": done, "skipped": len(memories) - done, "errors": errors}


def _condense(context: Context, id: str, text: str, level: str, errors: list[str]) -> bool:
    with context.snapshot() as tx:
        old = memories.find(tx, id)
    prepared = old and not old.parent_id and prepare_edit(context, old, old._replace(content=text))
    with context.write() as tx:
        old = old and memories.with_id(tx, old.id)
        if old is None:
            errors.append(f"Memory not found: {id}")
        elif note := vault_files.own_note(tx, old):
            errors.append(f"{id} is your own note {note.path}, which is never condensed.")
            return False
        if old is None or old.parent_id or old.content == text:
            return False
        original = memories.original(tx, old) or old.content
        documents.edit(tx, old, old._replace(content=text), prepared or None)
        writes.mark_condensed(tx, old, original, level)
    return True


@operation("memory_restore", Effect.WRITE)
def restore(context: Context, id: MemoryId) -> Result:
    """Undo forgetting, superseding or condensing: the memory is live again, with its full text."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        original = memory and memories.original(tx, memory)
    if memory is None:
        return {"restored": False, "message": "Memory not found"}
    prepared = prepare_edit(context, memory, memory._replace(content=original)) if original else None
    with context.write() as tx:
        memory = memories.require(tx, memory.id)
        if not memory.is_live and _has_lost_its_document(tx, memory):
            return {"restored": False, "message": f"This is an earlier chunk of {memory.parent_id}; restore that."}
        done = {"reinstated": not memory.is_live, "uncondensed": bool(original := memories.original(tx, memory))}
        if not memory.is_live:
            memory = writes.reinstate(tx, memory)
            _reopen_conflicts(context, tx, memory)
        if original:
            documents.edit(tx, memory, memory._replace(content=original), prepared)
            writes.mark_condensed(tx, memory, None, "full")
    if not any(done.values()):
        return {"restored": False, "message": "Nothing to restore: the memory is live and has its full text."}
    if memory.expires_at is not None and memory.expires_at <= tx.now:
        context.warn("It has expired, so searches still leave it out. Clear `expires_at` with memory_update.")
    return {"restored": True, "message": "The memory is live, with its full text."} | {
        name: True for name, is_done in done.items() if is_done
    }


def _has_lost_its_document(tx: Transaction, memory: Memory) -> bool:
    parent = memory.parent_id and memories.with_id(tx, memory.parent_id)
    return isinstance(parent, Memory) and (not parent.is_live or memory.superseded_at is not None)


def _reopen_conflicts(context: Context, tx: Transaction, memory: Memory) -> None:
    """What replaced the memory, or was replaced by it, may be live as well. Someone has to say which holds."""
    pairs = [(memory, successor) for successor in _live_along_supersedes(tx, memory, "target")]
    pairs += [(predecessor, memory) for predecessor in _live_along_supersedes(tx, memory, "source")]
    for older, newer in pairs:
        if not conflicts.keeps_apart(tx, older, newer):
            conflicts.save(tx, older, newer, "contradicted", "A superseded memory was restored.")
            context.warn(f"{newer.id} had replaced {older.id}. Both are live, so the two are now in conflict.")


def _live_along_supersedes(tx: Transaction, memory: Memory, end: links.End) -> Iterator[Memory]:
    """The nearest live memories in one direction, past those that are retired."""
    seen, chain = {memory.id}, [memory]
    for retired in chain:
        for link in links.at(tx, retired, end):
            id = link.source_id if end == "target" else link.target_id
            if link.relation == "supersedes" and id not in seen:
                seen.add(id)
                other = memories.require(tx, id)
                if other.is_live:
                    yield other
                else:
                    chain.append(other)
