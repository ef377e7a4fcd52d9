"""Showing a plan, and carrying it out."""

import difflib
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memwell.agents.setup import files
from memwell.agents.setup.plan import Change, Plan
from memwell.errors import InvalidInput

_COMMAND_SECONDS = 60


def describe(plan: Plan, *, with_diffs: bool) -> Iterator[str]:
    for path, change in plan.changes.items():
        yield f"{'create' if change.before is None else 'delete' if change.after is None else 'change'}  {path}"
        if with_diffs:
            yield from map(plan.masked, _diff(path, change))
    yield from (f"delete  {folder}" for folder in plan.doomed_folders)
    yield from (f"run     {plan.masked(plan.machine.typed(command.words))}" for command in plan.commands)


def _diff(path: Path, change: Change) -> Iterator[str]:
    # Leaving out the NULs is enough to make UTF-16 readable.
    old, new = (files.encoded(text or "").decode(errors="replace").replace("\0", "") for text in change[:2])
    return difflib.unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), n=1, lineterm="")


def apply(plan: Plan) -> None:
    """A command that fails adds to the plan's notes or problems."""
    for path, change in plan.changes.items():
        _check(path, change)
    _run_commands(plan, early=True)
    # The ledger knows of a change before it is made, and forgets it only after it is undone.
    if not plan.is_undoing:
        _write(plan.ledger.path, plan.ledger.text(), is_private=True)
    for path, change in plan.changes.items():
        _write(path, change.after, is_private=change.is_private)
    for folder in plan.doomed_folders:
        folder.unlink() if folder.is_symlink() else shutil.rmtree(folder)
    _run_commands(plan, early=False)
    for folder in sorted(plan.spare_folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
            plan.ledger.folders.discard(folder)
    _write(plan.ledger.path, plan.ledger.text(), is_private=True)


def _check(path: Path, change: Change) -> None:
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
            (plan.problems if command.is_needed else plan.notes).append(message)


def failure_of(words: Sequence[str], environ: Mapping[str, str], stdin: bytes = b"") -> str | None:
    """Run a program, and tell why it failed, if it did."""
    try:
        run = subprocess.run(words, input=stdin, capture_output=True, env=environ, timeout=_COMMAND_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no answer in {_COMMAND_SECONDS} seconds"
    except OSError as error:
        return error.strerror or str(error)
    last_line = (run.stderr or run.stdout).decode(errors="replace").strip().rpartition("\n")[2]
    return (last_line or f"exit code {run.returncode}") if run.returncode else None
