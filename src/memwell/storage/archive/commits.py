"""Looking up the archive's commits, by repository and by file."""

from collections.abc import Sequence

from memwell.storage.archive.records import Item, Source
from memwell.storage.engine import Transaction, to_json


def keys_by_id(tx: Transaction, source: Source) -> dict[str, int]:
    return dict(tx.rows("SELECT id, key FROM items WHERE source = :source", source=source.key))


def has_copy(tx: Transaction, source: Source, item: Item) -> bool:
    """Whether the repository has a commit that differs from this one in its hash alone."""
    found = tx.value(
        "SELECT 1 FROM items INDEXED BY items_by_time WHERE time = :time AND source = :source "
        "AND author = :author AND steps = :steps AND files = :files LIMIT 1",
        time=item.time,
        source=source.key,
        author=item.author,
        steps=to_json(item.steps),
        files=item.files,
    )
    return found is not None


def latest_in_file(tx: Transaction, projects: Sequence[int], path: str, limit: int) -> list[int]:
    """The keys of the last commits that changed a file, newest first."""
    rows = tx.rows(
        """
        SELECT i.key FROM item_files f CROSS JOIN items i ON i.key = f.item
        WHERE f.path = :path AND i.kind = 'commit' AND i.project IN (SELECT value FROM each(:projects))
        ORDER BY i.time DESC, i.key DESC LIMIT :limit
        """,
        path=path,
        projects=list(projects),
        limit=limit,
    )
    return [key for (key,) in rows]


def newest_time(tx: Transaction, projects: Sequence[int]) -> int:
    time: int | None = tx.value(
        "SELECT time FROM items INDEXED BY items_by_time "
        "WHERE kind = 'commit' AND project IN (SELECT value FROM each(:projects)) ORDER BY time DESC LIMIT 1",
        projects=list(projects),
    )
    return time or 0
