"""The log of searches, which shows what agents looked for and did not find."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memwell.records import AccessLevel, Filter
from memwell.storage.engine import Transaction
from memwell.storage.filters import in_namespaces, one_of
from memwell.text.sameness import fingerprint, folded


class Search(NamedTuple):
    query: str
    scope: str | None
    namespace: str
    ceiling: AccessLevel
    total: int
    answered: bool
    at: int


def save(tx: Transaction, searches: Iterable[Search]) -> None:
    sql = """
        INSERT INTO searches (fingerprint, scope, namespace, ceiling, total, at, unanswered)
        VALUES (:fingerprint, :scope, :namespace, :ceiling, :total, :at, :unanswered)
    """
    rows = []
    for search in searches:
        query = folded(search.query)
        unanswered = None if search.answered else query
        rows.append(search._asdict() | {"fingerprint": fingerprint(query), "unanswered": unanswered})
    tx.run_many(sql, rows)


def _asked_within(tx: Transaction, wanted: Filter) -> tuple[str, dict[str, object]]:
    """A query may reveal what its author could read, so a caller sees only searches made with no wider access."""
    parameters: dict[str, object] = {"scope": wanted.scope}
    conditions = [one_of("ceiling", "levels", tx.view.levels, parameters), "scope = :scope" if wanted.scope else "TRUE"]
    conditions += in_namespaces(tx.view, wanted, "namespace", parameters)
    return " AND ".join(conditions), parameters


def gaps(tx: Transaction, wanted: Filter, limit: int) -> list[tuple[str, int]]:
    """Queries that went unanswered twice or more and have not been answered since, the most frequent first."""
    condition, parameters = _asked_within(tx, wanted)
    sql = f"""
        SELECT max(unanswered), count(unanswered) FROM searches WHERE {condition} GROUP BY fingerprint
        HAVING count(unanswered) >= 2 AND max(number) = max(CASE WHEN unanswered IS NOT NULL THEN number END)
        ORDER BY 2 DESC, 1 LIMIT :limit
    """
    return tx.rows(sql, limit=limit, **parameters)


def queries(tx: Transaction) -> list[str]:
    """Every query whose text is on record."""
    condition, parameters = _asked_within(tx, Filter())
    sql = f"SELECT DISTINCT unanswered FROM searches WHERE unanswered IS NOT NULL AND {condition}"
    return [query for (query,) in tx.rows(sql, **parameters)]


def erase(tx: Transaction, erased: Sequence[str]) -> None:
    condition, parameters = _asked_within(tx, Filter())
    listed = "unanswered IS NOT NULL AND fingerprint IN (SELECT value FROM each(:prints))"
    tx.run(f"DELETE FROM searches WHERE {listed} AND {condition}", prints=list(map(fingerprint, erased)), **parameters)


def drop_before(tx: Transaction, wanted: Filter, moment: int) -> None:
    condition, parameters = _asked_within(tx, wanted)
    tx.run(f"DELETE FROM searches WHERE at < :moment AND {condition}", moment=moment, **parameters)
