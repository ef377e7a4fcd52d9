"""Keeping something from the archive as a note."""

from dataclasses import replace
from pathlib import Path

from memwell.archive import note_text
from memwell.errors import NotFound, NotPermitted
from memwell.log import current_level
from memwell.operations.archive_search.access import visible
from memwell.operations.archive_search.opening import find_item
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Content, FilledName, Line, Tags
from memwell.operations.core.registry import Effect, local_operation, operation
from memwell.operations.core.results import MemoryRecord, Reply, memory_record
from memwell.operations.writing import changing, gate
from memwell.operations.writing.drafts import draft
from memwell.operations.writing.secrets import redacted_edit
from memwell.records import Memory, Scope
from memwell.settings import SettingsSource
from memwell.storage import memories
from memwell.storage.archive import items
from memwell.storage.archive.records import Stored
from memwell.storage.filters import LIVE
from memwell.text.times import to_iso
from memwell.workspace import Workspace
from memwell.workspace.projects import Project, find_project

NO_ARCHIVE = "There is no archive yet. `memwell archive` builds it."

_NEIGHBOURS = 5
# A note that is tied to every file of a sweeping change would come up all the time.
_MOST_FILES = 5


@operation("archive_keep", Effect.WRITE, dashboard="POST /archive/{id}/keep")
def keep(
    context: Context,
    *,
    id: FilledName,
    content: Content | None = None,
    title: Line | None = None,
    tags: Tags | None = None,
) -> gate.StoreResult:
    """Keep a past commit or a part of a session as a note in its own project. Keeping it again changes that note."""
    stored, around = _item(context, id)
    with context.snapshot() as tx:
        kept = memories.with_source(tx, _source(stored), LIVE)
    context = in_project(context, stored.project_path)
    if kept:
        return _keep_again(context, kept, content, title, tags)
    return gate.admit(context, _note(context, stored, around, content, title, tags))


class Drafted(Reply):
    note: MemoryRecord
    # The project that it is from. It is empty if there is none.
    folder: str
    is_here: bool


def drafted(context: Context, note: Memory, folder: str) -> Drafted:
    here = context.workspace.project
    return {"note": memory_record(note), "folder": folder, "is_here": here is not None and here.path == folder}


@local_operation("draft_to_keep", Effect.READ)
def draft_to_keep(
    context: Context, *, id: str, content: str | None = None, title: str | None = None, tags: list[str] | None = None
) -> Drafted:
    """The note that `keep` would store, for a team's server."""
    stored, around = _item(context, id)
    note = _note(in_project(context, stored.project_path), stored, around, content, title, tags)
    return drafted(context, note, stored.project_path)


def _item(context: Context, id: str) -> tuple[Stored, list[Stored]]:
    """The item, and the part of its session that lies around it."""
    require_local_user(context)
    with visible(context) as archive:
        if (stored := find_item(archive, id.strip())) is None:
            raise NotFound(f"The archive has nothing with the id {id[:60]}. A search with `--within all` shows ids.")
        is_commit = stored.item.kind == "commit"
        return stored, [stored] if is_commit else items.around(archive.tx, stored, _NEIGHBOURS, _NEIGHBOURS)


def _source(stored: Stored) -> str:
    return note_text.origin(stored) + ("" if stored.item.kind == "commit" else f" ({stored.item.id})")


def _note(
    context: Context,
    stored: Stored,
    around: list[Stored],
    content: str | None,
    title: str | None,
    tags: list[str] | None,
) -> Memory:
    item, is_commit = stored.item, stored.item.kind == "commit"
    own_title, text = note_text.title_and_text(stored, around)
    root = context.workspace.root
    files = item.files if len(item.files) <= _MOST_FILES else ()
    about = {"commit": item.id.removeprefix("commit:")} if is_commit else {"session_id": stored.session}
    return draft(
        context,
        content or text,
        *place(context, None),
        title=title or (None if content else own_title),
        tags=tags,
        files=tuple(file for file in files if root and (root / file).is_file()),
        source=_source(stored),
        metadata=about
        | {"archive_id": item.id, "date": to_iso(item.time)}
        | ({} if is_commit else {"agent": stored.agent}),
    )


def require_local_user(context: Context) -> None:
    if not context.caller.is_local_user:
        raise NotPermitted("The archive is open only to the user of the machine that holds it.")


def in_project(context: Context, folder: str) -> Context:
    """The call as if it had been made in `folder`, or in no project if that is empty."""
    settings, here = context.settings, context.workspace.project
    if folder == (here.path if here else ""):
        return context
    root = Path(folder or settings.home)
    if not root.is_dir():
        project: Project | None = Project(root, root.name, None, folder, None)
        settings = settings._replace(default_scope=None, default_namespace=None)
    else:
        project = find_project(root, settings.home, settings.projects) if folder else None
        source = SettingsSource(flags={"MCP_LOG_LEVEL": current_level()})
        source.move_to(root)
        theirs = source.current()
        settings = settings._replace(default_scope=theirs.default_scope, default_namespace=theirs.default_namespace)
    return replace(context, given_workspace=Workspace(project), settings=settings)


def place(context: Context, scope: Scope | None) -> tuple[Scope | None, str | None]:
    """A caller who is pinned to a namespace can write nowhere else."""
    return scope, context.view.namespaces[0] if context.view.namespaces else None


def _keep_again(
    context: Context, kept: Memory, content: str | None, title: str | None, tags: list[str] | None
) -> gate.StoreResult:
    all_tags = tuple(dict.fromkeys([*kept.tags, *(tags or ())]))
    given = {"content": content or kept.content, "title": title or kept.title, "tags": all_tags}
    edited = redacted_edit(context, kept, given)
    changes = {name: value for name in (*given, "metadata") if (value := getattr(edited, name)) != getattr(kept, name)}
    if not changes:
        reason = "It was kept before."
        return {"stored": False, "memory": memory_record(kept), "operation": "NOOP", "operation_reason": reason}
    prepared, editor = changing.prepare(context, kept, changes), context.caller.editor
    with context.write() as tx:
        present = memories.require(tx, kept.id)
        memory = changing.edit(context, tx, present, changes, seen=kept.version, editor=editor, prepared=prepared)
    reason = "It was kept before, so that note was changed."
    return {"stored": True, "memory": memory_record(memory), "operation": "UPDATE", "operation_reason": reason}
