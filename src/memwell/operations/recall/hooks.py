"""Answering a hook, with the model that this process has loaded."""

from typing import Any

from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.recall.answering import answer
from memwell.recall.context import RecallContext
from memwell.recall.request import Request, Route


class Recalled(Reply):
    # The fields of an `Answer`.
    answer: dict[str, Any]
    route: Route


# Nobody reads its warnings, so it leaves the store's notices for a call that an agent makes.
@local_operation("recall", Effect.READ, manages_store=True)
def recall(context: Context, request: Request) -> Recalled:
    with context.snapshot() as tx:
        found = answer(RecallContext(tx, request, context.settings, context.workspace))
    return {"answer": found._asdict(), "route": "server"}
