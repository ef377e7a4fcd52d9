"""Counts and lists of values for the dashboard's filters and charts."""

from memwell.records import Filter
from memwell.storage.engine import Transaction
from memwell.storage.filters import where

# In every time zone, a day begins on a quarter of an hour.
_QUARTER_HOUR = 900_000


def created_by_quarter_hour(tx: Transaction, wanted: Filter) -> list[tuple[int, int]]:
    """The start of each quarter of an hour in which memories were created, and their number, earliest first."""
    condition, parameters = where(tx.view, wanted)
    sql = f"SELECT m.created_at / {_QUARTER_HOUR}, count(*) FROM memories m WHERE {condition} GROUP BY 1 ORDER BY 1"
    return [(quarter * _QUARTER_HOUR, count) for quarter, count in tx.rows(sql, **parameters)]


def tags_from(tx: Transaction, wanted: Filter, start: str, limit: int) -> list[str]:
    """The commonest tags that begin with `start`."""
    condition, parameters = where(tx.view, wanted)
    sql = f"""
        SELECT t.tag FROM tags t CROSS JOIN memories m
        WHERE t.tag >= :start AND t.tag < :end AND m.key = t.memory AND {condition}
        GROUP BY t.tag ORDER BY count(*) DESC, t.tag LIMIT :limit
    """
    start = start.casefold()
    return [tag for (tag,) in tx.rows(sql, start=start, end=start + "\U0010ffff", limit=limit, **parameters)]
