"""The archive's keyword index.

Unlike that of the notes, it is FTS5: the archive has one owner and one engine, and must take text in quickly.
"""

from collections.abc import Sequence

from memwell.storage.archive.records import Item, Wanted
from memwell.storage.engine import Transaction
from memwell.text.terms import terms_of


def add(tx: Transaction, added: Sequence[tuple[int, Item]]) -> None:
    tx.run_many(
        "INSERT INTO item_terms (rowid, terms) VALUES (:key, :terms)",
        ({"key": key, "terms": " ".join(terms_of(item.text))} for key, item in added),
    )


def remove(tx: Transaction, keys: Sequence[int]) -> None:
    tx.run_many("DELETE FROM item_terms WHERE rowid = :key", ({"key": key} for key in keys))


def matching(tx: Transaction, terms: Sequence[str], wanted: Wanted, limit: int) -> list[int]:
    """The keys of the items that match best."""
    rows = tx.rows(
        """
        SELECT i.key FROM item_terms t CROSS JOIN items i ON i.key = t.rowid CROSS JOIN sources s ON s.key = i.source
        WHERE item_terms MATCH :terms AND i.kind IN (SELECT value FROM each(:kinds)) AND s.name != :without_session
            AND (:projects IS NULL OR i.project IN (SELECT value FROM each(:projects)))
            AND i.time BETWEEN coalesce(:since, i.time) AND coalesce(:until, i.time)
        ORDER BY t.rank LIMIT :limit
        """,
        terms=" OR ".join(f'"{term}"' for term in terms),
        limit=limit,
        **wanted._asdict(),
    )
    return [key for (key,) in rows]


def sources_left_out(tx: Transaction, wanted: Wanted) -> list[int]:
    rows = tx.rows("SELECT key FROM sources WHERE name = :name AND kind = 'session'", name=wanted.without_session)
    return [*wanted.without_sources, *(key for (key,) in rows)]
