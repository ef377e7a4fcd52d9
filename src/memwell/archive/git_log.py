"""Reading a repository's commits.

It uses `rev-list` and `diff-tree`, the commands that `git log` is made of, since these ignore the user's settings
for display. They write nothing, fetch nothing and run no other program.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

MOST_FILES = 500
_LONGEST_FIELD = 64_000
_FORMAT = ("--encoding=UTF-8", "--format=%x00%H,%at,%ct,%P%n%an%n%B%x00")
# Finding renames would need the files' contents. A renamed file is listed under both of its names.
_FILES = ("--always", "--root", "-r", "--raw", "-z", "--no-renames", "--relative")
_INVALID_BYTE = re.compile("[\udc80-\udcff]")


class GitError(Exception):
    """Git could not be started, or has failed."""


class Commit(NamedTuple):
    hash: str
    # When it was written, and when it was last amended, rebased or picked. Both are in seconds.
    authored: int
    committed: int
    is_merge: bool
    author: str
    message: str
    # A merge has none: they belong to the commits that it brings in.
    files: list[str]


def tips(root: Path) -> list[str]:
    """The commits of the local branches, and those that are checked out in any worktree."""
    return sorted(_hashes(root, "--no-walk", "--exclude=refs/*", "--all", "--branches"))


def history(root: Path, tips: Sequence[str], *, since: Sequence[str], only_this_folder: bool) -> list[str]:
    """The commits that lead to `tips` and not to `since`, oldest first."""
    folder = ("--full-history", "--no-merges", "--", ".") if only_this_folder else ()
    return _hashes(root, "--date-order", "--reverse", "--stdin", *folder, given=_range(tips, since)) if tips else []


def has_only_grown(root: Path, earlier: Sequence[str], tips: Sequence[str]) -> bool:
    try:
        return not _hashes(root, "--max-count=1", "--stdin", given=_range(earlier, tips))
    except GitError:
        # Git has already discarded one of the earlier commits.
        return False


def with_files(root: Path, hashes: Sequence[str]) -> Iterator[Commit]:
    return _commits(_fields(_output(root, "diff-tree", "--stdin", *_FORMAT, *_FILES, given=hashes)))


def without_files(root: Path, hashes: Sequence[str]) -> Iterator[Commit]:
    """For a clone that lacks the folders of its old commits."""
    fields = _fields(_output(root, "rev-list", "--no-walk=unsorted", "--stdin", *_FORMAT, given=hashes))
    # Unlike `diff-tree`, it writes a heading of its own before each commit.
    return _commits(field for field in fields if not field.lstrip().startswith(b"commit "))


def _range(tips: Sequence[str], since: Sequence[str]) -> list[str]:
    return [*tips, *(f"^{tip}" for tip in since)]


def _hashes(root: Path, *arguments: str, given: Sequence[str] = ()) -> list[str]:
    return b"".join(_output(root, "rev-list", *arguments, given=given)).decode().split()


def _commits(fields: Iterator[bytes]) -> Iterator[Commit]:
    """A commit is one field. Each of its files is two: what happened, after a colon, and the path."""
    commit = None
    for field in map(bytes.lstrip, fields):
        if field.startswith(b":"):
            path = next(fields, b"")
            if commit and len(commit.files) < MOST_FILES:
                commit.files.append(_decoded(path))
        elif field:
            if commit:
                yield commit
            commit = _commit(field)
    if commit:
        yield commit


def _commit(field: bytes) -> Commit:
    head, author, message = (_decoded(field) + "\n\n").split("\n", 2)
    hash, authored, committed, parents = head.split(",")
    # Git prints nothing for a date that it cannot read.
    times = int(authored or committed or 0), int(committed or authored or 0)
    return Commit(hash, *times, " " in parents, author, message.strip(), [])


def _decoded(data: bytes) -> str:
    """Git converts a message that names its encoding. Any other byte that is not UTF-8 is most likely Western."""
    text = data.decode(errors="surrogateescape")
    return _INVALID_BYTE.sub(lambda found: bytes([ord(found[0]) & 0xFF]).decode("cp1252", "replace"), text)


def _fields(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """What lies between zero bytes. Only the beginning of a giant field is held in memory."""
    begun = b""
    for chunk in chunks:
        *whole, begun = (field[:_LONGEST_FIELD] for field in (begun + chunk).split(b"\0"))
        yield from whole
    yield begun


def _output(root: Path, *arguments: str, given: Sequence[str]) -> Iterator[bytes]:
    command = ["git", "-C", str(root), "--no-replace-objects", "-c", "core.fsmonitor=", *arguments]
    # Within one of git's own hooks, its variables would name another repository.
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(("GIT_CONFIG", "GIT_EXEC_PATH"))
    }
    # A partial clone fetches nothing. The empty list of protocols is for a git too old to know the first variable.
    variables |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_FLUSH": "0"}
    # With files for these two, git never waits on a pipe that nobody is serving.
    with tempfile.TemporaryFile() as asked, tempfile.TemporaryFile() as errors:
        asked.write("".join(f"{line}\n" for line in given).encode())
        asked.seek(0)
        try:
            git = subprocess.Popen(command, stdin=asked, stdout=subprocess.PIPE, stderr=errors, env=variables)
        except OSError as error:
            raise GitError(f"git cannot be started. Install it, or add it to PATH. ({error.strerror})") from error
        with git:
            while git.stdout and (chunk := git.stdout.read(65_536)):
                yield chunk
        if git.returncode:
            errors.seek(0)
            said = " ".join(_decoded(errors.read(500)).split())
            raise GitError(f"git has failed. ({said or f'exit status {git.returncode}'})")
