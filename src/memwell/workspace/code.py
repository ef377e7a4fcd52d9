"""Tying a memory to the state of its project's files, and telling later whether they have changed.

`Memory.code` holds the project's namespace, its branch and commit, and a checksum for each file.
"""

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from memwell.records import Memory
from memwell.workspace.projects import Project, branch_and_commit, real_path

_MOST_NAMED = 20
_MOST_CHECKED = 50
# Of a larger file, the start and the size stand for the whole.
_BYTES_READ = 4_000_000
_CHARACTERS_READ = 20_000
_MOST_VISITED = 20_000
_UNWALKED = (".git", "node_modules", ".venv", "__pycache__")


def is_glob(pattern: str) -> bool:
    """Square brackets are plain, since web frameworks name their route files with them."""
    return "*" in pattern or "?" in pattern


def matches(pattern: str, path: str) -> bool:
    """`*` stays within a folder and `**` does not. A glob without a folder matches in any, and a folder covers all."""
    if not is_glob(pattern):
        return path == pattern or path.startswith(f"{pattern}/")
    # Compiling a pattern takes far longer than ruling it out.
    if not all(piece.strip("/") in path for piece in pattern.replace("?", "*").split("*")):
        return False
    wanted = pattern.replace("[", "[[]").split("/")
    parts = path.split("/")
    reached = {0}
    for part in wanted if "/" in pattern else ["**", *wanted]:
        if part == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            reached = {place + 1 for place in reached if place < len(parts) and fnmatchcase(parts[place], part)}
    return len(parts) in reached


def within(root: Path | None, path: str) -> str | None:
    """`path` from the project's root, with forward slashes. None if it lies outside."""
    path = path.strip().replace("\\", "/")
    if "\0" in path:
        return None
    if Path(path).is_absolute():
        inside = (place for place in (Path(path), real_path(Path(path))) if root and place.is_relative_to(root))
        path = next((place.relative_to(root or "").as_posix() for place in inside), "..")
    path = os.path.normpath(path).replace(os.sep, "/")
    return None if path == "." or path.partition("/")[0] in ("..", "") else path


def checksum(file: Path) -> str | None:
    """None if there is no such file. Line endings do not count, since git may rewrite them."""
    try:
        if not file.is_file():
            return None
        with file.open("rb") as stream:
            data = stream.read(_BYTES_READ)
        rest = file.stat().st_size - len(data)
    except OSError:
        return None
    data = data.replace(b"\r\n", b"\n")
    return f"{zlib.crc32(data):08x}-{len(data) + rest}"


def files_named(root: Path, text: str) -> list[str]:
    """The paths in `text` that are files of the project."""
    words = re.findall(r"[\w@~./\\\[\]-]+", text[:_CHARACTERS_READ])
    likely = dict.fromkeys(word for word in (word.rstrip(".") for word in words) if "." in word or "/" in word)
    paths = filter(None, (within(root, word) for word in islice(likely, 10 * _MOST_NAMED)))
    return list(dict.fromkeys(path for path in paths if os.path.isfile(root / path)))[:_MOST_NAMED]  # noqa: PTH113


def files_matching(root: Path, patterns: Iterable[str]) -> Iterator[str]:
    """The project's files that any of the patterns cover. A huge tree is walked only in part."""
    for pattern in patterns:
        start = "/".join(re.split(r"[*?]", pattern)[0].split("/")[:-1]) if is_glob(pattern) else pattern
        yield from (path for path in islice(_walk(root, start), _MOST_VISITED) if matches(pattern, path))


def _walk(root: Path, start: str) -> Iterator[str]:
    if os.path.isfile(root / start):  # noqa: PTH113 - unlike Path.is_file, it takes a name that is too long
        yield start
    for folder, folders, names in os.walk(root / start):
        folders[:] = sorted(name for name in folders if name not in _UNWALKED)
        paths = (Path(folder, name).relative_to(root).as_posix() for name in sorted(names))
        # A name that is not UTF-8 could not be stored.
        yield from (path for path in paths if path.encode(errors="replace").decode() == path)


def stamp(
    project: Project, head: tuple[str | None, str | None], namespace: str, files: Iterable[str]
) -> dict[str, Any] | None:
    """What to keep of the project as it is now."""
    branch, commit = head
    # Files that are named outright come first, so that a wide glob cannot crowd them out.
    paths = islice(files_matching(project.root, sorted(files, key=is_glob)), _MOST_CHECKED)
    checksums = {path: found for path in paths if (found := checksum(project.root / path))}
    kept = {"branch": branch, "commit": commit, "checksums": checksums}
    return (
        {"project": namespace} | {name: value for name, value in kept.items() if value} if any(kept.values()) else None
    )


def narrowed(stamped: dict[str, Any], files: Sequence[str]) -> dict[str, Any]:
    """A stamp without the checksums of what `files` does not cover."""
    checksums = stamped.get("checksums", {})
    kept = {path: checksums[path] for path in checksums if any(matches(pattern, path) for pattern in files)}
    return stamped if kept == checksums else stamped | {"checksums": kept}


class CodeLabels(TypedDict, total=False):
    """How the code has moved since a memory was written."""

    code_status: Literal["unchanged", "changed", "gone"]
    code_files: list[str]
    # The branch that it was written on, if that is not part of the present one.
    branch: str


class Checkout(NamedTuple):
    """The project that is at hand."""

    project: Project
    namespace: str
    branch: str | None
    commit: str | None

    @classmethod
    def of(cls, project: Project, namespace: str) -> "Checkout":
        return cls(project, namespace, *branch_and_commit(project))

    def labels(self, memory: Memory) -> CodeLabels:
        """`code_status` with its `code_files`, and `branch`; each only where it applies."""
        code = memory.code or {}
        if code.get("project") != self.namespace:
            return {}
        labels: CodeLabels = {}
        if checksums := code.get("checksums"):
            now = {path: checksum(self.project.root / path) for path in checksums}
            differing = [path for path in checksums if now[path] != checksums[path]]
            labels = {
                "code_status": "changed" if differing else "unchanged",
                "code_files": differing or list(checksums),
            }
            if not any(now.values()):
                labels["code_status"] = "gone"
        branch, commit = code.get("branch", ""), code.get("commit", "")
        is_elsewhere = branch not in ("", self.branch) and commit not in ("", self.commit)
        if is_elsewhere and self.commit and not _is_ancestor(self.project.root, commit, self.commit):
            labels["branch"] = branch
        return labels


@lru_cache(maxsize=1_000)
def _is_ancestor(root: Path, commit: str, head: str) -> bool:
    """Where git cannot be asked, it counts as one, so that nothing is labelled on a guess."""
    import subprocess  # Slow to import, and most hook runs never get here.

    if not re.fullmatch(r"[0-9a-f]{80,128}", commit + head):
        return True
    command = ["git", "-C", str(root), "merge-base", "--is-ancestor", commit, head]
    try:
        return not subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=1, check=False
        ).returncode
    except (OSError, subprocess.SubprocessError):
        return True
