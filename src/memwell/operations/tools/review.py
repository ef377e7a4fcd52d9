"""The cases that wait for a verdict, for an agent that goes through them with its user."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import FilledName, Name, Offset, between, doc
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.upkeep.inbox import FullCase, SettledCase, list_cases, settle_case
from memwell.operations.upkeep.open_cases import Kind
from memwell.operations.upkeep.undoing import UndoneAction, undo_action


class Reviewed(Reply):
    cases: NotRequired[list[FullCase]]
    total: NotRequired[int]
    counts: NotRequired[dict[Kind, int]]
    settled: NotRequired[SettledCase]
    undone: NotRequired[UndoneAction]


@operation("memory_review", Effect.WRITE, tool_set="full")
def review(
    context: Context,
    action: Literal["list", "settle", "undo"] = "list",
    *,
    id: Annotated[FilledName, doc("The case to settle, or the `action` of a verdict to undo")] | None = None,
    keep: Annotated[FilledName, doc("One of the case's verdicts")] | None = None,
    seen: Annotated[list[int], Field(max_length=2, description="The case's `seen`")] | None = None,
    kind: Kind | None = None,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 20, 5)] = 5,
    offset: Offset = 0,
) -> Reviewed:
    """List the conflicts, duplicates and doubtful memories that wait for a verdict, settle one, or undo that."""
    if action == "list":
        page = list_cases(context, kind=kind, namespace=namespace, limit=limit, offset=offset)
        return {"cases": page["items"], "total": page["total"], "counts": page["counts"]}
    if id is None or (action == "settle" and keep is None):
        raise InvalidInput("To settle a case, give its `id` and `keep`. To undo a verdict, give its action as `id`.")
    if action == "settle" and keep:
        return {"settled": settle_case(context, id=id, keep=keep, seen=seen or None)}
    return {"undone": undo_action(context, id=id)}
