"""Retiring memories, and erasing them for good."""

from typing import Annotated

from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations import changing
from memwell.operations.context import Context
from memwell.operations.erasure import Erasure, warn_of_own_note
from memwell.operations.parameters import ExpectedVersion, FilledName, MemoryId, Time, doc, only, start_of
from memwell.operations.registry import Effect, operation
from memwell.operations.results import Result, memory_record, version_records
from memwell.records import Filter, Scope
from memwell.storage import memories, versions
from memwell.storage.filters import ANY_STATE

_ERASED_AT_ONCE = 500
_VERSIONS_IN_COPY = 100


@operation("memory_forget", Effect.DESTRUCTIVE)
def forget(
    context: Context,
    id: MemoryId,
    *,
    hard: Annotated[bool, doc("Erase it and its history for good")] = False,
    expected_version: ExpectedVersion | None = None,
) -> Result:
    """Retire a wrong or unwanted memory. Searches stop finding it; memory_restore undoes that.

    Use `hard` only for text that must not be kept, such as a secret. It returns a last copy.
    """
    copy: Result = {}
    with Erasure(context) as erasure, context.write() as tx:
        memory = memories.find_or_refuse(tx, id)
        if memory is None:
            context.warn("Nothing was forgotten: no memory has this id.")
        elif hard:
            changing.check_version(tx, memory, expected_version)
            earlier = version_records(versions.visible(tx, memory), _VERSIONS_IN_COPY)
            copy = {"export": memory_record(memory), "versions": earlier}
            if left_out := versions.count(tx, memory) - len(earlier):
                context.warn(f"The last copy has only the newest versions; {left_out} older ones are not in it.")
            erasure.erase(tx, memory)
        elif memory.is_live:
            changing.retire(context, tx, memory, seen=expected_version)
            warn_of_own_note(context, tx, memory)
        elif memory.parent_id and memory.superseded_at is not None:
            context.warn(
                f"Nothing was forgotten. This is an earlier chunk of {memory.parent_id}, which has been cut anew, "
                "so its text may be live under another id. Search for it again, or edit the document."
            )
        else:
            context.warn("This memory was retired already.")
    return {
        "forgotten": memory is not None and (hard or memory.is_live),
        "mode": "hard" if hard else "soft",
        "recoverable": memory is not None and not hard,
    } | copy


# Elsewhere an empty name means "any". Here that would erase more than was meant, so it is refused.
class DeleteFilter(TypedDict, total=False):
    scope: Scope
    namespace: FilledName
    department: FilledName
    document_type: FilledName
    before_date: Annotated[Time, doc("Created before this ISO date or instant")]
    expired_only: bool


@operation("memory_delete", Effect.DESTRUCTIVE)
def delete(context: Context, id: MemoryId | None = None, *, filter: DeleteFilter | None = None) -> Result:
    """Erase memories for good, with their history: one by `id`, or all that meet every part of `filter`.

    This cannot be undone. For a fact that is merely outdated, use memory_forget.
    """
    if id is None and filter is None:
        raise InvalidInput("Give `id` or `filter`.")
    deleted = _delete_one(context, id) if id else _delete_matching(context, filter or {})
    if not deleted:
        context.warn("Nothing was deleted: no memory matched.")
    return {"deleted": deleted}


def _delete_one(context: Context, id: str) -> int:
    with Erasure(context) as erasure, context.write() as tx:
        memory = memories.find_or_refuse(tx, id)
        if memory:
            erasure.erase(tx, memory)
    return 1 if memory else 0


def _delete_matching(context: Context, filter: DeleteFilter) -> int:
    before = start_of(filter.get("before_date"))
    wanted = ANY_STATE._replace(
        scope=filter.get("scope"),
        namespaces=only(filter.get("namespace")),
        department=filter.get("department"),
        document_type=filter.get("document_type"),
        created_to=None if before is None else before - 1,
        expired_at=context.now() if filter.get("expired_only") else None,
    )
    if wanted == ANY_STATE:
        context.warn("A filter without a condition matches nothing.")
        return 0
    return _erase_all(context, wanted._replace(top_level=True))


def _erase_all(context: Context, wanted: Filter) -> int:
    with context.snapshot() as tx:
        keys = memories.keys(tx, wanted)
    deleted = 0
    with Erasure(context) as erasure:
        # In batches, so that other writers get their turn.
        for start in range(0, len(keys), _ERASED_AT_ONCE):
            with context.write() as tx:
                for memory in memories.by_key(tx, keys[start : start + _ERASED_AT_ONCE], wanted).values():
                    erasure.erase(tx, memory)
                    deleted += 1
    return deleted
