"""A project as a team's server learns of it: by name and history, and without any path of the client's machine."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from memwell.workspace.projects import Project, root_commit

# Its value is the project's name, percent-encoded where it is not ASCII.
PROJECT_HEADER = "X-Memwell-Project"
LONGEST_NAME = 255


class RemoteProject(NamedTuple):
    name: str
    origin: str | None = None
    root_commit: str | None = None
    branch: str | None = None
    commit: str | None = None
    # The namespace that the client's config asks for. It counts only if the caller holds it.
    namespace: str | None = None


@dataclass
class RemoteCheckout:
    """The server's stand-in for a client's files, for the length of one call."""

    # What the client has found out in its checkout, by the key of the question. None if it cannot be asked.
    answers: dict[str, dict[str, Any]] | None = None
    # The stamps of the memories in the result, by id. The client works out their labels.
    stamps: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The namespace that the project was given.
    namespace: str | None = None


def describe(project: Project, head: tuple[str | None, str | None], namespace: str | None = None) -> RemoteProject:
    """Git is started only for a repository that has no origin on another machine."""
    origin = project.origin
    if origin and (PurePosixPath(origin).is_absolute() or PureWindowsPath(origin).is_absolute()):
        origin = None
    first = _root_commit(project, head[1]) if head[1] and not origin else None
    return RemoteProject(project.name, origin, first, *head, namespace or project.namespace)


@lru_cache(maxsize=16)
def _root_commit(project: Project, _commit: str) -> str | None:
    """The present commit is part of the cache's key, since another repository may move into the folder."""
    return root_commit(project)
