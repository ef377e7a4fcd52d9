"""The few quick reads with which a session starts."""

from collections.abc import Sequence

from memwell.records import Filter, Memory, Scope
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import visible, where

# The key of a state that was saved where no branch was known.
NO_BRANCH = "default"

# This repeats the condition of the index by importance, so that counting needs only that index.
_LIVE_IN_NAMESPACE = "m.namespace = :own AND m.valid_to IS NULL AND m.parent_id IS NULL"
_MAY_BE_SHOWN = "NOT m.is_muted AND NOT EXISTS (SELECT 1 FROM documents d WHERE d.memory = m.key)"
_DAY = 86_400_000


def count(tx: Transaction, namespaces: Sequence[str], at_most: int) -> int:
    """How many live memories there are, counted up to `at_most`."""
    # Without the view's test of the scope, no row has to be read.
    condition, parameters = where(tx.view._replace(with_user_scope=False), Filter())
    counted = f"SELECT 1 FROM memories m WHERE {_LIVE_IN_NAMESPACE} AND {condition} LIMIT :at_most"
    sql = f"SELECT count(*) FROM ({counted}) AS counted"
    live = 0
    for namespace in namespaces:
        live += tx.value(sql, own=namespace, at_most=at_most - live, **parameters)
    if live >= at_most:
        return live
    return live - memories.count(tx, Filter(namespaces=tuple(namespaces), top_level=True, expired_at=tx.now))


def user_namespaces(tx: Transaction) -> list[str]:
    """The namespaces that hold memories of scope `user`."""
    sql = "SELECT DISTINCT namespace FROM shelves WHERE scope = 'user' AND memories > 0 ORDER BY namespace"
    return [namespace for (namespace,) in tx.rows(sql)]


def _notes(tx: Transaction, condition: str, order: str, limit: int, **parameters: str) -> list[Memory]:
    """Live notes that hooks may show. Documents and their chunks are not among them."""
    wanted = Filter(unexpired_at=tx.now, top_level=True)
    ending = f"ORDER BY {order} LIMIT :limit"
    return memories.select(tx, wanted, f"{condition} AND {_MAY_BE_SHOWN}", ending=ending, limit=limit, **parameters)


def about_user(tx: Transaction, limit: int) -> list[Memory]:
    """The most important notes of scope `user`, up to `limit` from each namespace."""
    condition = f"{_LIVE_IN_NAMESPACE} AND m.scope = 'user' AND coalesce(m.document_type, '') <> 'expertise'"
    return [
        memory
        for namespace in user_namespaces(tx)
        for memory in _notes(tx, condition, "m.importance_score DESC", limit, own=namespace)
    ]


def pinned(tx: Transaction, limit: int) -> list[Memory]:
    wanted = Filter(unexpired_at=tx.now, top_level=True)
    source = "(SELECT key FROM memories WHERE is_pinned) AS p CROSS JOIN memories m"
    ending = "ORDER BY +m.key DESC LIMIT :limit"
    return memories.select(tx, wanted, "m.key = p.key AND NOT m.is_muted", source=source, ending=ending, limit=limit)


def most_important(tx: Transaction, namespace: str, limit: int) -> list[Memory]:
    return _notes(tx, _LIVE_IN_NAMESPACE, "m.importance_score DESC", limit, own=namespace)


def latest_of_types(tx: Transaction, namespace: str, types: Sequence[str], limit: int) -> list[Memory]:
    """Up to `limit` of each type."""
    condition = "m.document_type = :type AND m.namespace = :own"
    return [memory for type in types for memory in _notes(tx, condition, "m.key DESC", limit, type=type, own=namespace)]


def latest_with_term(tx: Transaction, term: str, limit: int) -> list[Memory]:
    """Among the latest `limit` visible memories that have this term of the keyword index."""
    seen, parameters = visible(tx.view, "s")
    sql = f"""
        SELECT p.memory FROM shelves s CROSS JOIN postings p
        WHERE {seen} AND p.term = :term AND p.shelf = s.shelf ORDER BY p.memory DESC LIMIT :limit
    """
    keys = [key for (key,) in tx.rows(sql, term=term, limit=limit, **parameters)]
    found = memories.by_key(tx, keys, Filter(unexpired_at=tx.now, top_level=True))
    return list(found.values())


def in_use(tx: Transaction, keys: Sequence[int], times: int, days: int) -> set[int]:
    """Those that were opened or stored again `times` times in the last `days`, or found by search on as many days.

    Being shown by a hook does not count, since such a note comes by itself.
    """
    sql = f"""
        SELECT a.memory FROM each(:keys) AS k CROSS JOIN accesses a
        WHERE a.memory = k.value AND a.at > :since AND a.kind IN ('search', 'get', 'repeat')
        GROUP BY a.memory
        HAVING count(DISTINCT a.at / {_DAY}) >= :times OR sum(CASE WHEN a.kind = 'search' THEN 0 ELSE 1 END) >= :times
    """
    return {key for (key,) in tx.rows(sql, keys=keys, since=tx.now - days * _DAY, times=times)} if keys else set()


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
