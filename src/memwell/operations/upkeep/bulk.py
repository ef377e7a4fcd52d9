"""Changing many memories at once: all of them or none, as one action that can be undone."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from memwell.errors import InvalidInput, NotFound, VersionConflict
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import MAX_TAGS, FilledName, Name, Tags, doc
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.writing import changing, moving, undo
from memwell.operations.writing.secrets import without_secrets
from memwell.records import Filter, Memory
from memwell.storage import core_memory, memories
from memwell.storage.engine import Transaction

MOST_AT_ONCE = 20_000
_PREVIEWED = 10

Change = Literal["tag", "untag", "move", "mute", "unmute", "pin", "unpin", "forget"]
_DONE: dict[Change, str] = {
    "tag": "Tagged",
    "untag": "Untagged",
    "move": "Moved",
    "mute": "Muted",
    "unmute": "Unmuted",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "forget": "Forgot",
}


class Changed(Reply):
    # The memories that it changes. Those that are as wanted already do not count.
    count: int
    # The first few of them.
    labels: list[str]
    # Who will be able to read what they could not before.
    new_readers: list[str]
    description: str
    # Give this to `undo_action`. None if nothing was changed.
    action: str | None


@operation("change_many", Effect.WRITE, dashboard="POST /bulk", command="move")
def change_many(
    context: Context,
    *,
    change: Change,
    ids: Annotated[list[FilledName], Field(max_length=MOST_AT_ONCE)] | None = None,
    from_namespace: Annotated[Name, doc("All memories of this namespace; empty for the global ones")] | None = None,
    tags: Tags | None = None,
    to: Annotated[Name, doc("The namespace to move to; empty for every project")] | None = None,
    dry_run: bool = False,
    expected_count: Annotated[int, Field(ge=0, description="Fail unless it touches this many")] | None = None,
) -> Changed:
    """Tag, move, mute, pin or forget many memories. With `dry_run`, only say what that would do."""
    if (ids is None) == (from_namespace is None):
        raise InvalidInput("Name either some memories or a namespace.")
    if change == "move" and to is None:
        raise InvalidInput("Say where to move them with `to`.")
    if change in ("tag", "untag") and not tags:
        raise InvalidInput("Give at least one tag.")
    target, given = (to or "").strip(), without_secrets(context, tags or [])

    def plan(tx: Transaction) -> list[tuple[Memory, dict[str, Any]]]:
        chosen = _named(tx, ids) if ids is not None else _of_namespace(tx, from_namespace or "", change)
        planned = [(memory, _edit(memory, change, given, target)) for memory in chosen]
        return [(memory, edit) for memory, edit in planned if memory._replace(**edit) != memory]

    with context.snapshot() as tx:
        planned = plan(tx)
        readers = moving.new_readers(tx, [(one, one._replace(**edit)) for one, edit in planned])
    count, where = len(planned), f" to {target or 'every project'}" * (change == "move")
    description = f"{_DONE[change]} {count:,} {'memory' if count == 1 else 'memories'}{where}"
    labels = [memory.label for memory, _ in planned[:_PREVIEWED]]
    result: Changed = {
        "count": count,
        "labels": labels,
        "new_readers": readers,
        "description": description,
        "action": None,
    }
    if dry_run or not (planned or expected_count):
        return result
    with undo.recording(context, description) as action, context.write() as tx:
        planned = plan(tx)
        if len(planned) != count or expected_count not in (None, count):
            raise VersionConflict(f"This would now touch {len(planned):,} memories. Nothing was changed; look again.")
        for memory, edit in planned:
            if change == "forget":
                changing.retire(context, tx, memory, seen=None)
                changing.warn_of_own_note(context, tx, memory)
            else:
                changing.edit(context, tx, memory, edit, seen=None, editor=changing.editor_named(context, None))
        if change == "move" and from_namespace and target:
            _move_core_memory(context, tx, from_namespace, target)
    return result | {"action": action}


def _named(tx: Transaction, ids: Sequence[str]) -> list[Memory]:
    whole, found = memories.by_id(tx, ids), {}
    for id in ids:
        if (memory := whole.get(id) or memories.find(tx, id)) is None:
            raise NotFound(f"No memory has the id {id[:80]}. Nothing was changed.")
        if memory.parent_id:
            raise InvalidInput(f"{id} is a chunk. Nothing was changed; name its document, {memory.parent_id}.")
        found[memory.key] = memory
    return list(found.values())


def _of_namespace(tx: Transaction, namespace: str, change: Change) -> list[Memory]:
    """A project's history moves with it."""
    keys = memories.keys(tx, Filter(namespaces=(namespace,), top_level=True, with_retired=change == "move"))
    if len(keys) > MOST_AT_ONCE:
        raise InvalidInput(f"That is {len(keys):,} memories, and one action takes at most {MOST_AT_ONCE:,}.")
    return list(memories.by_key(tx, sorted(keys)).values())


def _edit(memory: Memory, change: Change, tags: list[str], to: str) -> dict[str, Any]:
    match change:
        case "tag":
            held = {tag.casefold() for tag in memory.tags}
            all_tags = (*memory.tags, *(tag for tag in tags if tag.casefold() not in held))
            if len(all_tags) > MAX_TAGS:
                raise InvalidInput(f"{memory.id} would have more than {MAX_TAGS:,} tags. Nothing was changed.")
            return {"tags": all_tags}
        case "untag":
            unwanted = {tag.casefold() for tag in tags}
            return {"tags": tuple(tag for tag in memory.tags if tag.casefold() not in unwanted)}
        case "move":
            return moving.placed(memory, to)
        case "mute" | "unmute":
            return {"is_muted": change == "mute"}
        case "pin" | "unpin":
            return {"is_pinned": change == "pin"}
        case "forget":
            return {"valid_to": memory.valid_to or 1}


def _move_core_memory(context: Context, tx: Transaction, origin: str, target: str) -> None:
    for block in core_memory.blocks(tx, origin):
        if core_memory.move(tx, block.scope, origin, target):
            undo.add_step(tx, "core memory", None, {"scope": block.scope, "origin": target, "target": origin})
        elif block.content.strip():
            context.warn(f"{target} has core memory of its own, so that of {origin} stays where it is.")


@undo.undoes("core memory")
def _move_core_memory_back(context: Context, tx: Transaction, memory: Memory | None, detail: dict[str, Any]) -> None:
    if not core_memory.move(tx, **detail):
        context.warn(f"{detail['target']} has new core memory, so the earlier one stays in {detail['origin']}.")
