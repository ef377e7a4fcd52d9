"""The files and folders of a project, by their paths from its root."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_UNWALKED = (".git", "node_modules", ".venv", "__pycache__")


class Rename(NamedTuple):
    """A change of path. A folder's name ends with a slash."""

    old: str
    new: str
    # Empty if it is not committed.
    commit: str
    # Whether something else has had the old name since.
    is_reused: bool


def folders_of(path: str) -> list[str]:
    """`a/` and `a/b/` for `a/b/c`."""
    return [path[: place + 1] for place, sign in enumerate(path) if sign == "/"]


def is_present(root: Path, name: str) -> bool:
    """A name that ends with a slash is a folder's, and a folder with only leftovers such as `__pycache__` is gone."""
    return any(walk(root, name)) if name.endswith("/") else os.path.isfile(root / name)  # noqa: PTH113


def walk(root: Path, start: str) -> Iterator[str]:
    if os.path.isfile(root / start):  # noqa: PTH113 - unlike Path.is_file, it takes a name that is too long
        yield start
    for folder, folders, names in os.walk(root / start):
        folders[:] = sorted(name for name in folders if name not in _UNWALKED)
        paths = (Path(folder, name).relative_to(root).as_posix() for name in sorted(names))
        # A name that is not UTF-8 could not be stored.
        yield from (path for path in paths if path.encode(errors="replace").decode() == path)


def last_change(file: Path) -> float:
    """A copy may keep an old `st_mtime`, and on Windows `st_ctime` is the time of creation, so both count."""
    status = file.stat()
    return max(status.st_mtime, status.st_ctime)
