"""The notes that are tied to files, also under a name that a file or its folder had before."""

from collections.abc import Sequence

from memwell.storage import code_ties, memories
from memwell.storage.engine import Transaction
from memwell.workspace import code


def tied_to(
    tx: Transaction,
    namespaces: Sequence[str],
    paths: Sequence[str],
    checkout: code.Checkout | None,
    *,
    by_name_only: bool = False,
) -> dict[int, str]:
    """The key of each note that is tied to one of `paths`, with the reason. Ties to the file itself come first.

    Paths are from the project's root. `by_name_only` leaves out ties to a folder or a glob. The view is not applied,
    so read the memories through it.
    """
    if not paths or not code_ties.has_files(tx, namespaces):
        return {}
    renames = checkout.renames() if checkout else None
    # Each name that a tie may use, with the present path that it stands for.
    present = {other: path for path in paths for other in renames.other_names(path)} if renames else {}
    present |= {path: path for path in paths}
    ties = _covering(tx, namespaces, list(present), by_name_only)
    reasons = {key: f"tied to {tie}" for tie, key, name in reversed(ties) if present[name] == name}
    moved = [(tie, key, name) for tie, key, name in ties if key not in reasons]
    if moved and checkout and renames:
        notes = memories.by_key(tx, list({key for _, key, _ in moved}))
        for tie, key, name in moved:
            if key in notes and key not in reasons:
                since = (notes[key].code or {}).get("commit", "")
                if present[name] in renames.names_now(name, since) and _follows(checkout, tie, name, present[name]):
                    reasons[key] = f"tied to {present[name]}, renamed from {name}"
    return {key: reasons[key] for _, key, _ in ties if key in reasons}


def _covering(
    tx: Transaction, namespaces: Sequence[str], names: Sequence[str], by_name_only: bool
) -> list[tuple[str, int, str]]:
    """Each tie that covers one of `names`, the key of its memory, and that name."""
    covered: dict[str, list[str]] = {}
    for name in names:
        parts = name.split("/")
        for depth in [len(parts)] if by_name_only else range(1, len(parts) + 1):
            covered.setdefault("/".join(parts[:depth]), []).append(name)
    found = code_ties.find(tx, "path", namespaces, list(covered))
    ties = [(tie, key, name) for tie, key in found for name in covered[tie]]
    if not by_name_only:
        globs = code_ties.find(tx, "glob", namespaces)
        ties += [(tie, key, name) for name in names for tie, key in globs if code.matches(tie, name)]
    return sorted(ties, key=lambda found: found[0] != found[2])


def _follows(checkout: code.Checkout, tie: str, old: str, new: str) -> bool:
    """A folder's note follows the folder. It follows one file out of it only if nothing is left there."""
    if tie == old or old in checkout.renames().other_names(new, only_folders=True):
        return True
    return bool(code.fixed_part(tie)) and next(code.files_matching(checkout.project.root, [tie]), None) is None
