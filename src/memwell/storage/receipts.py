"""Receipts, which record the memories that hooks showed to an agent."""

from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import EVERYTHING, Filter
from memwell.storage.engine import Transaction, placeholders
from memwell.storage.filters import ANY_STATE, in_namespaces, where


class Recall(NamedTuple):
    id: str
    at: int
    hook: str
    session: str
    namespace: str
    route: str
    memory: int | None
    tokens: int
    reason: str
    shown: str | None = None
    # Only the row without a memory has these.
    event: str | None = None
    asked: str | None = None
    total: int | None = None


_COLUMNS = ", ".join(Recall._fields)


def is_saved(tx: Transaction, id: str) -> bool:
    return bool(tx.rows("SELECT 1 FROM recalls WHERE id = :id LIMIT 1", id=id))


def save(tx: Transaction, recalls: Sequence[Recall]) -> None:
    sql = f"INSERT INTO recalls ({_COLUMNS}) VALUES ({placeholders(Recall._fields)})"
    tx.run_many(sql, (recall._asdict() for recall in recalls))


def _within(tx: Transaction, wanted: Filter) -> tuple[str, dict[str, object]]:
    seen, parameters = where(tx.view, ANY_STATE)
    conditions = [f"(r.memory IS NULL OR EXISTS (SELECT 1 FROM memories m WHERE m.key = r.memory AND {seen}))"]
    conditions += in_namespaces(tx.view, wanted, "r.namespace", parameters)
    return " AND ".join(conditions), parameters


def latest(tx: Transaction, wanted: Filter, limit: int, offset: int, session: str | None = None) -> list[Recall]:
    """The rows of the newest `limit` receipts. Each receipt has one row without a memory, and one for each memory."""
    condition, parameters = _within(tx, wanted)
    if session:
        condition += " AND substr(r.session, 1, CAST(:length AS INTEGER)) = :session"
        parameters |= {"session": session, "length": len(session)}
    sql = f"""
        SELECT {_COLUMNS} FROM recalls r WHERE {condition} AND r.id IN (
            SELECT r.id FROM recalls r WHERE r.memory IS NULL AND {condition}
            ORDER BY r.at DESC, r.number DESC LIMIT :limit OFFSET :offset
        ) ORDER BY r.at DESC, r.id, r.number
    """
    return [Recall._make(row) for row in tx.rows(sql, limit=limit, offset=offset, **parameters)]


def totals(tx: Transaction, wanted: Filter, since: int) -> dict[str, tuple[int, int]]:
    """For each hook: how often it showed something, and how many tokens that took."""
    condition, parameters = _within(tx, wanted)
    # The total still counts what has been erased, but also what a narrower view hides.
    cost = "coalesce(r.total, 0)" if tx.view == EVERYTHING else "r.tokens"
    sql = f"""
        SELECT r.hook, count(DISTINCT r.id), sum({cost}) FROM recalls r WHERE r.at >= :since AND {condition}
        GROUP BY r.hook ORDER BY r.hook
    """
    return {hook: (times, tokens) for hook, times, tokens in tx.rows(sql, since=since, **parameters)}


def drop_before(tx: Transaction, moment: int) -> None:
    tx.run("DELETE FROM recalls WHERE at < :moment", moment=moment)


def prompts(tx: Transaction) -> list[str]:
    return [asked for (asked,) in tx.rows("SELECT DISTINCT asked FROM recalls WHERE asked IS NOT NULL")]


def erase_prompts(tx: Transaction, erased: Sequence[str]) -> None:
    tx.run("UPDATE recalls SET asked = NULL WHERE asked IN (SELECT value FROM each(:erased))", erased=erased)
