"""The memories that are tied to the paths which a search names, or which its caller has at hand."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from memwell.retrieval.ties import tied_to
from memwell.storage import code_ties
from memwell.storage.engine import Transaction
from memwell.workspace import code

# How closely a memory is tied to a path: to that very file, or to a folder or glob that covers it.
EXACT = 1.0
_COVERING = 0.5

_WORD = re.compile(r"[\w@~./\\\[\]-]+")
_FILE_ENDING = re.compile(r"\.[A-Za-z]\w*$")
_MOST_PATHS = 20
_MOST_FOLDERS = 40


def named_in(text: str, root: Path | None) -> list[str]:
    """The words of a query that may be paths. A plain word is one only if the project has such a file."""
    # A path with spaces or parentheses is recognised when it is the whole query.
    whole = [text] if _looks_like_path(text) and "\n" not in text else []
    words = (word.rstrip(".") for word in _WORD.findall(text))
    words = (word[1:-1] if word.startswith("[") and word.endswith("]") else word for word in words)
    paths = [word for word in words if _looks_like_path(word) or _is_file(root, word)]
    return list(dict.fromkeys([*paths[:_MOST_PATHS], *whole]))


def tied_to_named(
    tx: Transaction, named: Sequence[str], checkout: code.Checkout | None, namespaces: Sequence[str]
) -> dict[int, float]:
    """How closely each memory is tied, by its key. People also type a folder, or only the end of a path."""
    root = checkout.project.root if checkout else None
    paths = [path for word in named if (path := _in_project(tx, word, root, namespaces))]
    if not paths:
        return {}
    tied: dict[int, float] = {}
    # Every glob for *.js would cover "Node.js", so a word must be a file before a folder or glob counts for it.
    files = [path for path in paths if _is_file(root, path) or _is_spelled_as_file(path)]
    tied |= _tied(tx, files, checkout, namespaces)
    ties = code_ties.find(tx, "path", namespaces)
    for path in paths:
        folder = f"{path}/"
        tied |= {key: _COVERING for tie, key in ties if tie.startswith(folder) and key not in tied}
        exact = [key for tie, key in ties if tie == path]
        if not exact and not _is_file(root, path):
            ending = f"/{path}"
            exact = [key for tie, key in ties if tie.endswith(ending)]
        tied |= dict.fromkeys(exact, EXACT)
    return tied


def tied_to_files(
    tx: Transaction, files: Sequence[str], checkout: code.Checkout | None, namespaces: Sequence[str]
) -> dict[int, float]:
    """How closely each memory is tied, by its key. A file outside the project has no ties."""
    root = checkout.project.root if checkout else None
    paths = [path for file in files if (path := _in_project(tx, file, root, namespaces))]
    return _tied(tx, paths, checkout, namespaces)


def _tied(
    tx: Transaction, paths: Sequence[str], checkout: code.Checkout | None, namespaces: Sequence[str]
) -> dict[int, float]:
    return {key: EXACT if tie.is_exact else _COVERING for key, tie in tied_to(tx, namespaces, paths, checkout).items()}


def _in_project(tx: Transaction, given: str, root: Path | None, namespaces: Sequence[str]) -> str | None:
    """The path from the project's root."""
    spelled = PureWindowsPath(given.strip())
    path = code.within(root, given)
    if path and not PureWindowsPath(path).drive and not path.startswith("~/"):
        return path
    # A log from a container or from another machine has the same files under another root.
    parts = spelled.parts[1:][-_MOST_FOLDERS:]
    endings = ["/".join(parts[start:]) for start in range(len(parts)) if ".." not in parts[start:]]
    known = {tie for tie, _ in code_ties.find(tx, "path", namespaces, endings)} if endings else set()
    return next((ending for ending in endings if ending in known or _is_file(root, ending)), None)


def _looks_like_path(word: str) -> bool:
    return "/" in word or "\\" in word or bool(_FILE_ENDING.search(word))


def _is_spelled_as_file(path: str) -> bool:
    return "/" in path and " " not in path and bool(_FILE_ENDING.search(path))


def _is_file(root: Path | None, path: str) -> bool:
    return root is not None and os.path.isfile(root / path)  # noqa: PTH113 - it takes a name that is too long
