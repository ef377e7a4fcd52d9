"""Which project, branch and files a call is about."""

from pathlib import Path
from typing import TYPE_CHECKING

from memwell.workspace.projects import Project, branch_and_commit
from memwell.workspace.worktrees import Worktrees

if TYPE_CHECKING:
    from memwell.workspace.remote import RemoteCheckout, RemoteProject


class Workspace:
    """Where a caller works. Each call brings its own, so that one server can answer for several."""

    def __init__(self, project: Project | None = None, head: tuple[str | None, str | None] | None = None) -> None:
        """`head` is the branch and its commit. Without it, they are read from the repository when first needed."""
        self.project = project
        self._head = head
        self._worktrees: Worktrees | None = None
        # For a project on a client's machine. `project` is then None, so that nothing looks for it on this disk.
        self.remote: RemoteProject | None = None
        self.checkout: RemoteCheckout | None = None

    @classmethod
    def elsewhere(cls, project: "RemoteProject | None", checkout: "RemoteCheckout | None" = None) -> "Workspace":
        workspace = cls(head=(project.branch, project.commit) if project else None)
        workspace.remote, workspace.checkout = project, checkout
        return workspace

    @property
    def is_in_project(self) -> bool:
        return bool(self.project or self.remote)

    def at(self, path: str) -> "Workspace":
        """The same project in the worktree that holds `path`, if that is absolute and in another one."""
        if not (self.project and path):
            return self
        self._worktrees = self._worktrees or Worktrees(self.project)
        project = self._worktrees.project_at(path)
        return self if project == self.project else Workspace(project)

    @property
    def root(self) -> Path | None:
        return self.project.root if self.project else None

    @property
    def head(self) -> tuple[str | None, str | None]:
        if self._head is None:
            self._head = branch_and_commit(self.project) if self.project else (None, None)
        return self._head

    @property
    def branch(self) -> str | None:
        return self.head[0]
