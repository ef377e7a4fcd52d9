"""Asking git what has been renamed. It is slow for a hook, so `renames` keeps the answers.

Nothing here writes to the repository.
"""

import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memwell.log import log
from memwell.workspace.tree import Rename, folders_of, is_present

_MOST_COMMITS = 5_000
_MOST_UNTRACKED = 500
_LARGEST_UNTRACKED = 1_000_000
_MOST_DELETED = 100
_SECONDS = 1.5
# Git's own 50% loses a short file whose imports were adjusted as it moved.
_ALIKE = "-M40%"
_RAW = ("--raw", "-z", "--no-abbrev", "--relative", "--diff-filter=ADR", "--ignore-submodules")
# How git's name for the empty file begins, in SHA-1 and in SHA-256. That two files are empty says nothing.
_EMPTY = ("e69de29bb2d1", "473a0f4c3be8")


class _Change(NamedTuple):
    """`old` is empty for a file that was added, and `new` for one that was deleted."""

    old: str
    new: str
    content: str


class History(NamedTuple):
    renames: list[Rename]
    # The commits up to which history has been read.
    tips: list[str]
    # The files that were last deleted, by content, since a later commit may add one under its new name.
    deleted: dict[str, str]


def committed(root: Path, known: History) -> History:
    """`known`, with what the commits of all local branches have renamed since."""
    tips = list(dict.fromkeys((_git(root, "rev-parse", "HEAD", "--branches") or "").split()))
    if set(tips) <= set(known.tips):
        return known
    wanted = "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in known.tips)])
    command = ["log", "--ignore-missing", "--stdin", "--date-order", f"-n{_MOST_COMMITS}", "--format=%H", *_RAW]
    command += ["--no-show-signature", "--no-color"]
    output = _git(root, *command, _ALIKE, given=wanted, may_be_cut=True)
    if output is None:
        # A partial clone lacks the old contents, so only files that moved unchanged can be recognised.
        output = _git(root, *command, "-M100%", given=wanted, may_be_cut=True)
    if output is None:
        return known
    renames, deleted = list(known.renames), dict(known.deleted)
    last_added: dict[str, int] = {}
    for commit, changes in reversed(_changes(output).items()):
        for change in changes:
            last_added.update(dict.fromkeys([change.new, *folders_of(change.new)], len(renames)))
        renames += _renames(commit, _paired(changes, deleted))
    emptied = _emptied(root, [one for one in renames[len(known.renames) :] if one.old.endswith("/")])
    kept = [
        rename._replace(is_reused=rename.is_reused or last_added.get(rename.old, -1) > place)
        for place, rename in enumerate(renames)
        if place < len(known.renames) or not rename.old.endswith("/") or rename in emptied
    ]
    return History(kept, tips, dict(list(deleted.items())[-_MOST_DELETED:]))


def uncommitted(root: Path, git_dir: Path, deleted: dict[str, str]) -> list[Rename]:
    """What was renamed since the last commit, with `git mv` or without."""
    staged = _staged(root)
    missing = _git(root, "ls-files", "-z", "--deleted") or ""
    changes = staged
    if missing or any(not change.new for change in staged):
        changes = list(dict.fromkeys(staged + _as_if_added(root, git_dir, missing)))
    renames = _renames("", _paired(changes, dict(deleted)))
    return [one for one in renames if not (one.old.endswith("/") and is_present(root, one.old))]


def _staged(root: Path, environment: dict[str, str] | None = None) -> list[_Change]:
    output = _git(root, "diff-index", "--cached", _ALIKE, *_RAW, "HEAD", environment=environment)
    return _changes(output or "").get("", [])


def _as_if_added(root: Path, git_dir: Path, missing: str) -> list[_Change]:
    """The changes after a `git add` of what is new or missing, which is made in a copy of the index."""
    untracked = []
    for path in (_git(root, "ls-files", "-z", "--others", "--exclude-standard") or "").split("\0")[:_MOST_UNTRACKED]:
        with suppress(OSError):
            if (root / path).is_file() and (root / path).stat().st_size <= _LARGEST_UNTRACKED:
                untracked.append(f"{path}\0")
    objects = _git(root, "rev-parse", "--git-path", "objects") if untracked else None
    if not objects:
        return []
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:
        environment = {
            "GIT_INDEX_FILE": str(shutil.copy(git_dir / "index", folder)),
            "GIT_OBJECT_DIRECTORY": folder,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(root / objects.strip()),
        }
        command = ("update-index", "--no-split-index", "--add", "--remove", "--replace", "-z", "--stdin")
        _git(root, *command, given=missing + "".join(untracked), environment=environment)
        return _staged(root, environment)
    return []


def _changes(output: str) -> dict[str, list[_Change]]:
    """Git's raw format, by commit. A record is `:mode mode content content status`, then one path or two."""
    found: dict[str, list[_Change]] = {}
    commit, fields = "", iter(output.split("\0")[:-1])
    for field in map(str.strip, fields):
        if not field.startswith(":"):
            commit = field
            continue
        _, _, before, after, status = field.split()
        old = "" if status == "A" else next(fields, "")
        new = "" if status == "D" else next(fields, "")
        found.setdefault(commit, []).append(_Change(old, new, after if new else before))
    return found


def _paired(changes: Sequence[_Change], deleted: dict[str, str]) -> list[_Change]:
    """A file that is added with the content of one in `deleted` has moved. Brings `deleted` up to date."""
    paired = []
    for change in changes:
        if not change.old and change.content in deleted:
            paired.append(change._replace(old=deleted.pop(change.content)))
        else:
            paired.append(change)
    deleted.update({one.content: one.old for one in changes if not one.new and not one.content.startswith(_EMPTY)})
    return paired


def _renames(commit: str, changes: Sequence[_Change]) -> list[Rename]:
    """Those of files, and for each folder that files have left, the one to which most of them went."""
    # The cache separates names by tabs and lines.
    moved = [one for one in changes if one.old and one.new and one.old != one.new and (one.old + one.new).isprintable()]
    votes = Counter(pair for one in moved if not one.content.startswith(_EMPTY) for pair in _folder_pairs(one))
    lost = Counter(folder for one in changes if not one.new for folder in folders_of(one.old))
    folders: dict[str, str] = {}
    for (old, new), count in votes.most_common():
        # A folder that was deleted, but for a file or two, was not renamed.
        if count >= lost[old]:
            folders.setdefault(old, new)
    pairs = [*((one.old, one.new) for one in moved), *folders.items()]
    return [Rename(old, new, commit, is_reused=False) for old, new in pairs]


def _folder_pairs(change: _Change) -> Iterator[tuple[str, str]]:
    """For `api/v1/a.py` to `web/v1/a.py`, these are `api/v1/` with `web/v1/`, and `api/` with `web/`."""
    for old, new in zip(reversed(folders_of(change.old)), reversed(folders_of(change.new)), strict=False):
        if old == new:
            return
        yield old, new
        if old.split("/")[-2] != new.split("/")[-2]:
            return


def _emptied(root: Path, folders: Sequence[Rename]) -> set[Rename]:
    """Those whose commit left nothing in the old folder."""
    if not folders:
        return set()
    asked = "".join(f"{one.commit}:./{one.old}\n" for one in folders)
    answers = (_git(root, "cat-file", "--batch-check", given=asked) or "").splitlines()
    return {one for one, answer in zip(folders, answers, strict=False) if answer.endswith(" missing")}


def _git(
    root: Path, *arguments: str, given: str = "", environment: dict[str, str] | None = None, may_be_cut: bool = False
) -> str | None:
    """None if git fails. With `may_be_cut`, what it has written when time runs out is the answer."""
    # No monitor is started, and a partial clone fetches nothing.
    command = ["git", "-C", str(root), "-c", "core.fsmonitor=", "-c", "protocol.allow=never", *arguments]
    # Within one of git's own hooks, these would name another repository or index.
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    inherited = {name: value for name, value in os.environ.items() if name not in elsewhere}
    variables = inherited | {"GIT_FLUSH": "1"} | (environment or {})
    try:
        done = subprocess.run(
            command, input=os.fsencode(given), env=variables, capture_output=True, check=True, timeout=_SECONDS
        )
    except (OSError, subprocess.SubprocessError) as error:
        log("debug", "git_renames_unreadable", path=root, error=error)
        is_cut = may_be_cut and isinstance(error, subprocess.TimeoutExpired)
        return os.fsdecode(getattr(error, "stdout", None) or b"") if is_cut else None
    return os.fsdecode(done.stdout)
