"""What the archive has for one caller. `projects` are the keys that the caller may see, and None allows all."""

from collections.abc import Sequence

from memwell.storage.archive.records import ItemKind
from memwell.storage.engine import Transaction

_ALLOWED = "(:projects IS NULL OR s.project IN (SELECT value FROM each(:projects)))"


def all_projects(tx: Transaction) -> list[tuple[int, str, str | None]]:
    """The key, path and origin of each."""
    return [(key, path, origin) for key, path, origin in tx.rows("SELECT key, path, origin FROM projects")]


def has_any(tx: Transaction, kind: ItemKind, projects: Sequence[int] | None) -> bool:
    sql = f"SELECT 1 FROM sources s CROSS JOIN items i ON i.source = s.key WHERE s.kind = :kind AND {_ALLOWED} LIMIT 1"
    return bool(tx.rows(sql, kind=kind, projects=projects))


def lacks_vectors(tx: Transaction) -> bool:
    return bool(tx.value("SELECT (SELECT count(*) FROM items) > (SELECT count(*) FROM vectors)"))


def items_beginning(tx: Transaction, beginning: str, projects: Sequence[int] | None) -> list[int]:
    """The keys of up to two items whose ids begin so. A commit that is in several clones counts once."""
    rows = tx.rows(
        "SELECT min(i.key) FROM items i CROSS JOIN sources s ON s.key = i.source "
        f"WHERE i.id >= :id AND i.id < :id || '~' AND {_ALLOWED} GROUP BY i.id LIMIT 2",
        id=beginning,
        projects=projects,
    )
    return [key for (key,) in rows]


def sessions_beginning(tx: Transaction, beginning: str, projects: Sequence[int] | None) -> list[int]:
    """The key of the first item in the session of this id, or else in up to two sessions whose ids begin so."""
    rows = tx.rows(
        "SELECT s.name, (SELECT key FROM items WHERE source = s.key ORDER BY position, key LIMIT 1) AS first "
        "FROM sources s WHERE s.kind = 'session' AND substr(s.name, 1, length(:id)) = :id "
        f"AND first IS NOT NULL AND {_ALLOWED} ORDER BY s.name LIMIT 2",
        id=beginning,
        projects=projects,
    )
    return [key for name, key in rows if name == beginning] or [key for _, key in rows]
