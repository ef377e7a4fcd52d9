"""Removing things from the archive for good. What was removed is noted, so that it is not read again."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from memwell.archive.bookmarks import bookmarks_of
from memwell.archive.choices import Choices, Span, read_choices, save_choices, verdicts_path
from memwell.archive.turns import turn
from memwell.errors import InvalidInput, NotFound
from memwell.storage.archive import archive_path, items, removal, sources, upkeep
from memwell.storage.archive.database import Archive, ArchiveError, reading
from memwell.storage.archive.removal import Chosen
from memwell.storage.engine import Transaction
from memwell.workspace.projects import Project

_EARLIEST = -(2**53)
_SHORTEST_PREFIX = 7


class Removal(NamedTuple):
    items: Sequence[Chosen] = ()
    # What keeps them from coming back.
    choices: Choices = Choices()
    # The keys of the sources and projects that go whole.
    sources: Sequence[int] = ()
    projects: Sequence[int] = ()


# It is asked once for the count that the user confirms, and again when no other process is writing.
Selection = Callable[[Transaction], Removal]


def one_item(tx: Transaction, id: str) -> Removal:
    kind, _, digits = id.strip().lower().rpartition(":")
    if len(digits) < _SHORTEST_PREFIX or kind not in ("", "session", "commit"):
        raise InvalidInput("Give the id of a hit as a search shows it, such as commit:1a2b3c4d5e6f.")
    kinds = [kind] if kind else ["session", "commit"]
    found = {stored.item.id for each in kinds for stored in items.with_id(tx, f"{each}:{digits}")}
    whole = _only(found, id, "hit", "A whole session is forgotten with --session.")
    return Removal(removal.with_id(tx, whole), Choices(items=frozenset([whole])))


def one_session(tx: Transaction, session: str) -> Removal:
    held = sources.all_sources(tx, "session")
    names = {source.name for source in held}
    if session not in names:
        begun = {name for name in names if len(session) >= _SHORTEST_PREFIX and name.startswith(session)}
        session = _only(begun, session, "session", "`memwell search --within sessions --json` shows `session_id`.")
    keys = [source.key for source in held if source.name == session]
    return Removal(removal.of_sources(tx, keys), Choices(sessions=frozenset([session])), sources=keys)


def _only(found: set[str], given: str, what: str, hint: str) -> str:
    if not found:
        raise NotFound(f"The archive has no {what} with the id {given[:80]}. {hint}")
    if len(found) > 1:
        raise InvalidInput(f"The ids of several {what}s begin with {given[:80]}. Give more of it.")
    return found.pop()


def a_time(tx: Transaction, since: int | None, until: int | None, now: int, place: Project | None) -> Removal:
    """A project includes the other clones of its repository, as it does in a search."""
    paths = removal.project_paths(tx)
    folders: list[str | None] = [None]
    if place:
        clones = sources.keys_of(tx, place)
        paths = {key: path for key, path in paths.items() if key in clones or _is_in(path, place.path)}
        folders = [place.path, *(path for path in paths.values() if not _is_in(path, place.path))]
    chosen = removal.of_projects(tx, list(paths), since, until)
    # What happens from now on is archived again, whatever `until` says.
    first, last = _EARLIEST if since is None else since, now if until is None else min(until, now)
    # The span alone would not keep out what began before it, or what has no time of its own.
    untimed = _sessions_without_times(tx)
    by_id = frozenset(one.id for one in chosen if one.source in untimed or not first <= one.time <= last)
    choices = Choices(items=by_id, spans=tuple(Span(first, last, folder) for folder in folders))
    return Removal(chosen, choices, projects=list(paths) if since is None and until is None else ())


def _sessions_without_times(tx: Transaction) -> set[int]:
    held = sources.all_sources(tx, "session")
    return {source.key for source in held if any(mark.lacks_times for mark in bookmarks_of(source).values())}


def a_folder(tx: Transaction, folder: str) -> Removal:
    keys = [key for key, path in removal.project_paths(tx).items() if _is_in(path, folder)]
    return Removal(removal.of_projects(tx, keys, None, None), Choices(excluded=(folder,)), projects=keys)


def _is_in(path: str, folder: str) -> bool:
    return Choices(excluded=(folder,)).excludes(path)


def preview(home: Path, select: Selection) -> Removal:
    with reading(home) as tx:
        if tx is None:
            raise NotFound("There is no archive, so there is nothing to forget.")
        return select(tx)


def remove(home: Path, select: Selection) -> Removal:
    with turn(home, in_a_hurry=True):
        chosen = preview(home, select)
        _remember(home, chosen.choices)
        with Archive(home) as archive:
            if chosen.items or chosen.sources or chosen.projects:
                with archive.write() as tx:
                    removal.remove(tx, chosen.items, chosen.sources, chosen.projects)
            upkeep.finish_erasing(archive)
    return chosen


def preview_everything(home: Path, now: int) -> Removal:
    try:
        return preview(home, lambda tx: a_time(tx, None, None, now, None))
    except ArchiveError:
        # A damaged archive can be forgotten too, though not counted. Any other cause is raised again.
        if not upkeep.damage(home):
            raise
    except NotFound:
        # An empty file counts as an archive that is turned on.
        if not archive_path(home).is_file():
            raise
    return Removal(choices=Choices(spans=(Span(_EARLIEST, now),)))


def remove_everything(home: Path, now: int) -> Removal:
    with turn(home, in_a_hurry=True):
        chosen = preview_everything(home, now)
        _remember(home, chosen.choices)
        upkeep.delete_file(home)
        verdicts_path(home).unlink(missing_ok=True)
    return chosen


def exclude(home: Path, folder: str) -> Removal:
    """A folder can be excluded before there is an archive, and that does not start one."""
    with turn(home, in_a_hurry=True):
        _remember(home, Choices(excluded=(folder,)))
    return remove(home, lambda tx: a_folder(tx, folder)) if archive_path(home).is_file() else Removal()


def include_again(home: Path, folder: str) -> None:
    with turn(home, in_a_hurry=True):
        choices = read_choices(home)
        if folder not in choices.excluded:
            excluded = ", ".join(choices.excluded) or "none"
            raise InvalidInput(f"{folder} is not one of the excluded folders, which are: {excluded}.")
        save_choices(home, choices._replace(excluded=tuple(path for path in choices.excluded if path != folder)))


def _remember(home: Path, more: Choices) -> None:
    held = read_choices(home)
    excluded = tuple(dict.fromkeys(held.excluded + more.excluded))
    save_choices(
        home, Choices(excluded, held.sessions | more.sessions, held.items | more.items, held.spans + more.spans)
    )
