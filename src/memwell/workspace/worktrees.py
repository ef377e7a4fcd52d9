"""Following a path into another worktree of the same repository, by reading git's files."""

import os
from pathlib import Path

from memwell.workspace.projects import Project, real_path, shared_git_dir

_LONGEST_PATH = 4096


class Worktrees:
    """The worktrees of one project, for the length of one call."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._shared_dirs: dict[Path, Path | None] = {}
        top = next(filter(self._shared_dir, (project.root, *project.root.parents)), None)
        self._own = self._shared_dir(top) if top else None
        # Most repositories have no other worktree.
        self._top = top if self._own and os.access(self._own / "worktrees", os.F_OK) else None

    def project_at(self, path: str) -> Project:
        """The project with its root in the worktree that holds `path`. Any other path leaves it as it is."""
        project = self._project
        if self._top is None or len(path) > _LONGEST_PATH:
            return project
        place = Path(os.path.normpath(path.strip().replace("\\", "/")))
        for folder in (place, *place.parents) if place.is_absolute() else ():
            if self._shared_dir(folder) == self._own:
                return project._replace(root=real_path(folder) / project.root.relative_to(self._top))
        return project

    def _shared_dir(self, folder: Path) -> Path | None:
        if folder not in self._shared_dirs:
            self._shared_dirs[folder] = shared_git_dir(folder)
        return self._shared_dirs[folder]
