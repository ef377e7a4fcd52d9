"""Finding the state that an agent saved for a branch."""

from memwell.records import Filter, Memory, Scope
from memwell.storage import memories
from memwell.storage.engine import Transaction

# The key of a state that was saved where no branch was known.
NO_BRANCH = "default"


def saved_state(tx: Transaction, key: str, scope: Scope | None, namespace: str) -> Memory | None:
    # Titles match in any letter case, and branches differ by it.
    found = memories.titled(tx, f"Session: {key}", Filter(scope, (namespace,), document_type="session-state"))
    return next((memory for memory in reversed(found) if memory.title == f"Session: {key}"), None)


def for_branch(tx: Transaction, branch: str, scope: Scope | None, namespace: str) -> tuple[str, Memory | None]:
    """The branch's own state or else the one that names no branch, with the key that it is saved under."""
    if own := saved_state(tx, branch, scope, namespace):
        return branch, own
    shared = saved_state(tx, NO_BRANCH, scope, namespace)
    if shared and (shared.metadata or {}).get("branch") in (None, "", branch):
        return NO_BRANCH, shared
    return branch, None
