"""Following a project's files and folders through their renames.

Git's answers are kept in a file for each checkout, and renewed when the commit or the index has changed. The file's
first line is JSON. Each other line is a rename, which a hook finds by searching the text, without parsing the rest.
"""

import json
import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell.workspace.ancestry import is_ancestor, make_folder
from memwell.workspace.projects import nearest_git_dir
from memwell.workspace.tree import Rename, folders_of, is_present

_FORMAT = 1
_MOST_NAMES = 50
# A file system's clock may lag behind, or count in steps of two seconds.
_CLOCK_SLACK = 2.0


class Renames:
    def __init__(self, root: Path, commit: str | None, folder: Path) -> None:
        """`folder` is where git's answers are kept."""
        self._root = root
        self._git_dir = nearest_git_dir(self._root)
        self._file = folder / f"renames-{zlib.crc32(os.fsencode(self._root)):08x}"
        self._state: dict[str, Any] = {}
        self._lines = ""
        self._has_asked_git = False
        if self._git_dir is None:
            return
        with suppress(OSError, ValueError):
            first, _, lines = self._file.read_bytes().decode().partition("\n")
            state = json.loads(first)
            if isinstance(state, dict) and state.get("of") == [_FORMAT, str(self._root)]:
                self._state, self._lines = state, lines
        self._stamp = [commit, _changed_at(self._git_dir / "index")]
        if self._state.get("stamp") != self._stamp:
            self._ask_git()

    def other_names(self, path: str, *, only_folders: bool = False) -> list[str]:
        """What `path` may have been called, at any time and on any branch. `names_now` decides for one note."""
        self._notice_plain_move(path)
        return self._reach(path, lambda _, rename, __: rename.old.endswith("/") or not only_folders)[1:]

    def names_now(self, path: str, since: str) -> list[str]:
        """`path`, and the names that it has had from the commit `since` to the files as they are."""

        def applies(name: str, rename: Rename, is_forward: bool) -> bool:
            if not (rename.is_reused or is_present(self._root, name)):
                return True
            # Two files have had this name, and a note is about the one that had it at the time.
            return is_forward and self._came_after(rename, since)

        return self._reach(path, applies)

    def places(self, path: str, since: str) -> list[str]:
        """Where the file, or the folder with a slash, is now. There are two if a new one has taken its old name."""
        names = self.names_now(path, since)
        if not any(is_present(self._root, name) for name in names):
            for name in names:
                self._notice_plain_move(name)
            names = self.names_now(path, since)
        return [name for name in names if is_present(self._root, name)]

    def _reach(self, path: str, applies: Callable[[str, Rename, bool], bool]) -> list[str]:
        names = [path]
        for name in names:
            for rename, is_forward in self._renames_of(name):
                source, target = (rename.old, rename.new) if is_forward else (rename.new, rename.old)
                # A folder that moved into one of its own, as `app/` into `app/core/`, did so once.
                if target.startswith(source) and target.endswith("/") and name.startswith(target):
                    continue
                other = target + name.removeprefix(source)
                if other not in names and len(names) < _MOST_NAMES and applies(name, rename, is_forward):
                    names.append(other)
        return names

    def _renames_of(self, name: str) -> Iterator[tuple[Rename, bool]]:
        """Those of `name` and then of its folders, the newest first, each with whether that is the old name."""
        for part in dict.fromkeys([name, *reversed(folders_of(name))]):
            end = len(self._lines)
            while (place := self._lines.rfind(f"\t{part}\t", 0, end)) >= 0:
                end = self._lines.rfind("\n", 0, place) + 1
                rename = _parsed(self._lines[end : self._lines.index("\n", place)])
                yield rename, rename.old == part

    def _came_after(self, rename: Rename, since: str) -> bool:
        if not (rename.commit and since):
            return not rename.commit
        return not is_ancestor(self._root, rename.commit, since, self._file.parent)

    def _notice_plain_move(self, path: str) -> None:
        """A plain `mv` leaves the index alone. Its sign is a changed folder with an untracked or a missing file."""
        if self._git_dir is None or self._has_asked_git:
            return
        changed_at = max(_changed_at(self._root / folder) for folder in ["", *folders_of(path)])
        if changed_at < self._state["asked_at"] - _CLOCK_SLACK:
            return
        # An untracked file is looked into once, however often it is saved.
        sign = 0 if is_present(self._root, path) else changed_at
        if self._state["looked_into"].get(path) == sign or (not sign and _is_tracked(self._git_dir, path)):
            return
        self._state["looked_into"][path] = sign
        self._ask_git()

    def _ask_git(self) -> None:
        from memwell.workspace import git_renames  # Slow to import, and most hook runs never get here.

        assert self._git_dir
        state, asked_at = self._state, time.time()
        known = [_parsed(line) for line in self._lines.splitlines()]
        history = git_renames.History(
            [one for one in known if one.commit], state.get("tips", []), state.get("deleted", {})
        )
        history = git_renames.committed(self._root, history)
        # A file that was seen to move stays moved, also when it has been edited beyond recognition since.
        seen = [
            one
            for one in known
            if not one.commit and is_present(self._root, one.new) and not is_present(self._root, one.old)
        ]
        renames = [*history.renames, *seen, *git_renames.uncommitted(self._root, self._git_dir, history.deleted)]
        self._lines = "".join(
            f"{one.commit}\t{one.old}\t{one.new}\t{one.is_reused:d}\n" for one in dict.fromkeys(renames)
        )
        self._state = {
            "of": [_FORMAT, str(self._root)],
            "stamp": self._stamp,
            "asked_at": asked_at,
            "tips": history.tips,
            "deleted": history.deleted,
            "looked_into": state.get("looked_into", {}) if state.get("stamp") == self._stamp else {},
        }
        self._has_asked_git = True
        self._save()

    def _save(self) -> None:
        # Without the file, git is only asked more often.
        with suppress(OSError):
            make_folder(self._file.parent)
            draft = self._file.with_suffix(f".{os.urandom(4).hex()}")
            draft.write_bytes(f"{json.dumps(self._state)}\n{self._lines}".encode())
            draft.replace(self._file)


def _parsed(line: str) -> Rename:
    commit, old, new, is_reused = line.split("\t")
    return Rename(old, new, commit, is_reused == "1")


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except (OSError, ValueError):
        return 0


def _is_tracked(git_dir: Path, path: str) -> bool:
    """The index holds each path as it is, before a zero byte. A wrong no costs one needless run of git."""
    try:
        return os.fsencode(path) + b"\0" in (git_dir / "index").read_bytes()
    except OSError:
        return False
