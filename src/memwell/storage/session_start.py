"""The few quick reads with which a session starts."""

from collections.abc import Sequence

from memwell.records import Filter, Memory, Scope
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import where

# The key of a state that was saved where no branch was known.
NO_BRANCH = "default"

# This repeats the condition of the index by importance, so that counting needs only that index.
_LIVE_IN_NAMESPACE = "m.namespace = :own AND m.valid_to IS NULL AND m.parent_id IS NULL"


def counts(tx: Transaction, namespaces: Sequence[str], at_most: int) -> tuple[int, int]:
    """How many live memories there are, counted up to `at_most`, and how many of all have expired."""
    condition, parameters = where(tx.view, Filter())
    counted = f"SELECT 1 FROM memories m WHERE {_LIVE_IN_NAMESPACE} AND {condition} LIMIT :at_most"
    sql = f"SELECT count(*) FROM ({counted}) AS counted"
    live = sum(tx.value(sql, own=namespace, at_most=at_most, **parameters) for namespace in namespaces)
    return live, memories.count(tx, Filter(top_level=True, expired_at=tx.now))


def most_important(tx: Transaction, namespaces: Sequence[str], limit: int) -> list[Memory]:
    ending = "ORDER BY m.importance_score DESC LIMIT :limit"
    condition = (
        f"{_LIVE_IN_NAMESPACE} AND NOT m.is_muted AND NOT EXISTS (SELECT 1 FROM documents d WHERE d.memory = m.key)"
    )
    wanted = Filter(unexpired_at=tx.now)
    found: list[Memory] = []
    for namespace in namespaces:
        found += memories.select(tx, wanted, condition, ending=ending, own=namespace, limit=limit)
    found.sort(key=lambda memory: (-memory.importance_score, -memory.key))
    return found[:limit]


def files_read(tx: Transaction, namespaces: Sequence[str]) -> list[tuple[str, str, int]]:
    """The path and checksum of each live document that came from a file, and when its text was last taken in."""
    condition, parameters = where(tx.view, Filter(namespaces=tuple(namespaces)))
    sql = f"""
        SELECT d.source, d.checksum, m.asserted_at FROM documents d CROSS JOIN memories m
        WHERE d.checksum IS NOT NULL AND m.key = d.memory AND {condition}
    """
    return tx.rows(sql, **parameters)


def saved_state(tx: Transaction, key: str, scope: Scope | None, namespace: str) -> Memory | None:
    title = f"Session: {key}"
    found = memories.titled(tx, title, Filter(scope, (namespace,), document_type="session-state"))
    # The lookup ignores letter case, but two branches may differ by nothing else.
    exact = [memory for memory in found if memory.title == title]
    return exact[-1] if exact else None


def for_branch(tx: Transaction, branch: str, scope: Scope | None, namespace: str) -> tuple[str, Memory | None]:
    """The branch's own state or else the one that names no branch, with the key that it is saved under."""
    if own := saved_state(tx, branch, scope, namespace):
        return branch, own
    shared = saved_state(tx, NO_BRANCH, scope, namespace)
    if shared and (shared.metadata or {}).get("branch") in (None, "", branch):
        return NO_BRANCH, shared
    return branch, None
