"""Moving and pinning memories, and undoing that."""

import sys
from typing import Annotated

import click
from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Session
from memwell.errors import InvalidInput

Ids = Annotated[str, Parameter(help="A memory's id, or its first 8 characters.")]


def move(
    *ids: Ids,
    origin: Annotated[str | None, Parameter(name="--from", help="Move every memory of this namespace.")] = None,
    to: Annotated[str | None, Parameter(help="The namespace to move them to.")] = None,
    to_global: Annotated[bool, Parameter(help="Let them hold in every project.")] = False,
    yes: Annotated[bool, Parameter(alias="-y", help="Do not ask first.")] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Move a whole project's memories, or chosen ones, to another project.

    It first shows what would move, and who could read it then.
    """
    from memwell.operations.upkeep.bulk import change_many

    if bool(ids) == (origin is not None):
        raise InvalidInput("Give either the ids of memories, or --from with a namespace.")
    if bool(to and to.strip()) == to_global:
        raise InvalidInput("Give either --to with a namespace, or --to-global.")
    arguments = {"change": "move", "ids": list(ids) or None, "from_namespace": origin, "to": to or ""}
    with Session(db) as session:
        plan = session.run(change_many, dry_run=True, **arguments)
        if not plan["count"]:
            output.report(plan, "Nothing to move. `memwell list` shows where each memory is.", json=json)
            return 1
        output.note(f"This moves {output.counted(plan['count'])} to {to or 'every project'}:")
        for line in [*plan["labels"], *["…"] * (plan["count"] > len(plan["labels"]))]:
            output.note(f"  {line}")
        for readers in plan["new_readers"]:
            output.note(readers)
        if not (yes or (sys.stdin.isatty() and click.confirm("Go ahead?", err=True))):
            output.report(plan, "Nothing was moved. To move them without being asked, add --yes.", json=json)
            return 1
        result = session.run(change_many, expected_count=plan["count"], **arguments)
    output.report(result, f"{result['description']}. `memwell undo {result['action']}` takes that back.", json=json)
    return 0


def pin(*ids: Annotated[Ids, Parameter(required=True)], db: Db = None, json: Json = False) -> None:
    """Show these memories at the start of every session in their project."""
    _change("pin", ids, db, json=json)


def unpin(*ids: Annotated[Ids, Parameter(required=True)], db: Db = None, json: Json = False) -> None:
    """Let these memories come back only when they fit, like any other."""
    _change("unpin", ids, db, json=json)


def _change(change: str, ids: tuple[str, ...], db: str | None, *, json: bool) -> None:
    from memwell.operations.upkeep.bulk import change_many

    with Session(db) as session:
        result = session.run(change_many, change=change, ids=list(ids))
    output.report(result, f"{result['description']}." if result["count"] else "That was so already.", json=json)


def undo(
    id: Annotated[str | None, Parameter(help="The action's id. Default: your latest action.")] = None,
    /,
    *,
    db: Db = None,
    json: Json = False,
) -> None:
    """Take back a move, an import, a verdict or a change to many memories. Repeat it to go further back."""
    from memwell.operations.upkeep.undoing import undo_action

    with Session(db) as session:
        result = session.run(undo_action, id=id)
        output.report(result, f"Undone{session.place_of(result)}: {result['description']}.", json=json)
