"""Adding, changing and erasing one memory."""

import sys
from typing import TYPE_CHECKING, Annotated

import click
from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, DocumentType, Expires, Id, Json, NewNamespace, NewScope, Session, Tags, Title
from memwell.errors import InvalidInput, MemwellError, NotFound
from memwell.records import AccessLevel

if TYPE_CHECKING:
    from memwell.operations.core.results import MemoryRecord

Files = Annotated[
    list[str] | None,
    Parameter(name="--file", help="A path or glob from the project's root; hooks show the note when one is touched."),
]
Trigger = Annotated[str | None, Parameter(help='A pattern such as "git push*"; hooks show the note for such commands.')]
_CUES = (
    "A situation in which the note should come back, in the words that someone would use then; repeat it for several."
)
_HOLD = "Deny a session's first matching edit or command, so that the note is read first."


def add(
    text: Annotated[str | None, Parameter(help="The note, in quotes. Default: standard input.")] = None,
    /,
    *,
    title: Title = None,
    recall_when: Annotated[list[str] | None, Parameter(help=_CUES)] = None,
    tags: Tags = None,
    document_type: DocumentType = None,
    personal: Annotated[bool, Parameter(help="Keep it on this machine, away from the team: the scope user.")] = False,
    scope: NewScope = None,
    namespace: NewNamespace = None,
    expires: Expires = None,
    files: Files = None,
    trigger: Trigger = None,
    hold: Annotated[bool | None, Parameter(negative="--no-hold", help=_HOLD)] = None,
    supersedes: Annotated[list[str] | None, Parameter(help="The id of a memory that this one replaces.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Store a note, and show the notes that are like it."""
    from memwell.operations.tools.store import store as memory_store

    if personal and scope not in (None, "user"):
        raise InvalidInput("--personal gives the scope user. Leave out --scope.")
    content = _read_stdin() if text is None else text
    with Session(db) as session:
        result = session.run(
            memory_store,
            content=content,
            title=title,
            recall_when=recall_when,
            tags=tags,
            document_type=document_type,
            scope="user" if personal else scope,
            namespace=namespace,
            expires_at=expires,
            files=files,
            trigger=trigger,
            hold=hold,
            supersedes=supersedes,
        )
        id = result["memory"]["id"]
        lines = [
            f"{'Stored' if result['stored'] else 'Already stored as'} {output.short_id(id)}{session.place_of(result)}."
        ]
        lines += [f"Retired {output.short_id(old)}." for old in result.get("superseded", ())]
        lines += [
            f"{'May conflict' if like['may_conflict'] else 'Similar'}: {output.short_id(like['id'])}  "
            + output.headline(like)
            for like in result.get("similar", ())
        ]
        if any(like["may_conflict"] for like in result.get("similar", ())):
            settle = f"memwell edit {output.short_id(id)}"
            lines.append(f"To settle it: `{settle} --supersedes ID`, or `--coexists-with ID` if both are true.")
        if "no_project" in result:
            lines.append(result["no_project"])
        output.report(result, "\n".join(lines), json=json)
        session.finish_embedding(id)


def edit(
    id: Id,
    /,
    *,
    content: Annotated[
        str | None, Parameter(help="The new text, or - for standard input.", allow_leading_hyphen=True)
    ] = None,
    title: Title = None,
    recall_when: Annotated[
        list[str] | None, Parameter(help='Replaces all cues; repeat it for several, or give "" for none.')
    ] = None,
    tags: Annotated[Tags, Parameter(help='Replaces all tags; repeat it for several, or give "" for none.')] = None,
    expires: Annotated[Expires, Parameter(help='An ISO date or instant, or "" for never.')] = None,
    files: Annotated[Files, Parameter(help='Replaces all paths and globs; repeat it, or give "" for none.')] = None,
    trigger: Annotated[Trigger, Parameter(help='A command pattern such as "git push*", or "" for none.')] = None,
    hold: Annotated[bool | None, Parameter(negative="--no-hold", help=_HOLD)] = None,
    supersedes: Annotated[list[str] | None, Parameter(help="The id of a memory that this one replaces.")] = None,
    coexists_with: Annotated[list[str] | None, Parameter(help="The id of a conflicting memory that holds too.")] = None,
    access_level: Annotated[
        AccessLevel | None, Parameter(help="Who may read it. A public note is on the wiki of its project.")
    ] = None,
    expected_version: Annotated[int | None, Parameter(help="Fail unless the memory is still at this version.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Change a memory, keeping the earlier text as a version.

    With no change given, its text opens in $VISUAL or $EDITOR.
    """
    from memwell.operations.tools.get import get_note
    from memwell.operations.tools.update import update as memory_update

    given = {"content": _read_stdin() if content == "-" else content, "title": title, "tags": tags}
    given |= {"files": None if files is None else [file for file in files if file], "trigger": trigger}
    given |= {"recall_when": recall_when, "supersedes": supersedes, "coexists_with": coexists_with}
    changes: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    if hold is not None:
        changes["hold"] = hold
    if expires is not None:
        changes["expires_at"] = expires or None
    with Session(db) as session:
        old = session.run(get_note, id=id)["memory"]
        if access_level:
            old = _with_level(session, old, access_level, expected_version)
            expected_version = None
            if not changes:
                output.report({"updated": True, "memory": old}, f"It is now {access_level}.", json=json)
                return
        draft = None if changes else _from_editor(old["content"])
        if draft is not None:
            changes["content"] = draft
        if not changes:
            output.report({"updated": False, "memory": old}, "Nothing was changed.", json=json)
            return
        version = old["version"] if expected_version is None else expected_version
        try:
            result = session.run(memory_update, id=old["id"], expected_version=version, **changes)
        except MemwellError:
            if draft:
                # The editor's file is gone, so this is the only copy of what was typed.
                output.note(f"Your text was not saved:\n{draft}\n")
            raise
        lines = [f"{output.short_id(old['id'])} is at version {result['memory']['version']}{session.place_of(result)}."]
        lines += [f"Retired {output.short_id(retired)}." for retired in result.get("superseded", ())]
        output.report(result, "\n".join(lines), json=json)
        session.finish_embedding(old["id"])


def _with_level(session: Session, old: "MemoryRecord", level: AccessLevel, seen: int | None) -> "MemoryRecord":
    from memwell.operations.views.note_form import edit_note

    arguments = {"id": old["id"], "note": {"access_level": level}, "expected_version": seen or old["version"]}
    result = session.run(edit_note, **arguments)
    for readers in result["new_readers"]:
        output.note(readers)
    return (session.run(edit_note, may_widen=True, **arguments) if result["new_readers"] else result)["memory"]


def forget(
    id: Id,
    /,
    *,
    hard: Annotated[bool, Parameter(help="Erase it and every trace of its text, for good.")] = False,
    undo: Annotated[bool, Parameter(help="Bring a retired or condensed memory back.")] = False,
    yes: Annotated[bool, Parameter(alias="-y", help="With --hard, do not ask first.")] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Retire a memory, so that searches stop finding it. It stays in the history."""
    from memwell.operations.tools.condense import restore as memory_restore
    from memwell.operations.tools.forget import forget as memory_forget

    if hard and undo:
        raise InvalidInput("Give --hard or --undo, not both. What was erased cannot be brought back.")
    with Session(db) as session:
        if undo:
            undone = session.run(memory_restore, id=id)
            output.report(undone, undone["message"], json=json)
            return 0 if undone["restored"] else 1
        if hard and not yes and sys.stdin.isatty():
            id = _confirmed(session, id)
        result = session.run(memory_forget, id=id, hard=hard)
    short = output.short_id(id)
    if json or result["forgotten"]:
        summary = f"Erased {short}." if hard else f"Forgot {short}. `memwell forget --undo {short}` brings it back."
        output.report(result, summary, json=json)
    return 0 if result["forgotten"] else 1


def delete(
    id: Id,
    /,
    *,
    yes: Annotated[bool, Parameter(alias="-y", help="Do not ask first.")] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Erase a memory and its history, for good."""
    from memwell.operations.tools.forget import delete as memory_delete

    with Session(db) as session:
        if not yes and sys.stdin.isatty():
            id = _confirmed(session, id)
        result = session.run(memory_delete, id=id)
    # When nothing matched, the tool's warning has said so.
    if json or result["deleted"]:
        output.report(result, f"Deleted {output.short_id(id)}.", json=json)
    return 0 if result["deleted"] else 1


def _confirmed(session: Session, id: str) -> str:
    """The whole id of the memory that the user saw and agreed to erase."""
    from memwell.operations.tools.get import get_note

    try:
        memory = session.run(get_note, id=id)["memory"]
    except NotFound:
        raise NotFound(f"Nothing was deleted: no memory has the id {id}.") from None
    output.note(output.headline(memory))
    print("Erase it and its history? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InvalidInput("Nothing was deleted.")
    return memory["id"]


def _read_stdin() -> str:
    from memwell.operations.core.parameters import MAX_CONTENT

    if sys.stdin.isatty():
        output.note("Type the text, then press Ctrl+D (on Windows, Ctrl+Z and Enter).")
    try:
        text = sys.stdin.read(2 * MAX_CONTENT)
    except UnicodeDecodeError:
        raise InvalidInput("Standard input is not UTF-8 text. Convert it and try again.") from None
    if len(text) == 2 * MAX_CONTENT:
        raise InvalidInput(f"Standard input is longer than {MAX_CONTENT} characters. Split it; nothing was stored.")
    return text.rstrip("\r\n")


def _from_editor(text: str) -> str | None:
    """The text as the user saved it, or None if it is the same."""
    try:
        saved = click.edit(text, extension=".md")
    except click.ClickException as error:
        raise InvalidInput(f"{error.message}. Nothing was changed; set EDITOR, or give --content.") from None
    except UnicodeDecodeError:
        raise InvalidInput("The editor saved text that is not UTF-8. Nothing was changed.") from None
    # Editors add a last newline, which is no change.
    if saved is None or saved.rstrip("\n") == text.replace("\r\n", "\n").rstrip("\n"):
        return None
    return saved.rstrip("\n")
