"""Moving and pinning memories, and undoing that."""

from typing import Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Session


def undo(
    id: Annotated[str | None, Parameter(help="The action's id. Default: your latest action.")] = None,
    /,
    *,
    db: Db = None,
    json: Json = False,
) -> None:
    """Take back a move, a verdict or a change to many memories. Repeat it to go further back."""
    from memwell.operations.upkeep.undoing import undo_action

    with Session(db) as session:
        result = session.run(undo_action, id=id)
        output.report(result, f"Undone{session.place_of(result)}: {result['description']}.", json=json)
