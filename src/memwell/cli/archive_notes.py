"""Turning what the archive holds into notes."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Limit, Offset, Session, Tags, Title
from memwell.errors import InvalidInput, MemwellError, NotFound
from memwell.records import Scope

if TYPE_CHECKING:
    from memwell.operations.archive.proposals import ProposedCorrections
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
    lines = [f"{done} {output.short_id(memory['id'])}, {where}{session.place_of(result)}:"]
    lines += [f"  | {line}".rstrip() for line in memory["content"].splitlines()]
    lines += [
        f"May conflict: {output.short_id(like['id'])}  {output.headline(like)}"
        for like in result.get("similar", ())
        if like["may_conflict"]
    ]
    output.report(result, "\n".join(lines), json=json)
    session.finish_embedding(memory["id"])


def corrections(
    *,
    accept: Annotated[str | None, Parameter(help="The id of a proposal to store as a note.")] = None,
    dismiss: Annotated[str | None, Parameter(help="The id of a proposal that is never to come again.")] = None,
    text: Text = None,
    scope: Annotated[Scope | None, Parameter(help="Default: the project if it was typed in one, else global.")] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    db: Db = None,
    json: Json = False,
) -> None:
    """List the corrections that you have typed in several sessions, and accept or dismiss them."""
    from memwell.operations.archive import keeping, proposals

    if accept is not None and dismiss is not None:
        raise InvalidInput("Give either --accept or --dismiss.")
    if accept is None and (text is not None or scope):
        raise InvalidInput("--text and --scope go with --accept.")
    with Session(db) as session:
        if accept is not None:
            _report(session, session.run(proposals.accept_correction, id=accept, content=text, scope=scope), json=json)
        elif dismiss is not None:
            dismissed = session.run(proposals.dismiss_correction, id=dismiss)
            output.report(dismissed, f"Dismissed for good: {dismissed['dismissed']}", json=json)
        else:
            page = session.run(proposals.list_corrections, limit=limit, offset=offset)
            if not page["has_archive"]:
                raise NotFound(keeping.NO_ARCHIVE)
            if json:
                output.say(output.as_json(page))
            else:
                _say_proposals(page, offset)


def mention_corrections(session: Session) -> bool:
    """Whether there are any. A damaged archive does not keep the user from reviewing the notes."""
    from memwell.operations.archive.proposals import list_corrections

    try:
        total = session.run(list_corrections, limit=1)["total"]
    except MemwellError as error:
        session.warn(str(error))
        return False
    if total:
        count = output.counted(total, "correction", "corrections")
        output.note(f"You have typed {count} in several sessions. See `memwell archive corrections`.")
    return total > 0


def _say_proposals(page: "ProposedCorrections", offset: int) -> None:
    for proposal in page["items"]:
        output.say(f"{proposal['id']}  {output.one_line(proposal['text'])}")
        output.say(
            f"  Typed in {proposal['sessions']:,} sessions. It would hold in {proposal['project'] or 'every project'}."
        )
        for said in proposal["latest"]:
            line = f"{said['date'][:10]} {said['agent']} {said['session_id']}: {said['text']}"
            output.say(f"    {output.one_line(line)}")
        output.say()
    if not page["total"]:
        output.note("No correction is waiting. One is proposed once you have typed it in three sessions.")
        return
    output.note("`memwell archive corrections --accept ID` stores one as a note, and `--dismiss ID` drops it for good.")
    if (end := offset + len(page["items"])) < page["total"]:
        output.note(f"There are {page['total']:,}. For the next page, add --offset {end}.")
