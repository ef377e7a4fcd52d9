"""Turning what the archive holds into notes."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Session, Tags, Title

if TYPE_CHECKING:
    from memwell.operations.writing.gate import StoreResult

Text = Annotated[str | None, Parameter(help="Your own words for the note.")]


def keep(
    id: Annotated[str, Parameter(help="The id that a search of the archive shows, or a commit's hash.")],
    text: Text = None,
    /,
    *,
    title: Title = None,
    tags: Tags = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Keep a past commit or a part of a session as a note, with its source."""
    from memwell.operations.archive import keeping

    with Session(db) as session:
        _report(session, session.run(keeping.keep, id=id, content=text, title=title, tags=tags), json=json)


def _report(session: Session, result: "StoreResult", *, json: bool) -> None:
    memory = result["memory"]
    done = {"NOOP": "Already kept as", "UPDATE": "Changed the note"}.get(result["operation"], "Kept as")
    where = f"in {memory['namespace']}" if memory["namespace"] else "for every project"
    lines = [f"{done} {output.short_id(memory['id'])}, {where}:"]
    lines += [f"  | {line}".rstrip() for line in memory["content"].splitlines()]
    lines += [
        f"May conflict: {output.short_id(like['id'])}  {output.headline(like)}"
        for like in result.get("similar", ())
        if like["may_conflict"]
    ]
    output.report(result, "\n".join(lines), json=json)
    session.finish_embedding(memory["id"])
