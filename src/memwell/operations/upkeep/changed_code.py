"""The memories whose files have changed since they were written, and how."""

from collections.abc import Iterator
from typing import Literal

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.writing.checkouts import Checkouts
from memwell.records import Filter, Memory
from memwell.storage import code_ties
from memwell.storage.engine import Transaction
from memwell.trust.redaction import scrub
from memwell.workspace import activity, code

# Only the newest are compared with their files, so that a list comes quickly.
_MOST_CHECKED = 2_000
_MOST_FILES = 5
_DIFF_CHARACTERS = 6_000


class CodeChange(TypedDict):
    path: str
    status: Literal["changed", "gone"]
    # A unified diff from the note's commit to the file as it is now, cut if it is long. None if git cannot tell.
    diff: str | None


def with_changed_code(context: Context, tx: Transaction, wanted: Filter) -> Iterator[tuple[Memory, dict[str, str]]]:
    """Each with the files that differ, and their present checksums.

    A note from a branch that is not merged here is about other code.
    """
    checkouts = Checkouts(context)
    for memory in code_ties.with_checksums(tx, wanted._replace(unexpired_at=tx.now), _MOST_CHECKED):
        checkout = checkouts.of((memory.code or {}).get("project", ""))
        labels = checkout.labels(memory) if checkout else {}
        if checkout and labels.get("code_status") in ("changed", "gone") and "branch" not in labels:
            yield memory, {path: code.checksum(checkout.project.root / path) or "" for path in labels["code_files"]}


def changes_of(context: Context, memory: Memory, paths: list[str]) -> list[CodeChange]:
    stamp = memory.code or {}
    checkout = Checkouts(context).of(stamp.get("project", ""))
    if checkout is None:
        return []
    changes: list[CodeChange] = []
    for path in paths[:_MOST_FILES]:
        root, diff = checkout.project.root, ""
        is_there = (root / path).is_file()
        # A caller on the network may not read the server's files.
        if is_there and context.caller.is_local_user:
            diff = scrub(activity.diff(root, stamp.get("commit", ""), path)[: 2 * _DIFF_CHARACTERS])[0]
        if len(diff) > _DIFF_CHARACTERS:
            diff = diff[:_DIFF_CHARACTERS].rpartition("\n")[0] + "\n@@ The rest is left out. @@"
        changes.append({"path": path, "status": "changed" if is_there else "gone", "diff": diff or None})
    return changes
