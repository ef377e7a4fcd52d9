"""Forgetting parts of the archive, and keeping projects out of it. With `dry_run`, each only counts."""

from functools import partial
from pathlib import Path

from typing_extensions import TypedDict

from memwell.archive import forgetting
from memwell.archive.forgetting import Removal, Selection
from memwell.errors import InvalidInput, NotFound, NotPermitted
from memwell.operations.archive_search.access import Visible
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import FilledName
from memwell.operations.core.registry import Effect, local_operation, operation
from memwell.storage.archive import archive_path, sources
from memwell.storage.engine import Transaction
from memwell.text.times import to_millis
from memwell.workspace.projects import Project, find_project


class Removed(TypedDict):
    # The sessions that lose anything, and the parts of them that go.
    sessions: int
    parts: int
    commits: int


class RemovedFrom(Removed):
    folder: str | None


@operation("forget_archived", Effect.DESTRUCTIVE, dashboard="POST /archive/forget", command="archive forget")
def forget_one(
    context: Context, *, id: FilledName | None = None, session: FilledName | None = None, dry_run: bool = False
) -> Removed:
    """Erase one hit of the archive, or a whole session, for good. The agent's own transcript is not touched."""
    if not context.caller.is_local_user:
        raise NotPermitted("The archive is private to the user of the machine that it is on.")
    if id and not session:
        return _remove(context, partial(forgetting.one_item, id=id), dry_run)
    if session and not id:
        return _remove(context, partial(forgetting.one_session, session=session), dry_run)
    raise InvalidInput("Give either `id` or `session`.")


forget_one.manages_store = True


@local_operation("forget_archived_time", Effect.DESTRUCTIVE, command="archive forget", manages_store=True)
def forget_time(
    context: Context, *, folder: Path | None, since: str | None, until: str | None, dry_run: bool = False
) -> RemovedFrom:
    """A span of time, all of a project until now, or a span within a project."""
    try:
        first = None if since is None else to_millis(since)
        last = None if until is None else to_millis(until, end_of_day=True)
    except ValueError as error:
        raise InvalidInput(str(error)) from None
    now = context.now()
    if first is not None and first > (now if last is None else min(last, now)):
        raise InvalidInput("--since must be before --until, and in the past. A time without an offset is in UTC.")
    if not folder:
        _refuse_if_pinned(context)
    place = _project_at(context, folder) if folder else None
    select = partial(forgetting.a_time, since=first, until=last, now=now, place=place)
    if folder and not folder.is_dir() and not forgetting.preview(context.settings.home, select).items:
        raise _unknown(folder)
    return {**_remove(context, select, dry_run), "folder": place.path if place else None}


@local_operation("forget_archive", Effect.DESTRUCTIVE, command="archive forget", manages_store=True)
def forget_everything(context: Context, *, dry_run: bool = False) -> Removed:
    _refuse_if_pinned(context)
    work = forgetting.preview_everything if dry_run else forgetting.remove_everything
    return _counted(work(context.settings.home, context.now()))


@local_operation("exclude_from_archive", Effect.DESTRUCTIVE, command="archive exclude", manages_store=True)
def exclude(context: Context, *, folder: Path | None, dry_run: bool = False) -> RemovedFrom:
    folder = folder or _current_project(context)
    home, path = context.settings.home, _project_at(context, folder).path
    held = Removal()
    if archive_path(home).is_file():
        held = forgetting.preview(home, partial(_within_pin, context, partial(forgetting.a_folder, folder=path)))
    if not (folder.is_dir() or held.projects):
        raise _unknown(folder)
    return {**_counted(held if dry_run else forgetting.exclude(home, path)), "folder": path}


@local_operation("include_in_archive", Effect.WRITE, command="archive exclude", manages_store=True)
def include_again(context: Context, *, folder: Path | None) -> dict[str, str]:
    path = _project_at(context, folder or _current_project(context)).path
    forgetting.include_again(context.settings.home, path)
    return {"folder": path}


def _project_at(context: Context, folder: Path) -> Project:
    """A folder that is gone stands for itself, so that a mistyped name never means the repository around it."""
    folder, settings = folder.expanduser().resolve(), context.settings
    project = find_project(folder, settings.home.resolve(), settings.projects) if folder.is_dir() else None
    if project and project.root != folder:
        raise InvalidInput(f"{folder} is only a part of the project {project.root}. Give that folder, if you mean it.")
    return project or Project(folder, folder.name, None, str(folder), None)


def _current_project(context: Context) -> Path:
    if project := context.given_workspace.project:
        return project.root
    raise InvalidInput("This folder is in no project. Give the folder that you mean.")


def _unknown(folder: Path) -> NotFound:
    return NotFound(f"{folder} is no folder, and the archive has nothing from there. See `memwell archive status`.")


def _remove(context: Context, select: Selection, dry_run: bool) -> Removed:
    work = forgetting.preview if dry_run else forgetting.remove
    return _counted(work(context.settings.home, partial(_within_pin, context, select)))


def _refuse_if_pinned(context: Context) -> None:
    if context.view.namespaces is not None:
        raise NotPermitted("Memwell is pinned to a namespace, and this would reach all projects. Give --project.")


def _within_pin(context: Context, select: Selection, tx: Transaction) -> Removal:
    """A caller who is pinned to a namespace erases only what a search could show them."""
    chosen = select(tx)
    if context.view.namespaces is not None:
        touched = {*chosen.sources, *(item.source for item in chosen.items)}
        held = [*sources.all_sources(tx, "session"), *sources.all_sources(tx, "commit")]
        projects = {*chosen.projects, *(source.project for source in held if source.key in touched)}
        if not projects.issubset(Visible(context, tx, None).projects or ()):
            raise NotPermitted(
                "Memwell is pinned to a namespace, and this is from another project. Nothing was erased."
            )
    return chosen


def _counted(removal: Removal) -> Removed:
    parts = [item.source for item in removal.items if item.kind == "session"]
    return {"sessions": len(set(parts)), "parts": len(parts), "commits": len(removal.items) - len(parts)}
