"""Looking a store over without creating, upgrading or changing it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from memwell.records import EVERYTHING
from memwell.storage.engine import Transaction
from memwell.storage.migrations import FORMAT_VERSION
from memwell.storage.opening import needing_postgres_extra, open_database
from memwell.storage.sqlite import schema
from memwell.storage.sqlite.connection import SqliteTransaction, first_damage, inspecting
from memwell.storage.sqlite.location import is_ours, locate
from memwell.storage.sqlite.vector_index import SignBitIndex

# Each selects what should not exist. `{vectors}` is the engine's table of vectors.
_DISAGREEMENTS = {
    "memories that are not indexed": """
        SELECT key FROM memories EXCEPT SELECT memory FROM entries
        EXCEPT SELECT memory FROM documents EXCEPT SELECT memory FROM waiting WHERE NOT has_entry
    """,
    "entries without a memory": "SELECT memory FROM entries EXCEPT SELECT key FROM memories",
    "entries on the wrong shelf": """
        SELECT 1 FROM entries e JOIN memories m ON m.key = e.memory LEFT JOIN shelves s ON s.shelf = e.shelf
        WHERE s.shelf IS NULL OR s.namespace <> m.namespace OR s.scope <> m.scope OR s.access_level <> m.access_level
    """,
    "shelves with wrong totals": """
        SELECT 1 FROM shelves s
        LEFT JOIN (SELECT shelf, count(*) AS total FROM entries GROUP BY shelf) AS e ON e.shelf = s.shelf
        LEFT JOIN (SELECT shelf, sum(frequency) AS total FROM postings GROUP BY shelf) AS p ON p.shelf = s.shelf
        WHERE s.memories <> coalesce(e.total, 0) OR s.terms <> coalesce(p.total, 0)
    """,
    "terms with wrong counts": """
        SELECT term, shelf, count(*) FROM postings GROUP BY term, shelf
        EXCEPT SELECT term, shelf, memories FROM term_counts
    """,
    "memories without vectors": """
        SELECT memory FROM entries EXCEPT SELECT memory FROM waiting EXCEPT SELECT memory FROM {vectors}
    """,
    "vectors without a memory": "SELECT memory FROM {vectors} EXCEPT SELECT memory FROM entries",
}


class Inspection(NamedTuple):
    name: str
    format: int = 0  # 0 if there is no store yet
    damage: str | None = None
    tx: Transaction | None = None  # only in the present format
    predecessor: str | None = None  # whose file is still to be taken over


@contextmanager
def inspect(address: Path | str) -> Iterator[Inspection]:
    if isinstance(address, str):
        if (found := _postgres_format(address)) != FORMAT_VERSION:
            yield Inspection("the PostgreSQL URL", found)
            return
        with closing(open_database(address, lambda: 0)) as database, database.read(EVERYTHING) as tx:
            yield Inspection(database.name, found, None, tx)
        return
    path, predecessor = locate(address)
    if not is_ours(path):
        yield Inspection(str(path), predecessor=predecessor)
        return
    with inspecting(path) as connection:
        found = schema.format_of(connection, path)
        tx = SqliteTransaction(connection, EVERYTHING, 0, SignBitIndex())
        damage = first_damage(connection, "PRAGMA quick_check")
        yield Inspection(str(path), found, damage, tx if found == FORMAT_VERSION else None)


def format_at(address: Path | str) -> int:
    """0 if there is no store of ours."""
    if isinstance(address, str):
        return _postgres_format(address)
    path = locate(address).path
    if not is_ours(path):
        return 0
    with inspecting(path) as connection:
        return schema.format_of(connection, path)


def _postgres_format(url: str) -> int:
    with needing_postgres_extra():
        from memwell.storage.postgres import inspection
    return inspection.format_at(url)


def count_memories(tx: Transaction) -> int:
    """Retired ones too, but not the chunks of documents."""
    return int(tx.value("SELECT count(*) FROM memories WHERE parent_id IS NULL"))


def disagreements(tx: Transaction, address: Path | str) -> dict[str, int]:
    """Count each kind of mismatch between the rows and the derived tables. The result is empty if they agree."""
    vectors = "signs" if isinstance(address, Path) else "passages"
    counts = {
        kind: int(tx.value(f"SELECT count(*) FROM ({sql.format(vectors=vectors)}) AS found"))
        for kind, sql in _DISAGREEMENTS.items()
    }
    return {kind: count for kind, count in counts.items() if count}
