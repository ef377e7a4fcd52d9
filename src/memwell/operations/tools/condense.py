"""Shortening a memory, and bringing back one that was shortened or retired."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import VersionConflict
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    Content,
    ExpectedVersion,
    FilledName,
    MemoryId,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    Reply,
)
from memwell.operations.writing import changing
from memwell.operations.writing.secrets import without_secrets
from memwell.records import Memory
from memwell.storage import memories, vault_files, writes
from memwell.storage.engine import Transaction


class CondenseResult(Reply):
    processed: int
    condensed: int
    skipped: int
    errors: list[str]


class RestoreResult(Reply):
    restored: bool
    message: str
    reinstated: NotRequired[bool]
    uncondensed: NotRequired[bool]


class Summary(TypedDict):
    id: FilledName
    summary: Content
    one_liner: NotRequired[Annotated[str, Field(max_length=200, description="At most 200 characters")]]
    expected_version: NotRequired[ExpectedVersion]


@operation("memory_condense", Effect.WRITE, tool_set="full")
def condense(
    context: Context,
    memories: Annotated[list[Summary], Field(min_length=1, max_length=50, description="1..50")],
    *,
    target_level: Literal["summary", "one_liner"] = "summary",
) -> CondenseResult:
    """Replace long memories with shorter text that you wrote. memory_restore brings the original back."""
    errors: list[str] = []
    texts = [_shorter_text(item, target_level) for item in memories]
    # Under a policy that blocks secrets, this fails before any of them is written.
    texts = without_secrets(context, texts)
    done = sum(_condense(context, item, text, target_level, errors) for item, text in zip(memories, texts, strict=True))
    return {"processed": len(memories), "condensed": done, "skipped": len(memories) - done, "errors": errors}


def _shorter_text(item: Summary, level: str) -> str:
    one_liner = item.get("one_liner", "").strip()
    return one_liner if one_liner and level == "one_liner" else item["summary"]


def _condense(context: Context, item: Summary, text: str, level: str, errors: list[str]) -> bool:
    id = item["id"]
    with context.snapshot() as tx:
        old = memories.find(tx, id)
    prepared = changing.prepare(context, old, _reworded(old, text)) if old and not old.parent_id else None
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
        try:
            changing.edit(context, tx, old, _reworded(old, text), seen=item.get("expected_version"), prepared=prepared)
        except VersionConflict as error:
            errors.append(str(error))
            return False
        writes.mark_condensed(tx, old, original, level)
    return True


@operation("memory_restore", Effect.WRITE, tool_set="core", dashboard="POST /memories/{id}/restore")
def restore(context: Context, id: MemoryId, *, expected_version: ExpectedVersion | None = None) -> RestoreResult:
    """Undo the forgetting, superseding or condensing of a memory."""
    with context.snapshot() as tx:
        memory = memories.find(tx, id)
        original = memory and memories.original(tx, memory)
    if memory is None:
        return {"restored": False, "message": "Memory not found"}
    prepared = changing.prepare(context, memory, _reworded(memory, original)) if original else None
    with context.write() as tx:
        memory = memories.require(tx, memory.id)
        changing.check_version(tx, memory, expected_version)
        if not memory.is_live and _has_lost_its_document(tx, memory):
            return {"restored": False, "message": f"This is an earlier chunk of {memory.parent_id}; restore that."}
        original = memories.original(tx, memory)
        if memory.is_live and not original:
            return {"restored": False, "message": "Nothing to restore: the memory is live and has its full text."}
        result: RestoreResult = {"restored": True, "message": "The memory is live, with its full text."}
        if not memory.is_live:
            memory = changing.reinstate(context, tx, memory)
            result["reinstated"] = True
        if original:
            changing.edit(context, tx, memory, _reworded(memory, original), seen=None, prepared=prepared)
            writes.mark_condensed(tx, memory, None, "full")
            result["uncondensed"] = True
    if memory.has_expired(tx.now):
        context.warn("It has expired, so searches still leave it out. Clear `expires_at` with memory_update.")
    return result


def _has_lost_its_document(tx: Transaction, memory: Memory) -> bool:
    parent = memory.parent_id and memories.with_id(tx, memory.parent_id)
    return isinstance(parent, Memory) and (not parent.is_live or memory.superseded_at is not None)


def _reworded(memory: Memory, text: str) -> dict[str, str]:
    """The same fact in other words ages as it did before."""
    return {"content": text, "volatility": memory.volatility}
