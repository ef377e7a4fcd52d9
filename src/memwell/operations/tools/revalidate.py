"""Finding the memories whose sources have changed, and confirming them."""

from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    ExpectedVersion,
    MemoryId,
    Name,
    between,
    doc,
    top_level,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.upkeep.changed_code import with_changed_code
from memwell.operations.writing import changing
from memwell.operations.writing.code_ties import confirmed_code, has_code_moved
from memwell.records import Memory, Scope
from memwell.storage import links, memories


class StaleMemory(TypedDict):
    id: str
    title: str | None
    scope: Scope
    namespace: str | None
    # The files that have changed, if that is why it is listed.
    code_files: NotRequired[list[str]]


class Dependant(TypedDict):
    id: str
    relation: Literal["derived_from"]
    depth: int


class Revalidation(Reply):
    action: Literal["list", "preview", "confirm"]
    stale: NotRequired[list[StaleMemory]]
    blast_radius: NotRequired[list[Dependant]]
    count: NotRequired[int]
    confirmed: NotRequired[bool]


@operation("memory_revalidate", Effect.WRITE, tool_set="full")
def revalidate(
    context: Context,
    action: Literal["list", "preview", "confirm"] = "list",
    *,
    id: Annotated[MemoryId, doc("Required to preview or confirm")] | None = None,
    scope: Scope | None = None,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 500, 100)] = 100,
    expected_version: ExpectedVersion | None = None,
) -> Revalidation:
    """List memories whose sources or files have changed, preview what a change would flag, or confirm one."""
    if action == "list":
        with context.snapshot() as tx:
            wanted = top_level(scope, namespace)
            listed = {one.id: _listed(one) for one in memories.page(tx, wanted._replace(is_stale=True), limit)}
            for one, paths in with_changed_code(context, tx, wanted):
                listed[one.id] = {**_listed(one), "code_files": list(paths)}
        stale = list(listed.values())[:limit]
        return {"action": action, "stale": stale, "count": len(stale)}
    if id is None:
        raise InvalidInput(f"`id` is required to {action}.")
    if action == "confirm":
        return {"action": action, "confirmed": _confirm(context, id, expected_version)}
    with context.snapshot() as tx:
        hops = links.dependants(tx, memories.require(tx, id))
        dependants = memories.by_key(tx, list(hops))
    radius: list[Dependant] = [
        {"id": dependants[key].id, "relation": "derived_from", "depth": depth} for key, depth in hops.items()
    ]
    return {"action": action, "blast_radius": radius, "count": len(radius)}


def _listed(memory: Memory) -> StaleMemory:
    return {"id": memory.id, "title": memory.title, "scope": memory.scope, "namespace": memory.namespace or None}


def _confirm(context: Context, id: str, seen: int | None) -> bool:
    """Clear the stale flag and record the current code. Returns whether the memory was stale or its code changed."""
    with context.snapshot() as tx:
        memory = memories.require(tx, id)
    code_changed, code = has_code_moved(context, memory), confirmed_code(context, memory)
    with context.write() as tx:
        memory = memories.require(tx, memory.id)
        changes = {"is_stale": False, "code": code if code_changed else memory.code}
        changing.edit(context, tx, memory, changes, seen=seen)
    return memory.is_stale or code_changed
