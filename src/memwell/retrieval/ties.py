"""The notes that are tied to files, also under a name that a file or its folder had before."""

from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import Memory
from memwell.storage import code_ties, memories
from memwell.storage.engine import Transaction
from memwell.workspace import code


class Tie(NamedTuple):
    reason: str
    # Whether it is to that very file, rather than to a folder or glob that covers it.
    is_exact: bool


def tied_to(
    tx: Transaction, namespaces: Sequence[str], paths: Sequence[str], checkout: code.Checkout | None
) -> dict[int, Tie]:
    """The closest tie of each note to one of `paths`, by the note's key. Paths are from the project's root.

    Without a checkout, renames are not followed. The view is not applied, so read the memories through it.
    """
    if not paths or not code_ties.has_files(tx, namespaces):
        return {}
    renames = checkout.renames() if checkout else None
    # Each name that a tie may use, with the present path that it stands for.
    present = {other: path for path in paths for other in renames.other_names(path)} if renames else {}
    present |= {path: path for path in paths}
    covering = _covering(tx, namespaces, list(present))
    moved = list({key for _, key, name in covering if present[name] != name})
    notes = memories.by_key(tx, moved) if moved else {}
    ties: dict[int, Tie] = {}
    for tie, key, name in covering:
        path = present[name]
        if key in ties:
            continue
        if path == name:
            ties[key] = Tie(f"tied to {tie}", tie == name)
        elif checkout and key in notes and _follows(checkout, notes[key], tie, name, path):
            ties[key] = Tie(f"tied to {path}, renamed from {name}", tie == name)
    return ties


def _covering(tx: Transaction, namespaces: Sequence[str], names: Sequence[str]) -> list[tuple[str, int, str]]:
    """Each tie that covers one of `names`, the key of its memory, and that name. Exact ones come first."""
    covered: dict[str, list[str]] = {}
    for name in names:
        parts = name.split("/")
        for depth in range(1, len(parts) + 1):
            covered.setdefault("/".join(parts[:depth]), []).append(name)
    found = code_ties.find(tx, "path", namespaces, list(covered))
    ties = [(tie, key, name) for tie, key in found for name in covered[tie]]
    globs = code_ties.find(tx, "glob", namespaces)
    matched = {glob: [name for name in names if code.matches(glob, name)] for glob in {glob for glob, _ in globs}}
    ties += [(glob, key, name) for glob, key in globs for name in matched[glob]]
    return sorted(ties, key=lambda found: found[0] != found[2])


def _follows(checkout: code.Checkout, note: Memory, tie: str, old: str, new: str) -> bool:
    renames, stamp = checkout.renames(), note.code or {}
    if note.namespace not in ("", checkout.namespace) or new not in renames.names_now(old, stamp.get("commit", "")):
        return False
    # A folder's note follows the folder. It follows one file out of it only if nothing is left there.
    if tie == old or old in renames.other_names(new, only_folders=True):
        return True
    return bool(code.fixed_part(tie)) and next(code.files_matching(checkout.project.root, [tie]), None) is None
