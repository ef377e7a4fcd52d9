"""Tying a memory to the state of its project's files, and telling later whether they have changed.

`Memory.code` holds the project's namespace, its branch and commit, and a checksum for each file. Where the memory
names code in a file, the file's checksum is followed by one of that code and by the names, with spaces between.
"""

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from memwell.records import Memory
from memwell.workspace.projects import CONFIG_FILE, Project, branch_and_commit, real_path
from memwell.workspace.tree import is_present, walk

if TYPE_CHECKING:
    from memwell.workspace.definitions import Source
    from memwell.workspace.renames import Renames

_MOST_NAMED = 20
# A note that names more of a file than fits here is about the whole file.
_LONGEST_NAMES = 900
_MOST_CHECKED = 50
# Of a larger file, the start and the size stand for the whole.
_BYTES_READ = 4_000_000
_LARGEST_SOURCE = 1_000_000
_CHARACTERS_READ = 20_000
_MOST_VISITED = 20_000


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
        if root is None:
            return None
        inside = (place for place in (Path(path), real_path(Path(path))) if place.is_relative_to(root))
        path = next((place.relative_to(root).as_posix() for place in inside), "..")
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


def words_like_paths(text: str) -> list[str]:
    words = re.findall(r"[\w@~./\\\[\]-]+", text[:_CHARACTERS_READ])
    likely = dict.fromkeys(word for word in (word.rstrip(".") for word in words) if "." in word or "/" in word)
    return list(islice(likely, 10 * _MOST_NAMED))


def files_named(root: Path, text: str) -> list[str]:
    """The paths in `text` that are files of the project."""
    paths = filter(None, (within(root, word) for word in words_like_paths(text)))
    return list(dict.fromkeys(path for path in paths if os.path.isfile(root / path)))[:_MOST_NAMED]  # noqa: PTH113


def files_matching(root: Path, patterns: Iterable[str]) -> Iterator[str]:
    """The project's files that any of the patterns cover. A huge tree is walked only in part."""
    for pattern in patterns:
        yield from (path for path in islice(walk(root, fixed_part(pattern)), _MOST_VISITED) if matches(pattern, path))


def fixed_part(pattern: str) -> str:
    """The folder in which a glob begins, or all of a plain path."""
    return pattern.replace("?", "*").partition("*")[0].rpartition("/")[0] if is_glob(pattern) else pattern


def narrowed(stamped: dict[str, Any], files: Sequence[str]) -> dict[str, Any]:
    """A stamp without the checksums of what `files` does not cover."""
    checksums = stamped.get("checksums", {})
    kept = {path: checksums[path] for path in checksums if any(matches(pattern, path) for pattern in files)}
    return stamped if kept == checksums else stamped | {"checksums": kept}


def _file_stamp(file: Path, names: Mapping[str, bool]) -> str | None:
    whole = checksum(file)
    if whole and names and (source := _source(file)):
        known = source.known(names)
        if 0 < len(" ".join(known)) <= _LONGEST_NAMES:
            return " ".join([whole, source.checksum(known), *known])
    return whole


def _is_unchanged(file: Path, stamped: str) -> bool:
    whole, *named = stamped.split(" ")
    if checksum(file) == whole:
        return True
    source = _source(file) if named else None
    return source is not None and source.checksum(named[1:]) == named[0]


def _source(file: Path) -> "Source | None":
    """None for a file that is missing, huge or no text."""
    from memwell.workspace.definitions import Source

    try:
        if not file.is_file() or file.stat().st_size > _LARGEST_SOURCE:
            return None
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return None
    return None if "\0" in text else Source(text, file.suffix)


_Status = Literal["unchanged", "changed", "gone"]


class CodeLabels(TypedDict, total=False):
    """How the code has moved since a memory was written."""

    code_status: _Status
    code_files: list[str]
    # The branch that it was written on, if that is not part of the present one.
    branch: str


def has_moved(labels: CodeLabels) -> bool:
    return "branch" in labels or labels.get("code_status") in ("changed", "gone")


class Checkout:
    """The project that is at hand, for the length of one call."""

    def __init__(self, project: Project, namespace: str, home: Path, head: tuple[str | None, str | None]) -> None:
        self.project, self.namespace = project, namespace
        # Where git's answers are kept, so that a hook seldom has to start it.
        self._git_answers = home / CONFIG_FILE.parent / "git"
        self.branch, self.commit = head
        self._renames: Renames | None = None

    @classmethod
    def of(cls, project: Project, namespace: str, home: Path) -> "Checkout":
        return cls(project, namespace, home, branch_and_commit(project))

    def renames(self) -> "Renames":
        if self._renames is None:
            from memwell.workspace.renames import Renames

            self._renames = Renames(self.project.root, self.commit, self._git_answers)
        return self._renames

    def stamp(self, files: Sequence[str], names: Mapping[str, bool], since: str) -> dict[str, Any] | None:
        """What to keep of the project as it is now.

        `names` are the note's, each with whether it is plainly code, and `since` is the commit of its last stamp.
        """
        # Files that are named outright come first, so that a wide glob cannot crowd them out.
        covered = (pair for tie in sorted(files, key=is_glob) for pair in self._covered(tie, since))
        stamps = {tied: _file_stamp(self.project.root / path, names) for tied, path in islice(covered, _MOST_CHECKED)}
        checksums = {tied: found for tied, found in stamps.items() if found}
        if any(" " in found for found in checksums.values()):
            # The note names code, so the other files of a tied folder are not what it is about.
            checksums = {tied: found for tied, found in checksums.items() if " " in found or tied in files}
        kept = {"branch": self.branch, "commit": self.commit, "checksums": checksums}
        kept = {name: value for name, value in kept.items() if value}
        return {"project": self.namespace} | kept if kept else None

    def _covered(self, tie: str, since: str) -> Iterator[tuple[str, str]]:
        """Each file that a tie covers: as the tie would call it, and where it is now."""
        root, old = self.project.root, fixed_part(tie)
        new = old
        if old and not (is_present(root, old) or is_present(root, f"{old}/")):
            places = self.renames().places(old, since) or self.renames().places(f"{old}/", since)
            new = places[0].rstrip("/") if places else old
        for path in files_matching(root, [new + tie.removeprefix(old)]):
            yield old + path.removeprefix(new), path

    def _compare(self, path: str, stamped: str, since: str) -> tuple[str, _Status]:
        """Where a file is now, and what has become of it."""
        root = self.project.root
        if _is_unchanged(root / path, stamped):
            return path, "unchanged"
        places = self.renames().places(path, since)
        for place in places:
            if place != path and _is_unchanged(root / place, stamped):
                return place, "unchanged"
        return (places[0], "changed") if places else (path, "gone")

    def labels(self, memory: Memory) -> CodeLabels:
        """`code_status` with its `code_files`, and `branch`; each only where it applies."""
        return self.labels_of(memory.code or {})

    def labels_of(self, code: Mapping[str, Any]) -> CodeLabels:
        if code.get("project") != self.namespace:
            return {}
        labels: CodeLabels = {}
        if checksums := code.get("checksums"):
            now = dict(self._compare(path, stamped, code.get("commit", "")) for path, stamped in checksums.items())
            differing = [path for path, status in now.items() if status != "unchanged"]
            labels = {"code_status": "changed" if differing else "unchanged", "code_files": differing or list(now)}
            if set(now.values()) == {"gone"}:
                labels["code_status"] = "gone"
        branch, commit = code.get("branch", ""), code.get("commit", "")
        is_elsewhere = branch not in ("", self.branch) and commit not in ("", self.commit)
        if is_elsewhere and self.commit and not self._is_ancestor(commit, self.commit):
            labels["branch"] = branch
        return labels

    def _is_ancestor(self, commit: str, head: str) -> bool:
        from memwell.workspace.ancestry import is_ancestor

        return is_ancestor(self.project.root, commit, head, self._git_answers)
