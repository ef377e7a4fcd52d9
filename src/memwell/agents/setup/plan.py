"""The changes that init or uninstall would make. Drawing up a plan reads files, and writes and runs nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memwell.agents.setup import files
from memwell.agents.setup.files import Edit
from memwell.agents.setup.ledger import Ledger
from memwell.agents.setup.machine import Machine
from memwell.projects import real_path


class Part(NamedTuple):
    """Something of ours in a file. `remove` gives an empty text when nothing else is left."""

    path: Path
    add: Edit
    remove: Edit


def whole_file(path: Path, content: str = "") -> Part:
    # The launchd job has the same path as mcp-memory-graph's, which uninstall must leave.
    return Part(path, lambda _: content, lambda text: "" if "memwell" in text.lower() else text)


class Change(NamedTuple):
    before: str | None  # None stands for no file
    after: str | None
    is_private: bool = False


class Command(NamedTuple):
    words: Sequence[str]
    is_early: bool = False  # it runs before the files change
    if_failed: str | None = None  # what to tell the user; None if failing is normal
    is_needed: bool = False  # without it the whole run has failed


class Plan:
    def __init__(self, machine: Machine, *, is_undoing: bool = False) -> None:
        self.machine = machine
        self.is_undoing = is_undoing
        self.ledger = Ledger(machine.home)
        self._changes: dict[Path, Change] = {}
        self.commands: list[Command] = []
        self.doomed_folders: list[Path] = []  # they go with all that they hold
        self.spare_folders: list[Path] = []  # they go if they are empty
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.secrets: set[str] = set()

    @property
    def changes(self) -> dict[Path, Change]:
        return {path: change for path, change in self._changes.items() if change.before != change.after}

    def text(self, path: Path) -> str | None:
        """What the file will hold, by the plan so far."""
        path = real_path(path)
        return self._changes[path].after if path in self._changes else files.read(path)

    def put(self, path: Path, text: str | None, *, is_private: bool = False) -> None:
        path = real_path(path)
        before = self._changes[path].before if path in self._changes else files.read(path)
        self._changes[path] = Change(before, text, is_private)

    def edit(self, path: Path, edit: Edit, *, is_private: bool = False) -> bool:
        """Make a change that uninstall does not take back, and tell whether there was anything to change."""
        text = self.text(path) or ""
        if (result := files.edited(path, text, edit)) != text:
            self.put(path, result or None, is_private=is_private)
        return result != text

    def add(self, part: Part, *, is_private: bool = False) -> None:
        path = real_path(part.path)
        text = self.text(path)
        result = files.edited(path, text or "", part.add)
        if result == text:
            return
        original = self._without(part, path, text) if text and path in self.ledger else text
        self.ledger.remember(path, original, files.edited(path, result, part.remove))
        self.ledger.folders.update(folder for folder in path.parents if not folder.exists())
        self.put(path, result, is_private=is_private)

    def remove(self, part: Part) -> None:
        path = real_path(part.path)
        text = self.text(path)
        # A file that has nothing of ours need not even parse.
        if text and (path in self.ledger or "memwell" in text.lower()):
            self.put(path, self._without(part, path, text))
        self.ledger.forget(path)

    def _without(self, part: Part, path: Path, text: str) -> str | None:
        result = files.edited(path, text, part.remove)
        return text if result == text else self.ledger.original(path, result)

    def masked(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "<hidden>")
        return text
