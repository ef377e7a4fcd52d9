"""Taking back a verdict, a move or another recorded action."""

from importlib import import_module

from memwell.errors import NotFound, VersionConflict
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import FilledName
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.vault import mirror
from memwell.operations.writing import undo
from memwell.storage import actions, memories

# Importing one declares how its steps are undone.
for module in ("archive.proposals", "recall.tuning", "transfer.import_item", "upkeep.bulk"):
    import_module(f"memwell.operations.{module}")


class UndoneAction(Reply):
    id: str
    # What had been done, such as "Moved 3 memories to blog".
    description: str
    count: int


@operation("undo_action", Effect.WRITE, dashboard="POST /actions/{id}/undo", command="undo")
def undo_action(context: Context, *, id: FilledName | None = None) -> UndoneAction:
    """Undo all of an action, or none of it. Without `id`, it is the caller's latest."""
    with context.write() as tx:
        if id:
            action = actions.with_id(tx, id)
        else:
            action = next(iter(actions.latest(tx, context.caller.principal or "", 1)), None)
        if action is None:
            raise NotFound(
                f"There is {f'no action {id}' if id else 'nothing'} to undo. "
                f"An action can be undone for {actions.KEPT_DAYS} days, unless its memories have been erased."
            )
        if action.undone_at is not None:
            raise VersionConflict("That has been undone already. Nothing was changed.")
        created = [change.memory for change in actions.changes_of(tx, action) if change.before is None]
        files = [file for memory in memories.by_key(tx, created).values() for file in mirror.mark_erased(tx, memory)]
        count = undo.take_back(context, tx, action)
    mirror.remove_erased(context, files)
    return {"id": action.id, "description": action.description, "count": count}
