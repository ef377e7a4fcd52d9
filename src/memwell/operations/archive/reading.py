"""Reading a session or a commit in the dashboard."""

from memwell.operations.archive_search.opening import Opened, open_item
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import FilledName
from memwell.operations.core.registry import Effect, operation


@operation("open_archived", Effect.READ, dashboard="GET /archive/items/{id}")
def open_archived(context: Context, *, id: FilledName, page: int = 0) -> Opened:
    """A commit, or a place in a session with the turns around it."""
    return open_item(context, id, page)
