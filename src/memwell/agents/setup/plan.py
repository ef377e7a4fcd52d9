"""The changes that init or uninstall would make. Nothing is written or run until `apply` is called."""

import difflib
import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memwell.agents.setup import files
from memwell.agents.setup.files import Edit
from memwell.agents.setup.ledger import Ledger
from memwell.agents.setup.machine import Machine
from memwell.clients.core.client import Client
from memwell.errors import InvalidInput
from memwell.workspace.projects import real_path

_COMMAND_SECONDS = 60


class Part(NamedTuple):
    """Memwell's part of a file, as a pair of edits. `remove` gives an empty text when nothing else is left."""

    path: Path
    add: Edit
    remove: Edit


def whole_file(path: Path, content: str = "") -> Part:
    # Only a file that mentions Memwell is removed, because mcp-memory-graph's launchd job has the same path as ours.
    return Part(path, lambda _: content, lambda text: "" if "memwell" in text.lower() else text)


class Change(NamedTuple):
    before: str | None  # None stands for no file
    after: str | None
    is_private: bool = False

    @property
    def verb(self) -> str:
        if self.before is None:
            return "create"
        return "delete" if self.after is None else "change"


class Command(NamedTuple):
    words: Sequence[str]
    is_early: bool = False  # it runs before the files change
    if_failed: str | None = None  # what to tell the user; None if failing is normal
    is_required: bool = False  # if it fails, init or uninstall fails


class Plan:
    def __init__(self, machine: Machine, known_parts: Iterable[Part] = (), *, is_undoing: bool = False) -> None:
        """A file may hold several of `known_parts`. The ledger describes the file without any of them."""
        self._known_parts = [part._replace(path=real_path(part.path)) for part in known_parts]
        self._restored: set[Path] = set()
        self.machine = machine
        self.is_undoing = is_undoing
        self.ledger = Ledger(machine.home)
        self._changes: dict[Path, Change] = {}
        self._removals: dict[Path, Edit] = {}
        self.commands: list[Command] = []
        self.folders_to_delete: list[Path] = []
        self.folders_to_delete_if_empty: list[Path] = []
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.secrets: set[str] = set()
        # Each client that gets hooks, and whether it gets them in the project.
        self.connected: list[tuple[Client, bool]] = []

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
        result = files.edited(path, text, edit)
        if result != text:
            self.put(path, result or None, is_private=is_private)
        return result != text

    def add(self, part: Part, *, is_private: bool = False) -> None:
        path = real_path(part.path)
        # A file may hold several parts, such as hooks and a server. The ledger describes it without any of them.
        own, earlier = part.remove, self._removals.get(path, str)
        part = part._replace(remove=lambda text: own(earlier(text)))
        self._removals[path] = part.remove
        text = self.text(path)
        result = files.edited(path, text or "", part.add)
        if result == text:
            return
        original = self._original(part, path, text) if text and path in self.ledger else text
        self.ledger.remember(path, original, self._without_ours(part, path, result))
        self.ledger.folders.update(folder for folder in path.parents if not folder.exists())
        self.put(path, result, is_private=is_private)

    def remove(self, part: Part) -> None:
        """A file that init wrote to loses all of our parts at once."""
        path = real_path(part.path)
        text = self.text(path)
        if text and path in self.ledger:
            self.put(path, self._original(part, path, text))
            self._restored.add(path)
        # A file with nothing of ours is not parsed, so a syntax error in it does not stop the removal.
        elif text and "memwell" in text.lower() and path not in self._restored:
            self.put(path, files.edited(path, text, part.remove) or None)
        self.ledger.forget(path)

    def _original(self, part: Part, path: Path, text: str) -> str | None:
        result = self._without_ours(part, path, text)
        return text if result == text else self.ledger.original(path, result)

    def _without_ours(self, part: Part, path: Path, text: str) -> str:
        for one in [known for known in self._known_parts if known.path == path] or [part]:
            text = text and files.edited(path, text, one.remove)
        return text

    def steps_left(self) -> Iterator[str]:
        """What the user still has to do. Clients read that from their files, so ask once the plan is applied."""
        for client, in_project in self.connected:
            yield from client.steps_left(self.machine.places, in_project)

    def masked(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "<hidden>")
        return text


def describe(plan: Plan, *, with_diffs: bool) -> Iterator[str]:
    for path, change in plan.changes.items():
        yield f"{change.verb}  {path}"
        if with_diffs:
            yield from map(plan.masked, _diff(path, change))
    yield from (f"delete  {folder}" for folder in plan.folders_to_delete)
    yield from (f"run     {plan.masked(plan.machine.typed(command.words))}" for command in plan.commands)


def _diff(path: Path, change: Change) -> Iterator[str]:
    # Leaving out the NULs is enough to make UTF-16 readable.
    old, new = (
        files.encoded(text or "").decode(errors="replace").replace("\0", "") for text in (change.before, change.after)
    )
    return difflib.unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), n=1, lineterm="")


def apply(plan: Plan) -> None:
    """Carry out the plan. A command that fails adds to its notes or problems."""
    for path, change in plan.changes.items():
        _check_writable(path, change)
    _run_commands(plan, early=True)
    # In case of a crash, the ledger records a change before it is made, and drops it only after it is undone.
    if not plan.is_undoing:
        _write(plan.ledger.path, plan.ledger.text(), is_private=True)
    for path, change in plan.changes.items():
        _write(path, change.after, is_private=change.is_private)
    for folder in plan.folders_to_delete:
        if folder.is_symlink():
            folder.unlink()
        else:
            shutil.rmtree(folder)
    _run_commands(plan, early=False)
    for folder in sorted(plan.folders_to_delete_if_empty, reverse=True):
        with suppress(OSError):
            folder.rmdir()
            plan.ledger.folders.discard(folder)
    _write(plan.ledger.path, plan.ledger.text(), is_private=True)


def _check_writable(path: Path, change: Change) -> None:
    if files.read(path) != change.before:
        raise InvalidInput(f"{path} has just been changed by another program. Nothing was changed; try again.")
    folder = next(folder for folder in path.parents if folder.exists())
    if not folder.is_dir():
        raise InvalidInput(f"{folder} is a file, where a folder is needed. Nothing was changed; move it and try again.")
    for place in (path, folder):
        if place.exists() and not os.access(place, os.W_OK):
            raise InvalidInput(f"{place} is read-only. Nothing was changed; `--dry-run` shows what to add by hand.")


def _write(path: Path, text: str | None, *, is_private: bool) -> None:
    if text is None:
        path.unlink(missing_ok=True)
    elif text != files.read(path):
        files.write(path, files.encoded(text), is_private=is_private)


def _run_commands(plan: Plan, *, early: bool) -> None:
    for command in plan.commands:
        if command.is_early != early:
            continue
        program = plan.machine.which(command.words[0])
        cause = failure_of([program, *command.words[1:]], plan.machine.source.environ) if program else "not on PATH"
        if cause and command.if_failed:
            message = f"`{plan.machine.typed(command.words)}` failed ({cause}). {command.if_failed}"
            if command.is_required:
                plan.problems.append(message)
            else:
                plan.notes.append(message)


def failure_of(words: Sequence[str], environ: Mapping[str, str], stdin: bytes = b"") -> str | None:
    """Run a program, and tell why it failed, if it did."""
    try:
        run = subprocess.run(words, input=stdin, capture_output=True, env=environ, timeout=_COMMAND_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no answer in {_COMMAND_SECONDS} seconds"
    except OSError as error:
        return error.strerror or str(error)
    if run.returncode == 0:
        return None
    last_line = (run.stderr or run.stdout).decode(errors="replace").strip().rpartition("\n")[2]
    return last_line or f"exit code {run.returncode}"
