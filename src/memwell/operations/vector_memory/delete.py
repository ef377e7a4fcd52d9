"""Erasing one memory, or the least used of the old ones."""

from typing import Annotated, NotRequired

from memwell.errors import StorageError
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import doc
from memwell.operations.core.registry import Effect
from memwell.operations.core.results import Reply
from memwell.operations.tools.forget import Erasure
from memwell.operations.vector_memory import shared
from memwell.operations.vector_memory.get import numbered
from memwell.operations.vector_memory.shared import Refusal, tool
from memwell.storage import integer_ids
from memwell.storage.filters import ANY_STATE
from memwell.text.times import DAY

_LEAST_KEPT = 100
# One transaction erases at most this many, so that other writers get their turn.
_ERASED_AT_ONCE = 500


class Deletion(Reply):
    memory_id: int
    message: str


class Cleanup(Reply):
    deleted_count: int
    remaining_count: NotRequired[int]
    message: str


@tool("delete_by_memory_id", Effect.DESTRUCTIVE, failure="Deletion failed")
def delete(context: Context, memory_id: int) -> Deletion:
    """Erase a memory for good. Its id is never used again."""
    with Erasure(context) as erasure, context.write() as tx:
        erasure.erase(tx, numbered(tx, memory_id, ANY_STATE))
    return {"memory_id": memory_id, "message": "Deleted."}


@tool("clear_old_memories", Effect.DESTRUCTIVE, failure="Cleanup failed")
def clear_old(
    context: Context,
    days_old: Annotated[int, doc("Only memories older than this may go; at least 1")] = 30,
    max_to_keep: Annotated[int, doc("Stop when this many are left; at least 100")] = 1000,
) -> Cleanup:
    """Erase old memories for good, the least used first, until the store is down to `max_to_keep`."""
    if days_old < 1:
        raise Refusal("Invalid parameter", "`days_old` must be 1 or more. Nothing was deleted.")
    if max_to_keep < _LEAST_KEPT:
        message = f"`max_to_keep` must be {_LEAST_KEPT} or more. Nothing was deleted."
        raise Refusal("Security validation failed", message)
    holding, before = shared.holding(context), max(-integer_ids.LARGEST, context.now() - days_old * DAY)
    context.store.usage.flush(wait=True)
    deleted = 0
    with Erasure(context) as erasure:
        while True:
            try:
                # Counted anew under each lock, since another process may be deleting too.
                with context.write() as tx:
                    held = integer_ids.count(tx, holding)
                    batch = integer_ids.least_used(
                        tx, holding, before, min(_ERASED_AT_ONCE, max(0, held - max_to_keep))
                    )
                    for memory in batch:
                        erasure.erase(tx, memory)
            except StorageError as error:
                raise StorageError(f"{error} Memories deleted before that: {deleted}.") from error
            deleted += len(batch)
            if len(batch) < _ERASED_AT_ONCE:
                break
    if not deleted:
        why = f"No memory is older than {days_old} days. Give a lower `days_old`."
        if held <= max_to_keep:
            why = f"There are {held} memories, and `max_to_keep` is {max_to_keep}. To make room, give a lower one."
        return {"deleted_count": 0, "message": f"Nothing was deleted. {why}"}
    return {"deleted_count": deleted, "remaining_count": held - len(batch), "message": f"Deleted {deleted}."}
