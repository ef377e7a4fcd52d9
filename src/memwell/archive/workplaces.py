"""Where a past session took place. Its folder may have been removed since."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memwell.archive.choices import Choices
from memwell.clients.core.transcripts import Transcript
from memwell.workspace.projects import Project, ProjectEntry, find_project, real_path

# The folder in which a review runs is named so.
_REVIEW = re.compile(r"memwell-review-[^/\\]+[/\\]empty$")
_WORKTREE = re.compile(r".*[/\\]\.?worktrees[/\\][^/\\]+")


class Workplace(NamedTuple):
    project: Project | None
    # The working folder as the transcript names it, then its other names and its project's folder.
    folders: tuple[str, ...]
    # What a file's path may begin with, if the file is in the project. Each ends in a forward slash.
    roots: tuple[str, ...] = ()

    def relative(self, path: str) -> str:
        """From the project's root. A file outside it keeps its whole path."""
        whole = _with_slashes(os.path.normpath(os.path.join(self.folders[0], path)))  # noqa: PTH118 - quicker
        return next((whole.removeprefix(root) for root in self.roots if whole.startswith(root)), whole)

    def is_left_out(self, transcript: Transcript, choices: Choices) -> bool:
        if self.folders[0]:
            return bool(_REVIEW.search(self.folders[0])) or any(map(choices.excludes, self.folders))
        # Some transcripts name no folder, but are kept in one that is named after it.
        names = [_words(parent.name) for parent in transcript.path.parents]
        return any(name.startswith(_words(folder)) for name in names for folder in choices.excluded)

    def has_forgotten(self, time: int, choices: Choices) -> bool:
        return any(choices.has_forgotten(folder, time) for folder in self.folders)


def workplace_of(folder: str, home: Path, entries: Sequence[ProjectEntry]) -> Workplace:
    if "\0" in folder or not Path(folder).is_absolute():
        # It has no folder, or was copied from another kind of system.
        return Workplace(None, (folder,), (_as_root(folder),) if folder else ())
    real = real_path(Path(folder))
    is_gone = not os.access(real, os.F_OK)
    project = find_project(real, real_path(home), entries)
    if project is None and is_gone:
        project = Project(real, real.name, None, str(real), None)
    if project is None:
        return Workplace(None, (folder, str(real)), (_as_root(folder), _as_root(real)))
    roots = [project.root, Path(project.path)]
    if is_gone and (worktree := _WORKTREE.match(str(real))) and Path(worktree[0]).is_relative_to(project.root):
        roots.insert(0, Path(worktree[0]))
    folders = [folder, str(real), project.path]
    if real.is_relative_to(roots[0]):
        within = real.relative_to(roots[0])
        folders.append(str(project.path / within))
        # The session may have reached its folder through a link.
        if (named := Path(folder)).parts[len(named.parts) - len(within.parts) :] == within.parts:
            roots.append((named, *named.parents)[len(within.parts)])
    return Workplace(project, tuple(dict.fromkeys(folders)), tuple(dict.fromkeys(map(_as_root, roots))))


def _as_root(folder: str | Path) -> str:
    return _with_slashes(str(folder)).rstrip("/") + "/"


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")


def _words(name: str) -> str:
    return "".join(f"{word}-" for word in re.findall("[a-z0-9]+", name.lower()))
