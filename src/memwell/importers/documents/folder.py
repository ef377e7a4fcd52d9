"""Finding the files of a folder that are worth ingesting."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from memwell.errors import InvalidInput
from memwell.importers.documents.formats import is_known

# Office keeps a lock file named ~$… beside each open document.
_HIDDEN = (".", "~$")
_LARGEST_RULES = 1_000_000


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    # How many were skipped for each reason. A folder that is not entered counts as one.
    skipped: Counter[str] = field(default_factory=Counter)
    problems: dict[Path, str] = field(default_factory=dict)
    links: list[Path] = field(default_factory=list)


class _Rules(NamedTuple):
    folder: Path
    patterns: GitIgnoreSpec


def add_folder(listing: Listing, root: Path) -> None:
    """Add what is under `root`, in a stable order. A folder whose `.gitignore` cannot be applied is left out whole."""
    root = root.resolve()
    waiting: list[tuple[Path, list[_Rules]]] = [(root, [])]
    while waiting:
        folder, rules = waiting.pop()
        try:
            if folder == root:
                rules = _rules_above(root)
            rules = [*rules, *_rules_in(folder)]
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            listing.problems[folder] = f"{error.filename or folder} cannot be read: {error.strerror}."
            continue
        except InvalidInput as error:
            listing.problems[folder] = str(error)
            continue
        inner = []
        for entry in entries:
            if reason := _reason_to_skip(entry, rules):
                listing.skipped[reason] += 1
                listing.links += [Path(entry)] if reason == "symlink" else []
            elif entry.is_dir():
                inner.append((Path(entry), rules))
            else:
                listing.files.append(Path(entry))
        waiting += reversed(inner)


def _reason_to_skip(entry: os.DirEntry[str], rules: Sequence[_Rules]) -> str | None:
    if entry.name.startswith(_HIDDEN):
        return "hidden"
    if entry.is_symlink():
        return "symlink"
    if _is_ignored(Path(entry), rules, is_folder=entry.is_dir()):
        return "ignored"
    if entry.is_dir():
        return None
    if not (entry.is_file() and is_known(Path(entry))):
        return "unknown_kind"
    try:
        return None if entry.stat().st_size else "empty"
    except OSError:
        return None  # Reading it will report the cause.


def _is_ignored(path: Path, rules: Sequence[_Rules], *, is_folder: bool) -> bool:
    """As in git, the nearest `.gitignore` that says anything about the path decides."""
    for folder, patterns in reversed(rules):
        verdict = patterns.check_file(path.relative_to(folder).as_posix() + ("/" if is_folder else "")).include
        if verdict is not None:
            return verdict
    return False


def _rules_above(root: Path) -> list[_Rules]:
    """The rules of the repository around `root`. Any that ignore `root` are dropped, since the user asked for it."""
    top = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), root)
    above = [rules for folder in reversed(root.parents) if folder.is_relative_to(top) for rules in _rules_in(folder)]
    return [rules for rules in above if not _is_ignored(root, [rules], is_folder=True)]


def _rules_in(folder: Path) -> list[_Rules]:
    file = folder / ".gitignore"
    if not file.is_file():
        return []
    if file.stat().st_size > _LARGEST_RULES:
        raise InvalidInput(f"{file} is larger than {_LARGEST_RULES // 1_000_000} MB. Shorten it and try again.")
    lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    try:
        return [_Rules(folder, GitIgnoreSpec.from_lines(lines))]
    except ValueError as error:
        raise InvalidInput(f"{file} has a pattern that cannot be used ({error}). Correct it and try again.") from error
