"""Counts and short lists over many memories, for the tools that report on a store and maintain it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from memwell.records import Filter, Memory
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import where
from memwell.text.times import DAY

_LAST_USED = "coalesce(m.last_accessed_at, m.created_at)"
# The vector-memory tools count even a weak search hit as an access.
_USES = "(m.access_count - coalesce((SELECT r.by_chance FROM reads r WHERE r.memory = m.key), 0))"
_HOT = f"({_USES} >= 10 OR {_LAST_USED} >= :now - {7 * DAY})"
_ARCHIVAL = f"({_USES} < 2 AND {_LAST_USED} <= :now - {90 * DAY})"


def _count_by(tx: Transaction, wanted: Filter, expression: str, among: str = "TRUE") -> dict[str | None, int]:
    condition, parameters = where(tx.view, wanted)
    sql = f"SELECT {expression}, count(*) FROM memories m WHERE {among} AND {condition} GROUP BY 1 ORDER BY 2 DESC"
    return dict(tx.rows(sql, now=tx.now, **parameters))


def tiers(tx: Transaction, wanted: Filter) -> dict[str, int]:
    found = _count_by(tx, wanted, f"CASE WHEN {_HOT} THEN 'hot' WHEN {_ARCHIVAL} THEN 'archival' ELSE 'recall' END")
    return {tier: found.get(tier, 0) for tier in ("hot", "recall", "archival")}


def hottest(tx: Transaction, wanted: Filter, limit: int) -> list[Memory]:
    ending = f"ORDER BY {_LAST_USED} DESC, m.key DESC LIMIT :limit"
    return memories.select(tx, wanted, _HOT, ending=ending, now=tx.now, limit=limit)


def writers(tx: Transaction, wanted: Filter, column: Literal["agent_id", "author"]) -> dict[str | None, int]:
    return dict(sorted(_count_by(tx, wanted, f"m.{column}").items(), key=lambda item: (-item[1], item[0] or "")))


def commonest(
    tx: Transaction, wanted: Filter, column: Literal["namespace", "scope", "department", "document_type"], limit: int
) -> dict[str, int]:
    named = (item for item in _count_by(tx, wanted, f"m.{column}").items() if item[0])
    return {str(name): count for name, count in sorted(named, key=lambda item: (-item[1], item[0]))[:limit]}


def condition_counts(tx: Transaction, wanted: Filter) -> dict[str, int]:
    live = "m.valid_to IS NULL"
    tests = {
        "live": live,
        "retired": "m.valid_to IS NOT NULL",
        "stale": f"{live} AND m.is_stale",
        "aging_90d": f"{live} AND m.created_at <= :now - {90 * DAY}",
        "aging_180d": f"{live} AND m.created_at <= :now - {180 * DAY}",
    }
    condition, parameters = where(tx.view, wanted._replace(with_retired=True))
    counts = ", ".join(f"count(*) FILTER (WHERE {test})" for test in tests.values())
    (row,) = tx.rows(f"SELECT {counts} FROM memories m WHERE {condition}", now=tx.now, **parameters)
    return dict(zip(tests, row, strict=True))


def _lacks_link(tx: Transaction, end: str, other: str, others: Filter, also: str = "TRUE") -> str:
    return f"""NOT EXISTS (
        SELECT 1 FROM links l CROSS JOIN memories o
        WHERE l.{end} = m.key AND {also} AND o.key = l.{other} AND {where(tx.view, others, "o")[0]}
    )"""


def decisions_without_evidence(tx: Transaction, wanted: Filter, limit: int) -> list[Memory]:
    condition = _lacks_link(tx, "source", "target", Filter(with_retired=True), "l.relation = 'derived_from'")
    decisions = wanted._replace(document_type="decision")
    return memories.select(tx, decisions, condition, ending="ORDER BY m.key DESC LIMIT :limit", limit=limit)


class ScoreInputs(NamedTuple):
    """What the nightly run needs to score a memory. The text is left out, so that many fit in memory."""

    key: int
    importance: float
    is_fixed: bool
    access_count: int
    last_accessed_at: int | None
    created_at: int
    updated_at: int
    stability: float
    is_extracted: bool
    is_top_level: bool


def score_inputs(tx: Transaction, wanted: Filter, keys: list[int]) -> list[ScoreInputs]:
    condition, parameters = where(tx.view, wanted)
    sql = f"""
        SELECT m.key, m.importance_score, m.importance_is_fixed, {_USES}, m.last_accessed_at, m.created_at,
               m.updated_at, m.stability, m.provenance = 'learning_extraction', m.parent_id IS NULL
        FROM each(:keys) AS k CROSS JOIN memories m WHERE m.key = k.value AND {condition}
    """
    return [ScoreInputs._make(row) for row in tx.rows(sql, keys=keys, **parameters)]


def most_accesses(tx: Transaction, wanted: Filter) -> int:
    condition, parameters = where(tx.view, wanted)
    return int(tx.value(f"SELECT coalesce(max({_USES}), 0) FROM memories m WHERE {condition}", **parameters))


def set_importance(tx: Transaction, scores: Iterable[tuple[int, float]]) -> None:
    sql = "UPDATE memories SET importance_score = :score WHERE key = :key"
    tx.run_many(sql, ({"key": key, "score": score} for key, score in scores))
